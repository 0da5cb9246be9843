// The operations of reductions and atomics, for one element or a vector of them.
#pragma once

#include "isa/semantics/tile.h"

namespace vaccel::isa {

// Calls `visit(combine)` with the function for `mode` on elements of type T, a 32-bit or 64-bit
// float or any integer. Max and min skip NaN, as the instructions of those names do.
template <class T, class Visit>
void visit_combiner(std::uint64_t mode, Visit visit) {
  const auto is = [mode](Combiner combiner) {
    return mode == static_cast<std::uint64_t>(combiner);
  };
  // NOLINTBEGIN(misc-redundant-expression): a != a finds NaN in a vector too.
  if (is(Combiner::kMax)) {
    return visit([]<class V>(V a, V b) -> V { return a != a ? b : b > a ? b : a; }, T{});
  }
  if (is(Combiner::kMin)) {
    return visit([]<class V>(V a, V b) -> V { return a != a ? b : b < a ? b : a; }, T{});
  }
  // NOLINTEND(misc-redundant-expression)
  // The second argument has the type to compute in: unsigned integers may wrap.
  using Wrapping = std::conditional_t<Float<T>, T, Bits<T>>;
  if (is(Combiner::kAdd)) return visit([]<class V>(V a, V b) -> V { return a + b; }, Wrapping{});
  if constexpr (!Float<T>) {
    if (is(Combiner::kAnd)) return visit([]<class V>(V a, V b) -> V { return a & b; }, Wrapping{});
    if (is(Combiner::kOr)) return visit([]<class V>(V a, V b) -> V { return a | b; }, Wrapping{});
    if (is(Combiner::kXor)) return visit([]<class V>(V a, V b) -> V { return a ^ b; }, Wrapping{});
  }
  trap("there is no operation ", mode, " for this type");
}

// Gives a float the one NaN.
template <class T>
T settled(T value) {
  if constexpr (Float<T>) {
    return narrow<T>(value);
  } else {
    return value;
  }
}

}  // namespace vaccel::isa
