// device_print and device_assert.

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

// What `print` needs for one line: printf's format, and its values.
struct Line {
  explicit Line(Site& site) {
    for (const Tile& id : site.lowerer.program_id)
      values.push_back(site.builder.cast(Type::kI64, id));
  }

  void print(TileBuilder& builder) {
    values.insert(values.begin(), builder.string(format + '\n'));
    builder.put("print", values);
  }

  std::string format = "pid (%d, %d, %d)";
  std::vector<Tile> values;
};

void add_index(TileBuilder& builder, Line& line, const Shape& shape, const Tile& lane) {
  const Shape strides = strides_of(shape);
  line.format += " idx (";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    line.format += concat(axis == 0 ? "%" : ", %", std::to_string(shape[axis] - 1).size(), 'd');
    const Tile line_number =
        builder.apply(Opcode::kDiv, {lane, integer(Type::kI64, strides[axis])});
    line.values.push_back(
        builder.apply(Opcode::kRem, {line_number, integer(Type::kI64, shape[axis])}));
  }
  line.format += ')';
}

void add_element(TileBuilder& builder, Line& line, const ValueType& type, const Tile& element,
                 bool is_hex, bool is_signed) {
  if (is_hex || type.is_pointer()) {
    line.format += concat("0x%0", 2 * bytes_of(element.type), "lx");
    line.values.push_back(element.type == Type::kI1 ? builder.cast(Type::kI64, element)
                                                    : builder.reinterpret(Type::kI64, element));
  } else if (is_float(element.type) || type.small) {
    line.format += "%f";
    line.values.push_back(builder.reinterpret(
        Type::kI64, builder.cast(Type::kF64, float_lanes(builder, {type, element}))));
  } else {
    line.format += is_signed ? "%ld" : "%lu";
    line.values.push_back(
        extend(builder, Type::kI64, element, is_signed && element.type != Type::kI1));
  }
}

// A line for each element, as GPUs print them.
Values lower_print(Site& site) {
  TileBuilder& builder = site.builder;
  const Tile prefix = builder.string(site.operation.text("prefix"));
  const auto add_prefix = [&](Line& line) {
    line.format += "%s";
    line.values.push_back(prefix);
  };
  if (site.operands.empty()) {
    Line line(site);
    add_prefix(line);
    line.print(builder);
  }
  for (std::size_t i = 0; i < site.operands.size(); ++i) {
    const ValueType& type = site.value(i).type;
    const Tile lanes = whole(builder, site.value(i));
    builder.repeat(integer(Type::kI64, 0), integer(Type::kI64, lanes_in(type.shape)),
                   [&](const Tile& lane) {
                     Line line(site);
                     add_index(builder, line, type.shape, lane);
                     add_prefix(line);
                     if (site.operands.size() > 1) line.format += concat("(operand ", i, ") ");
                     add_element(builder, line, type, builder.view(lanes, {{}, {}, lane}),
                                 site.operation.integer("hex") != 0,
                                 site.operation.integers("isSigned").at(i) != 0);
                     line.print(builder);
                   });
  }
  return {};
}

Values lower_assert(Site& site) {
  TileBuilder& builder = site.builder;
  const Tile fails = builder.fresh(Type::kI1);
  builder.put(Opcode::kAny, Type::kI1,
              {fails, builder.apply(Opcode::kXor, {site.tile(0), integer(Type::kI1, 1)})});
  const Label failed = builder.new_label(), passed = builder.new_label();
  builder.branch(fails, failed, passed);
  builder.bind(failed);
  builder.put("trap", {builder.string("device-side assertion failed: %s"),
                       builder.string(site.operation.text("message"))});
  builder.bind(passed);
  return {};
}

}  // namespace

void add_debug_rules(Rules& rules) {
  rules["tt.print"] = {lower_print};
  rules["tt.assert"] = {lower_assert, true};
}

}  // namespace vaccel::isa::triton
