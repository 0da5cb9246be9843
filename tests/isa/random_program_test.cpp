// The engines agree on random programs. RANDOM_PROGRAMS sets how many, and FIRST_SEED where to
// begin.

#include "random_program.h"

#include <gtest/gtest.h>

#include "lone_core.h"

namespace vaccel::isa {
namespace {

// All that can be seen of a run.
struct Outcome {
  std::string trap;
  std::string output;
  std::uint64_t steps = 0;
  std::vector<std::uint64_t> events;
  std::string wide_registers;
  std::string memory;
  std::size_t ticks = 0;
};

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Notes every call from the core, and ends a program after a few ticks.
class Witness final : public Environment {
 public:
  std::uint64_t global_address() const { return lone_.address_of(0); }

  // `heats` makes the first tick add so many steps that `auto` compiles the rest.
  Outcome run(const Program& program, Engine engine, bool heats) {
    heats_ = heats;
    outcome_ = {};
    std::ranges::copy(initial_, lone_.global.begin());
    std::fill(std::ranges::copy(initial_, lone_.unified.begin()).out, lone_.unified.end(),
              std::byte{});
    const Kernel& kernel = program.kernel();
    core_.begin_block(kernel, {}, 2, 5);
    try {
      program.run(core_, engine);
    } catch (const Trap& trap) {
      outcome_.trap = concat(trap.where, " (", trap.instruction, "): ", trap.what());
    }
    outcome_.output = core_.output;
    outcome_.steps = core_.frame.steps;
    for (std::size_t i = 0; i < kernel.registers.size(); ++i) {
      const auto [type, lanes] = kernel.registers[i];
      const std::byte* first = core_.frame.registers + program.layout().register_offset(i);
      if (lanes > 1) outcome_.wide_registers += as_text({first, lanes * bytes_of(type)});
    }
    outcome_.memory.append(as_text(lone_.global))
        .append(as_text(lone_.unified))
        .append(as_text({core_.flat(kPrivateBase, 1, "the data"), kernel.private_bytes}));
    return std::move(outcome_);
  }

  std::span<std::byte> global_memory(std::uint64_t address, std::uint64_t size,
                                     std::string_view role) override {
    note(address);
    return lone_.global_memory(address, size, role);
  }

  void wait_until(const std::function<bool()>& ready, std::string_view what) override {
    lone_.wait_until(ready, what);
  }

  void interrupt() override {
    note(0);
    if (++outcome_.ticks == 1 && heats_) core_.frame.steps += std::uint64_t{1} << 40;
    if (outcome_.ticks == most_ticks) trap("too many steps");
    core_.frame.step_limit = core_.frame.steps + 200;
  }

  void sync_blocks() override { note(1); }
  std::optional<std::uint64_t> next_program(std::uint64_t /*count*/) override { return {}; }
  void executed(Pipe /*pipe*/, Cost /*cost*/, std::uint64_t amount) override { note(amount); }
  std::uint64_t signal(Pipe /*pipe*/) override { return outcome_.events.size(); }
  void await(Pipe /*pipe*/, std::uint64_t token) override { note(token); }

  std::size_t most_ticks = 0;

 private:
  void note(std::uint64_t detail) {
    outcome_.events.insert(outcome_.events.end(), {core_.frame.steps, detail});
  }

  const std::vector<std::byte> initial_ = RandomProgram::initial_memory();
  LoneCore lone_{RandomProgram::kMemoryBytes};
  Core core_{lone_.unified, *this};
  Outcome outcome_;
  bool heats_ = false;
};

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

class RandomPrograms : public testing::Test {
 protected:
  void compare(std::uint64_t seed, std::size_t length) {
    SCOPED_TRACE(concat("seed ", seed));
    const Kernel kernel = RandomProgram::draw(seed, witness_.global_address(), length);
    witness_.most_ticks = length;
    const bool heats = seed % 2 == 1;
    const Outcome expected = witness_.run(program_of(kernel), Engine::kInterpreter, heats);

    const bool switches = heats && expected.ticks > 0;
    const Program program = program_of(kernel);
    const Outcome actual = witness_.run(program, switches ? Engine::kAuto : Engine::kJit, heats);
    ASSERT_TRUE(program.is_compiled());
    ASSERT_EQ(actual.trap, expected.trap);
    ASSERT_EQ(actual.output, expected.output);
    ASSERT_EQ(actual.steps, expected.steps);
    ASSERT_EQ(actual.events, expected.events);
    ASSERT_TRUE(actual.wide_registers == expected.wide_registers);
    ASSERT_TRUE(actual.memory == expected.memory);
    trapped_ += expected.trap.empty() ? 0 : 1;
    switched_ += switches ? 1 : 0;
  }

  const ScopedVariable no_cache_ = without_disk_cache();
  Witness witness_;
  std::uint64_t trapped_ = 0;
  std::uint64_t switched_ = 0;
};

TEST_F(RandomPrograms, ShortOnesAgree) {
  const std::uint64_t first = setting("FIRST_SEED", 0), count = setting("RANDOM_PROGRAMS", 2000);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    ASSERT_NO_FATAL_FAILURE(compare(seed, 6));
  }
  std::printf("%lu programs: %lu trapped, %lu changed engine\n", count, trapped_, switched_);
  if (count < 1000) return;
  // Otherwise the generator has stopped testing much.
  EXPECT_GT(trapped_, count / 50);
  EXPECT_LT(trapped_, count / 2);
  EXPECT_GT(switched_, count / 100);
}

// These are compiled as several functions.
TEST_F(RandomPrograms, LongOnesAgree) {
  const std::uint64_t first = setting("FIRST_SEED", 0);
  const std::uint64_t count = std::max<std::uint64_t>(1, setting("RANDOM_PROGRAMS", 2000) / 200);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    ASSERT_NO_FATAL_FAILURE(compare(seed, 300));
  }
  std::printf("%lu programs: %lu trapped, %lu changed engine\n", count, trapped_, switched_);
}

}  // namespace
}  // namespace vaccel::isa
