#include "isa/engine/decoder.h"

#include <algorithm>
#include <cstring>

#include "isa/core.h"
#include "isa/semantics/tile.h"

namespace vaccel::isa {
namespace {

// Lanes for each call of a loop: enough to hide the dispatch, few enough to stay in the L1 cache.
constexpr std::size_t kChunkLanes = 512;

void blend(std::byte* target, const std::byte* fresh, const std::byte* mask, std::size_t bytes,
           std::size_t count) {
  visit_size(bytes, [&]<class T>(T) {
    for (std::size_t lane = 0; lane < count; ++lane) {
      const T old = read<T>(target + lane * sizeof(T));
      const T computed = read<T>(fresh + lane * sizeof(T));
      write(target + lane * sizeof(T), mask[lane] != std::byte{} ? computed : old);
    }
  });
}

const Step* wide_arithmetic(const Step* step, std::byte* registers, Core& /*core*/) {
  const StepDetail& detail = *step->detail;
  if (detail.mask_lanes == 1 && !detail.is_active(registers, 0)) return step + 1;

  alignas(Layout::kAlignment) std::array<std::array<std::byte, 8 * kChunkLanes>, 4> scratch;
  const std::size_t inputs = detail.offsets.size() - 1;
  for (std::size_t first = 0; first < detail.lanes; first += kChunkLanes) {
    const std::size_t count = std::min(kChunkLanes, detail.lanes - first);
    std::array<const std::byte*, 3> from{};
    for (std::size_t i = 0; i < inputs; ++i) {
      from[i] = detail.lane_of(registers, i + 1, first);
      if (detail.values[i + 1].lanes == detail.lanes) continue;
      if (first == 0) spread(scratch[i].data(), from[i], detail.values[i + 1].bytes, count);
      from[i] = scratch[i].data();
    }
    std::byte* result = detail.lane_of(registers, 0, first);
    if (detail.mask_lanes > 1) {
      detail.loop(scratch.back().data(), from.data(), count);
      blend(result, scratch.back().data(), registers + detail.mask_offset + first,
            detail.values[0].bytes, count);
    } else {
      detail.loop(result, from.data(), count);
    }
  }
  return step + 1;
}

template <class Visit>
const Step* for_active_lanes(const Step* step, const std::byte* registers, Visit visit) {
  const std::uint32_t lanes = step->detail->lanes;
  if (step->detail->mask_lanes == 0) {
    for (std::uint32_t lane = 0; lane < lanes; ++lane) visit(lane);
    return step + 1;
  }
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    if (step->detail->is_active(registers, lane)) visit(lane);
  }
  return step + 1;
}

const Step* iota(const Step* step, std::byte* registers, Core& /*core*/) {
  std::byte* const result = registers + step->at[0];
  return for_active_lanes(
      step, registers, [result](std::uint32_t lane) { write(result + lane * sizeof lane, lane); });
}

const Step* shuffle(const Step* step, std::byte* registers, Core& /*core*/) {
  const StepDetail& detail = *step->detail;
  const auto [lanes, bytes] = detail.values[1];
  const std::byte* source = registers + step->at[1];
  std::vector<std::byte> before;
  if (step->at[0] == step->at[1]) {
    before.assign(source, source + std::size_t{lanes} * bytes);
    source = before.data();
  }
  return visit_size(bytes, [&, lanes = lanes]<class T>(T) {
    return for_active_lanes(step, registers, [&](std::uint32_t lane) {
      const std::size_t chosen = read<std::uint32_t>(detail.lane_of(registers, 2, lane)) % lanes;
      write(detail.lane_of(registers, 0, lane), read<T>(source + chosen * sizeof(T)));
    });
  });
}

const Step* any(const Step* step, std::byte* registers, Core& /*core*/) {
  const bool found =
      std::memchr(registers + step->at[1], 1, step->detail->values[1].lanes) != nullptr;
  return for_active_lanes(step, registers, [&](std::uint32_t lane) {
    write(step->detail->lane_of(registers, 0, lane), found);
  });
}

template <class T, bool kStore>
void access(const Step* step, std::byte* registers, Core& core, const std::byte* address_lane,
            std::byte* value_lane) {
  const auto address = read<std::uint64_t>(address_lane);
  auto window = read<Window>(registers + step->at[2]);
  if (!window.admits(address, sizeof(T))) [[unlikely]] {
    window = core.window(step->detail->info->operands[kStore ? 0 : 1].kind, address, sizeof(T),
                         sizeof(T), kStore ? "the write" : "the read");
    write(registers + step->at[2], window);
  }
  std::byte* memory = window.host_address(address);
  write(kStore ? memory : value_lane, read<T>(kStore ? value_lane : memory));
}

template <class T, bool kStore>
const Step* scalar_access(const Step* step, std::byte* registers, Core& core) {
  access<T, kStore>(step, registers, core, registers + step->at[kStore ? 0 : 1],
                    registers + step->at[kStore ? 1 : 0]);
  return step + 1;
}

template <class T, bool kStore>
const Step* wide_access(const Step* step, std::byte* registers, Core& core) {
  return for_active_lanes(step, registers, [&](std::uint32_t lane) {
    access<T, kStore>(step, registers, core, step->detail->lane_of(registers, kStore ? 0 : 1, lane),
                      step->detail->lane_of(registers, kStore ? 1 : 0, lane));
  });
}

const Step* go(const Step* step, std::int32_t distance, Core& core) {
  core.frame.steps += static_cast<std::uint32_t>(step->at[3]);
  if (distance <= 0 && core.frame.steps > core.frame.step_limit) [[unlikely]] {
    core.resume = step + distance;
    return nullptr;
  }
  return step + distance;
}

const Step* jump(const Step* step, std::byte* /*registers*/, Core& core) {
  return go(step, step->at[0], core);
}

const Step* branch(const Step* step, std::byte* registers, Core& core) {
  if (read<bool>(registers + step->at[0])) return go(step, step->at[1], core);
  return go(step, step->at[2], core);
}

const Step* finish(const Step* step, std::byte* /*registers*/, Core& core) {
  core.frame.steps += static_cast<std::uint32_t>(step->at[3]);
  return nullptr;
}

template <bool kHasResult, bool kObserved>
const Step* pipe_instruction(const Step* step, std::byte* registers, Core& core) {
  const StepDetail& detail = *step->detail;
  Call call(detail.type, detail.source, registers, detail.offsets.subspan(kHasResult ? 1 : 0));
  detail.semantics(core, call);
  if (kHasResult) write(registers + step->at[0], call.result);
  if (kObserved) core.environment.executed(detail.info->pipe, detail.info->cost, call.amount);
  return step + 1;
}

const Step* tile_instruction(const Step* step, std::byte* registers, Core& core) {
  const StepDetail& detail = *step->detail;
  TileCall call(detail, registers);
  detail.tile_semantics(core, call);
  core.environment.executed(detail.info->pipe, call.cost, call.amount);
  return step + 1;
}

template <Handler kRun>
const Step* on_vector_unit(const Step* step, std::byte* registers, Core& core) {
  core.environment.executed(Pipe::kV, step->detail->vector_cost, step->detail->repeats);
  return kRun(step, registers, core);
}

// For an instruction that works lane by lane.
template <Handler kRun>
Handler charged(const StepDetail& detail) {
  return detail.repeats == 0 ? kRun : on_vector_unit<kRun>;
}

Handler pipe_handler(const InstructionInfo& info) {
  if (info.cost > Cost::kScalar) {
    return info.has_result() ? pipe_instruction<true, true> : pipe_instruction<false, true>;
  }
  return info.has_result() ? pipe_instruction<true, false> : pipe_instruction<false, false>;
}

Handler control_handler(const StepDetail& detail, bool scalar) {
  switch (detail.info->opcode) {
    case Opcode::kIota:
      return charged<iota>(detail);
    case Opcode::kShuffle:
      return charged<shuffle>(detail);
    case Opcode::kAny:
      return charged<any>(detail);
    case Opcode::kJump:
      return jump;
    case Opcode::kBranch:
      return branch;
    case Opcode::kReturn:
      return finish;
    default:
      return visit_size(bytes_of(detail.type), [&]<class T>(T) -> Handler {
        if (detail.info->has_result()) {
          return scalar ? scalar_access<T, false> : charged<wide_access<T, false>>(detail);
        }
        return scalar ? scalar_access<T, true> : charged<wide_access<T, true>>(detail);
      });
  }
}

Handler choose_handler(const Instruction& instruction, StepDetail& detail) {
  const bool scalar = detail.lanes == 1 && detail.mask_lanes == 0;
  if (detail.info->group == Group::kControl) return control_handler(detail, scalar);
  if (detail.info->group == Group::kPipe) {
    detail.semantics = pipe_semantics(detail.info->opcode);
    return pipe_handler(*detail.info);
  }
  if (detail.info->group == Group::kTile) {
    detail.tile_semantics = tile_semantics(detail.info->opcode);
    return tile_instruction;
  }
  if (detail.info->group == Group::kMath) {
    detail.loop = math_loop(instruction);
    return charged<wide_arithmetic>(detail);
  }
  const ArithmeticCode code = arithmetic_code(instruction);
  detail.loop = code.loop;
  return scalar ? code.scalar : charged<wide_arithmetic>(detail);
}

// The widest operand sets the number of repeats.
void price_lanes(StepDetail& detail) {
  for (const auto [lanes, bytes] : detail.values) {
    detail.repeats = std::max(detail.repeats, repeats_for(std::uint64_t{lanes} * bytes));
  }
  constexpr std::array kSlow{Opcode::kDiv, Opcode::kRem, Opcode::kSqrt, Opcode::kShuffle};
  if (detail.info->cost == Cost::kVectorSlow || is_memory_access(detail.info->opcode) ||
      std::ranges::count(kSlow, detail.info->opcode) != 0) {
    detail.vector_cost = Cost::kVectorSlow;
  }
}

}  // namespace

DecodedKernel::DecodedKernel(const Kernel& kernel, const Layout& layout)
    : details_(kernel.code.size()), steps_(kernel.code.size()) {
  for (std::size_t pc = 0; pc < kernel.code.size(); ++pc) {
    const Instruction& instruction = kernel.code[pc];
    const InstructionInfo& info = info_of(instruction.opcode);
    StepDetail& detail = details_[pc];
    Step& step = steps_[pc];
    detail = {.info = &info,
              .offsets = layout.operands(pc),
              .type = instruction.type,
              .source = instruction.source,
              .lanes = lanes_of(kernel, instruction)};
    if (instruction.mask) {
      detail.mask_offset = layout.register_offset(*instruction.mask);
      detail.mask_lanes = kernel.registers[*instruction.mask].lanes;
    }
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const auto [form, value] = instruction.operands[i];
      const Type type = info.operand(i).type_for(instruction.type, instruction.source);
      detail.values.push_back({form == Operand::Form::kRegister ? kernel.registers[value].lanes : 1,
                               static_cast<std::uint32_t>(bytes_of(type))});
      if (i >= step.at.size()) continue;
      step.at[i] =
          static_cast<std::int32_t>(detail.offsets[i] - (form == Operand::Form::kLabel ? pc : 0));
    }
    if (is_memory_access(info.opcode))
      step.at[2] = static_cast<std::int32_t>(layout.window_offset(pc));
    if (info.ends_run()) step.at[3] = static_cast<std::int32_t>(layout.weight(pc));
    if (info.has_lanes() && pipe_of(kernel, instruction) == Pipe::kV) price_lanes(detail);
    step.run = choose_handler(instruction, detail);
    step.detail = &detail;
  }
}

}  // namespace vaccel::isa
