// A kernel that is ready to run.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "isa/core.h"
#include "isa/engine/decoder.h"
#include "isa/engine/engine.h"
#include "isa/engine/jit.h"

namespace vaccel::isa {

// Thread-safe.
class Program {
 public:
  // Takes a verified module.
  Program(std::shared_ptr<const Module> module, std::size_t kernel_index);

  const Kernel& kernel() const { return kernel_; }
  const Layout& layout() const { return layout_; }
  bool uses_cube() const { return uses_cube_; }
  bool is_compiled() const;

  // Runs the block that `core` has begun. Throws Trap, or what the core's environment throws.
  // Both engines leave the same memory, output and step count.
  void run(Core& core, Engine engine) const;

 private:
  class Run;

  bool is_hot(std::uint64_t steps) const;
  // Under kAuto it is null while another thread compiles, or if the JIT is not to be had.
  CompiledCode code_from(std::uint32_t pc, Engine engine) const;

  std::shared_ptr<const Module> module_;
  const Kernel& kernel_;
  Layout layout_;
  DecodedKernel decoded_;
  bool uses_cube_;

  mutable std::atomic<std::uint64_t> interpreted_steps_ = 0;
  mutable std::atomic<CompiledCode> from_start_ = nullptr;
  mutable std::mutex compile_mutex_;
  mutable std::map<std::uint32_t, std::unique_ptr<Compilation>> compilations_;
};

}  // namespace vaccel::isa
