// Moves between a tile and a strided selection of another's lanes.

#include <cstring>

#include "isa/semantics/tile.h"
#include "isa/semantics/transpose.h"

namespace vaccel::isa::tile {
namespace {

struct Axis {
  std::ptrdiff_t length;
  std::ptrdiff_t to;  // Strides, in lanes.
  std::ptrdiff_t from;
};

template <class T>
void copy_plane(std::byte* __restrict to, const std::byte* __restrict from, Axis outer,
                Axis inner) {
  constexpr std::ptrdiff_t kSize = sizeof(T);
  const Rows<std::byte> target{to, outer.to * kSize};
  const Rows<const std::byte> source{from, outer.from * kSize};
  const auto lines = static_cast<std::size_t>(outer.length),
             length = static_cast<std::size_t>(inner.length);
  if (inner.to == 1 && inner.from == 1) {
    for (std::size_t i = 0; i < lines; ++i)
      copy_lanes(target.at(i, 0), source.at(i, 0), length * sizeof(T));
  } else if (inner.to == 1 && inner.from == 0) {
    for (std::size_t i = 0; i < lines; ++i)
      fill_lanes(target.at(i, 0), read<T>(source.at(i, 0)), length);
  } else if (inner.to == 1 && outer.from == 1) {
    transpose<T>(target, {from, inner.from * kSize}, length, lines);
  } else {
    for (std::size_t i = 0; i < lines; ++i) {
      for (std::ptrdiff_t at = 0; at < inner.length * kSize; at += kSize) {
        write(target.at(i, 0) + at * inner.to, read<T>(source.at(i, 0) + at * inner.from));
      }
    }
  }
}

template <class T>
void copy_axes(std::byte* to, const std::byte* from, std::span<const Axis> axes) {
  constexpr std::ptrdiff_t kSize = sizeof(T);
  const Axis axis = axes.front();
  if (axes.size() == 1) return copy_plane<T>(to, from, {1, 0, 0}, axis);
  if (axes.size() == 2) return copy_plane<T>(to, from, axis, axes[1]);
  for (std::ptrdiff_t i = 0; i < axis.length; ++i) {
    copy_axes<T>(to + i * axis.to * kSize, from + i * axis.from * kSize, axes.subspan(1));
  }
}

// `dense` and `strided` are the positions of the operands; the result is the first.
void copy_selection(TileCall& call, std::size_t dense, std::size_t strided) {
  constexpr std::size_t kFirstAxis = 3;
  constexpr auto kLimit = static_cast<std::ptrdiff_t>(kMaxLanes);
  if (call.size() % 2 == 0) trap("an axis has no stride");
  const auto first = static_cast<std::ptrdiff_t>(call.scalar(2));

  std::array<Axis, kMaxOperands / 2> axes;
  axes[0] = {1, 0, 0};
  const std::size_t rank = (call.size() - kFirstAxis) / 2;
  std::ptrdiff_t lanes = 1, lowest = 0, highest = 0;
  for (std::size_t i = rank; i-- > 0;) {
    const auto length = static_cast<std::ptrdiff_t>(call.scalar(kFirstAxis + 2 * i));
    const auto stride = static_cast<std::ptrdiff_t>(call.scalar(kFirstAxis + 2 * i + 1));
    if (length < 1 || length > kLimit / lanes || stride < -kLimit || stride > kLimit) {
      trap("an axis of length ", length, " and stride ", stride, " fits no tile");
    }
    axes[i] = dense == 0 ? Axis{length, lanes, stride} : Axis{length, stride, lanes};
    lanes *= length;
    (stride < 0 ? lowest : highest) += (length - 1) * stride;
  }
  call.sized(dense, lanes);
  const auto available = static_cast<std::ptrdiff_t>(call[strided].count);
  if (first < -lowest || first >= available - highest) {
    trap("a slice of ", lanes, " lanes from lane ", first, " is outside its tile of ", available);
  }

  // A line costs about as much to start as this many lanes cost to move.
  constexpr std::ptrdiff_t kShortLine = 8;
  const std::span used(axes.data(), std::max<std::size_t>(rank, 1));
  if (used.back().length < kShortLine) {
    std::swap(used.back(), *std::ranges::max_element(used, {}, &Axis::length));
  }
  visit_size(bytes_of(call.type), [&]<class T>(T) {
    const auto start = [&](std::size_t position) {
      return call[position].data + (position == strided ? first * std::ptrdiff_t{sizeof(T)} : 0);
    };
    copy_axes<T>(start(0), start(1), used);
  });
  call.charge(dense);
}

}  // namespace

void View(Core& /*core*/, TileCall& call) { copy_selection(call, 0, 1); }
void Place(Core& /*core*/, TileCall& call) { copy_selection(call, 1, 0); }

void IotaLess(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  visit_type<type_sets::kI32 | type_sets::kI64>(call.type, [&]<Type kType>() {
    using T = Host<kType>;
    const T limit = call.sized(2, 1).at<T>(0);
    T first = call.sized(1, 1).at<T>(0);
    // The second round, if there is one, starts where the sum wraps.
    for (std::size_t done = 0; done < result.count; first = std::numeric_limits<T>::min()) {
      const auto lanes_until = [&](T end) -> std::size_t {
        return end > first ? static_cast<Bits<T>>(to_bits(end) - to_bits(first)) : 0;
      };
      const std::size_t lanes =
          std::min(result.count - done - 1, lanes_until(std::numeric_limits<T>::max())) + 1;
      const std::size_t set = std::min(lanes, lanes_until(limit));
      std::memset(result.data + done, 1, set);
      std::memset(result.data + done + set, 0, lanes - set);
      done += lanes;
    }
  });
  call.amount = repeats_for(result.count * bytes_of(call.type));
}

}  // namespace vaccel::isa::tile
