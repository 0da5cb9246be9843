#include "isa/triton/tile_builder.h"

#include <algorithm>

#include "isa/semantics/number.h"

namespace vaccel::isa::triton {
namespace {

const InstructionInfo& named(std::string_view mnemonic) {
  const InstructionInfo* info = find_instruction(mnemonic);
  if (!info) refuse("there is no instruction ", mnemonic);
  return *info;
}

// Sums of offsets and conjunctions of masks are mostly of absent parts.
std::optional<Tile> fold(Opcode opcode, const Tile& a, const Tile& b) {
  if (is_float(a.type) || a.type != b.type) return std::nullopt;
  const bool are_constant = a.is_constant() && b.is_constant();
  const auto wrapped = [&](std::uint64_t bits) { return Tile{lowering::constant(a.type, bits)}; };
  if (opcode == Opcode::kAdd) {
    if (are_constant) return wrapped(a.operand.value + b.operand.value);
    if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  } else if (opcode == Opcode::kSub) {
    if (are_constant) return wrapped(a.operand.value - b.operand.value);
    if (b.is(0)) return a;
  } else if (opcode == Opcode::kMul) {
    if (are_constant) return wrapped(a.operand.value * b.operand.value);
    if (a.is(0) || b.is(1)) return a;
    if (b.is(0) || a.is(1)) return b;
  } else if (opcode == Opcode::kAnd && (a.is(-1) || b.is(-1))) {
    return a.is(-1) ? b : a;
  }
  return std::nullopt;
}

}  // namespace

bool Tile::is(std::int64_t value) const { return operand == integer(type, value).operand; }

Tile Tile::reshaped(Shape shape) const {
  if (is_uniform()) return *this;
  if (lanes_in(shape) != lanes_in(extents)) refuse("a tile changes its number of elements");
  return {{operand, type}, std::move(shape)};
}

Tile integer(Type type, std::int64_t value) {
  return {lowering::constant(type, static_cast<std::uint64_t>(value))};
}

Tile real(Type type, double value) {
  return visit_type<type_sets::kFloats>(type, [&]<Type kType>() {
    return Tile{lowering::constant(type, to_bits(isa::convert<Host<kType>>(value)))};
  });
}

std::int64_t value_of(const Tile& constant) {
  const int spare = 64 - bits_of(constant.type);
  return static_cast<std::int64_t>(constant.operand.value << spare) >> spare;
}

Shape common_extents(std::span<const Tile> tiles) {
  Shape common;
  for (const Tile& tile : tiles) {
    if (common.empty()) common = tile.extents;
    if (tile.is_uniform()) continue;
    if (tile.extents.size() != common.size()) refuse("tiles differ in rank");
    std::ranges::transform(common, tile.extents, common.begin(), std::ranges::max);
  }
  return common;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Selection slice_of(const Shape& shape, std::size_t axis, std::int64_t first, std::int64_t length,
                   std::int64_t step) {
  Selection slice{shape, strides_of(shape)};
  slice.first = integer(Type::kI64, first * slice.strides.at(axis));
  slice.lengths[axis] = length;
  slice.strides[axis] *= step;
  return slice;
}

Tile TileBuilder::fresh(Type type, Shape extents) {
  if (std::max(kernel.code.size(), kernel.registers.size()) > kMaxInstructions)
    refuse("it needs over ", kMaxInstructions, " instructions");
  const std::int64_t lanes = lanes_in(extents);
  if (lanes == 1) extents.clear();
  return {new_register(type, static_cast<std::uint32_t>(lanes)), std::move(extents)};
}

Tile TileBuilder::apply(Opcode opcode, std::vector<Tile> inputs, Type type, Type source) {
  if (inputs.size() == 2) {
    if (const auto folded = fold(opcode, inputs[0], inputs[1])) return *folded;
  }
  if (type == Type::kNone) type = inputs.at(inputs.size() - 1).type;
  const Shape extents = common_extents(inputs);
  for (Tile& input : inputs) {
    if (!input.is_uniform()) input = spread(input, extents);
  }
  inputs.insert(inputs.begin(), fresh(info_of(opcode).operand(0).type_for(type, source), extents));
  put(opcode, type, inputs, source);
  return inputs.front();
}

Tile TileBuilder::apply(std::string_view mnemonic, std::vector<Tile> inputs, Type type) {
  const InstructionInfo& info = named(mnemonic);
  if (type == Type::kNone) type = inputs.at(0).type;
  if (!is_float(type) || contains(info.types, type))
    return apply(info.opcode, std::move(inputs), type);
  for (Tile& input : inputs) {
    if (input.type == type) input = cast(Type::kF32, input);
  }
  const Tile result = apply(info.opcode, std::move(inputs), Type::kF32);
  return result.type == Type::kF32 ? cast(type, result) : result;
}

Tile TileBuilder::cast(Type type, const Tile& tile, Type source) {
  if (source == Type::kNone) source = tile.type;
  if (same_storage(type, source)) return tile;
  if (tile.is_constant() && contains(type_sets::kSigned, source) &&
      contains(type_sets::kSigned, type)) {
    return integer(type, value_of(tile));
  }
  return apply(Opcode::kConvert, {tile}, type, source);
}

Tile TileBuilder::reinterpret(Type type, const Tile& tile) {
  if (tile.is_uniform()) return {bitcast(type, tile)};
  return type == tile.type ? tile : apply(Opcode::kBitcast, {tile}, type, tile.type);
}

Tile TileBuilder::iota(std::int64_t lanes) {
  if (lanes == 1) return integer(Type::kI32, 0);
  Tile numbers = fresh(Type::kI32, {lanes});
  put(Opcode::kIota, Type::kI32, {numbers});
  return numbers;
}

void TileBuilder::put(Opcode opcode, Type type, const std::vector<Tile>& operands, Type source) {
  std::vector<Operand> plain(operands.size());
  std::ranges::transform(operands, plain.begin(), &Tile::operand);
  emit(opcode, type, std::move(plain), source);
}

void TileBuilder::put(std::string_view mnemonic, const std::vector<Tile>& operands) {
  put(named(mnemonic).opcode, Type::kNone, operands);
}

Tile TileBuilder::spread(const Tile& tile, const Shape& extents) {
  if (tile.is_uniform()) return lanes_in(extents) == 1 ? tile : copy(tile, extents);
  if (tile.extents == extents) return tile;
  if (tile.extents.size() != extents.size()) refuse("tiles differ in rank");
  Selection repeated{extents, strides_of(tile.extents)};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (tile.extents[axis] == 1) repeated.strides[axis] = 0;
  }
  return view(tile, repeated);
}

Tile TileBuilder::view(const Tile& tile, const Selection& selection) {
  if (tile.is_uniform()) return tile;
  Tile result = fresh(tile.type, selection.lengths);
  put_selection(Opcode::kView, result, tile, selection);
  return result;
}

void TileBuilder::place(const Tile& target, const Tile& part, const Selection& selection) {
  put_selection(Opcode::kPlace, target, spread(part, selection.lengths), selection);
}

// Axes that continue each other become one.
void TileBuilder::put_selection(Opcode opcode, const Tile& to, const Tile& from,
                                const Selection& selection) {
  Shape axes;
  for (std::size_t axis = 0; axis < selection.lengths.size(); ++axis) {
    const std::int64_t length = selection.lengths[axis], stride = selection.strides.at(axis);
    if (length == 1) continue;
    if (!axes.empty() && axes.back() == length * stride) {
      axes[axes.size() - 2] *= length;
      axes.back() = stride;
    } else {
      axes.insert(axes.end(), {length, stride});
    }
  }
  std::vector<Tile> operands{to, from, selection.first};
  for (const std::int64_t number : axes) operands.push_back(integer(Type::kI64, number));
  put(opcode, to.type, operands);
}

Tile TileBuilder::copy(const Tile& tile, const Shape& extents) {
  Tile result = fresh(tile.type, extents);
  assign({&result, 1}, {&tile, 1});
  return result;
}

void TileBuilder::assign(std::span<const Tile> targets, std::span<const Tile> sources) {
  std::vector<lowering::Scalar> values;
  values.reserve(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    values.push_back(sources[i].is_uniform() ? sources[i] : spread(sources[i], targets[i].extents));
  }
  move_all(std::vector<lowering::Scalar>(targets.begin(), targets.end()), std::move(values));
}

Label TileBuilder::new_label() {
  labels_.push_back(0);
  return labels_.size() - 1;
}

void TileBuilder::bind(Label label) { labels_[label] = kernel.code.size(); }

void TileBuilder::jump(Label to) {
  emit(Opcode::kJump, Type::kNone, {{Operand::Form::kLabel, to}});
}

void TileBuilder::branch(const Tile& condition, Label then, Label otherwise) {
  emit(Opcode::kBranch, Type::kNone,
       {condition.operand, {Operand::Form::kLabel, then}, {Operand::Form::kLabel, otherwise}});
}

Tile TileBuilder::string(std::string_view text) {
  const std::size_t offset = kernel.argument_bytes + kernel.data.size();
  if (offset + text.size() >= kMaxPrivateBytes)
    refuse("the kernel's strings pass ", kMaxPrivateBytes, " bytes");
  const auto bytes = std::as_bytes(std::span(text));
  kernel.data.insert(kernel.data.end(), bytes.begin(), bytes.end());
  kernel.data.push_back({});
  return {lowering::constant(Type::kI64, kPrivateBase + offset)};
}

Kernel TileBuilder::finish() {
  emit(Opcode::kReturn, Type::kNone, {});
  for (Instruction& instruction : kernel.code) {
    for (Operand& operand : instruction.operands) {
      if (operand.form == Operand::Form::kLabel) operand.value = labels_[operand.value];
    }
  }
  kernel.private_bytes = kernel.argument_bytes + static_cast<std::uint32_t>(kernel.data.size());
  return std::move(kernel);
}

}  // namespace vaccel::isa::triton
