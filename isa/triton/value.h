// What the lowering knows of a Triton value.
//
// A tile of addresses or a mask is mostly built from one part for each row and one for each column.
// Loads and stores take those parts, so that a 2-D access costs its rows plus its columns, not
// their product. Instructions are emitted for both the parts and the whole; whichever nobody reads
// is removed later.
#pragma once

#include "isa/triton/tile_builder.h"

namespace vaccel::isa::triton {

// For integers, lane c of row r is row[r] + column[c] + step * c, which wraps like the whole. For
// a mask it is row[r] and column[c]. `row` never varies within rows; `column` may vary in any way.
struct Parts {
  Tile row;
  Tile column;
  Tile step;
};

// A pointer is base + scale * tile, with the tile sign-extended.
struct Value {
  ValueType type;
  Tile tile;
  // Of the tile, or of the narrower one that it is the sign extension of.
  std::optional<Parts> parts;

  Tile base;  // It never varies within rows.
  std::int64_t scale = 1;
  Tile tensor;  // The number of the argument that it was derived from, or 0.
};

// A value from its lanes. For a pointer they are addresses.
Value value_from(const ValueType& type, const Tile& lanes,
                 const Tile& tensor = integer(Type::kI64, 0));
Tile lanes_of(TileBuilder& builder, const Value& value);
// The same with a lane for each element.
Tile whole(TileBuilder& builder, const Value& value);

// In the type of the value's tile.
Parts parts_of(const Value& value);
// For add, sub, mul and and; empty where the result has no useful parts.
std::optional<Parts> combine_parts(TileBuilder& builder, Opcode opcode, const Value& a,
                                   const Value& b);
std::optional<Parts> extend_parts(const Value& value, Type wider);

Value advance(TileBuilder& builder, Value pointer, const Value& offset);
// Inserts an axis of length 1.
Value expand(TileBuilder& builder, Value value, std::size_t axis);

}  // namespace vaccel::isa::triton
