#include "isa/triton/value.h"

namespace vaccel::isa::triton {
namespace {

Tile in_bytes(TileBuilder& builder, const Tile& offset, std::int64_t scale) {
  return builder.apply(Opcode::kMul,
                       {builder.cast(Type::kI64, offset), integer(Type::kI64, scale)});
}

}  // namespace

Value value_from(const ValueType& type, const Tile& lanes, const Tile& tensor) {
  if (!type.is_pointer()) return {type, lanes};
  const Tile zero = integer(Type::kI64, 0);
  const bool varies = lanes.varies_within_rows();
  return {type, varies ? lanes : zero, std::nullopt, varies ? zero : lanes, 1, tensor};
}

Tile lanes_of(TileBuilder& builder, const Value& value) {
  if (!value.type.is_pointer()) return value.tile;
  return builder.apply(Opcode::kAdd, {value.base, in_bytes(builder, value.tile, value.scale)});
}

Tile whole(TileBuilder& builder, const Value& value) {
  return builder.spread(lanes_of(builder, value), value.type.shape);
}

Parts parts_of(const Value& value) {
  const Tile& tile = value.tile;
  if (value.parts && value.parts->row.type == tile.type) return *value.parts;
  const Tile absent = integer(tile.type, tile.type == Type::kI1 ? 1 : 0);
  return tile.varies_within_rows() ? Parts{absent, tile, absent} : Parts{tile, absent, absent};
}

std::optional<Parts> combine_parts(TileBuilder& builder, Opcode opcode, const Value& a,
                                   const Value& b) {
  if (!a.tile.varies_within_rows() && !b.tile.varies_within_rows()) return std::nullopt;
  const Type type = a.tile.type;
  const bool is_offset = type == Type::kI32 || type == Type::kI64;
  Parts left = parts_of(a), right = parts_of(b);
  if (opcode == Opcode::kMul && is_offset) {
    if (a.tile.is_uniform()) {
      left = {a.tile, a.tile, a.tile};
    } else if (b.tile.is_uniform()) {
      right = {b.tile, b.tile, b.tile};
    } else {
      return std::nullopt;
    }
  } else if (type == Type::kI1 ? opcode != Opcode::kAnd
                               : !is_offset || (opcode != Opcode::kAdd && opcode != Opcode::kSub)) {
    return std::nullopt;
  }
  return Parts{builder.apply(opcode, {left.row, right.row}),
               builder.apply(opcode, {left.column, right.column}),
               builder.apply(opcode, {left.step, right.step})};
}

std::optional<Parts> extend_parts(const Value& value, Type wider) {
  if (!value.parts || value.tile.type != Type::kI32) return std::nullopt;
  const auto& [row, column, step] = *value.parts;
  if (row.is_constant() && column.is(0) && step.is_constant() && value.tile.varies_within_rows()) {
    const std::int64_t last = value_of(row) + value_of(step) * (value.tile.extents.back() - 1);
    if (last == static_cast<std::int32_t>(last)) {
      return Parts{integer(wider, value_of(row)), integer(wider, 0),
                   integer(wider, value_of(step))};
    }
  }
  return value.parts;
}

Value advance(TileBuilder& builder, Value pointer, const Value& offset) {
  const std::int64_t size = pointer.type.pointee_bytes;
  if (!offset.tile.varies_within_rows()) {
    pointer.base =
        builder.apply(Opcode::kAdd, {pointer.base, in_bytes(builder, offset.tile, size)});
  } else if (pointer.tile.is(0)) {
    const bool is_narrow = bits_of(offset.tile.type) < 32;
    pointer.tile = is_narrow ? builder.cast(Type::kI32, offset.tile) : offset.tile;
    pointer.parts = is_narrow ? std::nullopt : offset.parts;
    pointer.scale = size;
  } else {
    // Each offset wraps on its own, so they are added at full width.
    pointer.tile = builder.apply(Opcode::kAdd, {in_bytes(builder, pointer.tile, pointer.scale),
                                                in_bytes(builder, offset.tile, size)});
    pointer.parts.reset();
    pointer.scale = 1;
  }
  return pointer;
}

Value expand(TileBuilder& builder, Value value, std::size_t axis) {
  const auto insert_axis = [axis](Tile& tile) {
    if (tile.is_uniform()) return;
    if (axis > tile.extents.size()) refuse("there is no axis ", axis);
    tile.extents.insert(tile.extents.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  };
  if (axis == value.type.shape.size()) {
    Tile lanes = lanes_of(builder, value);
    insert_axis(lanes);
    return value_from(value.type, lanes, value.tensor);
  }
  insert_axis(value.tile);
  insert_axis(value.base);
  if (value.parts) {
    insert_axis(value.parts->row);
    insert_axis(value.parts->column);
  }
  return value;
}

}  // namespace vaccel::isa::triton
