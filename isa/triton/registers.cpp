// Keeps a kernel's tiles in few registers, so that they stay in the host's caches.

#include <algorithm>
#include <map>
#include <numeric>

#include "isa/triton/live_ranges.h"
#include "isa/triton/passes.h"

namespace vaccel::isa::triton {
namespace {

template <class Rename>
void rename_registers(Kernel& kernel, Rename rename) {
  for (Instruction& instruction : kernel.code) {
    for (Operand& operand : instruction.operands) {
      if (operand.form == Operand::Form::kRegister) operand.value = rename(operand.value);
    }
  }
  rewrite_code(kernel, [&](std::size_t pc, std::vector<Instruction>& code) {
    Instruction& instruction = kernel.code[pc];
    if (instruction.opcode == Opcode::kMov && instruction.operands[0] == instruction.operands[1])
      return;
    code.push_back(std::move(instruction));
  });
}

bool overlap(const Ranges& few, const Ranges& many) {
  return std::ranges::any_of(few, [&](const Range& range) {
    const auto later = std::ranges::upper_bound(many, range.begin, {}, &Range::end);
    return later != many.end() && later->begin < range.end;
  });
}

}  // namespace

void remove_copies(Kernel& kernel) {
  std::vector<Ranges> ranges = live_ranges(kernel);
  std::vector<std::uint64_t> joined_to(kernel.registers.size());
  std::iota(joined_to.begin(), joined_to.end(), 0);
  const auto group_of = [&](std::uint64_t index) {
    while (joined_to[index] != index) index = joined_to[index];
    return index;
  };
  for (const Instruction& instruction : kernel.code) {
    if (instruction.opcode != Opcode::kMov ||
        instruction.operands[1].form != Operand::Form::kRegister)
      continue;
    std::uint64_t minor = group_of(instruction.operands[0].value),
                  major = group_of(instruction.operands[1].value);
    if (ranges[minor].size() > ranges[major].size()) std::swap(minor, major);
    if (ranges[minor].empty() || kernel.registers[minor] != kernel.registers[major] ||
        overlap(ranges[minor], ranges[major])) {
      continue;
    }
    for (const Range& range : ranges[minor])
      ranges[major].insert(std::ranges::upper_bound(ranges[major], range), range);
    joined_to[minor] = major;
  }
  rename_registers(kernel, group_of);
}

// The register that was given up last is taken first, as it is the likeliest to be cached.
void share_registers(Kernel& kernel) {
  const std::vector<Ranges> ranges = live_ranges(kernel);
  std::vector<std::uint64_t> tiles;
  for (std::uint64_t index = 0; index < ranges.size(); ++index) {
    if (!ranges[index].empty()) tiles.push_back(index);
  }
  std::ranges::stable_sort(tiles, {},
                           [&](std::uint64_t index) { return ranges[index].front().begin; });

  std::vector<Register> shared;
  std::vector<std::optional<std::uint64_t>> renamed(ranges.size());
  const auto declare = [&](std::uint64_t index) {
    renamed[index] = shared.size();
    shared.push_back(kernel.registers[index]);
  };
  // For each type and number of lanes, the registers by the time at which they become free.
  std::map<std::pair<Type, std::uint32_t>, std::multimap<std::uint32_t, std::uint64_t>> pools;
  for (const std::uint64_t index : tiles) {
    auto& pool = pools[{kernel.registers[index].type, kernel.registers[index].lanes}];
    if (const auto busy = pool.upper_bound(ranges[index].front().begin); busy == pool.begin()) {
      declare(index);
    } else {
      renamed[index] = pool.extract(std::prev(busy)).mapped();
    }
    pool.emplace(ranges[index].back().end, *renamed[index]);
  }
  rename_registers(kernel, [&](std::uint64_t index) {
    if (!renamed[index]) declare(index);
    return *renamed[index];
  });
  kernel.registers = std::move(shared);
}

}  // namespace vaccel::isa::triton
