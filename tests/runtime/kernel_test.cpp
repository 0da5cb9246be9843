// Assembled kernels, loaded and launched through the C API.
#include <algorithm>
#include <cstring>
#include <thread>

#include "fixture.h"
#include "isa/binary.h"
#include "isa/concat.h"
#include "isa/text.h"

namespace vaccel {
namespace {

constexpr aclError kFault = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
constexpr aclError kTimeout = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT;
constexpr std::uint32_t kCores = 48;

// %gm is the argument, and %own the block's i32 there. Statements may be separated by `|`; the
// first is on line 11.
std::vector<std::byte> module_of(std::string code) {
  std::ranges::replace(code, '|', '\n');
  return isa::encode(isa::assemble(concat(R"(.version 1
    .kernel probe
    .arguments 8
    .reg i64 %gm, %block, %own, %a, %b
    .reg i32 %x, %y
    .reg i1 %c
    load.i64 %gm, @private
    block_index %block
    shl.i64 %own, %block, 2
    add.i64 %own, %own, %gm
    )",
                                          code, "\nend: ret"),
                                   "probe.vasm"));
}

aclError load(const std::vector<std::byte>& bytes, aclrtBinHandle* binary) {
  aclrtBinary image = aclrtCreateBinary(bytes.data(), bytes.size());
  const aclError code = aclrtBinaryLoad(image, binary);
  EXPECT_EQ(aclrtDestroyBinary(image), ACL_SUCCESS);
  return code;
}

aclrtFuncHandle function_of(const std::string& code) {
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle function = nullptr;
  EXPECT_OK(load(module_of(code), &binary));
  EXPECT_OK(aclrtBinaryGetFunction(binary, "probe", &function));
  return function;
}

char* zeros(std::size_t words) { return device_text(std::string(4 * words, '\0')); }

std::vector<std::int32_t> read_words(const char* address, std::size_t count) {
  std::vector<std::int32_t> words(count);
  std::memcpy(words.data(), read_device(address, 4 * count).data(), 4 * count);
  return words;
}

const std::string kNumberBlocks = "cvt.i32.i64 %x, %block | store_gm.i32 %own, %x |";
// Earlier blocks count for longer, so that they end later.
const std::string kDawdle = R"(mul.i64 %a, %block, 2000
    dawdle: add.i64 %a, %a, 1 | lt.i64 %c, %a, 100000 | branch %c, dawdle, rested | rested:)";

class Kernels : public OnDevice {
 protected:
  aclError run(aclrtFuncHandle function, std::uint32_t blocks, const void* memory) const {
    EXPECT_OK(aclrtLaunchKernel(function, blocks, &memory, sizeof memory, stream));
    return aclrtSynchronizeStream(stream);
  }

  aclError run(const std::string& code, std::uint32_t blocks, const void* memory) const {
    return run(function_of(code), blocks, memory);
  }

  float milliseconds(aclrtFuncHandle function, std::uint32_t blocks) {
    aclrtEvent start = new_event();
    aclrtEvent end = new_event();
    const std::uint64_t argument = 0;
    EXPECT_OK(aclrtRecordEvent(start, stream));
    EXPECT_OK(aclrtLaunchKernel(function, blocks, &argument, 8, stream));
    EXPECT_OK(aclrtRecordEvent(end, stream));
    EXPECT_OK(aclrtSynchronizeStream(stream));
    float elapsed = 0;
    EXPECT_OK(aclrtEventElapsedTime(&elapsed, start, end));
    return elapsed;
  }

  // Without what the host call and the start of a task take.
  double cycles(const std::string& code, std::uint32_t blocks = 1) {
    constexpr double kCyclesPerMillisecond = 1850e3, kOverhead = 3500e-6;
    return (milliseconds(function_of(code), blocks) - kOverhead) * kCyclesPerMillisecond;
  }

  void expect_numbered(const std::string& code, std::uint32_t blocks) const {
    char* memory = zeros(blocks);
    EXPECT_OK(run(code, blocks, memory));
    const auto words = read_words(memory, blocks);
    for (std::uint32_t block = 0; block < blocks; ++block) ASSERT_EQ(words[block], block);
  }

  // The device must work again afterwards.
  void expect_fault(const std::string& code, std::uint32_t blocks, const void* memory,
                    aclError wanted, std::initializer_list<std::string_view> parts) const {
    EXPECT_EQ(run(code, blocks, memory), wanted) << code;
    const std::string report = recent_message();
    EXPECT_NE(report.find("device fault in probe"), std::string::npos) << report;
    for (const auto part : parts) EXPECT_NE(report.find(part), std::string::npos) << report;
    expect_numbered(kNumberBlocks, 3);
  }
};

TEST_F(Kernels, LoadingRefusesBadInput) {
  std::vector<std::byte> bytes = module_of("");
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle function = nullptr;
  EXPECT_EQ(aclrtCreateBinary(nullptr, 8), nullptr);
  EXPECT_EQ(aclrtCreateBinary(bytes.data(), 0), nullptr);
  EXPECT_NE(aclrtBinaryLoad(nullptr, &binary), ACL_SUCCESS);
  EXPECT_NE(load(bytes, nullptr), ACL_SUCCESS);
  EXPECT_OK(load(bytes, &binary));
  EXPECT_FAILS(aclrtBinaryGetFunction(binary, "other", &function), ACL_ERROR_RT_KERNEL_LOOKUP,
               "no kernel named other");
  EXPECT_BAD_ARGUMENT(aclrtBinaryGetFunction(binary, nullptr, &function), "name");
  EXPECT_BAD_HANDLE(aclrtBinaryGetFunction(stream, "probe", &function), "");
  bytes.back() ^= std::byte{1};
  EXPECT_REFUSED(load(bytes, &binary), "damaged");
  EXPECT_REFUSED(load(std::vector<std::byte>(64), &binary), "not a vaccel module");
}

TEST_F(Kernels, LaunchingRefusesBadInput) {
  aclrtFuncHandle function = function_of("");
  const std::uint64_t argument = 0;
  EXPECT_REFUSED(aclrtLaunchKernel(function, 0, &argument, 8, stream), "0 blocks");
  EXPECT_REFUSED(aclrtLaunchKernel(function, 65536, &argument, 8, stream), "65536 blocks");
  EXPECT_REFUSED(aclrtLaunchKernel(function, 1, &argument, 4, stream), "takes 8 bytes");
  EXPECT_REFUSED(aclrtLaunchKernel(function, 1, nullptr, 8, stream), "null");
  EXPECT_BAD_HANDLE(aclrtLaunchKernel(stream, 1, &argument, 8, stream), "");
  EXPECT_OK(aclrtLaunchKernel(function, 1, zeros(2), 8, nullptr));
}

TEST_F(Kernels, AQueuedLaunchOutlivesItsModuleAndArguments) {
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle function = nullptr;
  EXPECT_OK(load(module_of(kNumberBlocks), &binary));
  EXPECT_OK(aclrtBinaryGetFunction(binary, "probe", &function));
  char* const memory = zeros(2);
  char* argument = memory;
  aclrtStream other = new_stream();
  Gate gate(other);
  EXPECT_OK(aclrtLaunchKernel(function, 2, &argument, 8, other));
  argument = nullptr;
  EXPECT_OK(aclrtBinaryUnLoad(binary));
  EXPECT_BAD_HANDLE(aclrtBinaryUnLoad(binary), "");
  EXPECT_BAD_HANDLE(aclrtLaunchKernel(function, 2, &argument, 8, other), "");
  gate.open();
  EXPECT_OK(aclrtSynchronizeStream(other));
  EXPECT_EQ(read_words(memory, 2), (std::vector{0, 1}));
}

TEST_F(Kernels, EachOfManyBlocksRunsOnceWithFreshRegisters) {
  expect_numbered(R"(load_gm.i32 %x, %own | add.i32 %y, %y, %x | cvt.i32.i64 %x, %block
                     add.i32 %y, %y, %x | store_gm.i32 %own, %y)",
                  65535);
}

TEST_F(Kernels, HostThreadsLaunchAtOnce) {
  aclrtFuncHandle function =
      function_of("load.i32 %x, %own | sync_blocks | add.i32 %x, %x, 1 | store.i32 %own, %x");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([function, memory = zeros(kCores), own = new_stream()] {
      EXPECT_OK(aclrtSetDevice(0));
      for (int i = 0; i < 50; ++i) EXPECT_OK(aclrtLaunchKernel(function, kCores, &memory, 8, own));
      EXPECT_OK(aclrtSynchronizeStream(own));
      EXPECT_EQ(read_words(memory, kCores), std::vector(kCores, 50));
    });
  }
}

// In each round, every block takes its neighbour's value plus one.
TEST_F(Kernels, SyncBlocksSeparatesRounds) {
  char* memory = zeros(kCores);
  EXPECT_OK(run(kNumberBlocks + R"(
    block_count %b | add.i64 %a, %block, 1 | rem.i64 %a, %a, %b | shl.i64 %a, %a, 2
    add.i64 %a, %a, %gm
    round: sync_blocks | load.i32 %x, %a | sync_blocks | add.i32 %x, %x, 1 | store.i32 %own, %x
    add.i32 %y, %y, 1 | lt.i32 %c, %y, 100 | branch %c, round, end)",
                kCores, memory));
  const auto words = read_words(memory, kCores);
  for (std::uint32_t i = 0; i < kCores; ++i) EXPECT_EQ(words[i], (i + 100) % kCores + 100);
}

// Each block waits for the next one, so the last to start must end first.
TEST_F(Kernels, BlocksWaitForLaterOnes) {
  for (const char* wait :
       {"wait_gm %a, 1", "spin: load.i32 %x, %a | eq.i32 %c, %x, 0 | branch %c, spin, go | go:"}) {
    char* memory = device_text(std::string(20, '\0').replace(16, 1, "\1"));
    EXPECT_OK(run(concat("add.i64 %a, %own, 4 |", wait,
                         "| load.i32 %x, %a | add.i32 %x, %x, 1 | store.i32 %own, %x"),
                  4, memory));
    EXPECT_EQ(read_words(memory, 5), (std::vector{5, 4, 3, 2, 1}));
  }
}

TEST_F(Kernels, BadGlobalAddressesFault) {
  const std::string place = "block 0 on vector core 0, at probe.vasm:11 (load_gm)";
  const std::string read = "load_gm.i64 %a, %gm";
  char* memory = zeros(25);
  char* freed = zeros(64);
  EXPECT_OK(aclrtFree(freed));
  expect_fault(read, 1, freed, kFault, {place, "256-byte allocation", "already freed"});
  expect_fault(read, 1, nullptr, kFault, {place, "is null"});
  expect_fault(read, 1, &memory, kFault, {place, "is not device memory"});
  expect_fault(read, 1, pinned_text("pinned memory"), kFault, {place, "is not device memory"});
  expect_fault(read, 1, memory + 4, kFault, {place, "not aligned to 8 bytes"});
  expect_fault(read, 1, memory + 96, kFault, {place, "4 bytes past the end of", "100-byte"});
  expect_fault(kNumberBlocks, 1000, zeros(50), kFault,
               {"block 50 on vector core 2, at probe.vasm:12 (store_gm)", "200-byte"});
}

TEST_F(Kernels, MemoryFreedBetweenLaunchesFaults) {
  aclrtFuncHandle function = function_of(kDawdle + kNumberBlocks);
  const std::size_t before = used_bytes();
  char* memory = zeros(kCores);
  EXPECT_OK(run(function, kCores, memory));
  EXPECT_OK(aclrtFree(memory));
  EXPECT_EQ(used_bytes(), before);
  EXPECT_FAILS(run(function, kCores, memory), kFault, "already freed");
}

TEST_F(Kernels, BadUnifiedBufferUseFaults) {
  expect_fault("store_ub.i32 196608, 1", 2, nullptr, kFault,
               {"probe.vasm:11 (store_ub)", "outside the 196608-byte unified buffer"});
  expect_fault("buffer_init %a, 64 | load_ub.i32 %x, 34", 2, nullptr, kFault,
               {"probe.vasm:12", "not aligned to 4 bytes", "34 bytes into the 64-byte buffer"});
  expect_fault("buffer_init %a, 131072 | buffer_init %a, 131072", 2, nullptr, kFault,
               {"probe.vasm:12 (buffer_init)", "the unified buffer overflows"});
}

TEST_F(Kernels, HopelessWaitsFault) {
  const std::string_view never = "can never be satisfied";
  expect_fault("wait_flag MTE2, V, 0", 2, nullptr, kTimeout, {"vasm:11", "MTE2_V", never});
  expect_fault("queue_init %a, 1, 32, 1, MTE2, V | queue_pop %b, %a", 2, nullptr, kTimeout,
               {"vasm:12 (queue_pop)", "1 buffers of 32 bytes", never});
  expect_fault("eq.i64 %c, %block, 0 | branch %c, end, sync | sync: sync_blocks", 4, nullptr,
               kTimeout, {"block 1 on vector core 1", "vasm:13", never, "3 are waiting"});
  expect_fault("sync_blocks", kCores + 1, nullptr, kTimeout, {"vasm:11", never, "only 48"});
  expect_fault("wait_gm %gm, 1", 100, zeros(1), kTimeout, {"vasm:11", never, "52 have no core"});
}

TEST_F(Kernels, ATrapEndsBlocksThatWaitOrSpin) {
  for (const char* others : {"sync_blocks", "jump others"}) {
    expect_fault(concat(R"(.string @why "block %d is tired" | eq.i64 %c, %block, 5
                           branch %c, quit, others | quit: trap @why, %block | others: )",
                        others),
                 8, nullptr, ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION,
                 {"block 5 on vector core 5, at probe.vasm:14 (trap): block 5 is tired"});
  }
}

// The later loops do much work in each step.
TEST_F(Kernels, TheTimeLimitEndsEndlessLoops) {
  EXPECT_OK(aclrtSetOpExecuteTimeOut(1));
  expect_fault("spin: jump spin", 1, nullptr, kTimeout, {"vasm:11 (jump)", "time limit of 1 s"});
  expect_fault("fill: fill_bytes %gm, 1, 0x4000000 | jump fill", 1, device_memory(64 << 20),
               kTimeout, {"probe.vasm:1", "time limit of 1 s"});
  expect_fault(".reg f64[1048576] %wide | root: sqrt.f64 %wide, %wide | jump root", 1, nullptr,
               kTimeout, {"vasm:12 (sqrt)", "time limit of 1 s"});
  EXPECT_OK(aclrtSetOpExecuteTimeOut(0));
}

TEST_F(Kernels, OutputIsInBlockOrderAndSurvivesAFault) {
  const std::string print = kDawdle + R"(| .string @line "%d\n" | print @line, %block)";
  std::string expected;
  for (int block = 0; block < 60; ++block) expected += concat(block, '\n');
  testing::internal::CaptureStdout();
  const aclError first = run(print, 60, nullptr);
  const aclError second = run(print + "| load_gm.i32 %x, 0", 1, nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), expected + "0\n");
  EXPECT_EQ(std::pair(first, second), std::pair(ACL_SUCCESS, kFault));
}

TEST_F(Kernels, ModelledTimeIsRepeatableAndCountsWaves) {
  aclrtFuncHandle uneven = function_of(kDawdle + "sync_blocks | fill_bytes 0, 0, %block");
  const float first = milliseconds(uneven, kCores);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(milliseconds(uneven, kCores), first);

  aclrtFuncHandle even = function_of("mov.i64 %block, 0 |" + kDawdle);
  const float wave = milliseconds(even, kCores);
  EXPECT_EQ(milliseconds(even, 1), wave);
  EXPECT_NEAR(milliseconds(even, kCores + 1) / wave, 2, 0.1);
}

const std::string kTiles = ".reg f32[65536] %sums, %wide | .reg f16[65536] %halves |";
const std::string kProduct = "dot.f32.f16 %sums, %halves, %halves, 256, 256, 256 |";
const std::string kDivision = "div.f32 %wide, %wide, %wide |";
constexpr double kScalarCycles = 16;  // The few other instructions of a kernel.

TEST_F(Kernels, ProductsAreTimedOnTheCubeCores) {
  constexpr double kProductCycles = 256.0 * 256 * 256 / 4096;
  EXPECT_NEAR(cycles(kTiles + kProduct), kProductCycles, kScalarCycles);
  EXPECT_NEAR(cycles(kTiles + kProduct, kCores / 2), kProductCycles, kScalarCycles);
  EXPECT_NEAR(cycles(kTiles + kProduct, kCores / 2 + 1), 2 * kProductCycles, kScalarCycles);
}

TEST_F(Kernels, PipesOverlapUnlessTheyAreOrdered) {
  const double product = cycles(kTiles + kProduct), division = cycles(kTiles + kDivision);
  EXPECT_GT(division, 1000);
  const auto with = [&](const char* order) {
    return cycles(kTiles + kProduct + order + kDivision);
  };
  EXPECT_NEAR(with(""), std::max(product, division), kScalarCycles);
  EXPECT_NEAR(with("order V, M |"), std::max(product, division), kScalarCycles);
  EXPECT_NEAR(with("order M, V |"), product + division, kScalarCycles);
}

TEST_F(Kernels, EachProgramIsTimedOnItsOwnCore) {
  const auto for_grid = [](const std::string& lengths, const std::string& body) {
    return concat(kTiles, "next: next_program %a, ", lengths,
                  "| lt.i64 %c, %a, 0 | branch %c, end, body | body: ", body, "jump next");
  };
  const double one = cycles(kTiles + kDivision);
  EXPECT_NEAR(cycles(for_grid("4, 4, 3", kDivision), kCores), one, kScalarCycles);
  EXPECT_NEAR(cycles(for_grid("7, 7, 1", kDivision), kCores), 2 * one, kScalarCycles);
  expect_fault(
      for_grid("4, 5, 6", "lt.i64 %c, %a, 54 | branch %c, next, bad | bad: store_gm.i32 0, %x |"),
      kCores, nullptr, kFault, {"program (2, 3, 2) on vector core 6"});
}

}  // namespace
}  // namespace vaccel
