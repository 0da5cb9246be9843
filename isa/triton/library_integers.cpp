// libdevice's functions of integers and of bits.

#include "isa/triton/library.h"

namespace vaccel::isa::triton {
namespace {

Formula first_set_bit(const Arguments& x) {
  return where(x[0].equals(0), 0, x[0].apply(Opcode::kTrailingZeros) + 1);
}

// Swaps the halves, then the halves of each half, and so on.
Formula reverse_bits(const Arguments& x) {
  Formula bits = x[0];
  for (int span = bits.width() / 2; span > 0; span /= 2) {
    const std::uint64_t lower_halves = ~std::uint64_t{0} / ((std::uint64_t{1} << span) + 1);
    bits = ((bits >> span) & lower_halves) | ((bits & lower_halves) << span);
  }
  return bits;
}

Formula joined(const Formula& high, const Formula& low) {
  return (high.to(Type::kI64) << 32) | low.to(Type::kI64, false);
}

// Each of the third argument's low four nibbles picks one of the eight bytes of the others.
Formula permute_bytes(const Arguments& x) {
  const Formula bytes = joined(x[1], x[0]), picks = x[2].to(Type::kI64);
  Formula result = bytes.like(0);
  for (int i = 0; i < 4; ++i)
    result = result | (((bytes >> (((picks >> (4 * i)) & 7) << 3)) & 0xFF) << (8 * i));
  return result;
}

void add_functions_with_sign(Library& library, bool is_signed) {
  const std::string prefix = is_signed ? "" : "u";
  const auto shift_right = [=](const Formula& a, int bits) {
    return a.apply_signed_if(is_signed, Opcode::kShiftRight, bits);
  };
  library[prefix + "mulhi"] = library[prefix + "mul64hi"] = {
      "ii", [=](const Arguments& x) { return x[0].apply_signed_if(is_signed, "mul_high", x[1]); }};
  library[prefix + "mul24"] = {"ii", [=](const Arguments& x) {
                                 return shift_right(x[0] << 8, 8) * shift_right(x[1] << 8, 8);
                               }};
  library[prefix + "hadd"] = {
      "ii", [=](const Arguments& x) { return (x[0] & x[1]) + shift_right(x[0] ^ x[1], 1); }};
  library[prefix + "rhadd"] = {
      "ii", [=](const Arguments& x) { return (x[0] | x[1]) - shift_right(x[0] ^ x[1], 1); }};
  library[prefix + "sad"] = {"iii", [=](const Arguments& x) {
                               return x[0].apply_signed_if(is_signed, Opcode::kMax, x[1]) -
                                      x[0].apply_signed_if(is_signed, Opcode::kMin, x[1]) + x[2];
                             }};
}

Function instruction(Opcode opcode) {
  return {"i", [=](const Arguments& x) { return x[0].apply(opcode); }};
}

Function bits_as(Type type) {
  return {"i", [=](const Arguments& x) { return x[0].as(type); }};
}

}  // namespace

void add_integer_functions(Library& library) {
  add_functions_with_sign(library, true);
  add_functions_with_sign(library, false);
  library["abs"] = library["llabs"] = instruction(Opcode::kAbs);
  library["clz"] = library["clzll"] = instruction(Opcode::kLeadingZeros);
  library["popc"] = library["popcll"] = instruction(Opcode::kCountOnes);
  library["ffs"] = library["ffsll"] = {"i", first_set_bit};
  library["brev"] = library["brevll"] = {"i", reverse_bits};
  library["byte_perm"] = {"iii", permute_bytes};

  library["int_as_float"] = library["uint_as_float"] = bits_as(Type::kF32);
  library["longlong_as_double"] = bits_as(Type::kF64);
  for (const char* name : {"float_as_int", "float_as_uint", "double_as_longlong", "double2loint"})
    library[name] = {"f", [](const Arguments& x) { return x[0].bits(); }};
  library["double2hiint"] = {"f", [](const Arguments& x) { return x[0].bits() >> 32; }};
  library["hiloint2double"] = {
      "ii", [](const Arguments& x) { return joined(x[0], x[1]).as(Type::kF64); }};
}

}  // namespace vaccel::isa::triton
