// The functions that `tt.extern_elementwise` may call. Each library_*.cpp holds one family.
#pragma once

#include <functional>
#include <limits>
#include <map>

#include "isa/triton/formula.h"

namespace vaccel::isa::triton {

using Arguments = std::vector<Formula>;

struct Function {
  // A letter for each parameter: `f` for f32 or f64, `h` for any float, `i` for i32 or i64 and `b`
  // for i8. Parameters with one letter have one type.
  std::string parameters;
  std::function<Formula(const Arguments&)> compute;
};

// By libdevice's symbol, without `__nv_`, `fast_` or the `f` that ends the name of an f32 form.
using Library = std::map<std::string, Function, std::less<>>;

void add_float_functions(Library& library);
void add_integer_functions(Library& library);
void add_rounding_functions(Library& library);

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The neighbour of a float on the side of `goal`.
Formula next_after(const Formula& from, const Formula& goal);
Formula copy_sign(const Formula& size, const Formula& sign);

}  // namespace vaccel::isa::triton
