// A vector core as the emulator runs it: its unified buffer, its fiber, its view of device memory
// and its clocks.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "emulator/kernel/fiber.h"
#include "emulator/memory/address_space.h"
#include "emulator/timing/pipe_clocks.h"
#include "isa/engine/program.h"

namespace vaccel {

class Grid;

// Runs one block at a time, for a Grid, which alone touches it meanwhile.
class VectorCore final : public isa::Environment {
 public:
  // Idle cores are kept for reuse by any device, since making one costs system calls.
  struct Release {
    void operator()(VectorCore* core) const;
  };
  using Lease = std::unique_ptr<VectorCore, Release>;
  static Lease lease();

  void begin(Grid& grid, std::uint32_t block);
  // Runs until the block waits, pauses or ends, and returns true if it has ended.
  bool resume() { return fiber_.resume(); }

  // While it is suspended.
  bool is_ready() const { return !ready_ || (*ready_)(); }
  std::string_view waiting_for() const { return waiting_for_; }
  // Makes the block throw `reason` when it is resumed.
  void abort(std::exception_ptr reason);

  std::uint32_t block() const { return static_cast<std::uint32_t>(core_.block_index); }
  // The block's number, or that of the program that it is running.
  std::uint64_t number() const { return program_.value_or(core_.block_index); }
  std::uint64_t cycles() const { return clocks_.done_at(isa::Pipe::kAll, core_.frame.steps); }
  // Adds the block's cycles to the totals of the chip's cores.
  void book_cycles(std::span<std::uint64_t> totals) const;
  // As "block 3 on vector core 3".
  std::string describe_place() const;
  std::uint64_t transferred_bytes() const { return clocks_.transferred_bytes(); }
  const std::string& output() const { return core_.output; }
  // Null if the block ended well.
  const std::exception_ptr& failure() const { return failure_; }

 private:
  struct Reach {
    std::span<std::byte> bytes;
    std::shared_ptr<const Allocation> owner;
  };

  explicit VectorCore(const Chip& chip);

  std::span<std::byte> global_memory(std::uint64_t address, std::uint64_t size,
                                     std::string_view role) override;
  void wait_until(const std::function<bool()>& ready, std::string_view what) override;
  void sync_blocks() override;
  void interrupt() override;
  void executed(isa::Pipe pipe, isa::Cost cost, std::uint64_t amount) override;
  std::optional<std::uint64_t> next_program(std::uint64_t count) override;
  std::uint64_t signal(isa::Pipe pipe) override;
  void await(isa::Pipe pipe, std::uint64_t token) override;

  Reach reach(const std::byte* address, std::uint64_t size, std::string_view role) const;
  void suspend();

  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  const Chip& chip_;
  std::vector<Line> unified_buffer_;
  isa::Core core_;
  Fiber fiber_;
  PipeClocks clocks_;

  Grid* grid_ = nullptr;
  // The allocations that the launch has touched from this core. They stay alive for its windows.
  std::vector<Reach> reached_;
  std::optional<std::uint64_t> program_;
  std::uint64_t program_began_ = 0;
  std::uint64_t claimed_until_ = 0;  // The programs from here on are other blocks'.
  // What its finished programs took on each of the chip's cores. Empty for a plain block.
  std::vector<std::uint64_t> program_cycles_;
  bool interrupted_before_ = false;
  std::uint64_t unchecked_amount_ = 0;
  const std::function<bool()>* ready_ = nullptr;
  std::string_view waiting_for_;
  std::exception_ptr abort_reason_;
  std::exception_ptr failure_;
};

}  // namespace vaccel
