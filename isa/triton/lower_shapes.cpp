// Operations that only rearrange elements.

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

Values lower_range(Site& site) {
  const Tile first = integer(Type::kI32, site.operation.integer("start"));
  const Tile numbers =
      site.builder.apply(Opcode::kAdd, {site.builder.iota(site.result_type().shape.at(0)), first});
  if (numbers.is_uniform()) return site.result(numbers);
  return {
      {site.result_type(), numbers, Parts{first, integer(Type::kI32, 0), integer(Type::kI32, 1)}}};
}

// Pointers keep their tensor if all operands have the same.
Value rearranged(const Site& site, const Tile& lanes) {
  const Tile& tensor = site.value(0).tensor;
  return value_from(
      site.result_type(), lanes,
      tensor.operand == site.operands.back().tensor.operand ? tensor : integer(Type::kI64, 0));
}

// A uniform tile stays so.
Tile whole_or_uniform(Site& site) {
  const Tile lanes = lanes_of(site.builder, site.value(0));
  return lanes.is_uniform() ? lanes : site.builder.spread(lanes, site.value(0).type.shape);
}

Values lower_reshape(Site& site) {
  return {rearranged(site, whole_or_uniform(site).reshaped(site.result_type().shape))};
}

Values lower_transpose(Site& site) {
  const Tile lanes = lanes_of(site.builder, site.value(0));
  if (lanes.is_uniform()) return {rearranged(site, lanes)};
  const Shape strides = strides_of(lanes.extents);
  Selection permuted;
  for (const std::int64_t axis : site.operation.integers("order")) {
    permuted.lengths.push_back(lanes.extents.at(static_cast<std::size_t>(axis)));
    permuted.strides.push_back(strides[static_cast<std::size_t>(axis)]);
  }
  return {rearranged(site, site.builder.view(lanes, permuted))};
}

// Along the first axis for cat, and a new last one for join.
Rule pairing_rule(bool interleaves) {
  return {[=](Site& site) {
    const Shape& shape = site.value(0).type.shape;
    const Tile both =
        join(site.builder, lanes_of(site.builder, site.value(0)),
             lanes_of(site.builder, site.value(1)), shape, interleaves ? shape.size() : 0);
    return Values{rearranged(site, both.reshaped(site.result_type().shape))};
  }};
}

Values lower_split(Site& site) {
  const Tile lanes = whole_or_uniform(site);
  const Shape& shape = site.value(0).type.shape;
  Values halves;
  for (const std::int64_t half : {0, 1}) {
    const Tile part = site.builder.view(lanes, slice_of(shape, shape.size() - 1, half, 1));
    halves.push_back(rearranged(site, part.reshaped(site.result_type().shape)));
  }
  return halves;
}

Values lower_gather(Site& site) {
  TileBuilder& builder = site.builder;
  const Tile source = whole_or_uniform(site);
  if (source.is_uniform()) return {value_from(site.result_type(), source, site.value(0).tensor)};
  const Shape& shape = site.result_type().shape;
  const Shape strides = strides_of(source.extents);
  const std::size_t chosen = site.axis(shape.size());
  Tile lane = integer(Type::kI32, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape along(shape.size(), 1);
    along[axis] = shape[axis];
    const Tile index = axis == chosen ? extend(builder, Type::kI32, site.tile(1), false)
                                      : builder.iota(shape[axis]).reshaped(along);
    lane = builder.apply(
        Opcode::kAdd,
        {lane, builder.apply(Opcode::kMul, {index, integer(Type::kI32, strides.at(axis))})});
  }
  const Tile result = builder.fresh(source.type, lane.extents);
  builder.put(Opcode::kShuffle, source.type, {result, source, lane});
  return {value_from(site.result_type(), result, site.value(0).tensor)};
}

}  // namespace

Tile join(TileBuilder& builder, const Tile& even, const Tile& odd, Shape shape, std::size_t axis) {
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 2);
  Tile both = builder.copy(integer(even.type, 0), shape);
  for (const std::int64_t side : {0, 1}) {
    Tile part = side == 0 ? even : odd;
    if (part.extents.size() >= axis && !part.is_uniform()) {
      part.extents.insert(part.extents.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    }
    builder.place(both, part, slice_of(shape, axis, side, 1));
  }
  return both;
}

void add_shape_rules(Rules& rules) {
  for (const std::string_view name : {"tt.splat", "tt.unsplat", "tt.broadcast"}) {
    rules[name] = {[](Site& site) { return site.operands; }};
  }
  rules["tt.expand_dims"] = {[](Site& site) {
    return Values{expand(site.builder, site.value(0), site.axis(site.result_type().shape.size()))};
  }};
  rules["tt.make_range"] = {lower_range};
  rules["tt.reshape"] = {lower_reshape};
  rules["tt.trans"] = {lower_transpose};
  rules["tt.cat"] = pairing_rule(false);
  rules["tt.join"] = pairing_rule(true);
  rules["tt.split"] = {lower_split};
  rules["tt.gather"] = {lower_gather};
}

}  // namespace vaccel::isa::triton
