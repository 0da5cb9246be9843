// Reductions, running sums and histograms of a tile.

#include <cstring>

#include "isa/semantics/tile_combine.h"

namespace vaccel::isa::tile {
namespace {

using namespace type_sets;

template <class T, class Combine>
[[gnu::always_inline]] inline T reduce_line(const std::byte* line, std::size_t length,
                                            Combine combine) {
  using Vector [[gnu::vector_size(32)]] = T;
  constexpr std::size_t kLanes = sizeof(Vector) / sizeof(T);
  const auto vector_at = [line](std::size_t lane) { return read<Vector>(line + lane * sizeof(T)); };

  T total = read<T>(line);
  std::size_t done = 1;
  if (length >= kLanes) {
    Vector a = vector_at(0);
    done = kLanes;
    // Four chains hide the latency of one.
    if (length >= 4 * kLanes) {
      Vector b = vector_at(kLanes), c = vector_at(2 * kLanes), d = vector_at(3 * kLanes);
      for (done = 4 * kLanes; done + 4 * kLanes <= length; done += 4 * kLanes) {
        a = combine(a, vector_at(done));
        b = combine(b, vector_at(done + kLanes));
        c = combine(c, vector_at(done + 2 * kLanes));
        d = combine(d, vector_at(done + 3 * kLanes));
      }
      a = combine(combine(a, b), combine(c, d));
    }
    for (; done + kLanes <= length; done += kLanes) a = combine(a, vector_at(done));
    if constexpr (kLanes == 8) {
      a = combine(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
      a = combine(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    } else {
      a = combine(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
    }
    total = combine(T{a[0]}, T{a[1]});
  }
  for (; done < length; ++done) total = combine(total, read<T>(line + done * sizeof(T)));
  return settled(total);
}

template <class T, class Combine>
void combine_rows(std::byte* to, const std::byte* a, const std::byte* b, std::size_t lanes,
                  Combine combine) {
  for (std::size_t at = 0; at < lanes * sizeof(T); at += sizeof(T)) {
    write(to + at, settled(combine(read<T>(a + at), read<T>(b + at))));
  }
}

template <class T, class Combine>
void reduce(Lanes result, const std::byte* input, std::size_t length, std::size_t inner,
            Combine combine) {
  const std::size_t row = inner * sizeof(T);
  for (std::size_t at = 0; at < result.count * sizeof(T); at += row) {
    std::byte* const to = result.data + at;
    const std::byte* const from = input + at * length;
    if (inner == 1) {
      write(to, reduce_line<T>(from, length, combine));
      continue;
    }
    std::memcpy(to, from, row);
    for (std::size_t i = 1; i < length; ++i)
      combine_rows<T>(to, to, from + i * row, inner, combine);
  }
}

}  // namespace

void Reduce(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  const std::size_t length = call[1].count / result.count;
  const std::byte* const input = call.sized(1, length * result.count).data;
  const std::size_t inner = call.divisor(3, result.count);
  visit_type<kI32 | kU32 | kI64 | kU64 | kF32 | kF64>(call.type, [&]<Type kType>() {
    visit_combiner<Host<kType>>(call.scalar(2), [&]<class T>(auto combine, T) {
      reduce<T>(result, input, length, inner, combine);
    });
  });
  call.charge(1);
}

void PrefixSum(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  const std::byte* const input = call.sized(1, result.count).data;
  const std::size_t length = call.divisor(2, result.count);
  const std::size_t inner = call.divisor(3, result.count / length);
  visit_type<kI32 | kI64 | kF32 | kF64>(call.type, [&]<Type kType>() {
    using T = std::conditional_t<is_float(kType), Host<kType>, Bits<Host<kType>>>;
    const std::size_t row = inner * sizeof(T);
    for (std::size_t first = 0; first < result.count * sizeof(T); first += length * row) {
      std::memcpy(result.data + first, input + first, row);
      T sum = read<T>(input + first);
      for (std::size_t at = first + row; at < first + length * row; at += row) {
        if (inner == 1) {
          sum += read<T>(input + at);
          write(result.data + at, settled(sum));
        } else {
          combine_rows<T>(result.data + at, result.data + at - row, input + at, inner, std::plus{});
        }
      }
    }
  });
  call.charge(1);
}

void Histogram(Core& /*core*/, TileCall& call) {
  const Lanes bins = call[0], values = call[1];
  const Lanes mask = call.sized(2, 1, values.count);
  std::memset(bins.data, 0, bins.count * sizeof(std::uint32_t));
  for (std::size_t lane = 0; lane < values.count; ++lane) {
    const std::size_t bin = values.at<std::uint32_t>(lane);
    if (bin >= bins.count || !mask.at<bool>(lane)) continue;
    write(bins.data + bin * sizeof(std::uint32_t), bins.at<std::uint32_t>(bin) + 1);
  }
  call.charge(1);
}

}  // namespace vaccel::isa::tile
