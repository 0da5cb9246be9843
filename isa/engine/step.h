// An instruction decoded for the interpreter.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "isa/engine/frame.h"
#include "isa/module.h"

namespace vaccel::isa {

class Call;
class Core;
class TileCall;
struct Step;

// Does the step and returns the next one.
using Handler = const Step* (*)(const Step* step, std::byte* registers, Core& core);
// Computes `lanes` lanes. The result may be one of the inputs.
using LaneLoop = void (*)(std::byte* result, const std::byte* const* inputs, std::size_t lanes);
using PipeSemantics = void (*)(Core& core, Call& call);
using TileSemantics = void (*)(Core& core, TileCall& call);

// What only the slower handlers need.
struct StepDetail {
  struct Value {
    std::uint32_t lanes = 1;
    std::uint32_t bytes = 0;
  };

  // A copy evicts everything from the L1 cache, so what a pipe instruction needs lies together.
  const InstructionInfo* info;
  std::span<const std::uint32_t> offsets;
  PipeSemantics semantics = nullptr;
  Type type;
  Type source;
  std::uint32_t lanes = 1;
  std::vector<Value> values;  // One for each operand.
  std::uint32_t mask_offset = 0;
  std::uint32_t mask_lanes = 0;  // 0 for no mask.
  LaneLoop loop = nullptr;
  TileSemantics tile_semantics = nullptr;
  // What the vector unit is charged for a step on several lanes.
  Cost vector_cost = Cost::kVector;
  std::uint64_t repeats = 0;

  bool is_active(const std::byte* registers, std::size_t lane) const {
    return mask_lanes == 0 || read<bool>(registers + mask_offset + (mask_lanes > 1 ? lane : 0));
  }
  // The address of a lane of an operand, which may have only one.
  std::byte* lane_of(std::byte* registers, std::size_t operand, std::size_t lane) const {
    return registers + offsets[operand] +
           (values[operand].lanes > 1 ? lane : 0) * values[operand].bytes;
  }
};

struct Step {
  Handler run;
  // The first operands' offsets; a label is relative to this step. For a load or store the third is
  // its window's offset, and for a jump, branch or ret the fourth is its weight.
  std::array<std::int32_t, 4> at;
  const StepDetail* detail;
};

template <class Result, class... Inputs>
constexpr auto positions_of(Result (* /*signature*/)(Inputs...)) {
  return std::index_sequence_for<Inputs...>{};
}

struct ArithmeticCode {
  Handler scalar;
  LaneLoop loop;
};

// For an instruction of Group::kArithmetic.
ArithmeticCode arithmetic_code(const Instruction& instruction);
// For one of Group::kMath, kTile or kPipe.
LaneLoop math_loop(const Instruction& instruction);
TileSemantics tile_semantics(Opcode opcode);
PipeSemantics pipe_semantics(Opcode opcode);

}  // namespace vaccel::isa
