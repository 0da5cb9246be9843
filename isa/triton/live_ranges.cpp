#include "isa/triton/live_ranges.h"

#include <algorithm>
#include <utility>

namespace vaccel::isa::triton {
namespace {

// Instructions that always run together.
struct Run {
  std::uint32_t begin;
  std::uint32_t end;
  std::vector<std::uint32_t> sources;
};

struct Flow {
  explicit Flow(const Kernel& kernel) {
    const std::vector<bool> is_target = find_targets(kernel);
    const auto ends = [&](std::size_t pc) { return info_of(kernel.code[pc].opcode).ends_run(); };
    for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
      if (pc == 0 || is_target[pc] || ends(pc - 1)) runs.push_back({pc, pc});
      ++runs.back().end;
      run_of.push_back(static_cast<std::uint32_t>(runs.size() - 1));
    }
    for (std::uint32_t run = 0; run < runs.size(); ++run) {
      const std::uint32_t last = runs[run].end - 1;
      if (!ends(last)) runs[run + 1].sources.push_back(run);
      for (const auto [form, target] : kernel.code[last].operands) {
        if (form == Operand::Form::kLabel) runs[run_of[target]].sources.push_back(run);
      }
    }
  }

  std::vector<Run> runs;
  std::vector<std::uint32_t> run_of;
};

// A need for the value that a register holds before instruction `pc` of a run, until some time.
struct Need {
  std::uint32_t run;
  std::uint32_t pc;
  std::uint32_t until;
};

void merge_touching(Ranges& ranges) {
  std::ranges::sort(ranges);
  Ranges merged;
  for (const Range& range : ranges) {
    if (merged.empty() || range.begin > merged.back().end) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  ranges = std::move(merged);
}

}  // namespace

std::vector<bool> find_targets(const Kernel& kernel) {
  std::vector<bool> is_target(kernel.code.size());
  for (const Instruction& instruction : kernel.code) {
    for (const auto [form, target] : instruction.operands) {
      if (form == Operand::Form::kLabel) is_target[target] = true;
    }
  }
  return is_target;
}

// Each read is followed back along every path to a write.
std::vector<Ranges> live_ranges(const Kernel& kernel) {
  const Flow flow(kernel);
  std::vector<Ranges> all(kernel.registers.size());
  std::vector<std::vector<std::uint32_t>> writes(all.size());
  std::vector<std::vector<Need>> needs(all.size());
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    const bool is_tile = info_of(kernel.code[pc].opcode).group == Group::kTile;
    for_each_register(kernel.code[pc], [&](std::uint64_t index, const OperandInfo& operand) {
      if (kernel.registers[index].lanes == 1) return;
      if (is_read(operand))
        needs[index].push_back({flow.run_of[pc], pc, 2 * pc + (is_tile ? 2 : 1)});
      if (!operand.written) return;
      writes[index].push_back(pc);
      all[index].push_back({2 * pc + 1, 2 * pc + 2});
    });
  }

  std::vector<std::size_t> followed_for(flow.runs.size(), all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    while (!needs[index].empty()) {
      const Need need = needs[index].back();
      needs[index].pop_back();
      const Run& run = flow.runs[need.run];
      const auto later = std::ranges::lower_bound(writes[index], need.pc);
      if (later != writes[index].begin() && later[-1] >= run.begin) {
        all[index].push_back({2 * later[-1] + 1, need.until});
        continue;
      }
      all[index].push_back({2 * run.begin, need.until});
      for (const std::uint32_t source : run.sources) {
        if (std::exchange(followed_for[source], index) == index) continue;
        needs[index].push_back({source, flow.runs[source].end, 2 * flow.runs[source].end});
      }
    }
    merge_touching(all[index]);
  }
  return all;
}

}  // namespace vaccel::isa::triton
