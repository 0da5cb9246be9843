// How the instructions of isa/table/tile.inc see their operands.
#pragma once

#include <cstring>

#include "isa/core.h"
#include "isa/engine/step.h"
#include "isa/semantics/number.h"
#include "isa/tile_modes.h"

namespace vaccel::isa {

// Calls `visit` with a zero of the unsigned type of that size.
template <class Visit>
decltype(auto) visit_size(std::size_t bytes, Visit visit) {
  if (bytes == 1) return visit(std::uint8_t{});
  if (bytes == 2) return visit(std::uint16_t{});
  return bytes == 4 ? visit(std::uint32_t{}) : visit(std::uint64_t{});
}

template <class T>
void fill_lanes(std::byte* lanes, T value, std::size_t count) {
  using Vector [[gnu::vector_size(32)]] = T;
  const std::size_t bytes = count * sizeof(T);
  if (bytes < sizeof(Vector)) {
    for (std::size_t at = 0; at < bytes; at += sizeof(T)) write(lanes + at, value);
    return;
  }
  const Vector values = Vector{} + value;
#pragma GCC unroll 4
  for (std::size_t at = 0; at + sizeof(Vector) < bytes; at += sizeof(Vector))
    write(lanes + at, values);
  write(lanes + bytes - sizeof(Vector), values);
}

inline void spread(std::byte* lanes, const std::byte* scalar, std::size_t bytes,
                   std::size_t count) {
  visit_size(bytes, [=]<class T>(T) { fill_lanes(lanes, read<T>(scalar), count); });
}

// A row of a tile is often too short to repay a call of memcpy, and for a few KiB that function
// picks a string instruction which is slow on unaligned data.
inline void copy_lanes(std::byte* to, const std::byte* from, std::size_t bytes) {
  using Vector [[gnu::vector_size(32)]] = char;
  if (bytes < sizeof(Vector)) {
    std::memcpy(to, from, bytes);
    return;
  }
  const std::size_t last = bytes - sizeof(Vector);
#pragma GCC unroll 4
  for (std::size_t at = 0; at < last; at += sizeof(Vector)) {
    write(to + at, read<Vector>(from + at));
    asm("" ::: "memory");  // Or the compiler turns the loop back into memcpy.
  }
  write(to + last, read<Vector>(from + last));
}

struct Lanes {
  std::byte* data;
  std::size_t count;

  // A scalar stands for every lane.
  template <class T>
  T at(std::size_t lane) const {
    return read<T>(data + (count > 1 ? lane : 0) * sizeof(T));
  }
};

// One execution of a tile instruction. Its semantics are the function
//
//   void tile::Name(Core& core, TileCall& call);
//
// which must be safe for any operand values and numbers of lanes. No operand overlaps the result.
class TileCall {
 public:
  TileCall(const StepDetail& detail, std::byte* registers)
      : type(detail.type),
        source(detail.source),
        cost(detail.info->cost),
        detail_(detail),
        registers_(registers) {}

  // All operands, in the table's order.
  std::size_t size() const { return detail_.offsets.size(); }
  Lanes operator[](std::size_t position) const {
    return {registers_ + detail_.offsets[position], detail_.values[position].lanes};
  }
  std::uint64_t scalar(std::size_t position) const {
    return (*this)[position].at<std::uint64_t>(0);
  }

  // The operand, which must have one of these numbers of lanes.
  template <class... Counts>
  Lanes sized(std::size_t position, Counts... counts) const {
    const Lanes lanes = (*this)[position];
    if (((lanes.count != static_cast<std::size_t>(counts)) && ...)) [[unlikely]] {
      trap(detail_.info->operand(position).name, " has ", lanes.count,
           " lanes, which does not fit the other operands");
    }
    return lanes;
  }

  // A scalar that splits `lanes` evenly.
  std::size_t divisor(std::size_t position, std::size_t lanes) const {
    const std::uint64_t value = scalar(position);
    if (value == 0 || lanes % value != 0) [[unlikely]] {
      trap(detail_.info->operand(position).name, ", ", value, ", does not divide ", lanes,
           " lanes");
    }
    return value;
  }

  // Charges one pass of the vector unit over the operand.
  void charge(std::size_t position) {
    const auto [lanes, bytes] = detail_.values[position];
    amount = repeats_for(std::uint64_t{lanes} * bytes);
  }

  const Type type;
  const Type source;
  Cost cost;
  std::uint64_t amount = 1;

 private:
  const StepDetail& detail_;
  std::byte* registers_;
};

}  // namespace vaccel::isa
