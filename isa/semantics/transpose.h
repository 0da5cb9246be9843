// Exchanges the rows and columns of a matrix.
#pragma once

#include <emmintrin.h>

#include <array>
#include <cstddef>

#include "isa/engine/frame.h"

namespace vaccel::isa {

// Rows of adjacent elements, `pitch` bytes apart.
template <class Byte>
struct Rows {
  Byte* first;
  std::ptrdiff_t pitch;

  Byte* at(std::size_t row, std::size_t bytes) const {
    return first + static_cast<std::ptrdiff_t>(row) * pitch + bytes;
  }
};

// One host vector from each of as many rows. Each round interleaves the two halves of the rows.
template <class T>
void transpose_square(Rows<std::byte> to, Rows<const std::byte> from) {
  constexpr std::size_t kSide = sizeof(__m128i) / sizeof(T);
  __m128i rows[kSide], mixed[kSide];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) rows[i] = read<__m128i>(from.at(i, 0));
#pragma GCC unroll 4
  for (std::size_t round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSide / 2; ++i) {
      const __m128i a = rows[i], b = rows[i + kSide / 2];
      mixed[2 * i] = kSide == 16  ? _mm_unpacklo_epi8(a, b)
                     : kSide == 8 ? _mm_unpacklo_epi16(a, b)
                     : kSide == 4 ? _mm_unpacklo_epi32(a, b)
                                  : _mm_unpacklo_epi64(a, b);
      mixed[2 * i + 1] = kSide == 16  ? _mm_unpackhi_epi8(a, b)
                         : kSide == 8 ? _mm_unpackhi_epi16(a, b)
                         : kSide == 4 ? _mm_unpackhi_epi32(a, b)
                                      : _mm_unpackhi_epi64(a, b);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) write(to.at(i, 0), rows[i]);
}

// `from` has `rows` rows, and does not overlap `to`.
template <class T>
void transpose(Rows<std::byte> to, Rows<const std::byte> from, std::size_t rows,
               std::size_t columns) {
  constexpr std::size_t kSide = sizeof(__m128i) / sizeof(T);
  const std::size_t whole_rows = rows - rows % kSide, whole_columns = columns - columns % kSide;
  for (std::size_t r = 0; r < whole_rows; r += kSide) {
    for (std::size_t c = 0; c < whole_columns; c += kSide) {
      transpose_square<T>({to.at(c, r * sizeof(T)), to.pitch},
                          {from.at(r, c * sizeof(T)), from.pitch});
    }
  }
  for (std::size_t r = whole_columns == columns ? whole_rows : 0; r < rows; ++r) {
    for (std::size_t c = r < whole_rows ? whole_columns : 0; c < columns; ++c) {
      write(to.at(c, r * sizeof(T)), read<T>(from.at(r, c * sizeof(T))));
    }
  }
}

}  // namespace vaccel::isa
