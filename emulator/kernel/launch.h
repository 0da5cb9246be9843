// Runs users' kernels on the device.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string_view>

#include "emulator/queue/stream.h"
#include "isa/engine/program.h"

namespace vaccel {

inline constexpr std::uint32_t kMaxBlocks = 65535;

// Thread-safe.
struct LoadedKernel {
  // Takes a verified module.
  LoadedKernel(std::shared_ptr<const isa::Module> module, std::size_t index)
      : program(std::move(module), index) {}

  // How many of its blocks the chip runs at once.
  std::uint32_t core_count() const;

  isa::Program program;
  mutable std::atomic<bool> last_run_was_long = false;
};

// Queues the kernel, with a copy of the arguments. Throws Error for a wrong block count or argument
// size; what goes wrong while it runs is a fault of the stream. `programs` is for the trace, if
// the blocks share a grid of that many.
void launch_kernel(std::string_view call, std::shared_ptr<const LoadedKernel> kernel,
                   std::uint32_t block_count, std::span<const std::byte> arguments, Stream& stream,
                   std::uint64_t programs = 0);

// How long a launch may take in host time. A limit in model time would take hours to reach.
std::chrono::seconds kernel_time_limit();
void set_kernel_time_limit(std::chrono::seconds limit);

}  // namespace vaccel
