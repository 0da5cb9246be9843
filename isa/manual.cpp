#include "isa/manual.h"

#include <algorithm>

#include "isa/concat.h"
#include "isa/table.h"

namespace vaccel::isa {
namespace {

constexpr std::string_view kIntroduction = R"(# Instructions

`vaccel instructions` generates this page from the table in `isa/table/`. [isa.md](isa.md) describes
the machine and the text form.

An instruction is written `mnemonic.T.S operands`, with as many of the types T and S as it has.
Each operand is listed as `name:kind`, and `=` marks the register that is written. `+` marks one that
is read and written.

| Kind | Operand |
|---|---|
| `T`, `S`, or a type | A register or an immediate of that type |
| `whole` | A register of type T with any number of lanes |
| `label` | A label in the kernel |
| `flat_in`, `flat_out` | An address in any memory, which is read or written |
| `gm_in`, `gm_out` | An address in global memory |
| `ub_in`, `ub_out`, `ub_inout` | An offset in the unified buffer |
| `bits` | A value of type T, in the low bits of an i64 |
| `count`, `repeat`, `stride`, `mode` | An amount, a number of repeats, a distance, a choice |
| `pipe` | `S`, `V`, `M`, `MTE1`, `MTE2`, `MTE3` or `ALL`, which are 0 to 6 |
| `flag`, `queue` | An event id; a number that `queue_init` gave |
| `more` | Any number of further values |

From `flat_in` down, each is a scalar i64 register or an immediate; only loads and stores take
addresses with lanes. An instruction's cost is what its modelled time grows with; one step on several
lanes costs the vector unit's repeats.
)";

std::string_view describe(Cost cost) {
  switch (cost) {
    case Cost::kFree:
      return "none";
    case Cost::kScalar:
      return "one step";
    case Cost::kScalarBytes:
      return "bytes";
    case Cost::kVector:
      return "repeats";
    case Cost::kVectorSlow:
      return "slow repeats";
    case Cost::kTransfer:
      return "bytes transferred";
    case Cost::kCube8:
    case Cost::kCube16:
    case Cost::kCube32:
      return "multiply-adds";
  }
  return {};
}

std::string heading_of(const InstructionInfo& info) {
  if (info.group == Group::kArithmetic) return "Arithmetic";
  if (info.group == Group::kMath) return "Math";
  if (info.group == Group::kTile) return "Tiles";
  if (info.group == Group::kControl) return "Lanes, memory and branches";
  return concat("Pipe ", name_of(info.pipe));
}

std::string list_types(std::string_view letter, TypeSet set) {
  if (set == type_sets::kNone) return {};
  std::string text = concat(letter, ':');
  for (std::size_t i = 1; i < kTypes.size(); ++i) {
    if (contains(set, static_cast<Type>(i))) text += concat(' ', kTypes[i].name);
  }
  return text + (contains(set, Type::kNone) ? " or none. " : ". ");
}

std::string entry_of(const InstructionInfo& info) {
  std::string syntax = concat(info.mnemonic, info.types == type_sets::kNone ? "" : ".T",
                              info.source_types == type_sets::kNone ? "" : ".S");
  std::string_view gap = " ";
  for (const OperandInfo& operand : info.operands) {
    syntax += concat(
        gap,
        operand.updated   ? "+"
        : operand.written ? "="
                          : "",
        operand.name, ':',
        operand.kind == OperandKind::kFixed ? name_of(operand.fixed_type) : name_of(operand.kind));
    gap = ", ";
  }
  return concat("\n### ", info.mnemonic, "\n\n`", syntax, "`\n\n", info.description, "\n\n",
                list_types("T", info.types), list_types("S", info.source_types),
                "Cost: ", describe(info.cost), ".\n");
}

}  // namespace

std::string instruction_manual() {
  std::vector<const InstructionInfo*> rows;
  for (const InstructionInfo& info : instruction_table()) rows.push_back(&info);
  std::ranges::stable_sort(
      rows, {}, [](const InstructionInfo* info) { return std::pair(info->group, info->pipe); });

  std::string page(kIntroduction);
  std::string heading;
  for (const InstructionInfo* info : rows) {
    if (heading != heading_of(*info)) {
      heading = heading_of(*info);
      page += concat("\n## ", heading, '\n');
    }
    page += entry_of(*info);
  }
  return page;
}

}  // namespace vaccel::isa
