#include "isa/engine/step.h"

namespace vaccel::isa {
namespace pipe {
#define VACCEL_INSTRUCTION(name, ...) void name(Core& core, Call& call);
#include "isa/table/pipe.inc"
#undef VACCEL_INSTRUCTION
}  // namespace pipe

namespace tile {
#define VACCEL_INSTRUCTION(name, ...) void name(Core& core, TileCall& call);
#include "isa/table/tile.inc"
#undef VACCEL_INSTRUCTION
}  // namespace tile

TileSemantics tile_semantics(Opcode opcode) {
  static constexpr TileSemantics kSemantics[] = {
#define VACCEL_INSTRUCTION(name, ...) &tile::name,
#include "isa/table/tile.inc"  // NOLINT(readability-duplicate-include): a second expansion.
#undef VACCEL_INSTRUCTION
  };
  return kSemantics[static_cast<std::size_t>(opcode) - static_cast<std::size_t>(Opcode::kView)];
}

PipeSemantics pipe_semantics(Opcode opcode) {
  static constexpr PipeSemantics kSemantics[] = {
#define VACCEL_INSTRUCTION(name, ...) &pipe::name,
#include "isa/table/pipe.inc"  // NOLINT(readability-duplicate-include): a second expansion.
#undef VACCEL_INSTRUCTION
  };
  return kSemantics[static_cast<std::size_t>(opcode) -
                    static_cast<std::size_t>(Opcode::kFirstPipe)];
}

}  // namespace vaccel::isa
