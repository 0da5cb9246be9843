// Where each register of several lanes holds something that may still be read.
#pragma once

#include <vector>

#include "isa/module.h"

namespace vaccel::isa::triton {

// Instruction n reads at time 2n and writes at 2n + 1. A tile instruction reads throughout, so its
// result shares no register with an operand.
struct Range {
  std::uint32_t begin;
  std::uint32_t end;

  auto operator<=>(const Range&) const = default;
};

// In order, and apart.
using Ranges = std::vector<Range>;

// One entry for each register; a scalar's is empty. The kernel has no masks.
std::vector<Ranges> live_ranges(const Kernel& kernel);

// Calls `visit(index, operand_info)` for each register among the instruction's operands.
template <class Visit>
void for_each_register(const Instruction& instruction, Visit visit) {
  const InstructionInfo& info = info_of(instruction.opcode);
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const auto [form, index] = instruction.operands[i];
    if (form == Operand::Form::kRegister) visit(index, info.operand(i));
  }
}

inline bool is_read(const OperandInfo& operand) { return !operand.written || operand.updated; }

// For each instruction, whether a label names it.
std::vector<bool> find_targets(const Kernel& kernel);

}  // namespace vaccel::isa::triton
