// One run of a kernel: its blocks, spread over the chip's cores and the host's threads.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "emulator/error.h"
#include "emulator/kernel/launch.h"
#include "emulator/kernel/vector_core.h"

namespace vaccel {

// Blocks start in order, and as many are live at once as the chip has cores for them. The calling
// thread runs them alone until the launch has lasted long enough to pay for waking others.
class Grid : public std::enable_shared_from_this<Grid> {
 public:
  // The kernel and the arguments must outlive `run`.
  Grid(const LoadedKernel& kernel, std::uint32_t block_count, std::span<const std::byte> arguments);

  // Prints what the blocks printed, in their order. Throws Error for the first block that faulted.
  Work run();

  // The rest is for the cores, from any thread.
  const isa::Program& program() const { return kernel_.program; }
  std::span<const std::byte> arguments() const { return arguments_; }
  std::uint32_t block_count() const { return block_count_; }
  std::size_t core_count() const { return core_cycles_.size(); }

  // Traps when the launch is past its time limit.
  void check_progress();

  // The next few of `count` programs, from the first to before the second. None after a fault.
  std::pair<std::uint64_t, std::uint64_t> claim_programs(std::uint64_t count);
  // What the block or program of that number has printed.
  void keep_output(std::uint64_t number, const std::string& text);

  // Enters the barrier of all blocks, and returns the number of its rounds that have passed.
  std::uint64_t arrive(std::uint64_t cycles);
  std::uint64_t rounds_passed() const { return rounds_passed_; }
  std::uint64_t last_round_cycles() const { return last_round_cycles_; }

 private:
  using Clock = std::chrono::steady_clock;

  void work();
  VectorCore::Lease take_runnable_locked(VectorCore::Lease& spare);
  void retire_locked(const VectorCore& core);
  void keep_output_locked(std::uint64_t number, const std::string& text);
  void break_deadlock_locked();
  void fail_locked(std::uint64_t number, std::string_view place, const std::exception_ptr& failure);
  void call_for_help();

  const LoadedKernel& kernel_;
  const std::uint32_t block_count_;
  const std::span<const std::byte> arguments_;
  const Clock::time_point began_ = Clock::now();
  std::atomic<bool> has_help_ = false;
  std::atomic<std::uint64_t> next_program_ = 0;
  std::atomic<bool> programs_are_over_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint32_t next_block_ = 0;
  std::size_t running_ = 0;
  std::list<VectorCore::Lease> suspended_;
  std::optional<std::pair<std::uint64_t, Error>> fault_;
  std::map<std::uint64_t, std::string> outputs_;
  std::size_t output_bytes_ = 0;
  std::vector<std::uint64_t> core_cycles_;
  std::uint64_t transferred_bytes_ = 0;

  std::uint32_t arrived_ = 0;
  std::uint64_t arrival_cycles_ = 0;
  std::atomic<std::uint64_t> last_round_cycles_ = 0;
  std::atomic<std::uint64_t> rounds_passed_ = 0;
};

}  // namespace vaccel
