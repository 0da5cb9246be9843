// The tile instructions that touch no memory, against plain loops.

#include <cmath>
#include <limits>

#include "isa/tile_modes.h"
#include "refusal.h"
#include "tile_support.h"

namespace vaccel::isa {
namespace {

using Tiles = TileTest;

constexpr Type kI8 = Type::kI8, kI32 = Type::kI32, kI64 = Type::kI64;
constexpr Type kF16 = Type::kF16, kF32 = Type::kF32, kF64 = Type::kF64;
constexpr int kRounds = 100;

std::uint64_t bits_of_float(float value) { return std::bit_cast<std::uint32_t>(value); }
float float_of(std::uint64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

Words converted(Words numbers, Type type) {
  for (std::uint64_t& number : numbers) number = bits_for(static_cast<std::int64_t>(number), type);
  return numbers;
}

// From -4 to 3.
Words small_numbers(Words bits) {
  for (std::uint64_t& word : bits) word = word % 8 - 4;
  return bits;
}

TEST_F(Tiles, ViewAndPlaceFollowTheirAxes) {
  for (int round = 0; round < kRounds; ++round) {
    SCOPED_TRACE(round);
    const Type type = type_in(type_sets::kSignless | type_sets::kI1);
    std::vector<Words> axes;
    std::vector<std::int64_t> chosen{0};
    for (auto rank = below(4); rank != 0; --rank) {
      const auto length = one_of<std::int64_t>({1, 2, 3, 8, 16, 19});
      const auto stride = one_of<std::int64_t>({0, 1, 1, -1, 2, 16, -16, 33, 256});
      axes.insert(axes.end(),
                  {{static_cast<std::uint64_t>(length)}, {static_cast<std::uint64_t>(stride)}});
      std::vector<std::int64_t> longer;
      for (const std::int64_t lane : chosen) {
        for (std::int64_t i = 0; i < length; ++i) longer.push_back(lane + i * stride);
      }
      chosen = longer;
    }
    const auto [lowest, highest] = std::ranges::minmax(chosen);
    const std::int64_t first = static_cast<std::int64_t>(below(3)) - lowest;
    const Words strided = any_bits(type, static_cast<std::size_t>(first + highest) + 1 + below(2));
    const Words dense = any_bits(type, chosen.size());
    const auto with_axes = [&](const Words& to, const Words& from) {
      std::vector<Words> operands{to, from, {static_cast<std::uint64_t>(first)}};
      operands.insert(operands.end(), axes.begin(), axes.end());
      return operands;
    };

    Words viewed, placed = strided;
    for (const std::int64_t lane : chosen) {
      placed[static_cast<std::size_t>(first + lane)] = dense[viewed.size()];
      viewed.push_back(strided[static_cast<std::size_t>(first + lane)]);
    }
    ASSERT_EQ(run(Opcode::kView, type, with_axes(dense, strided)), viewed);
    std::ranges::sort(chosen);
    if (std::ranges::adjacent_find(chosen) != chosen.end()) continue;  // Any lane may win.
    ASSERT_EQ(run(Opcode::kPlace, type, with_axes(strided, dense)), placed);
  }
}

TEST_F(Tiles, IotaLessWraps) {
  for (const Type type : {kI32, kI64}) {
    const std::uint64_t most = all_ones(type) / 2;
    const Words edges{0, 5, all_ones(type) - 2, most - 6, most, most + 1, most + 4};
    for (const std::uint64_t first : edges) {
      for (const std::uint64_t limit : edges) {
        Words expected(one_of<std::size_t>({1, 7, 8, 40}));
        for (std::size_t lane = 0; lane < expected.size(); ++lane)
          expected[lane] = sign_extended(first + lane, type) < sign_extended(limit, type);
        const Words old = any_bits(Type::kI1, expected.size());
        ASSERT_EQ(run(Opcode::kIotaLess, type, {old, {first}, {limit}}), expected)
            << first << ' ' << limit;
      }
    }
  }
}

// Floats are whole numbers here, so that the order of a sum does not matter.
TEST_F(Tiles, ReduceAndPrefixSumFollowTheirAxis) {
  for (int round = 0; round < kRounds; ++round) {
    SCOPED_TRACE(round);
    const Type type = type_in(info_of(Opcode::kReduce).types);
    const Type exact = is_float(type) ? kI64 : type;
    const std::uint64_t mode = round % 3 == 0 ? 0 : below(is_float(type) ? 3 : 6);
    const std::size_t outer = 1 + below(3), inner = one_of<std::size_t>({1, 1, 2, 9});
    const auto length = one_of<std::size_t>({1, 2, 3, 4, 7, 8, 9, 16, 31, 32, 45, 64, 107});
    Words input = any_bits(exact, outer * length * inner);
    if (is_float(type)) input = small_numbers(input);

    Words running = input, last;
    for (std::size_t lane = 0; lane < input.size(); ++lane) {
      const std::size_t step = lane / inner % length;
      if (step != 0) running[lane] = combined(mode, running[lane - inner], input[lane], exact);
      if (step + 1 == length) last.push_back(running[lane]);
    }
    input = converted(input, type);
    ASSERT_EQ(run(Opcode::kReduce, type, {any_bits(type, last.size()), input, {mode}, {inner}}),
              converted(last, type));
    if (mode != 0) continue;
    ASSERT_EQ(run(Opcode::kPrefixSum, signless(type), {input, input, {length}, {inner}}),
              converted(running, type));
  }
}

TEST_F(Tiles, MaxAndMinSkipNanWhereverItIs) {
  constexpr std::size_t kLanes = 45;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    Words input(kLanes, bits_of_float(NAN));
    input[lane] = bits_of_float(-2);
    ASSERT_EQ(run(Opcode::kReduce, kF32, {{0}, input, {1 + lane % 2}, {1}}), Words{input[lane]});
  }
}

TEST_F(Tiles, HistogramsLeaveOutWhatIsMaskedOrHasNoBin) {
  const Words values = converted(small_numbers(any_bits(kI32, 300)), kI32);
  const Words mask = any_bits(Type::kI1, values.size());
  Words masked(3), all(3);
  for (std::size_t lane = 0; lane < values.size(); ++lane) {
    if (values[lane] >= all.size()) continue;
    masked[values[lane]] += mask[lane];
    ++all[values[lane]];
  }
  EXPECT_EQ(run(Opcode::kHistogram, kI32, {all, values, mask}), masked);
  EXPECT_EQ(run(Opcode::kHistogram, kI32, {all, values, {1}}), all);
}

TEST_F(Tiles, DotAddsProductsOfAnySize) {
  for (int round = 0; round < kRounds; ++round) {
    SCOPED_TRACE(round);
    const Type source = type_in(info_of(Opcode::kDot).source_types);
    const Type type = source == kI8 ? kI32 : source == kF64 ? kF64 : kF32;
    const std::size_t rows = 1 + below(15), columns = one_of<std::size_t>({1, 5, 8, 16, 17, 35});
    const auto depth = one_of<std::size_t>({1, 3, 8, 16, 33, 259});
    const std::size_t matrices = depth < 100 ? 1 + below(3) : 1;
    const auto draw = [&](std::size_t lanes) {
      Words words = any_bits(kI8, matrices * lanes);
      for (std::uint64_t& word : words) word -= 128;
      return words;
    };
    const Words a = draw(rows * depth), b = draw(depth * columns), start = draw(rows * columns);

    Words sums = start;
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      const std::size_t row = lane / columns, matrix = row / rows;
      for (std::size_t k = 0; k < depth; ++k)
        sums[lane] += a[row * depth + k] * b[(matrix * depth + k) * columns + lane % columns];
    }
    const std::vector<Words> operands{converted(start, type),
                                      converted(a, source),
                                      converted(b, source),
                                      {rows},
                                      {columns},
                                      {depth}};
    ASSERT_EQ(run(Opcode::kDot, type, operands, source), converted(sums, type));
  }
}

TEST_F(Tiles, DotRoundsOncePerStep) {
  const std::uint64_t factor = bits_of_float(1 + 0x1p-12F);
  const std::vector<Words> operands{{bits_of_float(-1)}, {factor}, {factor}, {1}, {1}, {1}};
  EXPECT_EQ(run(Opcode::kDot, kF32, operands, kF32), Words{bits_of_float(0x1p-11F + 0x1p-24F)});
}

TEST_F(Tiles, DotIsChargedForWholeFractals) {
  constexpr std::size_t kRows = 17, kColumns = 3, kDepth = 33;
  const std::vector<Words> operands{Words(kRows * kColumns),
                                    Words(kRows * kDepth),
                                    Words(kDepth * kColumns),
                                    {kRows},
                                    {kColumns},
                                    {kDepth}};
  run(Opcode::kDot, kI32, operands, kI8);
  EXPECT_EQ(charged(Cost::kCube8), 32 * 16 * 64);
  run(Opcode::kDot, kF32, operands, kF16);
  EXPECT_EQ(charged(Cost::kCube16), 32 * 16 * 48);
  run(Opcode::kDot, kF32, operands, kF32);
  EXPECT_EQ(charged(Cost::kCube32), 32 * 16 * 40);
}

// From the definitions of the formats.
float small_value(SmallFloat format, std::uint64_t code) {
  constexpr std::array kFractionBits{3, 2, 3, 2, 3, 1}, kBiases{7, 15, 8, 16, 15, 1};
  const std::uint64_t sign = format == SmallFloat::kE2M1 ? 8 : 128;
  const int size = static_cast<int>(code % sign);
  const int fraction_bits = kFractionBits.at(static_cast<std::size_t>(format));
  const int exponent = size >> fraction_bits, fraction = size - (exponent << fraction_bits);
  float value = std::ldexp(static_cast<float>(fraction), -fraction_bits);
  value = std::ldexp(exponent == 0 ? 2 * value : 1 + value,
                     exponent - kBiases.at(static_cast<std::size_t>(format)));
  const bool is_fnuz = format == SmallFloat::kE4M3Fnuz || format == SmallFloat::kE5M2Fnuz;
  if ((is_fnuz && code == sign) || (format == SmallFloat::kE4M3 && size == 127)) value = NAN;
  if (format == SmallFloat::kE5M2 && exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  return (code & sign) != 0 ? -value : value;
}

TEST_F(Tiles, SmallFloatsWidenExactly) {
  Words codes;
  while (codes.size() < 256) codes.push_back(codes.size());
  for (std::uint64_t format = 0; format < 6; ++format) {
    const Words wide = run(Opcode::kFromSmall, Type::kNone, {codes, codes, {format}});
    for (const std::uint64_t code : codes) {
      const float expected = small_value(static_cast<SmallFloat>(format), code);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(float_of(wide[code]))
                                       : wide[code] == bits_of_float(expected))
          << format << ' ' << code;
    }
  }
}

TEST_F(Tiles, SmallFloatsRoundToNearestEvenAndSaturate) {
  constexpr std::array<std::uint64_t, 6> kLargest{0x7E, 0x7B, 0x7F, 0x7F, 0x7E, 0x7};
  for (std::uint64_t number = 0; number < kLargest.size(); ++number) {
    const auto format = static_cast<SmallFloat>(number);
    const std::uint64_t sign = format == SmallFloat::kE2M1 ? 8 : 128;
    const bool has_negative_zero = small_value(format, sign) == 0;
    Words input, expected;
    const auto add = [&](float value, std::uint64_t code) {
      input.insert(input.end(), {bits_of_float(value), bits_of_float(-value)});
      expected.insert(expected.end(), {code, code != 0 || has_negative_zero ? code | sign : 0});
    };
    for (std::uint64_t code = 0; code < kLargest[number]; ++code) {
      const float tie = (small_value(format, code) + small_value(format, code + 1)) / 2;
      add(small_value(format, code), code);
      add(std::nextafter(tie, 0.0F), code);
      add(tie, code + code % 2);
      add(std::nextafter(tie, INFINITY), code + 1);
    }
    add(std::numeric_limits<float>::denorm_min(), 0);
    for (const float large : {small_value(format, kLargest[number]), 1e30F, INFINITY})
      add(large, kLargest[number]);
    ASSERT_EQ(run(Opcode::kToSmall, Type::kNone, {expected, input, {number}}), expected) << number;

    if (format > SmallFloat::kE5M2Fnuz) continue;  // The others have no NaN.
    const Words nan = run(Opcode::kToSmall, Type::kNone, {{0}, {bits_of_float(NAN)}, {number}});
    EXPECT_TRUE(std::isnan(small_value(format, nan[0])));
  }
}

TEST_F(Tiles, OperandsThatDoNotFitTrap) {
  const Words four(4), six(6);
  constexpr std::uint64_t kMinusOne = ~std::uint64_t{0}, kHuge = std::uint64_t{1} << 63;
  for (const Opcode opcode : {Opcode::kView, Opcode::kPlace}) {
    expect_trap("an axis has no stride", opcode, kI32, {four, four, {0}, {4}});
    expect_trap("has 4 lanes", opcode, kI32, {four, four, {0}, {3}, {1}});
    expect_trap("fits no tile", opcode, kI32, {four, four, {0}, {0}, {1}});
    expect_trap("fits no tile", opcode, kI32, {four, four, {0}, {4}, {kHuge}});
    expect_trap("outside its tile", opcode, kI32, {four, four, {1}, {4}, {1}});
    expect_trap("outside its tile", opcode, kI32, {four, four, {2}, {4}, {kMinusOne}});
    expect_trap("outside its tile", opcode, kI32, {four, four, {kHuge}, {4}, {0}});
  }
  expect_trap("first has 4 lanes", Opcode::kIotaLess, kI32, {four, four, {0}});
  expect_trap("a has 6 lanes", Opcode::kReduce, kI32, {four, six, {0}, {1}});
  expect_trap("a has 4 lanes", Opcode::kReduce, kI32, {six, four, {0}, {1}});
  expect_trap("inner, 0, does not divide", Opcode::kReduce, kI32, {four, four, {0}, {0}});
  expect_trap("no operation 3", Opcode::kReduce, kF32, {four, four, {3}, {1}});
  expect_trap("inner, 4, does not divide", Opcode::kPrefixSum, kI32, {four, four, {2}, {4}});
  expect_trap("mask has 6 lanes", Opcode::kHistogram, kI32, {four, four, six});
  expect_trap("no small float format 6", Opcode::kToSmall, Type::kNone, {four, four, {6}});
  expect_trap("a has 4 lanes", Opcode::kFromSmall, Type::kNone, {six, four, {0}});
  expect_trap("b has 6 lanes", Opcode::kDot, kF32, {four, four, six, {2}, {2}, {2}}, kF16);
  expect_trap("depth, 0,", Opcode::kDot, kF32, {four, four, four, {2}, {2}, {0}}, kF16);
  expect_trap("not summed in f64", Opcode::kDot, kF64, {four, four, four, {2}, {2}, {2}}, kF16);
}

TEST_F(Tiles, AResultMayNotBeAnOperand) {
  Draft draft;
  const Operand tile = draft.declare(kI32, 4);
  draft.emit(Opcode::kPrefixSum, kI32, {tile, tile, immediate(4), immediate(1)});
  draft.emit(Opcode::kReturn, Type::kNone, {});
  EXPECT_TRUE(is_refused([&] { program_of(draft); }, "must not be the register that it writes"));
}

}  // namespace
}  // namespace vaccel::isa
