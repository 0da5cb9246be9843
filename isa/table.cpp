#include "isa/table.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace vaccel::isa {
namespace {

using namespace type_sets;

constexpr std::array<std::string_view, 21> kKindNames{
    "T",      "S",      "",      "whole",  "label",    "flat_in", "flat_out",
    "gm_in",  "gm_out", "ub_in", "ub_out", "ub_inout", "bits",    "count",
    "repeat", "stride", "mode",  "pipe",   "flag",     "queue",   "more"};

OperandInfo parse_operand(std::string_view text) {
  const bool updated = text.starts_with('+');
  const bool written = updated || text.starts_with('=');
  if (written) text.remove_prefix(1);
  const std::string_view name = text.substr(0, text.find(':'));
  const std::string_view kind = text.substr(name.size() + 1);
  if (const auto type = find_type(kind))
    return {name, OperandKind::kFixed, *type, written, updated};
  const auto* found = std::ranges::find(kKindNames, kind);
  if (found == kKindNames.end()) throw std::logic_error("bad table operand " + std::string(text));
  return {name, static_cast<OperandKind>(found - kKindNames.begin()), Type::kI64, written, updated};
}

std::vector<OperandInfo> parse_operands(std::string_view text) {
  std::vector<OperandInfo> operands;
  while (!text.empty()) {
    const std::string_view first = text.substr(0, text.find(' '));
    operands.push_back(parse_operand(first));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
  }
  return operands;
}

struct Row {
  Group group;
  std::string_view mnemonic;
  Pipe pipe;
  Cost cost;
  TypeSet types;
  TypeSet source_types;
  std::string_view operands;
  std::string_view description;
};

#define VACCEL_INSTRUCTION(name, mnemonic, pipe, cost, ...) \
  {Group::VACCEL_GROUP, mnemonic, Pipe::pipe, Cost::cost, __VA_ARGS__},
constexpr Row kRows[] = {
#define VACCEL_GROUP kArithmetic
#include "isa/table/arithmetic.inc"
#undef VACCEL_GROUP
#define VACCEL_GROUP kControl
#include "isa/table/control.inc"
#undef VACCEL_GROUP
#define VACCEL_GROUP kTile
#include "isa/table/tile.inc"
#undef VACCEL_GROUP
#define VACCEL_GROUP kPipe
#include "isa/table/pipe.inc"
#undef VACCEL_GROUP
#define VACCEL_GROUP kMath
#include "isa/table/math.inc"
};

}  // namespace

std::string_view name_of(Pipe pipe) {
  constexpr std::array kNames{"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
  return kNames.at(static_cast<std::size_t>(pipe));
}

std::string_view name_of(OperandKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

Type OperandInfo::type_for(Type type, Type source) const {
  if (kind == OperandKind::kT || kind == OperandKind::kWhole) return type;
  if (kind == OperandKind::kS) return source;
  return kind == OperandKind::kLabel ? Type::kNone : fixed_type;
}

// Never destroyed: kernels may still run while the process exits.
std::span<const InstructionInfo> instruction_table() {
  static const auto* const table = [] {
    auto* rows = new std::vector<InstructionInfo>;
    for (const Row& row : kRows) {
      rows->push_back({static_cast<Opcode>(rows->size()), row.group, row.mnemonic, row.pipe,
                       row.cost, row.types, row.source_types, parse_operands(row.operands),
                       row.description});
    }
    return rows;
  }();
  return *table;
}

const InstructionInfo& info_of(Opcode opcode) {
  return instruction_table()[static_cast<std::size_t>(opcode)];
}

const InstructionInfo* find_instruction(std::string_view mnemonic) {
  static const auto* const by_mnemonic = [] {
    auto* index = new std::unordered_map<std::string_view, const InstructionInfo*>;
    for (const InstructionInfo& info : instruction_table()) index->emplace(info.mnemonic, &info);
    return index;
  }();
  const auto found = by_mnemonic->find(mnemonic);
  return found == by_mnemonic->end() ? nullptr : found->second;
}

}  // namespace vaccel::isa
