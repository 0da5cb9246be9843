// triton-ascend's slices of a tile. After its tiles, each call has an offset and a constant stride
// for every axis.

#include "isa/triton/formula.h"
#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

// The tile's own bounds would miss a slice that runs from one row into the next.
void trap_if_outside(const Formula& offset, std::int64_t reach, std::int64_t length,
                     std::size_t axis) {
  if (offset.tile.is_constant()) {
    if (const std::int64_t first = value_of(offset.tile); first >= 0 && first < length - reach)
      return;
  }
  TileBuilder& builder = *offset.builder;
  const Label outside = builder.new_label(), inside = builder.new_label();
  builder.branch(((offset >= 0) & (offset < length - reach)).tile, inside, outside);
  builder.bind(outside);
  builder.put("trap", {builder.string(concat("a slice from index %ld to %ld is outside axis ", axis,
                                             " of its tile, whose length is ", length)),
                       offset.tile, (offset + reach).tile});
  builder.bind(inside);
}

// Within the first operand, for a part of this shape. The offsets start at operand `position`.
Selection selection_of(Site& site, std::size_t position, const Shape& lengths) {
  const Shape& shape = site.value(0).type.shape;
  if (lengths.size() != shape.size()) refuse("a slice must have its tile's rank");
  Selection selection{lengths, strides_of(shape)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis, position += 2) {
    const Tile &start = site.tile(position), &step = site.tile(position + 1);
    if (!start.is_uniform() || start.type != Type::kI64) refuse("an offset must be one i64");
    if (!step.is_constant() || step.operand.value > kMaxLanes)
      refuse("a stride must be a constant from 0 to ", kMaxLanes);
    const Formula offset{&site.builder, start};
    trap_if_outside(offset, (lengths[axis] - 1) * value_of(step), shape[axis], axis);
    selection.first = (offset * selection.strides[axis] + offset.with(selection.first)).tile;
    selection.strides[axis] *= value_of(step);
  }
  return selection;
}

// A scalar result is one element.
Values lower_extraction(Site& site) {
  const Value& source = site.value(0);
  const ValueType& type = site.result_type();
  const Selection selection =
      selection_of(site, 1, type.shape.empty() ? Shape(source.type.shape.size(), 1) : type.shape);
  return {
      value_from(type, site.builder.view(whole(site.builder, source), selection), source.tensor)};
}

Values lower_insertion(Site& site) {
  TileBuilder& builder = site.builder;
  const Value &target = site.value(0), &part = site.value(1);
  const Selection selection = selection_of(site, 2, part.type.shape);
  const Tile result = builder.copy(lanes_of(builder, target), target.type.shape);
  builder.place(result, lanes_of(builder, part), selection);
  if (target.tensor.operand != part.tensor.operand) return site.result(result);
  return {value_from(site.result_type(), result, target.tensor)};
}

}  // namespace

void add_slice_rules(Rules& rules) {
  rules["vaccel.extract_slice"] = {lower_extraction};
  rules["vaccel.insert_slice"] = {lower_insertion};
}

}  // namespace vaccel::isa::triton
