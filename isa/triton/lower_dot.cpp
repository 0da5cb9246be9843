// Matrix products, on the cube unit.

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

// The cube unit sums in 32 bits whatever the result's type, and f32 inputs keep all their bits
// whatever precision the kernel would settle for.
Values accumulate(Site& site, const Tile& a, const Tile& b, std::int64_t depth) {
  TileBuilder& builder = site.builder;
  const Shape& shape = site.result_type().shape;
  const Type sum_type = !is_float(a.type) ? Type::kI32 : a.type == Type::kF64 ? a.type : Type::kF32;
  const Tile sums = builder.copy(builder.cast(sum_type, site.tile(2)), shape);
  builder.put(Opcode::kDot, sum_type,
              {sums, a, b, integer(Type::kI64, shape.at(shape.size() - 2)),
               integer(Type::kI64, shape.back()), integer(Type::kI64, depth)},
              a.type);
  return site.result(builder.cast(site.result_type().storage, sums));
}

// Every small float fits f16.
Values lower_dot(Site& site) {
  const auto factor = [&](const Value& value) {
    const Tile lanes = float_lanes(site.builder, {value.type, whole(site.builder, value)});
    return value.type.small ? site.builder.cast(Type::kF16, lanes) : lanes;
  };
  const Shape& shape = site.value(0).type.shape;
  return accumulate(site, factor(site.value(0)), factor(site.value(1)), shape.at(shape.size() - 1));
}

// The values of the attributes a_elem_type and b_elem_type.
enum Scaled : std::uint8_t { kE4M3, kE5M2, kE2M1 = 4, kBf16, kF16 };

// An i8 is a power of two with a bias of 127, or NaN.
Tile scale_factors(TileBuilder& builder, const Value& scale) {
  const Tile lanes = whole(builder, scale);
  if (scale.type.small || is_float(lanes.type))
    return builder.cast(Type::kF32, float_lanes(builder, {scale.type, lanes}));
  const auto number = [](std::int64_t value) { return integer(Type::kI32, value); };
  const Tile code = extend(builder, Type::kI32, lanes, false);
  // The top bit of the fraction makes 2^-127 of the lowest code, and NaN of the highest.
  const Tile is_edge =
      builder.apply(Opcode::kOr, {builder.apply(Opcode::kEqual, {code, number(0)}),
                                  builder.apply(Opcode::kEqual, {code, number(0xFF)})});
  return builder.reinterpret(
      Type::kF32,
      builder.apply(Opcode::kOr,
                    {builder.apply(Opcode::kShiftLeft, {code, number(23)}),
                     builder.apply(Opcode::kSelect, {is_edge, number(1 << 22), number(0)})}));
}

struct ScaledFactor {
  const Value& elements;
  const Value* scale;
  std::int64_t format;
  bool is_left;
  bool is_packed_in_depth;

  // Gives `shape` the matrix's size in elements.
  Tile decode(TileBuilder& builder, Shape& shape) const {
    shape = elements.type.shape;
    if (shape.size() < 2) refuse("it needs matrices");
    const std::size_t depth_axis = shape.size() - (is_left ? 1 : 2);
    const std::size_t other_axis = shape.size() - (is_left ? 2 : 1);
    Tile lanes = whole(builder, elements);
    if (format == kE2M1) {
      const std::size_t axis = is_packed_in_depth ? depth_axis : other_axis;
      const Tile high = builder.apply(Opcode::kShiftRight, {lanes, integer(Type::kI8, 4)});
      lanes = convert_small(builder, Opcode::kFromSmall, SmallFloat::kE2M1,
                            join(builder, lanes, high, shape, axis + 1));
      shape[axis] *= 2;
    } else if (format == kE4M3 || format == kE5M2) {
      lanes = convert_small(builder, Opcode::kFromSmall,
                            format == kE4M3 ? SmallFloat::kE4M3 : SmallFloat::kE5M2, lanes);
    } else if (format == kBf16 || format == kF16) {
      lanes = builder.reinterpret(format == kF16 ? Type::kF16 : Type::kBf16, lanes);
    } else {
      refuse("six-bit floats are not supported");
    }
    lanes = lanes.reshaped(shape);
    if (!scale) return lanes;

    // Either side's scale has a row for each line of the depth, and a column for each group of it.
    const std::int64_t groups = scale->type.shape.at(shape.size() - 1), lines = shape[other_axis];
    const std::int64_t matrices = lanes_in(shape) / lines / shape[depth_axis],
                       group = shape[depth_axis] / groups;
    const Selection repeated =
        is_left ? Selection{{matrices, lines, groups, group}, {lines * groups, groups, 1, 0}}
                : Selection{{matrices, groups, group, lines}, {lines * groups, 1, 0, groups}};
    const Tile factors = builder.view(scale_factors(builder, *scale), repeated).reshaped(shape);
    return builder.apply(Opcode::kMul, {builder.cast(Type::kF32, lanes), factors});
  }
};

// The chip has no such formats. As Triton does elsewhere, both sides become bf16, or f16 if one is.
Values lower_scaled_dot(Site& site) {
  const Operation& operation = site.operation;
  const std::vector<std::int64_t> present = operation.integers("operandSegmentSizes");
  const auto is_set = [&](std::string_view key) {
    return !operation.has(key) || operation.integer(key) != 0;
  };
  const ScaledFactor left{site.value(0), present.at(3) != 0 ? &site.value(3) : nullptr,
                          operation.integer("a_elem_type"), true, is_set("lhs_k_pack")};
  const ScaledFactor right{site.value(1), present.at(4) != 0 ? &site.operands.back() : nullptr,
                           operation.integer("b_elem_type"), false, is_set("rhs_k_pack")};
  const Type type = left.format == kF16 || right.format == kF16 ? Type::kF16 : Type::kBf16;
  Shape left_shape, right_shape;
  const Tile a = site.builder.cast(type, left.decode(site.builder, left_shape));
  const Tile b = site.builder.cast(type, right.decode(site.builder, right_shape));
  return accumulate(site, a, b, left_shape.back());
}

}  // namespace

void add_dot_rules(Rules& rules) {
  rules["tt.dot"] = {lower_dot};
  rules["tt.dot_scaled"] = {lower_scaled_dot};
}

}  // namespace vaccel::isa::triton
