#include <algorithm>
#include <numeric>

#include "isa/core.h"
#include "isa/round_up.h"
#include "isa/triton/live_ranges.h"
#include "isa/triton/passes.h"

namespace vaccel::isa::triton {

// A tile that only matrix products read lies in L1, and a mask takes one bit for each lane.
BufferNeeds measure_buffers(const Kernel& kernel, const std::unordered_set<std::uint64_t>& held) {
  std::vector<bool> is_factor(kernel.registers.size(), true);
  for (const Instruction& instruction : kernel.code) {
    for_each_register(instruction, [&](std::uint64_t index, const OperandInfo& operand) {
      if (is_read(operand) && (instruction.opcode != Opcode::kDot || operand.updated))
        is_factor[index] = false;
    });
  }
  const std::vector<Ranges> ranges = live_ranges(kernel);
  const auto peak = [&](bool of_factors) {
    std::vector<std::int64_t> bytes(2 * kernel.code.size() + 1);
    for (const std::uint64_t index : held) {
      if (is_factor[index] != of_factors) continue;
      const auto [type, lanes] = kernel.registers[index];
      const auto size = static_cast<std::int64_t>(
          round_up(std::uint64_t{lanes} * bits_of(type) / 8, kBlockBytes));
      for (const Range& range : ranges[index]) {
        bytes[range.begin] += size;
        bytes[range.end] -= size;
      }
    }
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
    return static_cast<std::size_t>(std::ranges::max(bytes));
  };
  return {.unified_buffer_bytes = peak(false), .l1_bytes = peak(true)};
}

}  // namespace vaccel::isa::triton
