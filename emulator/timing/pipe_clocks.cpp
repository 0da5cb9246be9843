#include "emulator/timing/pipe_clocks.h"

#include <algorithm>

#include "isa/core.h"

namespace vaccel {
namespace {

using isa::Cost;
using isa::Pipe;

constexpr std::uint64_t kScalarBytesPerCycle = 8;
constexpr std::uint64_t kSlowVectorFactor = 4;

}  // namespace

void PipeClocks::execute(Pipe pipe, Cost cost, std::uint64_t amount, std::uint64_t steps) {
  if (cost == Cost::kTransfer) transferred_bytes_ += amount;
  hold_until(pipe, done_at(pipe, steps) + cycles_of(cost, amount), steps);
}

std::uint64_t PipeClocks::done_at(Pipe pipe, std::uint64_t steps) const {
  const std::uint64_t issued = steps + scalar_stalls_;
  return std::max(issued, pipe == Pipe::kAll ? std::ranges::max(busy_until_)
                                             : busy_until_[static_cast<std::size_t>(pipe)]);
}

// The scalar pipe issues every instruction, so holding it holds them all.
void PipeClocks::hold_until(Pipe pipe, std::uint64_t time, std::uint64_t steps) {
  if (pipe == Pipe::kS || pipe == Pipe::kAll) {
    scalar_stalls_ = std::max(steps + scalar_stalls_, time) - steps;
  } else {
    std::uint64_t& busy = busy_until_[static_cast<std::size_t>(pipe)];
    busy = std::max(busy, time);
  }
}

std::uint64_t PipeClocks::cycles_of(Cost cost, std::uint64_t amount) const {
  if (cost == Cost::kScalarBytes) return amount / kScalarBytesPerCycle;
  const auto as_count = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  if (cost == Cost::kTransfer) {
    return as_count(chip_->transfer_start_cycles) +
           amount / as_count(chip_->transfer_bytes_per_cycle);
  }
  if (cost == Cost::kCube8) return amount / as_count(chip_->cube_int8_macs_per_cycle);
  if (cost == Cost::kCube16) return amount / as_count(chip_->cube_fp16_macs_per_cycle);
  if (cost == Cost::kCube32) return amount / as_count(chip_->cube_fp32_macs_per_cycle);
  const std::uint64_t cycles = amount * isa::kRepeatBytes / as_count(chip_->vector_bytes_per_cycle);
  return as_count(chip_->vector_start_cycles) +
         cycles * (cost == Cost::kVectorSlow ? kSlowVectorFactor : 1);
}

}  // namespace vaccel
