// What each instruction of isa/table/math.inc does. An `apply` takes single lanes, or whole host
// vectors of them. Only the interpreter runs these, so the engines agree; the C library's routines
// may differ in the last place from one host to another.
#pragma once

#include <cfenv>
#include <cmath>
#include <limits>

#include "isa/semantics/math_special.h"
#include "isa/semantics/vector_math.h"

namespace vaccel::isa::math {

template <class T>
using Pack [[gnu::vector_size(32)]] = T;

// glibc's libmvec, by the names of the x86 vector function ABI.
#define VACCEL_VECTOR_ROUTINE(name, routine)                                 \
  Pack<float> routine##_pack(Pack<float>) __asm__("_ZGVdN8v_" #routine "f"); \
  Pack<double> routine##_pack(Pack<double>) __asm__("_ZGVdN4v_" #routine);   \
  template <class T>                                                         \
  struct name {                                                              \
    static Pack<T> apply(Pack<T> a) { return routine##_pack(a); }            \
  };
VACCEL_VECTOR_ROUTINE(Exp, exp)
VACCEL_VECTOR_ROUTINE(Exp2, exp2)
VACCEL_VECTOR_ROUTINE(Log, log)
VACCEL_VECTOR_ROUTINE(Log2, log2)
VACCEL_VECTOR_ROUTINE(Sin, sin)
VACCEL_VECTOR_ROUTINE(Cos, cos)
VACCEL_VECTOR_ROUTINE(Erf, erf)
VACCEL_VECTOR_ROUTINE(Tan, tan)
VACCEL_VECTOR_ROUTINE(Asin, asin)
VACCEL_VECTOR_ROUTINE(Acos, acos)
VACCEL_VECTOR_ROUTINE(Atan, atan)
VACCEL_VECTOR_ROUTINE(Sinh, sinh)
VACCEL_VECTOR_ROUTINE(Cosh, cosh)
VACCEL_VECTOR_ROUTINE(Tanh, tanh)
VACCEL_VECTOR_ROUTINE(Asinh, asinh)
VACCEL_VECTOR_ROUTINE(Acosh, acosh)
VACCEL_VECTOR_ROUTINE(Atanh, atanh)
VACCEL_VECTOR_ROUTINE(Exp10, exp10)
VACCEL_VECTOR_ROUTINE(Expm1, expm1)
VACCEL_VECTOR_ROUTINE(Log10, log10)
VACCEL_VECTOR_ROUTINE(Log1p, log1p)
VACCEL_VECTOR_ROUTINE(Cbrt, cbrt)
VACCEL_VECTOR_ROUTINE(Erfc, erfc)
#undef VACCEL_VECTOR_ROUTINE

#define VACCEL_VECTOR_ROUTINE(name, routine)                                               \
  Pack<float> routine##_pack(Pack<float>, Pack<float>) __asm__("_ZGVdN8vv_" #routine "f"); \
  Pack<double> routine##_pack(Pack<double>, Pack<double>) __asm__("_ZGVdN4vv_" #routine);  \
  template <class T>                                                                       \
  struct name {                                                                            \
    static Pack<T> apply(Pack<T> a, Pack<T> b) { return routine##_pack(a, b); }            \
  };
VACCEL_VECTOR_ROUTINE(Atan2, atan2)
VACCEL_VECTOR_ROUTINE(Hypot, hypot)
VACCEL_VECTOR_ROUTINE(LibraryPow, pow)
#undef VACCEL_VECTOR_ROUTINE

// The library leaves its fast path on a negative base, as in the cube of a GELU.
template <class T>
struct Pow {
  static Pack<T> apply(Pack<T> a, Pack<T> b) {
    using Limits = std::numeric_limits<T>;
    Pack<T> size{}, sign{}, whole{}, even{};
    for (std::size_t i = 0; i < sizeof(a) / sizeof(T); ++i) {
      size[i] = std::abs(a[i]);
      sign[i] = std::copysign(T{1}, a[i]);
      whole[i] = std::trunc(b[i]);
      even[i] = 2 * std::trunc(b[i] / 2);
    }
    const Pack<T> power = LibraryPow<T>::apply(size, b);
    const Pack<T> root = ((a < 0) & (size != Limits::infinity())) ? Limits::quiet_NaN() : power;
    return b == even ? power : b == whole ? sign * power : root;
  }
};

// The vector unit's own. The library's leave their fast path on the -inf of a masked softmax.
template <>
struct Exp<float> {
  static Pack<float> apply(Pack<float> a) { return lanes::exp(a); }
};

template <>
struct Exp2<float> {
  static Pack<float> apply(Pack<float> a) { return lanes::exp2(a); }
};

template <>
struct Log<float> {
  static Pack<float> apply(Pack<float> a) { return lanes::ln(a); }
};

template <class T>
struct Fmod {
  static T apply(T a, T b) { return std::fmod(a, b); }
};

template <class T>
struct Remainder {
  static T apply(T a, T b) { return std::remainder(a, b); }
};

template <class T>
struct Ldexp {
  static T apply(T a, std::int32_t b) { return std::ldexp(a, b); }
};

template <class T>
struct FmaDown {
  // `volatile` keeps the arithmetic between the two changes of mode.
  static T apply(T a, T b, T c) {
    const int mode = std::fegetround();
    volatile T value = a;
    std::fesetround(FE_DOWNWARD);
    value = std::fma(value, b, c);
    std::fesetround(mode);
    return value;
  }
};

// Rare functions take one lane at a time, in f64.
#define VACCEL_SCALAR_ROUTINE(name, routine)                           \
  template <class T>                                                   \
  struct name {                                                        \
    static T apply(T a) { return static_cast<T>(routine(double{a})); } \
  };
VACCEL_SCALAR_ROUTINE(Erfcx, scaled_erfc)
VACCEL_SCALAR_ROUTINE(ErfInverse, inverse_erf)
VACCEL_SCALAR_ROUTINE(ErfcInverse, inverse_erfc)
VACCEL_SCALAR_ROUTINE(Gamma, std::tgamma)
VACCEL_SCALAR_ROUTINE(LogGamma, log_gamma)
VACCEL_SCALAR_ROUTINE(BesselI0, bessel_i0)
VACCEL_SCALAR_ROUTINE(BesselI1, bessel_i1)
#undef VACCEL_SCALAR_ROUTINE

template <class T>
struct BesselJ {
  static T apply(std::int32_t order, T a) { return static_cast<T>(bessel_j(order, a)); }
};

template <class T>
struct BesselY {
  static T apply(std::int32_t order, T a) { return static_cast<T>(bessel_y(order, a)); }
};

template <class T>
struct MulHigh {
  static T apply(T a, T b) {
    using Double = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    return static_cast<T>(Double{a} * b >> 8 * sizeof(T));
  }
};

// Random numbers spend their time here, and compilers miss the host's widening product.
template <>
struct MulHigh<std::uint32_t> {
  using Words = Pack<std::uint32_t>;

  static Words apply(Words a, Words b) {
    const auto x = lanes::as<__m256i>(a), y = lanes::as<__m256i>(b);
    const __m256i even = _mm256_mul_epu32(x, y);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(y, 32));
    return lanes::as<Words>(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA));
  }
};

}  // namespace vaccel::isa::math
