// Finds the global memory that the lanes of a tile load, store or atomic touch.
#pragma once

#include "isa/semantics/tile.h"

namespace vaccel::isa {

// Is told of every active lane once. All the memory that it is given has been checked.
class LaneMover {
 public:
  // `count` adjacent elements belong to every `stride`th lane from `lane` on.
  virtual void move_run(std::size_t lane, std::size_t stride, std::byte* memory,
                        std::size_t count) = 0;
  // One place for each lane from `lane` on; null for one that is not active.
  virtual void move_each(std::size_t lane, std::span<std::byte* const> places) = 0;

  // The size of the tensor or allocation that the latest places lie in.
  std::size_t memory_bytes = 0;

 protected:
  ~LaneMover() = default;
};

// These take a call whose operands 1 to 9 are those of load_tile.
bool has_inactive_lanes(const TileCall& call);
// `verb` is as "reads". Charges the call. Traps at the first lane that is out of bounds.
void walk_lanes(Core& core, TileCall& call, std::string_view verb, LaneMover& mover);

}  // namespace vaccel::isa
