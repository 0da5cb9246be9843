// What each instruction of isa/table/math.inc does. An `apply` takes single lanes, or whole host
// vectors of them. Only the interpreter runs these, so the engines agree; the C library's routines
// may differ in the last place from one host to another.
#pragma once

#include <cmath>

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
#undef VACCEL_VECTOR_ROUTINE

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
struct MulHigh {
  static T apply(T a, T b) {
    using Double = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    return static_cast<T>(Double{a} * b >> 8 * sizeof(T));
  }
};

}  // namespace vaccel::isa::math
