// The cycles that one block takes on its core. Each pipe works through its instructions in order,
// and pipes overlap wherever no flag, barrier or queue holds one back.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/chip/chip.h"
#include "isa/table.h"

namespace vaccel {

// `steps` is always the number of instructions that the block has run, each a cycle of the scalar
// pipe. Times are cycles since the block began.
class PipeClocks {
 public:
  explicit PipeClocks(const Chip& chip) : chip_(&chip) {}

  void execute(isa::Pipe pipe, isa::Cost cost, std::uint64_t amount, std::uint64_t steps);

  // When the pipe, or for kAll the core, has done what it holds.
  std::uint64_t done_at(isa::Pipe pipe, std::uint64_t steps) const;
  void hold_until(isa::Pipe pipe, std::uint64_t time, std::uint64_t steps);

  std::uint64_t transferred_bytes() const { return transferred_bytes_; }

 private:
  std::uint64_t cycles_of(isa::Cost cost, std::uint64_t amount) const;

  const Chip* chip_;
  std::array<std::uint64_t, isa::kPipeCount> busy_until_{};
  std::uint64_t scalar_stalls_ = 0;
  std::uint64_t transferred_bytes_ = 0;
};

}  // namespace vaccel
