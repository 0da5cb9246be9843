#include "isa/triton/live_ranges.h"
#include "isa/triton/passes.h"

namespace vaccel::isa::triton {

// Need spreads from the instructions with an effect, so values that only feed themselves round a
// loop go too.
void remove_dead_code(Kernel& kernel) {
  std::vector<std::vector<std::size_t>> writers(kernel.registers.size());
  std::vector<std::size_t> pending;
  for (std::size_t pc = 0; pc < kernel.code.size(); ++pc) {
    const InstructionInfo& info = info_of(kernel.code[pc].opcode);
    if (info.has_result() && info.group != Group::kPipe && info.cost != Cost::kTransfer) {
      writers[kernel.code[pc].operands[0].value].push_back(pc);
    } else {
      pending.push_back(pc);
    }
  }
  std::vector<bool> is_needed(kernel.code.size());
  while (!pending.empty()) {
    const std::size_t pc = pending.back();
    pending.pop_back();
    is_needed[pc] = true;
    for_each_register(kernel.code[pc], [&](std::uint64_t index, const OperandInfo& operand) {
      if (!is_read(operand)) return;
      pending.insert(pending.end(), writers[index].begin(), writers[index].end());
      writers[index].clear();
    });
  }
  rewrite_code(kernel, [&](std::size_t pc, std::vector<Instruction>& code) {
    if (is_needed[pc]) code.push_back(std::move(kernel.code[pc]));
  });
}

}  // namespace vaccel::isa::triton
