// libdevice's functions of floats.

#include <numbers>
#include <numeric>

#include "isa/triton/library.h"

namespace vaccel::isa::triton {
namespace {

using std::numbers::pi, std::numbers::sqrt2;

Function instruction(std::string_view mnemonic, std::string parameters) {
  return {std::move(parameters), [=](const Arguments& x) {
            std::vector<Tile> inputs;
            for (const Formula& argument : x) inputs.push_back(argument.tile);
            return x[0].with(x[0].builder->apply(mnemonic, std::move(inputs)));
          }};
}

Function unary(Formula (*compute)(const Formula&)) {
  return {"f", [=](const Arguments& x) { return compute(x[0]); }};
}

Function reciprocal_of(const Function& function) {
  return {function.parameters,
          [compute = function.compute](const Arguments& x) { return x[0].like(1) / compute(x); }};
}

Formula bessel(std::string_view mnemonic, const Tile& order, const Formula& x) {
  return x.with(x.builder->apply(mnemonic, {x.builder->cast(Type::kI32, order), x.tile}, x.type()));
}

void add_bessel_functions(Library& library, char letter, std::string_view mnemonic) {
  library[concat(letter, 'n')] = {
      "if", [=](const Arguments& x) { return bessel(mnemonic, x[0].tile, x[1]); }};
  for (const int order : {0, 1}) {
    library[concat(letter, order)] = {"f", [=](const Arguments& x) {
                                        return bessel(mnemonic, integer(Type::kI32, order), x[0]);
                                      }};
  }
}

Formula power(const Arguments& x) {
  return x[1].tile.operand == x[1].like(2).tile.operand ? x[0] * x[0] : x[0].apply("pow", x[1]);
}

Formula length(const Arguments& x) {
  return std::accumulate(x.begin() + 1, x.end(), x[0],
                         [](const Formula& a, const Formula& b) { return a.apply("hypot", b); });
}

// Adding a whole half would carry the float just below it up to 1.
Formula round_half_away(const Formula& x) {
  const double almost_half = x.type() == Type::kF64 ? 0.5 - 0x1p-54 : 0.5 - 0x1p-25;
  return (x + copy_sign(x.like(almost_half), x)).apply(Opcode::kTrunc);
}

// The exact distance from the nearest even number, from -1 to 1.
Formula half_turns(const Formula& x) { return x - (x * 0.5).apply(Opcode::kRint) * 2; }

Formula sin_pi(const Formula& x) {
  const Formula turns = half_turns(x), size = turns.abs();
  const Formula sine = (size.apply(Opcode::kMin, x.like(1) - size) * pi).apply("sin");
  return copy_sign(sine, where(sine.equals(0), x, turns));
}

Formula cos_pi(const Formula& x) { return ((x.like(0.5) - half_turns(x).abs()) * pi).apply("sin"); }

// Every f32 is a normal f64, and a small f64 is scaled to become one.
Formula binary_exponent(const Formula& x) {
  const Formula size = x.abs().to(Type::kF64), is_small = size < 1;
  const Formula field = (where(is_small, size * 0x1p64, size).bits() >> 52).to(Type::kF64);
  const Formula exponent = field - where(is_small, 1023 + 64, size.like(1023));
  return where(size.equals(0), -kInfinity, where(size < kInfinity, exponent, size));
}

Formula integer_exponent(const Formula& x) {
  return where(x.is_nan(), std::numeric_limits<std::int32_t>::min(),
               binary_exponent(x).to(Type::kI32));
}

// In f64, because erfc magnifies the rounding of its argument.
Formula normal_cdf(const Formula& x) { return (x.to(Type::kF64) / -sqrt2).apply("erfc") * 0.5; }

}  // namespace

Formula copy_sign(const Formula& size, const Formula& sign) {
  return (size.abs().bits() | (sign.bits() & sign.like(-0.0).bits())).as(size.type());
}

Formula next_after(const Formula& from, const Formula& goal) {
  const Formula bits = from.bits();
  const Formula step = where((from < goal) ^ (from > 0), -1, bits.like(1));
  const Formula moved = where(from.equals(0), copy_sign(bits.like(1).as(from.type()), goal),
                              (bits + step).as(from.type()));
  return where(from.is_nan(), from, where(from.equals(goal) | goal.is_nan(), goal, moved));
}

void add_float_functions(Library& library) {
  for (const char* name :
       {"acos",  "acosh", "asin",   "asinh",   "atan",   "atanh",  "cbrt", "ceil",  "cos",
        "cosh",  "erf",   "erfc",   "erfcinv", "erfcx",  "erfinv", "exp",  "exp10", "exp2",
        "expm1", "floor", "lgamma", "log",     "log10",  "log1p",  "log2", "rint",  "sin",
        "sinh",  "sqrt",  "tan",    "tanh",    "tgamma", "trunc"}) {
    library[name] = instruction(name, "f");
  }
  for (const char* name : {"atan2", "fmod", "hypot", "remainder"})
    library[name] = instruction(name, "ff");
  add_bessel_functions(library, 'j', "bessel_j");
  add_bessel_functions(library, 'y', "bessel_y");

  library.insert({
      {"cyl_bessel_i0", instruction("bessel_i0", "f")},
      {"cyl_bessel_i1", instruction("bessel_i1", "f")},
      {"fabs", instruction("abs", "f")},
      {"fdivide", instruction("div", "ff")},
      {"fma", instruction("fma", "fff")},
      {"ldexp", instruction("ldexp", "fi")},
      {"pow", {"ff", power}},
      {"powi",
       {"fi",
        [](const Arguments& x) { return x[0].to(Type::kF64).apply("pow", x[1].to(Type::kF64)); }}},
      {"norm3d", {"fff", length}},
      {"norm4d", {"ffff", length}},
      {"sinpi", unary(sin_pi)},
      {"cospi", unary(cos_pi)},
      {"normcdf", unary(normal_cdf)},
      {"normcdfinv", unary([](const Formula& x) { return (x * 2).apply("erfcinv") * -sqrt2 + 0; })},
      {"round", unary(round_half_away)},
      {"logb", unary(binary_exponent)},
      {"ilogb", unary(integer_exponent)},
      {"saturate",
       unary([](const Formula& x) { return x.apply(Opcode::kMax, 0).apply(Opcode::kMin, 1); })},
      {"fdim", {"ff", [](const Arguments& x) { return where(x[0] <= x[1], 0, x[0] - x[1]); }}},
      {"copysign", {"ff", [](const Arguments& x) { return copy_sign(x[0], x[1]); }}},
      {"nextafter", {"hh", [](const Arguments& x) { return next_after(x[0], x[1]); }}},
      {"isnan", unary([](const Formula& x) { return x.is_nan(); })},
      {"isinf", unary([](const Formula& x) { return x.abs().equals(kInfinity); })},
      {"finite", unary([](const Formula& x) { return x.abs() < kInfinity; })},
      {"signbit", unary([](const Formula& x) { return x.has_sign_bit(); })},
  });

  for (const char* name : {"cbrt", "hypot", "norm3d", "norm4d", "sqrt"})
    library[concat('r', name)] = reciprocal_of(library.at(name));
  for (const auto& [alias, name] : {std::pair{"isfinited", "finite"},
                                    {"isinfd", "isinf"},
                                    {"isnand", "isnan"},
                                    {"llrint", "rint"},
                                    {"llround", "round"},
                                    {"nearbyint", "rint"},
                                    {"scalbn", "ldexp"},
                                    {"signbitd", "signbit"}}) {
    library[alias] = library.at(name);
  }
}

}  // namespace vaccel::isa::triton
