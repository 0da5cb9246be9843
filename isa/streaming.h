// Copies for data that passes through the host's caches only once.
#pragma once

#include <emmintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace vaccel {

// Kernels mostly read tile after tile. Asking for the next one now lets it arrive while this one is
// computed, as the chip's own copies overlap.
inline void copy_and_prefetch(std::byte* to, const std::byte* from, std::uint64_t bytes,
                              std::uint64_t ahead) {
  constexpr std::uint64_t kLine = 64;
  std::uint64_t done = 0;
  for (; bytes - done >= kLine; done += kLine) {
    __builtin_prefetch(from + done + ahead, /*write=*/0, /*locality=*/2);
    std::memcpy(to + done, from + done, kLine);
  }
  std::memcpy(to + done, from + done, bytes - done);
}

// Writes past the caches, which saves reading each line first, where the memory is too large to
// stay in them anyway. Other threads see the writes in order only after the writer's destructor.
class StreamingWriter {
 public:
  static constexpr std::size_t kLeastStreamedBytes = 1024;

  explicit StreamingWriter(std::size_t memory_bytes) : streams_(memory_bytes > kCachedBytes) {}
  StreamingWriter(const StreamingWriter&) = delete;
  StreamingWriter& operator=(const StreamingWriter&) = delete;
  ~StreamingWriter() {
    if (streams_) _mm_sfence();
  }

  void copy(std::byte* to, const void* source, std::size_t size) const {
    const auto* from = static_cast<const std::byte*>(source);
    std::size_t done = 0;
    if (streams_ && size >= kLeastStreamedBytes) {
      done = -reinterpret_cast<std::uintptr_t>(to) % kLineBytes;
      std::memcpy(to, from, done);
      for (; size - done >= kLineBytes; done += kLineBytes) {
        for (std::size_t part = done; part < done + kLineBytes; part += sizeof(__m128i)) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
        }
      }
    }
    std::memcpy(to + done, from + done, size - done);
  }

 private:
  static constexpr std::size_t kCachedBytes = 24 << 20;
  static constexpr std::size_t kLineBytes = 64;

  bool streams_;
};

}  // namespace vaccel
