// libdevice's arithmetic and conversions with a rounding mode.

#include <cmath>

#include "isa/triton/library.h"

namespace vaccel::isa::triton {
namespace {

// One exact result, rounded in three ways. The instructions of those not chosen are removed later.
struct Rounded {
  Formula nearest;
  Formula down;
  Formula up;
};

Rounded around(const Formula& nearest, const Formula& is_too_high, const Formula& is_too_low) {
  return {nearest, where(is_too_high, next_after(nearest, nearest.like(-kInfinity)), nearest),
          where(is_too_low, next_after(nearest, nearest.like(kInfinity)), nearest)};
}

// For a result that is exact if it gives `goal` when multiplied by `factor`, which has no sign. A
// residue keeps its sign even if it underflows, and is +0 or NaN for an exact result.
Rounded solving(const Formula& nearest, const Formula& factor, const Formula& goal) {
  const auto is_negative = [](const Formula& x) { return x.has_sign_bit() & !x.is_nan(); };
  return around(nearest, is_negative((-nearest).apply(Opcode::kFma, factor, goal)),
                is_negative(nearest.apply(Opcode::kFma, factor, -goal)));
}

Rounded quotient(const Formula& a, const Formula& b) {
  return solving(a / b, b.abs(), where(b < 0, -a, a));
}

Rounded root(const Arguments& x) {
  const Formula nearest = x[0].apply(Opcode::kSqrt);
  return solving(nearest, nearest.abs(), x[0]);
}

Rounded fused(const Formula& a, const Formula& b, const Formula& c) {
  return {a.apply(Opcode::kFma, b, c), a.apply("fma_down", b, c), -(-a).apply("fma_down", b, -c)};
}

// When rounding down, adding +0 changes nothing, not even -0.
Rounded product(const Arguments& x) {
  return {x[0] * x[1], x[0].apply("fma_down", x[1], 0), -(-x[0]).apply("fma_down", x[1], 0)};
}

Rounded narrowed(const Arguments& x) {
  const Formula nearest = x[0].to(Type::kF32), back = nearest.to(x[0].type());
  return around(nearest, back > x[0], back < x[0]);
}

Rounded from_integer(const Formula& x, bool is_signed, Type type) {
  const Formula nearest = x.to(type, is_signed);
  const Formula back = nearest.to(is_signed ? x.type() : lowering::as_unsigned(x.type()));
  const Formula saturates = nearest >= std::ldexp(1.0, x.width() - (is_signed ? 1 : 0));
  return around(nearest, saturates | x.apply_signed_if(is_signed, Opcode::kLess, back),
                back.apply_signed_if(is_signed, Opcode::kLess, x));
}

void add_modes(Library& library, const std::string& name, const std::string& parameters,
               const std::function<Rounded(const Arguments&)>& round) {
  library[name + "_rn"] = {parameters, [=](const Arguments& x) { return round(x).nearest; }};
  library[name + "_rd"] = {parameters, [=](const Arguments& x) { return round(x).down; }};
  library[name + "_ru"] = {parameters, [=](const Arguments& x) { return round(x).up; }};
  library[name + "_rz"] = {parameters, [=](const Arguments& x) {
                             const Rounded rounded = round(x);
                             return where(rounded.up > 0, rounded.down, rounded.up);
                           }};
}

void add_conversions(Library& library, const char* float_name, Type float_type,
                     const char* integer_name, Type integer_type) {
  const bool is_signed = contains(type_sets::kSigned, integer_type);
  add_modes(library, concat(integer_name, '2', float_name), "i",
            [=](const Arguments& x) { return from_integer(x[0], is_signed, float_type); });
  for (const auto& mode : {std::pair{"_rn", Opcode::kRint},
                           {"_rd", Opcode::kFloor},
                           {"_ru", Opcode::kCeil},
                           {"_rz", Opcode::kTrunc}}) {
    library[concat(float_name, '2', integer_name, mode.first)] = {
        "f", [=](const Arguments& x) { return x[0].apply(mode.second).to(integer_type); }};
  }
}

}  // namespace

void add_rounding_functions(Library& library) {
  for (const char prefix : {'f', 'd'}) {
    add_modes(library, concat(prefix, "add"), "ff",
              [](const Arguments& x) { return fused(x[0], x[0].like(1), x[1]); });
    add_modes(library, concat(prefix, "sub"), "ff",
              [](const Arguments& x) { return fused(x[1], x[0].like(-1), x[0]); });
    add_modes(library, concat(prefix, "mul"), "ff", product);
    add_modes(library, concat(prefix, "div"), "ff",
              [](const Arguments& x) { return quotient(x[0], x[1]); });
    add_modes(library, concat(prefix, "rcp"), "f",
              [](const Arguments& x) { return quotient(x[0].like(1), x[0]); });
    add_modes(library, concat(prefix, "sqrt"), "f", root);
  }
  for (const char* name : {"fma", "fmaf"})
    add_modes(library, name, "fff", [](const Arguments& x) { return fused(x[0], x[1], x[2]); });
  library["frsqrt_rn"] = {"f", [](const Arguments& x) {
                            const Formula wide = x[0].to(Type::kF64);
                            return wide.like(1) / wide.apply(Opcode::kSqrt);
                          }};

  add_modes(library, "double2float", "f", narrowed);
  for (const auto& [name, type] : {std::pair{"int", Type::kI32},
                                   {"uint", Type::kU32},
                                   {"ll", Type::kI64},
                                   {"ull", Type::kU64}}) {
    add_conversions(library, "float", Type::kF32, name, type);
    add_conversions(library, "double", Type::kF64, name, type);
  }
}

}  // namespace vaccel::isa::triton
