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

// Whether writes to memory of this size should go past the caches, as they would not stay anyway.
inline bool is_worth_streaming(std::size_t memory_bytes) { return memory_bytes > (24 << 20); }

// Writes past the caches, which saves reading each line first. Other threads see the writes in
// order only after a fence or an atomic update.
inline void stream_copy(std::byte* to, const void* source, std::size_t size) {
  constexpr std::size_t kLeastBytes = 1024, kLineBytes = 64;
  const auto* from = static_cast<const std::byte*>(source);
  std::size_t done = 0;
  if (size >= kLeastBytes) {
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

// Streams where that is worth it, and ends with the fence.
class StreamingWriter {
 public:
  explicit StreamingWriter(std::size_t memory_bytes) : streams_(is_worth_streaming(memory_bytes)) {}
  StreamingWriter(const StreamingWriter&) = delete;
  StreamingWriter& operator=(const StreamingWriter&) = delete;
  ~StreamingWriter() {
    if (streams_) _mm_sfence();
  }

  void copy(std::byte* to, const void* source, std::size_t size) const {
    if (streams_) {
      stream_copy(to, source, size);
    } else {
      std::memcpy(to, source, size);
    }
  }

 private:
  bool streams_;
};

}  // namespace vaccel
