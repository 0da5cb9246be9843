// What happens to a kernel between its lowering and its running, in this order.
#pragma once

#include <unordered_set>

#include "isa/triton/lower.h"

namespace vaccel::isa::triton {

// Removes the instructions whose results nothing needs.
void remove_dead_code(Kernel& kernel);

// The most that the `held` registers take at one time.
BufferNeeds measure_buffers(const Kernel& kernel, const std::unordered_set<std::uint64_t>& held);

// Gives both sides of a copy one register where they are never live together.
void remove_copies(Kernel& kernel);

// Makes each pipe wait for the others whose results it reads, as the chip's compiler does.
void order_pipes(Kernel& kernel);

// Lets tiles that are never live together share a register, and drops the unused ones.
void share_registers(Kernel& kernel);

// Replaces each instruction with what `replace(pc, code)` appends to `code`. Labels follow.
template <class Replace>
void rewrite_code(Kernel& kernel, Replace replace) {
  std::vector<Instruction> code;
  std::vector<std::size_t> moved_to;
  for (std::size_t pc = 0; pc < kernel.code.size(); ++pc) {
    moved_to.push_back(code.size());
    replace(pc, code);
  }
  for (Instruction& instruction : code) {
    for (Operand& operand : instruction.operands) {
      if (operand.form == Operand::Form::kLabel) operand.value = moved_to[operand.value];
    }
  }
  kernel.code = std::move(code);
}

}  // namespace vaccel::isa::triton
