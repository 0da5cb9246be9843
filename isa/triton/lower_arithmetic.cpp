// Constants, arithmetic, comparisons and math, lane by lane.

#include <charconv>

#include "isa/triton/cursor.h"
#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

using lowering::as_unsigned;

Values lower_constant(Site& site) {
  const ValueType& type = site.result_type();
  Cursor cursor(site.operation.spelled("value"));
  const std::string_view number = cursor.take("dense") ? cursor.group() : cursor.until(" ");
  if (number.starts_with('[') || number.starts_with('"')) refuse("its elements must all be equal");
  if (number.starts_with("0x") || !(is_float(type.storage) || type.small)) {
    return site.result(integer(type.storage, parse_integer(number)));
  }
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ptr != number.end()) {
    refuse("expected a number, not ", number);
  }
  return site.result(
      round_to(site.builder, type, real(type.small ? Type::kF32 : type.storage, value)));
}

Tile logical_not(TileBuilder& builder, const Tile& flags) {
  return builder.apply(Opcode::kXor, {flags, integer(Type::kI1, 1)});
}

// The instructions count modulo the width. Triton leaves a longer shift undefined, and kernels
// expect what GPUs and PyTorch do: every bit is shifted out.
Tile shift(TileBuilder& builder, Opcode opcode, Type type, const Tile& a, const Tile& amount) {
  const Tile most = integer(a.type, bits_of(type) - 1);
  if (amount.is_constant() && amount.operand.value <= most.operand.value) {
    return builder.apply(opcode, {a, amount}, type);
  }
  if (opcode == Opcode::kShiftRight && type == a.type) {
    return builder.apply(opcode,
                         {a, builder.apply(Opcode::kMin, {amount, most}, as_unsigned(type))});
  }
  return builder.apply(Opcode::kSelect,
                       {builder.apply(Opcode::kLessEqual, {amount, most}, as_unsigned(type)),
                        builder.apply(opcode, {a, amount}, type), integer(a.type, 0)});
}

Rule integer_rule(Opcode opcode, bool is_signed = true) {
  return {
      [=](Site& site) {
        TileBuilder& builder = site.builder;
        Tile a = site.tile(0), b = site.tile(1);
        if (a.type == Type::kI1 && !contains(info_of(opcode).types, Type::kI1)) {
          a = extend(builder, Type::kI8, a, is_signed);
          b = extend(builder, Type::kI8, b, is_signed);
        }
        const Type type = is_signed ? a.type : as_unsigned(a.type);
        const bool shifts = opcode == Opcode::kShiftLeft || opcode == Opcode::kShiftRight;
        const Tile result =
            shifts ? shift(builder, opcode, type, a, b) : builder.apply(opcode, {a, b}, type);
        return Values{{site.result_type(), truncate(builder, site.result_type().storage, result),
                       combine_parts(builder, opcode, site.value(0), site.value(1))}};
      },
      true};
}

// Rounds a signed quotient up, or down.
Rule rounded_division_rule(bool rounds_up) {
  return {[=](Site& site) {
            TileBuilder& builder = site.builder;
            const Tile &a = site.tile(0), &b = site.tile(1), zero = integer(a.type, 0);
            const Tile rest = builder.apply(Opcode::kRem, {a, b});
            const Tile is_negative =
                builder.apply(Opcode::kLess, {builder.apply(Opcode::kXor, {rest, b}), zero});
            const Tile moves = builder.apply(
                Opcode::kAnd, {builder.apply(Opcode::kNotEqual, {rest, zero}),
                               rounds_up ? logical_not(builder, is_negative) : is_negative});
            return site.result(builder.apply(
                Opcode::kAdd,
                {builder.apply(Opcode::kDiv, {a, b}), extend(builder, a.type, moves, !rounds_up)}));
          },
          true};
}

// `compute` takes the operands as floats that instructions know.
template <class Compute>
Rule float_rule(Compute compute) {
  return {[=](Site& site) {
            std::vector<Tile> inputs;
            for (const Value& value : site.operands)
              inputs.push_back(float_lanes(site.builder, value));
            return site.result(round_to(site.builder, site.result_type(), compute(site, inputs)));
          },
          true};
}

Rule instruction_rule(std::string_view mnemonic) {
  return float_rule([=](Site& site, const std::vector<Tile>& inputs) {
    return site.builder.apply(mnemonic, inputs);
  });
}

Tile is_nan(TileBuilder& builder, const Tile& floats) {
  return builder.apply(Opcode::kNotEqual, {floats, floats});
}

// The host compares f16 one lane at a time, hence f32.
Tile extreme(TileBuilder& builder, Opcode opcode, Tile a, Tile b, bool keeps_nan) {
  if (a.type == Type::kF16) {
    a = builder.cast(Type::kF32, a);
    b = builder.cast(Type::kF32, b);
  }
  Tile result = builder.apply(opcode, {a, b});
  if (!keeps_nan) return result;
  for (const Tile& input : {a, b})
    result = builder.apply(Opcode::kSelect, {is_nan(builder, input), input, result});
  return result;
}

Rule extreme_rule(Opcode opcode, bool keeps_nan) {
  return float_rule([=](Site& site, const std::vector<Tile>& inputs) {
    return extreme(site.builder, opcode, inputs.at(0), inputs.at(1), keeps_nan);
  });
}

Tile clamp(Site& site, const std::vector<Tile>& inputs) {
  TileBuilder& builder = site.builder;
  const bool keeps_nan = site.operation.integer("propagateNan") != 0;
  const Tile raised = extreme(builder, Opcode::kMax, inputs.at(0), inputs.at(1), keeps_nan);
  return extreme(builder, Opcode::kMin, raised, builder.cast(raised.type, inputs.at(2)), keeps_nan);
}

Tile reciprocal_root(Site& site, const std::vector<Tile>& inputs) {
  const Tile x =
      site.builder.cast(inputs.at(0).type == Type::kF64 ? Type::kF64 : Type::kF32, inputs[0]);
  return site.builder.apply(Opcode::kDiv,
                            {real(x.type, 1), site.builder.apply(Opcode::kSqrt, {x})});
}

// A small float keeps its infinity this way.
Values lower_float_abs(Site& site) {
  if (!site.result_type().small || site.result_type().lacks_negative_zero())
    return instruction_rule("abs").lower(site);
  return site.result(site.builder.apply(Opcode::kAnd, {site.tile(0), integer(Type::kI8, 0x7F)}));
}

// `first + arange < limit`, the usual mask, needs no tile of numbers.
std::optional<Tile> compare_range(TileBuilder& builder, const Value& value, const Tile& limit) {
  const Parts parts = parts_of(value);
  if (value.tile.type == Type::kI1 || !value.tile.varies_within_rows() || !limit.is_uniform() ||
      !parts.row.is_uniform() || !parts.column.is(0) || !parts.step.is(1)) {
    return std::nullopt;
  }
  Shape extents(value.tile.extents.size(), 1);
  extents.back() = value.tile.extents.back();
  Tile mask = builder.fresh(Type::kI1, extents);
  builder.put(Opcode::kIotaLess, limit.type, {mask, parts.row, limit});
  return mask;
}

// The predicates are eq, ne, then lt, le, gt, ge with a sign, and again without.
Values lower_integer_comparison(Site& site) {
  TileBuilder& builder = site.builder;
  const std::int64_t predicate = site.operation.integer("predicate");
  if (predicate < 0 || predicate > 9) refuse("there is no predicate ", predicate);
  const bool is_signed = predicate < 6, is_swapped = predicate >= 2 && (predicate - 2) % 4 >= 2;
  const Opcode opcode = predicate == 0       ? Opcode::kEqual
                        : predicate == 1     ? Opcode::kNotEqual
                        : predicate % 2 == 0 ? Opcode::kLess
                                             : Opcode::kLessEqual;
  const Value& left = site.value(is_swapped ? 1 : 0);
  Tile a = left.tile, b = site.tile(is_swapped ? 0 : 1);
  if (opcode == Opcode::kLess && is_signed) {
    if (const auto mask = compare_range(builder, left, b)) return site.result(*mask);
  }
  if (a.type == Type::kI1) {
    a = extend(builder, Type::kI8, a, is_signed);
    b = extend(builder, Type::kI8, b, is_signed);
  }
  return site.result(builder.apply(opcode, {a, b}, is_signed ? a.type : as_unsigned(a.type)));
}

// The predicates are false, eq, gt, ge, lt, le, ne and ordered, which are false for NaN. Those from
// 8 on are true for NaN: each is the opposite of one of the first.
Tile compare_floats(TileBuilder& builder, std::int64_t predicate, const Tile& a, const Tile& b) {
  constexpr std::array kOpposites{6, 5, 4, 3, 2, 1, 7, 0};
  constexpr std::int64_t kUnorderedNotEqual = 13;
  switch (predicate) {
    case 0:
      return integer(Type::kI1, 0);
    case 1:
      return builder.apply(Opcode::kEqual, {a, b});
    case 2:
    case 3:
      return compare_floats(builder, predicate + 2, b, a);
    case 4:
      return builder.apply(Opcode::kLess, {a, b});
    case 5:
      return builder.apply(Opcode::kLessEqual, {a, b});
    case 6:
      return builder.apply(Opcode::kOr,
                           {compare_floats(builder, 2, a, b), compare_floats(builder, 4, a, b)});
    case 7:
      return builder.apply(Opcode::kAnd,
                           {compare_floats(builder, 1, a, a), compare_floats(builder, 1, b, b)});
    case kUnorderedNotEqual:
      return builder.apply(Opcode::kNotEqual, {a, b});
    default:
      return logical_not(
          builder,
          compare_floats(builder, kOpposites.at(static_cast<std::size_t>(predicate) - 8), a, b));
  }
}

Values lower_float_comparison(Site& site) {
  return site.result(compare_floats(site.builder, site.operation.integer("predicate"),
                                    float_lanes(site.builder, site.value(0)),
                                    float_lanes(site.builder, site.value(1))));
}

Values lower_select(Site& site) {
  TileBuilder& builder = site.builder;
  const Tile& condition = site.tile(0);
  const Value &a = site.value(1), &b = site.value(2);
  const Tile lanes =
      builder.apply(Opcode::kSelect, {condition, lanes_of(builder, a), lanes_of(builder, b)});
  if (!a.type.is_pointer()) return site.result(lanes);
  const Tile tensor = a.tensor.operand == b.tensor.operand ? a.tensor
                      : condition.is_uniform()
                          ? builder.apply(Opcode::kSelect, {condition, a.tensor, b.tensor})
                          : integer(Type::kI64, 0);
  return {value_from(a.type, lanes, tensor)};
}

Tile high_product(Site& site, bool is_signed) {
  TileBuilder& builder = site.builder;
  const Tile &a = site.tile(0), &b = site.tile(1);
  if (bits_of(a.type) >= 32)
    return builder.apply("mul_high", {a, b}, is_signed ? a.type : as_unsigned(a.type));
  const Tile product = builder.apply(Opcode::kMul, {extend(builder, Type::kI32, a, is_signed),
                                                    extend(builder, Type::kI32, b, is_signed)});
  const Tile width = integer(Type::kI32, bits_of(a.type));
  return truncate(builder, a.type, builder.apply(Opcode::kShiftRight, {product, width}));
}

// The low half and the high one. MLIR makes it of a wide product that is shifted and cut.
Rule full_product_rule(bool is_signed) {
  return {[=](Site& site) {
            Values halves = integer_rule(Opcode::kMul).lower(site);
            halves.push_back({site.result_type(), high_product(site, is_signed)});
            return halves;
          },
          true};
}

}  // namespace

void add_arithmetic_rules(Rules& rules) {
  rules.insert({
      {"arith.constant", {lower_constant, true}},
      {"ub.poison",
       {[](Site& site) { return site.result(integer(site.result_type().storage, 0)); }, true}},
      {"arith.select", {lower_select, true}},
      {"arith.cmpi", {lower_integer_comparison, true}},
      {"arith.cmpf", {lower_float_comparison, true}},

      {"arith.addi", integer_rule(Opcode::kAdd)},
      {"arith.subi", integer_rule(Opcode::kSub)},
      {"arith.muli", integer_rule(Opcode::kMul)},
      {"arith.divsi", integer_rule(Opcode::kDiv)},
      {"arith.divui", integer_rule(Opcode::kDiv, false)},
      {"arith.remsi", integer_rule(Opcode::kRem)},
      {"arith.remui", integer_rule(Opcode::kRem, false)},
      {"arith.ceildivsi", rounded_division_rule(true)},
      {"arith.floordivsi", rounded_division_rule(false)},
      {"arith.andi", integer_rule(Opcode::kAnd)},
      {"arith.ori", integer_rule(Opcode::kOr)},
      {"arith.xori", integer_rule(Opcode::kXor)},
      {"arith.shli", integer_rule(Opcode::kShiftLeft)},
      {"arith.shrsi", integer_rule(Opcode::kShiftRight)},
      {"arith.shrui", integer_rule(Opcode::kShiftRight, false)},
      {"arith.maxsi", integer_rule(Opcode::kMax)},
      {"arith.maxui", integer_rule(Opcode::kMax, false)},
      {"arith.minsi", integer_rule(Opcode::kMin)},
      {"arith.minui", integer_rule(Opcode::kMin, false)},
      {"arith.mulsi_extended", full_product_rule(true)},
      {"arith.mului_extended", full_product_rule(false)},
      {"tt.mulhiui", {[](Site& site) { return site.result(high_product(site, false)); }, true}},
      {"math.absi",
       {[](Site& site) {
          const Tile& a = site.tile(0);
          return site.result(a.type == Type::kI1 ? a : site.builder.apply(Opcode::kAbs, {a}));
        },
        true}},

      {"arith.addf", instruction_rule("add")},
      {"arith.subf", instruction_rule("sub")},
      {"arith.mulf", instruction_rule("mul")},
      {"arith.divf", instruction_rule("div")},
      {"arith.remf", instruction_rule("fmod")},
      {"arith.negf", instruction_rule("neg")},
      {"arith.maxnumf", extreme_rule(Opcode::kMax, false)},
      {"arith.minnumf", extreme_rule(Opcode::kMin, false)},
      {"arith.maximumf", extreme_rule(Opcode::kMax, true)},
      {"arith.minimumf", extreme_rule(Opcode::kMin, true)},
      {"tt.clampf", float_rule(clamp)},
      {"tt.precise_divf", instruction_rule("div")},
      {"tt.precise_sqrt", instruction_rule("sqrt")},
      {"math.absf", {lower_float_abs, true}},
      {"math.rsqrt", float_rule(reciprocal_root)},
  });
  for (const std::string_view name :
       {"math.ceil", "math.cos", "math.erf", "math.exp", "math.exp2", "math.floor", "math.fma",
        "math.log", "math.log2", "math.sin", "math.sqrt"}) {
    rules[name] = instruction_rule(name.substr(name.find('.') + 1));
  }
}

}  // namespace vaccel::isa::triton
