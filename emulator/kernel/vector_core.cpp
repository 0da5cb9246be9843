#include "emulator/kernel/vector_core.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "emulator/kernel/grid.h"
#include "emulator/machine.h"
#include "isa/poison.h"

namespace vaccel {
namespace {

constexpr std::size_t kRecentAllocations = 16;
// In bytes, repeats or multiply-adds. A loop of large copies takes too few steps to be interrupted
// in good time.
constexpr std::uint64_t kAmountPerProgressCheck = 1 << 17;

constinit std::mutex idle_mutex;

// Never destroyed: kernels may still run while the process exits.
std::vector<VectorCore*>& idle_cores() {
  static auto* const cores = new std::vector<VectorCore*>;
  return *cores;
}

}  // namespace

VectorCore::VectorCore(const Chip& chip)
    : chip_(chip),
      unified_buffer_(chip.unified_buffer_bytes() / sizeof(Line)),
      core_(std::as_writable_bytes(std::span(unified_buffer_)), *this),
      clocks_(chip) {
  core_.checks = Machine::instance().settings().checks;
  write_poison(core_.unified_buffer().data(), core_.unified_buffer().size());
}

VectorCore::Lease VectorCore::lease() {
  {
    const std::lock_guard lock(idle_mutex);
    if (auto& idle = idle_cores(); !idle.empty()) {
      Lease core(idle.back());
      idle.pop_back();
      return core;
    }
  }
  return Lease(new VectorCore(Machine::instance().chip()));
}

void VectorCore::Release::operator()(VectorCore* core) const {
  core->reached_.clear();
  const std::lock_guard lock(idle_mutex);
  idle_cores().push_back(core);
}

void VectorCore::begin(Grid& grid, std::uint32_t block) {
  grid_ = &grid;
  clocks_ = PipeClocks(chip_);
  program_.reset();
  program_cycles_.clear();
  interrupted_before_ = false;
  abort_reason_ = failure_ = nullptr;
  core_.begin_block(grid.program().kernel(), grid.arguments(), block, grid.block_count());
  fiber_.assign([this] {
    try {
      grid_->program().run(core_, Machine::instance().settings().engine);
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void VectorCore::abort(std::exception_ptr reason) {
  abort_reason_ = std::move(reason);
  ready_ = nullptr;
}

std::span<std::byte> VectorCore::global_memory(std::uint64_t address, std::uint64_t size,
                                               std::string_view role) {
  const auto* start = std::bit_cast<const std::byte*>(address);
  const auto covers = [&](const Reach& known) {
    return holds(known.bytes, start) &&
           size <= known.bytes.size() - static_cast<std::size_t>(start - known.bytes.data());
  };
  const auto recent = std::span(reached_).last(std::min(reached_.size(), kRecentAllocations));
  if (const auto found = std::ranges::find_if(recent, covers); found != recent.end()) {
    return found->bytes;
  }
  Reach fresh = reach(start, size, role);
  std::erase_if(reached_, [&](const Reach& known) { return known.owner == fresh.owner; });
  return reached_.emplace_back(std::move(fresh)).bytes;
}

VectorCore::Reach VectorCore::reach(const std::byte* address, std::uint64_t size,
                                    std::string_view role) const {
  AddressSpace& memory = Machine::instance().memory();
  try {
    Region region = memory.locate_on_device(address, size, role);
    const Allocation& allocation = *region.allocation;
    return {
        allocation.reservation ? allocation.reservation->mapped_around(address) : allocation.range,
        std::move(region.allocation)};
  } catch (const Error& error) {
    isa::trap(error.what());
  }
}

void VectorCore::wait_until(const std::function<bool()>& ready, std::string_view what) {
  if (ready()) return;
  ready_ = &ready;
  waiting_for_ = what;
  suspend();
}

void VectorCore::sync_blocks() {
  const std::uint64_t round = grid_->arrive(cycles());
  wait_until([&] { return grid_->rounds_passed() > round; }, "the other blocks to reach SyncAll");
  await(isa::Pipe::kAll, grid_->last_round_cycles());
}

// Taking turns lets a block that spins on global memory see the block that it is waiting for run.
void VectorCore::interrupt() {
  grid_->check_progress();
  if (std::exchange(interrupted_before_, true)) suspend();
}

void VectorCore::suspend() {
  fiber_.suspend();
  ready_ = nullptr;
  if (abort_reason_) std::rethrow_exception(abort_reason_);
}

// Which block gets which program depends on the host, so only the programs' own time counts.
std::optional<std::uint64_t> VectorCore::next_program(std::uint64_t count) {
  const std::uint64_t now = cycles();
  await(isa::Pipe::kAll, now);
  program_cycles_.resize(grid_->core_count());
  if (program_) program_cycles_[*program_ % program_cycles_.size()] += now - program_began_;
  if (!core_.output.empty()) grid_->keep_output(number(), std::exchange(core_.output, {}));
  program_began_ = now;
  interrupted_before_ = false;

  if (program_ && *program_ + 1 < std::min(claimed_until_, count)) return ++*program_;
  const auto [first, end] = grid_->claim_programs(count);
  claimed_until_ = end;
  program_ = first < end ? std::optional(first) : std::nullopt;
  return program_;
}

void VectorCore::book_cycles(std::span<std::uint64_t> totals) const {
  if (program_cycles_.empty()) totals[block() % totals.size()] += cycles();
  for (std::size_t i = 0; i < program_cycles_.size(); ++i) totals[i] += program_cycles_[i];
  if (program_) totals[*program_ % totals.size()] += cycles() - program_began_;
}

std::string VectorCore::describe_place() const {
  const std::string core = concat(grid_->program().uses_cube() ? " on core " : " on vector core ",
                                  number() % grid_->core_count());
  const auto [x, y, z] = core_.grid;
  if (!program_) return concat("block ", block(), core);
  return concat("program (", *program_ % x, ", ", *program_ / x % y, ", ", *program_ / x / y, ")",
                core);
}

void VectorCore::executed(isa::Pipe pipe, isa::Cost cost, std::uint64_t amount) {
  clocks_.execute(pipe, cost, amount, core_.frame.steps);
  unchecked_amount_ += amount;
  if (unchecked_amount_ < kAmountPerProgressCheck) return;
  unchecked_amount_ = 0;
  grid_->check_progress();
}

std::uint64_t VectorCore::signal(isa::Pipe pipe) {
  return clocks_.done_at(pipe, core_.frame.steps);
}

void VectorCore::await(isa::Pipe pipe, std::uint64_t token) {
  clocks_.hold_until(pipe, token, core_.frame.steps);
}

}  // namespace vaccel
