// Lane-by-lane arithmetic written with C++'s operators, each of which emits its instruction.
#pragma once

#include "isa/triton/tile_builder.h"

namespace vaccel::isa::triton {

// A tile and the builder that it belongs to. Integers are signed, unless a method says otherwise.
struct Formula {
  TileBuilder* builder = nullptr;
  Tile tile;

  Type type() const { return tile.type; }
  int width() const { return bits_of(type()); }
  Formula with(Tile other) const { return {builder, std::move(other)}; }

  // A number becomes a constant of this type, and a formula stays as it is.
  template <class Other>
  Formula like(const Other& other) const {
    if constexpr (std::is_same_v<Other, Formula>) {
      return other;
    } else {
      return with(is_float(type()) ? real(type(), static_cast<double>(other))
                                   : integer(type(), static_cast<std::int64_t>(other)));
    }
  }

  // The instruction, by opcode or mnemonic, with this as its first input.
  template <class Name, class... Others>
  Formula apply(Name name, const Others&... others) const {
    return with(builder->apply(name, {tile, like(others).tile...}, type()));
  }
  template <class Name, class... Others>
  Formula apply_signed_if(bool is_signed, Name name, const Others&... others) const {
    return with(builder->apply(name, {tile, like(others).tile...}, type_if(is_signed)));
  }

  Formula to(Type other, bool is_signed = true) const {
    return with(builder->cast(other, tile, type_if(is_signed)));
  }
  Formula as(Type other) const { return with(builder->reinterpret(other, tile)); }
  Formula bits() const { return as(*find_type(concat('i', width()))); }
  Formula abs() const { return apply(Opcode::kAbs); }
  Formula is_nan() const { return apply(Opcode::kNotEqual, *this); }
  Formula has_sign_bit() const { return bits() < 0; }

  Formula operator-() const { return apply(Opcode::kNeg); }
  Formula operator!() const { return apply(Opcode::kXor, 1); }
  Formula operator+(const auto& b) const { return apply(Opcode::kAdd, b); }
  Formula operator-(const auto& b) const { return apply(Opcode::kSub, b); }
  Formula operator*(const auto& b) const { return apply(Opcode::kMul, b); }
  Formula operator/(const auto& b) const { return apply(Opcode::kDiv, b); }
  Formula operator&(const auto& b) const { return apply(Opcode::kAnd, b); }
  Formula operator|(const auto& b) const { return apply(Opcode::kOr, b); }
  Formula operator^(const auto& b) const { return apply(Opcode::kXor, b); }
  Formula operator<<(const auto& b) const { return apply(Opcode::kShiftLeft, b); }
  Formula operator>>(const auto& b) const { return apply(Opcode::kShiftRight, b); }
  Formula operator<(const auto& b) const { return apply(Opcode::kLess, b); }
  Formula operator<=(const auto& b) const { return apply(Opcode::kLessEqual, b); }
  Formula operator>(const auto& b) const { return like(b) < *this; }
  Formula operator>=(const auto& b) const { return like(b) <= *this; }
  Formula equals(const auto& b) const { return apply(Opcode::kEqual, b); }

 private:
  Type type_if(bool is_signed) const { return is_signed ? type() : lowering::as_unsigned(type()); }
};

Formula where(const Formula& condition, const auto& then, const Formula& otherwise) {
  return condition.with(condition.builder->apply(
      Opcode::kSelect, {condition.tile, otherwise.like(then).tile, otherwise.tile}));
}

}  // namespace vaccel::isa::triton
