// The matrix product of two tiles.

#include <cstring>

#include "isa/round_up.h"
#include "isa/semantics/tile.h"
#include "isa/semantics/vector_lanes.h"

namespace vaccel::isa::tile {
namespace {

using namespace type_sets;

// A patch of the result stays in 12 of the host's 16 vector registers.
constexpr std::size_t kPatchRows = 6;
constexpr std::size_t kPatchBytes = 64;
// So that one strip of b takes half of the host's L1 cache.
constexpr std::size_t kMaxDepth = 256;

template <class T>
struct PatchHalf {
  using Vector [[gnu::vector_size(32)]] = T;
};

template <class Vector>
Vector multiply_add(Vector a, Vector b, Vector c) {
  using T = std::decay_t<decltype(a[0])>;
  if constexpr (std::same_as<T, float>) {
    return _mm256_fmadd_ps(a, b, c);
  } else if constexpr (std::same_as<T, double>) {
    return _mm256_fmadd_pd(a, b, c);
  } else {
    return a * b + c;
  }
}

// A matrix in the type that the product is computed in. The pitch is in bytes.
struct Matrix {
  std::byte* data;
  std::size_t pitch;

  Matrix from_row(std::size_t row) const { return {data + row * pitch, pitch}; }
};

template <class T, std::size_t kRows>
[[gnu::noinline]] void multiply_patch(Matrix d, Matrix a, const std::byte* strip,
                                      std::size_t depth) {
  using Vector = typename PatchHalf<T>::Vector;
  Vector sums[kRows][2];
#pragma GCC unroll 6
  for (std::size_t row = 0; row < kRows; ++row) {
    sums[row][0] = read<Vector>(d.from_row(row).data);
    sums[row][1] = read<Vector>(d.from_row(row).data + sizeof(Vector));
  }
#pragma GCC unroll 2
  for (std::size_t k = 0; k < depth; ++k, strip += kPatchBytes) {
    const auto left = read<Vector>(strip), right = read<Vector>(strip + sizeof(Vector));
#pragma GCC unroll 6
    for (std::size_t row = 0; row < kRows; ++row) {
      const Vector factor = read<T>(a.from_row(row).data + k * sizeof(T)) - Vector{};
      sums[row][0] = multiply_add(factor, left, sums[row][0]);
      sums[row][1] = multiply_add(factor, right, sums[row][1]);
    }
  }
#pragma GCC unroll 12
  for (std::size_t i = 0; i < 2 * kRows; ++i) {
    write(d.from_row(i / 2).data + i % 2 * sizeof(Vector), sums[i / 2][i % 2]);
  }
}

template <class T>
void multiply_strip(Matrix d, Matrix a, const std::byte* strip, std::size_t rows,
                    std::size_t depth) {
  std::size_t row = 0;
  const auto take = [&]<std::size_t kRows>() {
    multiply_patch<T, kRows>(d.from_row(row), a.from_row(row), strip, depth);
    row += kRows;
  };
  // Two patches of four keep more multipliers busy than one of six and one of two.
  while (rows - row >= kPatchRows && rows - row != 8) take.template operator()<kPatchRows>();
  while (rows - row >= 4) take.template operator()<4>();
  while (rows - row >= 2) take.template operator()<2>();
  if (row < rows) take.template operator()<1>();
}

template <class T, Type kSource>
[[gnu::always_inline]] inline void widen_line(std::byte* __restrict to,
                                              const std::byte* __restrict from, std::size_t count) {
  std::size_t done = 0;
  if constexpr (kSource != Type::kF64) {
#pragma GCC unroll 4
    for (; done + lanes::kLanes <= count; done += lanes::kLanes) {
      write(to + done * sizeof(T), lanes::load<kSource>(from, done / lanes::kLanes));
    }
  }
  for (; done < count; ++done) {
    const auto value = widen(read<Host<kSource>>(from + done * bytes_of(kSource)));
    write(to + done * sizeof(T), static_cast<T>(value));
  }
}

struct Sizes {
  std::size_t rows, columns, depth;
};

template <class T, Type kSource>
void multiply(std::byte* d, std::byte* a, const std::byte* b, Sizes sizes) {
  constexpr std::size_t kStripLanes = kPatchBytes / sizeof(T);
  constexpr std::size_t kSourceBytes = bytes_of(kSource);
  const auto [rows, columns, depth] = sizes;
  // Nothing here suspends the fiber, so the thread does not change.
  thread_local std::vector<std::byte> wide_a, edge;

  Matrix left{a, depth * sizeof(T)};
  if constexpr (kSourceBytes != sizeof(T)) {
    wide_a.resize(std::max(wide_a.size(), rows * left.pitch));
    left.data = wide_a.data();
    widen_line<T, kSource>(left.data, a, rows * depth);
  }
  alignas(64) std::array<std::byte, kMaxDepth * kPatchBytes> strip;
  for (std::size_t column = 0; column < columns; column += kStripLanes) {
    const std::size_t width = std::min(kStripLanes, columns - column);
    const Matrix result{d + column * sizeof(T), columns * sizeof(T)};
    const auto copy_rows = [&](Matrix to, Matrix from) {
      for (std::size_t row = 0; row < sizes.rows; ++row) {
        std::memcpy(to.from_row(row).data, from.from_row(row).data, width * sizeof(T));
      }
    };
    Matrix sums = result;
    if (width < kStripLanes) {
      edge.assign(rows * kPatchBytes, {});
      sums = {edge.data(), kPatchBytes};
      copy_rows(sums, result);
    }
    for (std::size_t first = 0; first < depth; first += kMaxDepth) {
      const std::size_t part = std::min(kMaxDepth, depth - first);
      for (std::size_t k = 0; k < part; ++k) {
        std::byte* const to = &strip[k * kPatchBytes];
        const std::byte* const from = b + ((first + k) * columns + column) * kSourceBytes;
        if (width == kStripLanes) {
          widen_line<T, kSource>(to, from, kStripLanes);
        } else {
          std::memset(to, 0, kPatchBytes);
          widen_line<T, kSource>(to, from, width);
        }
      }
      multiply_strip<T>(sums, {left.data + first * sizeof(T), left.pitch}, strip.data(), rows,
                        part);
    }
    if (width < kStripLanes) copy_rows(result, sums);
  }
}

}  // namespace

void Dot(Core& /*core*/, TileCall& call) {
  const Lanes result = call[0];
  const std::size_t rows = call.divisor(3, result.count);
  const std::size_t columns = call.divisor(4, result.count / rows);
  const std::size_t depth = call.divisor(5, call[1].count);
  const std::size_t matrices = result.count / rows / columns;
  const Lanes a = call.sized(1, matrices * rows * depth);
  const Lanes b = call.sized(2, matrices * depth * columns);

  visit_type<kI8 | kFloats>(call.source, [&]<Type kSource>() {
    using T = std::conditional_t<is_float(kSource), Wide<Host<kSource>>, std::uint32_t>;
    if (bytes_of(call.type) != sizeof(T) || is_float(call.type) != is_float(kSource)) {
      trap("products of ", name_of(kSource), " are not summed in ", name_of(call.type));
    }
    for (std::size_t i = 0; i < matrices; ++i) {
      multiply<T, kSource>(result.data + i * rows * columns * sizeof(T),
                           a.data + i * rows * depth * bytes_of(kSource),
                           b.data + i * depth * columns * bytes_of(kSource),
                           {rows, columns, depth});
    }
  });

  // The cube unit works on whole fractals: 16 rows or columns, 32 bytes deep.
  constexpr std::size_t kFractalRows = 16;
  const std::size_t element = bytes_of(call.source);
  call.cost = element == 1 ? Cost::kCube8 : element == 2 ? Cost::kCube16 : Cost::kCube32;
  call.amount = matrices * round_up(rows, kFractalRows) * round_up(columns, kFractalRows) *
                round_up(depth, std::size_t{kBlockBytes} / element);
}

}  // namespace vaccel::isa::tile
