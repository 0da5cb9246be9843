#include "isa/engine/program.h"

#include <cstdio>
#include <cstring>
#include <utility>

namespace vaccel::isa {
namespace {

// The first interrupt comes early, so that a launch soon learns that it is worth more threads.
constexpr std::uint64_t kFirstSliceSteps = 1 << 10;
constexpr std::uint64_t kSliceSteps = 1 << 17;
// A step on wide registers is slow, so a kernel that has them gets shorter slices.
constexpr std::uint64_t kNarrowRegisterBytes = 1 << 16;

// Compiling, measured in interpreted steps.
constexpr std::uint64_t kStepsToStartJit = 10'000'000;
constexpr std::uint64_t kStepsToCompileInstruction = 16'000;

std::atomic<bool> jit_has_failed = false;

}  // namespace

// One block's run.
class Program::Run {
 public:
  Run(const Program& program, Core& core, Engine engine)
      : program_(program), core_(core), engine_(engine) {
    const Layout& layout = program.layout_;
    core.register_storage.assign(layout.file_bytes() + Layout::kAlignment, std::byte{});
    void* file = core.register_storage.data();
    std::size_t space = core.register_storage.size();
    std::align(Layout::kAlignment, layout.file_bytes(), file, space);
    std::ranges::copy(std::as_bytes(layout.constants()), static_cast<std::byte*>(file));
    core.frame = {static_cast<std::byte*>(file), 0, kFirstSliceSteps, &interpret_one, &tick, this};
  }

  void to_end() {
    CompiledCode code = engine_ == Engine::kInterpreter ? nullptr : program_.from_start_.load();
    if (!code && (engine_ == Engine::kJit || is_due(program_.interpreted_steps_))) {
      code = program_.code_from(0, engine_);
    }
    if (!code) code = interpret();
    if (code) code(&core_.frame);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool is_due(std::uint64_t steps) const {
    return engine_ == Engine::kAuto && program_.is_hot(steps);
  }

  // Returns compiled code for the rest of the block, or null when the block is over.
  CompiledCode interpret() {
    const DecodedKernel& decoded = program_.decoded_;
    CompiledCode rest = nullptr;
    for (const Step* next = decoded.step(0); next && !rest;) {
      const Step* last = interpret_from(next);
      next = std::exchange(core_.resume, nullptr);
      if (!next || !tick(&core_.frame, decoded.pc_of(last))) break;
      if (is_due(core_.frame.steps)) rest = program_.code_from(decoded.pc_of(next), engine_);
    }
    program_.interpreted_steps_.fetch_add(core_.frame.steps, std::memory_order_relaxed);
    return rest;
  }

  // Returns the step that stopped it.
  const Step* interpret_from(const Step* step) {
    Core& core = core_;
    std::byte* const registers = core.frame.registers;
    try {
      while (const Step* next = step->run(step, registers, core)) step = next;
    } catch (...) {
      keep_failure(program_.decoded_.pc_of(step));
    }
    return step;
  }

  // Exceptions cannot pass through compiled code.
  template <class Action>
  static bool guarded(Frame* frame, std::uint32_t pc, Action action) {
    Run& run = *static_cast<Run*>(frame->owner);
    try {
      action(run);
      return true;
    } catch (...) {
      run.keep_failure(pc);
      return false;
    }
  }

  static bool interpret_one(Frame* frame, std::uint32_t pc) {
    return guarded(frame, pc, [&](Run& run) {
      const Step* step = run.program_.decoded_.step(pc);
      step->run(step, frame->registers, run.core_);
    });
  }

  static bool tick(Frame* frame, std::uint32_t pc) {
    const std::size_t width = static_cast<Run*>(frame->owner)->program_.layout_.file_bytes();
    frame->step_limit = frame->steps + kSliceSteps / (1 + width / kNarrowRegisterBytes);
    return guarded(frame, pc, [](Run& run) { run.core_.environment.interrupt(); });
  }

  // Called while handling an exception.
  void keep_failure(std::uint32_t pc) {
    try {
      throw;
    } catch (Trap& trap) {
      const SourceLine line = program_.kernel_.code[pc].line;
      trap.where = line.line != 0 ? concat(program_.module_->files[line.file], ':', line.line)
                                  : concat("instruction ", pc);
      trap.instruction = info_of(program_.kernel_.code[pc].opcode).mnemonic;
      failure_ = std::current_exception();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  const Program& program_;
  Core& core_;
  Engine engine_;
  std::exception_ptr failure_;
};

Program::Program(std::shared_ptr<const Module> module, std::size_t kernel_index)
    : module_(std::move(module)),
      kernel_(module_->kernels.at(kernel_index)),
      layout_(kernel_),
      decoded_(kernel_, layout_),
      uses_cube_(std::ranges::any_of(kernel_.code, [](const Instruction& instruction) {
        return info_of(instruction.opcode).pipe == Pipe::kM;
      })) {}

bool Program::is_compiled() const {
  const std::lock_guard lock(compile_mutex_);
  return !compilations_.empty();
}

void Program::run(Core& core, Engine engine) const { Run(*this, core, engine).to_end(); }

bool Program::is_hot(std::uint64_t steps) const {
  return steps > kStepsToStartJit + kStepsToCompileInstruction * kernel_.code.size() &&
         !jit_has_failed;
}

CompiledCode Program::code_from(std::uint32_t pc, Engine engine) const {
  std::unique_lock lock(compile_mutex_, std::defer_lock);
  if (engine == Engine::kJit) lock.lock();
  if (!lock && !lock.try_lock()) return nullptr;

  auto found = compilations_.find(pc);
  try {
    if (found == compilations_.end()) {
      found = compilations_.emplace(pc, compile(kernel_, layout_, pc)).first;
    }
  } catch (const std::runtime_error& error) {
    if (engine == Engine::kJit) throw;
    if (!jit_has_failed.exchange(true)) {
      std::fprintf(stderr, "vaccel: kernels stay interpreted: %s\n", error.what());
    }
    return nullptr;
  }
  if (pc == 0) from_start_ = found->second->entry;
  return found->second->entry;
}

}  // namespace vaccel::isa
