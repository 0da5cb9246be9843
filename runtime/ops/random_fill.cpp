#include "runtime/ops/random_fill.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/native/cpu/avx_mathfun.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

namespace vaccel::ops {
namespace {

constexpr std::int64_t kLanes = 8;
constexpr std::int64_t kChunk = 1 << 16;  // Elements. A smaller tensor is not worth the set-up.

using Words [[gnu::vector_size(4 * kLanes)]] = std::uint32_t;

// Eight streams of xoshiro128++.
class Streams {
 public:
  explicit Streams(const c10::IValue& generator) {
    auto* const source = at::get_generator_or_default<at::CPUGeneratorImpl>(
        generator.toOptional<at::Generator>(), at::detail::getDefaultCPUGenerator());
    const std::lock_guard lock(source->mutex_);
    for (Words& words : state_) {
      for (int lane = 0; lane < kLanes; ++lane) words[lane] = source->random();
    }
  }

  // Multiples of 2^-24, from 0 to below 1.
  __m256 fractions() {
    auto& [a, b, c, d] = state_;
    const Words bits = rotate_left(a + d, 7) + a, shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate_left(d, 11);
    return __builtin_convertvector(std::bit_cast<__v8si>(bits >> 8), __m256) * 0x1p-24F;
  }

 private:
  static Words rotate_left(Words words, int by) { return words << by | words >> (32 - by); }

  std::array<Words, 4> state_{};
};

// By Box and Muller's method.
void draw_normal(Streams& streams, float mean, float deviation, float* chunk) {
  for (float* next = chunk; next != chunk + kChunk; next += 2 * kLanes) {
    const __m256 radius = deviation * _mm256_sqrt_ps(-2 * log256_ps(1 - streams.fractions()));
    __m256 sine, cosine;
    sincos256_ps(2 * std::numbers::pi_v<float> * streams.fractions(), &sine, &cosine);
    _mm256_storeu_ps(next, mean + radius * sine);
    _mm256_storeu_ps(next + kLanes, mean + radius * cosine);
  }
}

void draw_uniform(Streams& streams, float from, float to, float largest, float* chunk) {
  for (float* next = chunk; next != chunk + kChunk; next += kLanes) {
    const __m256 values = from + (to - from) * streams.fractions();
    _mm256_storeu_ps(next, values < largest ? values : largest);
  }
}

// Rounding to the tensor's type must not reach the end of the range, which is excluded.
float largest_below(double to, double from, const at::TensorOptions& options) {
  return at::full({}, to, options).nextafter(at::full({}, from, options)).item<float>();
}

bool is_worth_it(const at::Tensor& out) {
  const c10::ScalarType type = out.scalar_type();
  return (type == c10::kFloat || type == c10::kHalf || type == c10::kBFloat16) &&
         out.layout() == c10::kStrided && out.numel() >= kChunk &&
         out.is_non_overlapping_and_dense();
}

}  // namespace

Kernel with_random_fill(std::string_view name, Kernel kernel) {
  const bool is_normal = name == "aten::normal_";
  if (!is_normal && name != "aten::uniform_") return kernel;
  return [is_normal, kernel = std::move(kernel)](std::vector<c10::IValue>& stack) {
    // Both take the tensor, two numbers and the generator.
    const auto arguments = stack.end() - 4;
    const at::Tensor out = arguments[0].toTensor();
    if (!is_worth_it(out)) return kernel(stack);
    const double first = arguments[1].toDouble(), second = arguments[2].toDouble();
    Streams streams(arguments[3]);

    // Torch's kernel judges the arguments, on one element.
    const at::Tensor flat = out.as_strided({out.numel()}, {1});
    arguments[0] = flat.narrow(0, 0, 1);
    kernel(stack);
    stack.back() = out;

    const float largest = is_normal ? 0 : largest_below(second, first, out.options());
    const at::Tensor chunk = at::empty({kChunk}, c10::kFloat);
    const auto a = static_cast<float>(first), b = static_cast<float>(second);
    for (const at::Tensor& part : flat.split(kChunk)) {
      if (is_normal) {
        draw_normal(streams, a, b, chunk.data_ptr<float>());
      } else {
        draw_uniform(streams, a, b, largest, chunk.data_ptr<float>());
      }
      part.copy_(chunk.narrow(0, 0, part.numel()));
    }
  };
}

}  // namespace vaccel::ops
