// A core on its own, with a little global memory and no other blocks.
#pragma once

#include <bit>
#include <vector>

#include "isa/engine/program.h"
#include "isa/verifier.h"

namespace vaccel::isa {

class LoneCore final : public Environment {
 public:
  static constexpr std::size_t kUnifiedBytes = 192 << 10;

  explicit LoneCore(std::size_t global_bytes = 1 << 16) : global(global_bytes) {}

  // The address that a kernel uses for a byte of `global`.
  std::uint64_t address_of(std::size_t offset) const {
    return std::bit_cast<std::uint64_t>(global.data()) + offset;
  }

  // Throws Trap.
  void run(const Program& program, Engine engine, std::span<const std::byte> arguments = {}) {
    programs_run = 0;
    core.begin_block(program.kernel(), arguments, 0, 1);
    program.run(core, engine);
  }

  std::span<std::byte> global_memory(std::uint64_t address, std::uint64_t size,
                                     std::string_view role) override {
    const std::uint64_t offset = address - address_of(0);
    if (offset >= global.size() || size > global.size() - offset) trap(role, " is out of range");
    return global;
  }

  void wait_until(const std::function<bool()>& ready, std::string_view what) override {
    if (!ready()) trap("nothing can end the wait for ", what);
  }

  void interrupt() override {
    if (core.frame.steps > most_steps) trap("too many steps");
  }

  std::optional<std::uint64_t> next_program(std::uint64_t count) override {
    return programs_run < count ? std::optional(programs_run++) : std::nullopt;
  }

  void sync_blocks() override {}
  void executed(Pipe /*pipe*/, Cost cost, std::uint64_t amount) override {
    charged.at(static_cast<std::size_t>(cost)) += amount;
  }
  std::uint64_t signal(Pipe /*pipe*/) override { return 0; }
  void await(Pipe /*pipe*/, std::uint64_t /*token*/) override {}

  std::uint64_t most_steps = 1'000'000'000;
  std::uint64_t programs_run = 0;
  // For each Cost.
  std::array<std::uint64_t, static_cast<std::size_t>(Cost::kCube32) + 1> charged{};
  std::vector<std::byte> global;
  alignas(64) std::array<std::byte, kUnifiedBytes> unified{};
  Core core{unified, *this};
};

// Verifies a module of this one kernel.
inline Program program_of(Kernel kernel) {
  const auto module = std::make_shared<Module>(Module{{}, {std::move(kernel)}});
  verify(*module);
  return {module, 0};
}

}  // namespace vaccel::isa
