// Exponential and logarithm to within 2 units in the last place. They use IEEE operations alone,
// so every host gives the same bits.
#pragma once

#include <limits>

#include "isa/semantics/vector_lanes.h"

namespace vaccel::isa::lanes {

// ln 2 in two parts. The first is short, so its product with an exponent is exact.
inline constexpr float kLn2High = 0x1.62e4p-1F;
inline constexpr float kLn2Low = 0x1.7f7d1cp-20F;
inline constexpr int kFractionBits = 23;

// The coefficients run from the highest power down.
template <class... Rest>
Floats polynomial(Floats x, float highest, Rest... rest) {
  Floats sum = splat(highest);
  ((sum = fma(sum, x, splat(rest))), ...);
  return sum;
}

inline Floats power_of_two(Ints exponent) {
  return as<Floats>((as<Words>(exponent) + 127) << kFractionBits);
}

// Adding this rounds to a whole number, and leaves that number in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

// 2^n * e^r, with |r| <= ln(2) / 2 and `shifted` = n + kRounder; 0 where `is_kept` is not set.
inline Floats scaled_exp(Floats shifted, Floats r, Ints is_kept) {
  // e^r - 1. Taking the terms in pairs shortens the chain of dependent steps.
  const Floats square = r * r;
  const auto pair = [r](float odd, float even) { return polynomial(r, odd, even); };
  const Floats high = fma(pair(1.0F / 5040, 1.0F / 720), square, pair(1.0F / 120, 1.0F / 24));
  const Floats series = fma(fma(high, square, pair(1.0F / 6, 0.5F)), square, r);
  // 2^n itself may be out of range, so it is applied in halves.
  const auto exponent = as<Ints>(as<Words>(shifted) - to_bits(kRounder));
  const Ints half = exponent >> 1;
  // Hosts are slow to underflow, and a masked softmax is full of such values.
  const auto scale = as<Floats>(as<Ints>(power_of_two(half)) & is_kept);
  return fma(series, scale, scale) * power_of_two(exponent - half);
}

inline Floats exp(Floats x) {
  constexpr float kGivesZero = -104.0F, kGivesInfinity = 89.0F;
  const Floats bounded = clamp(x, kGivesZero, kGivesInfinity);
  const Floats shifted = fma(bounded, splat(0x1.715476p0F), splat(kRounder));
  const Floats n = shifted - kRounder;
  const Floats r = fma(n, splat(-kLn2Low), fma(n, splat(-kLn2High), bounded));
  return scaled_exp(shifted, r, x > kGivesZero);
}

inline Floats exp2(Floats x) {
  constexpr float kGivesZero = -150.0F, kGivesInfinity = 128.0F;
  const Floats bounded = clamp(x, kGivesZero, kGivesInfinity);
  const Floats shifted = bounded + kRounder;
  return scaled_exp(shifted, (bounded - (shifted - kRounder)) * 0x1.62e43p-1F, x > kGivesZero);
}

// x = 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). With s = f / (2 + f),
// ln(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ..., and 2s = f - s * f.
inline Floats ln(Floats x) {
  using Limits = std::numeric_limits<float>;
  constexpr std::uint32_t kRootOfHalf = to_bits(0x1.6a09e6p-1F);
  const Ints subnormal = x < Limits::min();
  const Words offset = as<Words>(subnormal ? x * 0x1p23F : x) - kRootOfHalf;
  const Floats n = __builtin_convertvector(
      (as<Ints>(offset) >> kFractionBits) - (subnormal & kFractionBits), Floats);
  const Floats f = as<Floats>((offset & ((1U << kFractionBits) - 1)) + kRootOfHalf) - 1.0F;
  const Floats s = f / (f + 2.0F);
  const Floats square = s * s;
  const Floats tail = square * polynomial(square, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3);
  const Floats finite = fma(n, splat(kLn2High), fma(s, tail - f, n * kLn2Low) + f);
  const Floats special = x == 0 ? splat(-Limits::infinity()) : x < 0 ? splat(kNan<float>) : x;
  return ((x > 0) & (x < Limits::infinity())) ? finite : special;
}

}  // namespace vaccel::isa::lanes
