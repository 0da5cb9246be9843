// The instruction table. One row for each instruction drives the decoder, the assembler, the
// verifier, the fuzzer and the manual. The rows are in isa/table/, as
//
//   VACCEL_INSTRUCTION(Name, "mnemonic", pipe, cost, types, source types, "operands", "meaning")
//
// Operands are `name:kind`. The register that is written comes first, marked `=`, or `+` if it is
// read too. A kind is T or S for the instruction's type or source type, a type's name, or a name
// from OperandKind.
//
// Modules store mnemonics and operands by position: once released, a row keeps its meaning.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "isa/type.h"

namespace vaccel::isa {

// Pipe and math instructions follow these, and are known by mnemonic alone.
enum class Opcode : std::uint16_t {
#define VACCEL_INSTRUCTION(name, ...) k##name,
#include "isa/table/arithmetic.inc"
#include "isa/table/control.inc"
#include "isa/table/tile.inc"
#undef VACCEL_INSTRUCTION
  kFirstPipe,
};

enum class Group : std::uint8_t { kArithmetic, kMath, kControl, kTile, kPipe };

// The values are the chip's, and are what `pipe` operands hold.
enum class Pipe : std::uint8_t { kS, kV, kM, kMte1, kMte2, kMte3, kAll };
inline constexpr std::size_t kPipeCount = 6;

std::string_view name_of(Pipe pipe);

// What an instruction's time is proportional to. Its semantics report the amount.
enum class Cost : std::uint8_t {
  kFree,
  kScalar,       // One step of the scalar unit.
  kScalarBytes,  // Bytes that the scalar unit moves.
  kVector,       // Repeats.
  kVectorSlow,   // Repeats of a division, root, logarithm, reduction, gather or sort.
  kTransfer,     // Bytes to or from global memory.
  kCube8,        // Multiply-adds of 8-bit, 16-bit and wider inputs.
  kCube16,
  kCube32,
};

// All kinds from kFlatIn on are i64 values; the kind says what they mean. In and out tell whether
// the memory at an address is read or written.
enum class OperandKind : std::uint8_t {
  kT,
  kS,
  kFixed,  // Of the type that OperandInfo names.
  kWhole,  // A register of type T with any number of lanes.
  kLabel,
  kFlatIn,
  kFlatOut,
  kGmIn,
  kGmOut,
  kUbIn,
  kUbOut,
  kUbInOut,
  kBits,  // A value of type T, in the low bits.
  kCount,
  kRepeat,
  kStride,
  kMode,
  kPipe,
  kFlag,
  kQueue,
  kMore,  // Any number of values; always last.
};

std::string_view name_of(OperandKind kind);

struct OperandInfo {
  std::string_view name;
  OperandKind kind;
  Type fixed_type;
  bool written;
  bool updated;  // Written, and read first.

  // kNone for a label.
  Type type_for(Type type, Type source) const;
};

struct InstructionInfo {
  Opcode opcode;
  Group group;
  std::string_view mnemonic;
  Pipe pipe;
  Cost cost;
  TypeSet types;
  TypeSet source_types;
  std::vector<OperandInfo> operands;
  std::string_view description;

  bool has_result() const { return !operands.empty() && operands.front().written; }
  bool is_variadic() const {
    return !operands.empty() && operands.back().kind == OperandKind::kMore;
  }
  // Also for the positions that `more` stands for.
  const OperandInfo& operand(std::size_t position) const {
    return position < operands.size() ? operands[position] : operands.back();
  }
  bool ends_run() const {
    return opcode == Opcode::kJump || opcode == Opcode::kBranch || opcode == Opcode::kReturn;
  }
  // Whether it works lane by lane under a mask.
  bool has_lanes() const { return group < Group::kTile && !ends_run(); }
};

// In order of opcode.
std::span<const InstructionInfo> instruction_table();
const InstructionInfo& info_of(Opcode opcode);
// Null for an unknown mnemonic.
const InstructionInfo* find_instruction(std::string_view mnemonic);

}  // namespace vaccel::isa
