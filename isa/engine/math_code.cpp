// Instantiates each math instruction as a loop over lanes.

#include <cstring>
#include <utility>

#include "isa/engine/step.h"
#include "isa/semantics/math.h"

namespace vaccel::isa {
namespace {

using namespace type_sets;

// The last pack is filled up with zeros, so that a lane's result does not depend on its place.
template <class Pack>
Pack read_part(const std::byte* from, std::size_t bytes) {
  Pack pack{};
  std::memcpy(&pack, from, bytes);
  return pack;
}

template <auto kApply, class Result, class... Inputs, std::size_t... kPosition>
constexpr LaneLoop loop_for(Result (* /*signature*/)(Inputs...),
                            std::index_sequence<kPosition...> /*positions*/) {
  return [](std::byte* result, const std::byte* const* inputs, std::size_t lanes) {
    const std::array from{inputs[kPosition]...};
    if constexpr (std::is_arithmetic_v<Result>) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        write(result + lane * sizeof(Result),
              kApply(read<Inputs>(from[kPosition] + lane * sizeof(Inputs))...));
      }
    } else {
      const std::size_t bytes = lanes * sizeof(Result{}[0]);
      std::size_t at = 0;
      for (; at + sizeof(Result) <= bytes; at += sizeof(Result)) {
        write(result + at, kApply(read<Inputs>(from[kPosition] + at)...));
      }
      if (at == bytes) return;
      const Result last = kApply(read_part<Inputs>(from[kPosition] + at, bytes - at)...);
      std::memcpy(result + at, &last, bytes - at);
    }
  };
}

template <template <class> class Operation, TypeSet kTypeSet>
LaneLoop select(Type type) {
  return visit_type<kTypeSet>(type, []<Type kType>() {
    constexpr auto kApply = &Operation<Host<kType>>::apply;
    return loop_for<kApply>(kApply, positions_of(kApply));
  });
}

}  // namespace

LaneLoop math_loop(const Instruction& instruction) {
  static constexpr std::array kSelectors{
#define VACCEL_INSTRUCTION(name, mnemonic, pipe, cost, types, ...) &select<math::name, (types)>,
#include "isa/table/math.inc"
#undef VACCEL_INSTRUCTION
  };
  // These rows end the table.
  const std::size_t first = instruction_table().size() - kSelectors.size();
  return kSelectors.at(static_cast<std::size_t>(instruction.opcode) - first)(instruction.type);
}

}  // namespace vaccel::isa
