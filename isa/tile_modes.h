// What the `mode` operands of tile instructions hold. Modules store the values.
#pragma once

#include <cstdint>

namespace vaccel::isa {

enum class Combiner : std::uint8_t { kAdd, kMax, kMin, kAnd, kOr, kXor, kOverwrite };

enum class SmallFloat : std::uint8_t { kE4M3, kE5M2, kE4M3Fnuz, kE5M2Fnuz, kE4M3Bias15, kE2M1 };

}  // namespace vaccel::isa
