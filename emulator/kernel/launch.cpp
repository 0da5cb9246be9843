#include "emulator/kernel/launch.h"

#include "emulator/kernel/grid.h"
#include "emulator/machine.h"

namespace vaccel {
namespace {

// 0 until the program sets one.
constinit std::atomic<std::chrono::seconds> chosen_limit{};

}  // namespace

std::uint32_t LoadedKernel::core_count() const {
  const Chip& chip = Machine::instance().chip();
  return static_cast<std::uint32_t>(program.uses_cube() ? chip.cube_cores : chip.vector_cores);
}

void launch_kernel(std::string_view call, std::shared_ptr<const LoadedKernel> kernel,
                   std::uint32_t block_count, std::span<const std::byte> arguments, Stream& stream,
                   std::uint64_t programs) {
  const isa::Kernel& declared = kernel->program.kernel();
  if (block_count == 0 || block_count > kMaxBlocks) {
    fail(Status::kInvalidParam, "kernel ", declared.name, " is launched with ", block_count,
         " blocks; it may have 1 to ", kMaxBlocks);
  }
  if (arguments.size() != declared.argument_bytes) {
    fail(Status::kInvalidParam, "kernel ", declared.name, " takes ", declared.argument_bytes,
         " bytes of arguments, not ", arguments.size());
  }
  std::string size;
  if (tracing())
    size = programs != 0 ? concat(programs, " programs") : concat(block_count, " blocks");
  stream.submit({call, declared.name, TaskKind::kKernel, std::move(size)},
                [held = std::move(kernel), block_count,
                 copied = std::vector(arguments.begin(), arguments.end())](WriteClock&) {
                  return std::make_shared<Grid>(*held, block_count, copied)->run();
                });
}

std::chrono::seconds kernel_time_limit() {
  const std::chrono::seconds chosen = chosen_limit;
  return chosen.count() != 0 ? chosen : Machine::instance().settings().kernel_time_limit;
}

void set_kernel_time_limit(std::chrono::seconds limit) { chosen_limit = limit; }

}  // namespace vaccel
