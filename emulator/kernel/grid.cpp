#include "emulator/kernel/grid.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "emulator/queue/workers.h"

namespace vaccel {
namespace {

// About what it takes to wake a thread.
constexpr std::chrono::microseconds kWorthHelp{50};
constexpr std::size_t kMaxOutputBytes = 64 << 20;

// Ends a block because another one has faulted.
struct Cancelled {};

Status status_of(isa::Trap::Kind kind) {
  if (kind == isa::Trap::Kind::kTimeout) return Status::kVectorCoreTimeout;
  return kind == isa::Trap::Kind::kAssertion ? Status::kVectorCoreTrap : Status::kVectorCoreFault;
}

}  // namespace

Grid::Grid(const LoadedKernel& kernel, std::uint32_t block_count,
           std::span<const std::byte> arguments)
    : kernel_(kernel),
      block_count_(block_count),
      arguments_(arguments),
      core_cycles_(std::min(block_count, kernel.core_count())) {}

Work Grid::run() {
  if (kernel_.last_run_was_long) call_for_help();
  work();
  kernel_.last_run_was_long = Clock::now() - began_ > kWorthHelp;

  for (const auto& [block, text] : outputs_) std::fwrite(text.data(), 1, text.size(), stdout);
  if (output_bytes_ > kMaxOutputBytes) std::fputs("[the launch's output is cut here]\n", stdout);
  if (!outputs_.empty()) std::fflush(stdout);
  if (fault_) throw Error(fault_->second);
  return {.core_cycles = static_cast<double>(std::ranges::max(core_cycles_)),
          .bytes = static_cast<double>(transferred_bytes_)};
}

void Grid::check_progress() {
  const Clock::duration elapsed = Clock::now() - began_;
  if (elapsed > kWorthHelp) call_for_help();
  if (const auto limit = kernel_time_limit(); elapsed > limit) {
    throw isa::Trap(isa::Trap::Kind::kTimeout,
                    concat("the kernel passed its time limit of ", limit.count(),
                           " s of host time, which aclrtSetOpExecuteTimeOut and "
                           "VACCEL_KERNEL_TIMEOUT set"));
  }
}

// Neighbours share the host's cache lines and pages, so a large grid is given out in batches.
std::pair<std::uint64_t, std::uint64_t> Grid::claim_programs(std::uint64_t count) {
  constexpr std::uint64_t kBatchesPerCore = 8, kMaxBatch = 256;
  if (programs_are_over_) return {};
  const std::uint64_t batch =
      std::clamp<std::uint64_t>(count / (core_count() * kBatchesPerCore), 1, kMaxBatch);
  const std::uint64_t first = next_program_.fetch_add(batch);
  if (first + batch >= count) {
    programs_are_over_ = true;
  } else if (first != 0 && !has_help_) {
    check_progress();
  }
  return {first, std::min(first + batch, count)};
}

void Grid::keep_output(std::uint64_t number, const std::string& text) {
  const std::lock_guard lock(mutex_);
  keep_output_locked(number, text);
}

void Grid::keep_output_locked(std::uint64_t number, const std::string& text) {
  output_bytes_ += text.size();
  if (!text.empty() && output_bytes_ <= kMaxOutputBytes) outputs_[number] += text;
}

std::uint64_t Grid::arrive(std::uint64_t cycles) {
  if (block_count_ > core_cycles_.size()) {
    throw isa::Trap(isa::Trap::Kind::kTimeout,
                    concat("SyncAll can never be satisfied: the launch has ", block_count_,
                           " blocks, but only ", core_cycles_.size(), " run at once"));
  }
  const std::lock_guard lock(mutex_);
  const std::uint64_t round = rounds_passed_;
  arrival_cycles_ = std::max(arrival_cycles_, cycles);
  if (++arrived_ == block_count_) {
    arrived_ = 0;
    last_round_cycles_ = arrival_cycles_;
    ++rounds_passed_;
    changed_.notify_all();
  }
  return round;
}

// Returns when no block is left. A helper that comes later than that touches only the grid itself.
void Grid::work() {
  VectorCore::Lease spare;
  std::unique_lock lock(mutex_);
  for (;;) {
    VectorCore::Lease core = take_runnable_locked(spare);
    if (!core) {
      spare.reset();  // It holds allocations, which must be let go before the launch ends.
      if (running_ != 0) {
        changed_.wait(lock);
      } else if (suspended_.empty()) {
        return;
      } else {
        break_deadlock_locked();
      }
      continue;
    }
    ++running_;
    lock.unlock();
    const bool ended = core->resume();
    lock.lock();
    --running_;
    if (ended) {
      retire_locked(*core);
      spare = std::move(core);
    } else {
      suspended_.push_back(std::move(core));
    }
    changed_.notify_all();
  }
}

VectorCore::Lease Grid::take_runnable_locked(VectorCore::Lease& spare) {
  if (!fault_ && !programs_are_over_ && next_block_ < block_count_ &&
      running_ + suspended_.size() < core_cycles_.size()) {
    const std::uint32_t block = next_block_++;
    try {
      if (block != 0) check_progress();
      VectorCore::Lease core = spare ? std::move(spare) : VectorCore::lease();
      core->begin(*this, block);
      return core;
    } catch (...) {
      fail_locked(block, concat("block ", block), std::current_exception());
    }
  }
  const auto ready = std::ranges::find_if(
      suspended_, [&](const VectorCore::Lease& core) { return fault_ || core->is_ready(); });
  if (ready == suspended_.end()) return nullptr;
  VectorCore::Lease core = std::move(*ready);
  suspended_.erase(ready);
  if (fault_) core->abort(std::make_exception_ptr(Cancelled{}));
  return core;
}

void Grid::retire_locked(const VectorCore& core) {
  core.book_cycles(core_cycles_);
  transferred_bytes_ += core.transferred_bytes();
  keep_output_locked(core.number(), core.output());
  if (core.failure()) fail_locked(core.number(), core.describe_place(), core.failure());
}

void Grid::break_deadlock_locked() {
  VectorCore& first = **std::ranges::min_element(suspended_, {}, &VectorCore::block);
  first.abort(std::make_exception_ptr(isa::Trap(
      isa::Trap::Kind::kTimeout,
      concat("the wait for ", first.waiting_for(), " can never be satisfied: of ", block_count_,
             " blocks, ", suspended_.size(), " are waiting, ", next_block_ - suspended_.size(),
             " have ended and ", block_count_ - next_block_, " have no core"))));
}

void Grid::fail_locked(std::uint64_t number, std::string_view place,
                       const std::exception_ptr& failure) {
  if (fault_ && fault_->first < number) return;
  programs_are_over_ = true;
  try {
    std::rethrow_exception(failure);
  } catch (const isa::Trap& trap) {
    const std::string line =
        trap.where.empty() ? "" : concat(", at ", trap.where, " (", trap.instruction, ")");
    fault_.emplace(number, Error(status_of(trap.kind), concat(place, line, ": ", trap.what())));
  } catch (const Error& error) {
    fault_.emplace(number, error);
  } catch (const std::exception& error) {
    fault_.emplace(number, Error(Status::kInternal, error.what()));
  } catch (const Cancelled&) {
    return;
  }
}

void Grid::call_for_help() {
  if (has_help_ || has_help_.exchange(true)) return;
  const std::size_t threads = std::min(core_cycles_.size(), core_thread_count() + 1);
  for (std::size_t helper = 1; helper < threads; ++helper) {
    post_to_core_threads([self = shared_from_this()] { self->work(); });
  }
}

}  // namespace vaccel
