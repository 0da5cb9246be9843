// Operations that apply a region written for scalars to tiles, and histograms.

#include <algorithm>

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

using Tiles = std::vector<Tile>;

Tile count(std::int64_t value) { return integer(Type::kI64, value); }

// Runs the site's region on each lane of the inputs, which have these extents. `types` are those of
// its results.
Tiles map_region(Site& site, const Tiles& inputs, const Shape& extents,
                 std::vector<ValueType> types) {
  TileBuilder& builder = site.builder;
  const Region& region = site.region();
  for (ValueType& type : types) type.shape.clear();
  const auto run = [&](const Tiles& given) {
    Values arguments;
    for (const Tile& tile : given) {
      arguments.push_back(value_from(region.at(0).arguments.at(arguments.size()).type, tile));
    }
    Tiles returned;
    for (const Value& value : site.lowerer.run(region, arguments, types))
      returned.push_back(lanes_of(builder, value));
    if (returned.size() != types.size()) refuse("its region returns the wrong number of values");
    return returned;
  };
  if (lanes_in(extents) == 1 || site.lowerer.is_lanewise(region)) return run(inputs);

  // Branches and side effects are taken one lane at a time.
  Tiles outputs;
  for (const ValueType& type : types)
    outputs.push_back(builder.copy(integer(type.storage, 0), extents));
  builder.repeat(count(0), count(lanes_in(extents)), [&](const Tile& lane) {
    const Selection one{{}, {}, lane};
    Tiles scalars;
    for (const Tile& input : inputs) scalars.push_back(builder.view(input, one));
    const Tiles returned = run(scalars);
    for (std::size_t i = 0; i < outputs.size(); ++i) builder.place(outputs[i], returned[i], one);
  });
  return outputs;
}

// The site's operands with three axes, of which the middle one is that of the operation.
struct Lines {
  explicit Lines(Site& site) {
    const Shape& given = site.value(0).type.shape;
    const std::size_t axis = site.axis(given.size());
    const std::int64_t inner = strides_of(given)[axis];
    shape = {lanes_in(given) / given[axis] / inner, given[axis], inner};
    for (const Value& value : site.operands)
      tiles.push_back(whole(site.builder, value).reshaped(shape));
  }

  std::int64_t length() const { return shape[1]; }
  Selection part(std::int64_t first, std::int64_t lanes, std::int64_t step = 1) const {
    return slice_of(shape, 1, first, lanes, step);
  }

  // The region's results for two parts of the same length.
  Tiles combine(Site& site, const Selection& left, const Selection& right) const {
    Tiles inputs;
    for (const Selection& side : {left, right}) {
      for (const Tile& tile : tiles) inputs.push_back(site.builder.view(tile, side));
    }
    Tiles results = map_region(site, inputs, left.lengths, site.operation.results);
    for (Tile& result : results) result = site.builder.spread(result, left.lengths);
    return results;
  }

  Values results(const Site& site) const {
    Values values;
    for (const ValueType& type : site.operation.results) {
      values.push_back(value_from(type, tiles.at(values.size()).reshaped(type.shape)));
    }
    return values;
  }

  Shape shape;
  Tiles tiles;
};

// A region that an instruction can stand for.
struct Simple {
  Combiner combiner;
  bool is_signed = true;

  static std::optional<Simple> of(const Site& site) {
    static const std::map<std::string_view, Simple> known{
        {"arith.addf", {Combiner::kAdd}},    {"arith.addi", {Combiner::kAdd}},
        {"arith.maxnumf", {Combiner::kMax}}, {"arith.minnumf", {Combiner::kMin}},
        {"arith.maxsi", {Combiner::kMax}},   {"arith.maxui", {Combiner::kMax, false}},
        {"arith.minsi", {Combiner::kMin}},   {"arith.minui", {Combiner::kMin, false}},
        {"arith.andi", {Combiner::kAnd}},    {"arith.ori", {Combiner::kOr}},
        {"arith.xori", {Combiner::kXor}}};
    const Block& block = site.region().at(0);
    if (site.operands.size() != 1 || block.operations.size() != 2) return std::nullopt;
    const Operation& only = block.operations.front();
    const std::array arguments{Use{block.arguments.at(0).name}, Use{block.arguments.at(1).name}};
    const auto found = known.find(only.name);
    if (found == known.end() || !std::ranges::is_permutation(only.operands, arguments) ||
        block.operations.back().operands != std::vector{Use{only.result_name}}) {
      return std::nullopt;
    }
    return found->second;
  }

  // Narrow types are combined in 32 bits, and rounded once.
  void run(Site& site, Lines& lines, Opcode opcode, const Shape& extents, const Tile& third) const {
    TileBuilder& builder = site.builder;
    const ValueType& type = site.value(0).type;
    const bool are_floats = is_float(type.storage) || type.small;
    Tile input = float_lanes(builder, {type, lines.tiles[0]});
    if (bits_of(input.type) < 32) {
      input = are_floats ? builder.cast(Type::kF32, input)
                         : extend(builder, Type::kI32, input, is_signed);
    }
    const Tile result = builder.fresh(input.type, extents);
    builder.put(opcode, is_signed ? input.type : lowering::as_unsigned(input.type),
                {result, input, third, count(lines.shape[2])});
    lines.tiles[0] =
        are_floats ? round_to(builder, type, result) : truncate(builder, type.storage, result);
  }
};

// Any other combiner folds the axis in half until one lane is left.
Values lower_reduce(Site& site) {
  Lines lines(site);
  if (const auto simple = Simple::of(site)) {
    simple->run(site, lines, Opcode::kReduce, site.result_type().shape,
                count(static_cast<std::int64_t>(simple->combiner)));
    return lines.results(site);
  }
  while (lines.length() > 1) {
    if (lines.length() % 2 != 0) refuse("the length of its axis must be a power of two");
    const std::int64_t half = lines.length() / 2;
    lines.tiles = lines.combine(site, lines.part(0, half), lines.part(half, half));
    lines.shape[1] = half;
  }
  return lines.results(site);
}

// Any other combiner joins each lane with the one 1, 2, 4... before it, which keeps their order.
Values lower_scan(Site& site) {
  TileBuilder& builder = site.builder;
  Lines lines(site);
  const std::int64_t length = lines.length();
  const auto reverse = [&] {
    if (site.operation.integer("reverse") == 0) return;
    for (Tile& tile : lines.tiles) tile = builder.view(tile, lines.part(length - 1, length, -1));
  };
  reverse();
  if (const auto simple = Simple::of(site); simple && simple->combiner == Combiner::kAdd) {
    simple->run(site, lines, Opcode::kPrefixSum, lines.shape, count(length));
  } else {
    for (std::int64_t reach = 1; reach < length; reach *= 2) {
      const Selection later = lines.part(reach, length - reach);
      const Tiles joined = lines.combine(site, lines.part(0, length - reach), later);
      for (std::size_t i = 0; i < joined.size(); ++i) {
        Tile& tile = lines.tiles.at(i);
        tile = builder.copy(tile, lines.shape);
        builder.place(tile, joined[i], later);
      }
    }
  }
  reverse();
  return lines.results(site);
}

// The region takes `pack` neighbours of each operand, and gives as many of each result.
Values lower_map(Site& site) {
  TileBuilder& builder = site.builder;
  const std::int64_t pack = site.operation.integer("pack");
  const std::int64_t lanes = lanes_in(site.result_type().shape);
  if (pack < 1 || lanes % pack != 0) refuse("its pack does not divide ", lanes, " elements");
  const Block& body = site.region().at(0);
  const auto width = static_cast<std::size_t>(pack);
  if (site.operands.empty() || body.arguments.size() != width * site.operands.size())
    refuse("its region takes the wrong number of values");
  const Shape packs{lanes / pack, pack};
  const auto member = [&](std::int64_t index) { return slice_of(packs, 1, index, 1); };

  Tiles inputs;
  for (const Value& value : site.operands) {
    const Tile all = whole(builder, value);
    for (std::int64_t i = 0; i < pack; ++i) inputs.push_back(builder.view(all, member(i)));
  }
  std::vector<ValueType> types;
  for (const ValueType& type : site.operation.results) types.insert(types.end(), width, type);
  const Tiles members = map_region(site, inputs, member(0).lengths, types);

  Values results;
  auto next = members.begin();
  for (const ValueType& type : site.operation.results) {
    const Tile all = builder.copy(integer(type.storage, 0), type.shape);
    for (std::int64_t i = 0; i < pack; ++i) builder.place(all, *next++, member(i));
    results.push_back(value_from(type, all));
  }
  return results;
}

// The IR does not say whether the values have a sign, and bytes mostly have none.
Values lower_histogram(Site& site) {
  TileBuilder& builder = site.builder;
  Tile values = whole(builder, site.value(0));
  if (values.type == Type::kI64)
    values = builder.apply(Opcode::kMin, {values, count(kMaxLanes)}, Type::kU64);
  values = extend(builder, Type::kI32, values, false);
  const Tile mask =
      site.operands.size() > 1 ? whole(builder, site.value(1)) : integer(Type::kI1, 1);
  const Tile bins = builder.fresh(Type::kI32, site.result_type().shape);
  builder.put(Opcode::kHistogram, Type::kI32, {bins, values, mask});
  return site.result(bins);
}

}  // namespace

void add_reduction_rules(Rules& rules) {
  rules["tt.reduce"] = {lower_reduce};
  rules["tt.scan"] = {lower_scan};
  rules["tt.map_elementwise"] = {lower_map};
  rules["tt.histogram"] = {lower_histogram};
}

}  // namespace vaccel::isa::triton
