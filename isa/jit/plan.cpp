#include "isa/jit/plan.h"

#include <map>
#include <numeric>

#include "isa/engine/layout.h"

namespace vaccel::isa::jit {
namespace {

constexpr std::uint32_t kMaxPart = 384;
constexpr std::uint32_t kMinPart = kMaxPart / 4;
constexpr std::uint32_t kMaxStretch = 96;
constexpr std::size_t kMaxCarried = 48;

template <class Visit>
void for_each_label(const Kernel& kernel, std::uint32_t begin, std::uint32_t end, Visit visit) {
  for (std::uint32_t pc = begin; pc < end; ++pc) {
    for (const auto [form, target] : kernel.code[pc].operands) {
      if (form == Operand::Form::kLabel) visit(pc, static_cast<std::uint32_t>(target));
    }
  }
}

// For each instruction from `begin` on, the number of loops that hold it and lie in the range.
// `skip` leaves out that many of each loop's first instructions.
std::vector<int> loop_depths(const Kernel& kernel, std::uint32_t begin, std::uint32_t end,
                             std::uint32_t skip) {
  std::vector<int> depths(end - begin + 1);
  for_each_label(kernel, begin, end, [&](std::uint32_t pc, std::uint32_t target) {
    if (target < begin || target > pc) return;
    ++depths[target + skip - begin];
    --depths[pc + 1 - begin];
  });
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
  return depths;
}

// Each cut goes through as few loops as it can.
std::vector<Part> cut_parts(const Kernel& kernel) {
  const auto size = static_cast<std::uint32_t>(kernel.code.size());
  const std::vector<int> loops_cut = loop_depths(kernel, 0, size, 1);
  std::vector<Part> parts;
  std::uint32_t begin = 0;
  while (size - begin > kMaxPart) {
    std::uint32_t end = begin + kMaxPart;
    for (std::uint32_t pc = end; pc >= begin + kMinPart; --pc) {
      if (loops_cut[pc] < loops_cut[end]) end = pc;
    }
    parts.push_back({begin, end});
    begin = end;
  }
  parts.push_back({begin, size});
  return parts;
}

void find_targets(const Kernel& kernel, Plan& plan) {
  for (Part& part : plan.parts) {
    plan.is_target[part.begin] = true;
    if (part.begin != 0) part.entries.insert(part.begin);
    for_each_label(kernel, part.begin, part.end, [&](std::uint32_t /*pc*/, std::uint32_t target) {
      plan.is_target[target] = true;
      Part& other = plan.parts[plan.part_at(target)];
      if (&other != &part) other.entries.insert(target);
    });
  }
}

void cut_stretches(const Kernel& kernel, Plan& plan) {
  for (std::uint32_t pc = 0, start = 0; pc < kernel.code.size(); ++pc) {
    // Few host registers survive a call.
    if (plan.is_target[pc] || pc - start == kMaxStretch ||
        !is_native(kernel, kernel.code[pc - 1])) {
      plan.starts_stretch[pc] = true;
      start = pc;
    }
  }
}

// Calls `visit(index, is_written)`, for the result last.
template <class Visit>
void for_each_register(const Instruction& instruction, Visit visit) {
  for (std::size_t i = instruction.operands.size(); i-- > 0;) {
    const auto [form, index] = instruction.operands[i];
    if (form == Operand::Form::kRegister)
      visit(index, info_of(instruction.opcode).operand(i).written);
  }
}

void find_readers(const Kernel& kernel, Plan& plan) {
  std::vector<std::uint32_t> written_in(kernel.registers.size());
  for (std::uint32_t pc = 0, stretch = 0; pc < kernel.code.size(); ++pc) {
    if (plan.starts_stretch[pc]) ++stretch;
    const Instruction& instruction = kernel.code[pc];
    const bool native = is_native(kernel, instruction);
    const InstructionInfo& info = info_of(instruction.opcode);
    // Under a mask the old result may survive.
    const bool reads_result = instruction.mask || (info.has_result() && info.operand(0).updated);
    if (instruction.mask) plan.is_shared[*instruction.mask] = true;
    for_each_register(instruction, [&](std::uint64_t index, bool is_written) {
      if (!native) {
        if (!is_written || reads_result) plan.is_shared[index] = true;
      } else if (is_written) {
        written_in[index] = stretch;
      } else if (written_in[index] != stretch) {
        plan.crosses[index] = true;
      }
    });
  }
}

// Those of the deepest loops come first, and among them those that change.
void choose_carried(const Kernel& kernel, const Plan& plan, Part& part) {
  const std::vector<int> depths = loop_depths(kernel, part.begin, part.end, 0);
  std::map<std::uint64_t, int> deepest;
  std::set<std::uint64_t> written;
  for (std::uint32_t pc = part.begin; pc < part.end; ++pc) {
    if (!is_native(kernel, kernel.code[pc])) continue;
    const int depth = depths[pc - part.begin];
    for_each_register(kernel.code[pc], [&](std::uint64_t index, bool is_written) {
      if (is_written) written.insert(index);
      if (depth == 0 || !plan.crosses[index]) return;
      deepest[index] = std::max(deepest[index], 2 * depth + (is_written ? 1 : 0));
    });
  }
  for (const auto& [index, rank] : deepest)
    part.carried.push_back({index, written.contains(index)});
  std::ranges::stable_sort(part.carried, std::greater{},
                           [&](const Part::Carried& carried) { return deepest[carried.index]; });
  part.carried.resize(std::min(part.carried.size(), kMaxCarried));
}

}  // namespace

bool is_native(const Kernel& kernel, const Instruction& instruction) {
  const InstructionInfo& info = info_of(instruction.opcode);
  return (info.group == Group::kArithmetic || is_memory_access(info.opcode) || info.ends_run()) &&
         !instruction.mask && lanes_of(kernel, instruction) == 1;
}

Plan::Plan(const Kernel& kernel, std::uint32_t entry)
    : parts(cut_parts(kernel)),
      is_target(kernel.code.size()),
      starts_stretch(kernel.code.size()),
      crosses(kernel.registers.size()),
      is_shared(kernel.registers.size()) {
  is_target[entry] = true;
  find_targets(kernel, *this);
  cut_stretches(kernel, *this);
  find_readers(kernel, *this);
  for (Part& part : parts) choose_carried(kernel, *this, part);
}

std::size_t Plan::part_at(std::uint64_t pc) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(parts, pc, {}, &Part::end) -
                                  parts.begin());
}

}  // namespace vaccel::isa::jit
