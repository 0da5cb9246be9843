// Floats of eight bits and fewer. The chip has none, so they are only ever converted.

#include <cmath>

#include "isa/semantics/tile.h"

namespace vaccel::isa::tile {
namespace {

struct Format {
  int fraction_bits;
  int bias;
  std::uint32_t sign;
  std::uint32_t largest;  // The codes above it, up to the sign, are not finite.
  std::uint32_t nan;      // The code that NaN becomes. If it is `sign`, there is no -0.
  bool has_infinity = false;
};

// In the order of SmallFloat.
constexpr std::array kFormats{
    Format{3, 7, 0x80, 0x7E, 0x7F},  Format{2, 15, 0x80, 0x7B, 0x7F, true},
    Format{3, 8, 0x80, 0x7F, 0x80},  Format{2, 16, 0x80, 0x7F, 0x80},
    Format{3, 15, 0x80, 0x7E, 0x7E}, Format{1, 1, 0x8, 0x7, 0x7},
};

constexpr float power_of_two(int exponent) {
  return from_bits<float>(static_cast<std::uint64_t>(exponent + 127) << 23);
}

constexpr float decode(const Format& format, std::uint32_t code) {
  const std::uint32_t size = code & (format.sign - 1);
  const std::uint32_t one = 1U << format.fraction_bits;
  const int exponent = static_cast<int>(size >> format.fraction_bits);
  float value = static_cast<float>(size % one + (exponent != 0 ? one : 0)) *
                power_of_two(std::max(exponent, 1) - format.bias - format.fraction_bits);
  if (format.has_infinity && size == format.largest + 1) {
    value = std::numeric_limits<float>::infinity();
  } else if (format.nan == format.sign ? code == format.nan
                                       : size > format.largest && format.nan != format.largest) {
    return kNan<float>;
  }
  return (code & format.sign) != 0 ? -value : value;
}

constexpr auto kValues = [] {
  std::array<std::array<float, 256>, kFormats.size()> values{};
  for (std::size_t format = 0; format < values.size(); ++format) {
    for (std::uint32_t code = 0; code < 256; ++code) {
      values[format][code] = decode(kFormats[format], code);
    }
  }
  return values;
}();

std::size_t format_of(const TileCall& call) {
  if (call.scalar(2) >= kFormats.size()) trap("there is no small float format ", call.scalar(2));
  return call.scalar(2);
}

}  // namespace

void FromSmall(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  const std::byte* const codes = call.sized(1, result.count).data;
  const auto& values = kValues[format_of(call)];
  for (std::size_t lane = 0; lane < result.count; ++lane) {
    write(result.data + lane * sizeof(float), values[read<std::uint8_t>(codes + lane)]);
  }
  call.charge(0);
}

void ToSmall(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  const std::byte* const input = call.sized(1, result.count).data;
  const Format format = kFormats[format_of(call)];
  const float largest = decode(format, format.largest);
  for (std::size_t lane = 0; lane < result.count; ++lane) {
    const auto value = read<float>(input + lane * sizeof(float));
    const float size = std::fabs(value) < largest ? std::fabs(value) : largest;
    const int exponent = std::max(static_cast<int>(to_bits(size) >> 23) - 127, 1 - format.bias);
    // Counting in the format's own steps carries into the exponent by itself.
    const auto steps =
        static_cast<int>(std::rint(size * power_of_two(format.fraction_bits - exponent)));
    auto code =
        static_cast<std::uint32_t>(((exponent + format.bias - 1) << format.fraction_bits) + steps);
    if (std::signbit(value) && (code != 0 || format.nan != format.sign)) code |= format.sign;
    write(result.data + lane, static_cast<std::uint8_t>(std::isnan(value) ? format.nan : code));
  }
  call.charge(1);
}

}  // namespace vaccel::isa::tile
