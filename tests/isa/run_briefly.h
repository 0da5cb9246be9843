// Runs kernels that nobody has vetted, to show that they end in a result or a trap.
#pragma once

#include "lone_core.h"

namespace vaccel::isa {

// Takes a verified module, and returns how many of its kernels ran. Each 8 bytes of their arguments
// point to global memory, unless `numbers` has a value in that place.
inline std::size_t run_briefly(Module verified,
                               std::span<const std::optional<std::uint64_t>> numbers = {}) {
  constexpr std::uint32_t kMostLanes = 1 << 12;  // Wider kernels are only slower.
  static const auto lone = std::make_unique<LoneCore>();
  lone->most_steps = 0;
  const auto module = std::make_shared<const Module>(std::move(verified));
  std::size_t ran = 0;
  for (std::size_t index = 0; index < module->kernels.size(); ++index) {
    const Kernel& kernel = module->kernels[index];
    const auto is_wide = [](const Register& declared) { return declared.lanes > kMostLanes; };
    if (std::ranges::any_of(kernel.registers, is_wide)) continue;
    std::vector words(kernel.argument_bytes / 8 + 1, lone->address_of(0));
    for (std::size_t i = 0; i < std::min(words.size(), numbers.size()); ++i)
      words[i] = numbers[i].value_or(words[i]);
    try {
      lone->run(Program(module, index), Engine::kInterpreter,
                std::as_bytes(std::span(words)).first(kernel.argument_bytes));
    } catch (const Trap&) {  // NOLINT(bugprone-empty-catch): a trap is a safe end.
    }
    ++ran;
  }
  return ran;
}

}  // namespace vaccel::isa
