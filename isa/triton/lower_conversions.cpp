// From one element type to another.

#include "isa/triton/formula.h"
#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

using lowering::as_unsigned;

constexpr std::int64_t kTowardZero = 0;  // Of the attribute `rounding`.

// The nearest value, or the one before it if that is the larger in size.
Values lower_float_conversion(Site& site) {
  TileBuilder& builder = site.builder;
  const Tile exact = float_lanes(builder, site.value(0));
  const Value nearest{site.result_type(), round_to(builder, site.result_type(), exact)};
  if (!site.operation.has("rounding") || site.operation.integer("rounding") != kTowardZero)
    return {nearest};
  const Tile overshot = builder.apply(
      Opcode::kLess,
      {builder.apply(Opcode::kAbs, {exact}),
       builder.apply(Opcode::kAbs, {builder.cast(exact.type, float_lanes(builder, nearest))})});
  const Tile bits = Formula{&builder, nearest.tile}.bits().tile;
  Tile lowered = builder.apply(Opcode::kSub, {bits, builder.cast(bits.type, overshot)});
  if (nearest.type.lacks_negative_zero()) {
    const Tile was_least = builder.apply(Opcode::kEqual, {bits, integer(bits.type, 0x81)});
    lowered = builder.apply(Opcode::kSelect, {builder.apply(Opcode::kAnd, {overshot, was_least}),
                                              integer(bits.type, 0), lowered});
  }
  return site.result(builder.reinterpret(nearest.tile.type, lowered));
}

Rule extension_rule(bool is_signed) {
  return {[=](Site& site) {
            const Type type = site.result_type().storage;
            return Values{{site.result_type(), extend(site.builder, type, site.tile(0), is_signed),
                           is_signed ? extend_parts(site.value(0), type) : std::nullopt}};
          },
          true};
}

// Sixteen bits fit f32 exactly, and the host converts to that many lanes at a time.
Rule to_float_rule(bool is_signed) {
  return {[=](Site& site) {
            TileBuilder& builder = site.builder;
            const ValueType& type = site.result_type();
            Tile number = site.tile(0);
            if (number.type == Type::kI1) number = extend(builder, Type::kI8, number, is_signed);
            const bool takes_f32 = type.small || bits_of(number.type) <= 16;
            return site.result(
                round_to(builder, type,
                         builder.cast(takes_f32 ? Type::kF32 : type.storage, number,
                                      is_signed ? number.type : as_unsigned(number.type))));
          },
          true};
}

// What does not fit a narrow type wraps, as it does on GPUs and in PyTorch.
Rule to_integer_rule(bool is_signed) {
  return {
      [=](Site& site) {
        const Type type = site.result_type().storage;
        const Type wide = bits_of(type) < 32 ? Type::kI32 : is_signed ? type : as_unsigned(type);
        const Tile number = site.builder.cast(wide, float_lanes(site.builder, site.value(0)));
        return site.result(truncate(site.builder, type, number));
      },
      true};
}

Values lower_bitcast(Site& site) {
  const Value& value = site.value(0);
  const ValueType& type = site.result_type();
  if (!type.is_pointer()) return site.result(site.builder.reinterpret(type.storage, value.tile));
  if (value.type.pointee_bytes == type.pointee_bytes) return {value};
  return {value_from(type, lanes_of(site.builder, value), value.tensor)};
}

Values lower_address_cast(Site& site) { return site.result(lanes_of(site.builder, site.value(0))); }

Values lower_truncation(Site& site) {
  return site.result(truncate(site.builder, site.result_type().storage, site.tile(0)));
}

}  // namespace

Tile convert_small(TileBuilder& builder, Opcode opcode, SmallFloat format, const Tile& tile) {
  Tile result = builder.fresh(info_of(opcode).operand(0).fixed_type, tile.extents);
  builder.put(opcode, Type::kNone,
              {result, tile, integer(Type::kI64, static_cast<std::int64_t>(format))});
  return result;
}

Tile float_lanes(TileBuilder& builder, const Value& value) {
  if (!value.type.small) return value.tile;
  return convert_small(builder, Opcode::kFromSmall, *value.type.small, value.tile);
}

Tile round_to(TileBuilder& builder, const ValueType& type, const Tile& floats) {
  if (!type.small) return builder.cast(type.storage, floats);
  return convert_small(builder, Opcode::kToSmall, *type.small, builder.cast(Type::kF32, floats));
}

Tile extend(TileBuilder& builder, Type type, const Tile& tile, bool is_signed) {
  const Tile wide = builder.cast(type, tile, is_signed ? tile.type : as_unsigned(tile.type));
  return is_signed && tile.type == Type::kI1 ? builder.apply(Opcode::kNeg, {wide}) : wide;
}

Tile truncate(TileBuilder& builder, Type type, const Tile& tile) {
  if (type != Type::kI1 || tile.type == type) return builder.cast(type, tile);
  return builder.cast(type, builder.apply(Opcode::kAnd, {tile, integer(tile.type, 1)}));
}

void add_conversion_rules(Rules& rules) {
  rules.insert({
      {"arith.extsi", extension_rule(true)},
      {"arith.extui", extension_rule(false)},
      {"arith.trunci", {lower_truncation, true}},
      {"arith.sitofp", to_float_rule(true)},
      {"arith.uitofp", to_float_rule(false)},
      {"arith.fptosi", to_integer_rule(true)},
      {"arith.fptoui", to_integer_rule(false)},
      {"arith.extf", {lower_float_conversion, true}},
      {"arith.truncf", {lower_float_conversion, true}},
      {"tt.fp_to_fp", {lower_float_conversion, true}},
      {"arith.bitcast", {lower_bitcast, true}},
      {"tt.bitcast", {lower_bitcast, true}},
      {"tt.int_to_ptr", {lower_address_cast, true}},
      {"tt.ptr_to_int", {lower_address_cast, true}},
  });
}

}  // namespace vaccel::isa::triton
