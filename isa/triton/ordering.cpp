#include <bitset>

#include "isa/triton/live_ranges.h"
#include "isa/triton/passes.h"

namespace vaccel::isa::triton {

// Only reads wait. That nothing waits before overwriting a tile stands for double buffering.
void order_pipes(Kernel& kernel) {
  using Pipes = std::bitset<kPipeCount>;
  const auto number_of = [&](const Instruction& instruction) {
    return static_cast<std::size_t>(pipe_of(kernel, instruction));
  };
  std::vector<Pipes> writers(kernel.registers.size());
  for (const Instruction& instruction : kernel.code) {
    if (info_of(instruction.opcode).has_result())
      writers[instruction.operands[0].value].set(number_of(instruction));
  }

  const Opcode order = find_instruction("order")->opcode;
  const std::vector<bool> is_target = find_targets(kernel);
  // For each pipe, those whose every instruction so far it has waited for.
  std::array<Pipes, kPipeCount> awaited{};
  rewrite_code(kernel, [&](std::size_t pc, std::vector<Instruction>& code) {
    if (is_target[pc]) awaited = {};
    const Instruction& instruction = kernel.code[pc];
    const std::size_t pipe = number_of(instruction);
    Pipes needed;
    for_each_register(instruction, [&](std::uint64_t index, const OperandInfo& operand) {
      if (is_read(operand)) needed |= writers[index];
    });
    // The scalar pipe issues every instruction, so what it has awaited all have.
    constexpr auto kScalar = static_cast<std::size_t>(Pipe::kS);
    needed &= ~(awaited[pipe] | awaited[kScalar]);
    needed.reset(pipe).reset(kScalar);
    for (std::size_t from = 0; from < kPipeCount; ++from) {
      if (!needed[from]) continue;
      code.push_back(
          {.opcode = order,
           .operands = {{Operand::Form::kImmediate, from}, {Operand::Form::kImmediate, pipe}},
           .line = instruction.line});
    }
    awaited[pipe] |= needed;
    for (Pipes& others : awaited) others.reset(pipe);
    code.push_back(instruction);
  });
}

}  // namespace vaccel::isa::triton
