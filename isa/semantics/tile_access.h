// Finds the global memory that the lanes of a tile load, store or atomic touch.
#pragma once

#include "isa/semantics/tile.h"

namespace vaccel::isa {

// A rectangle of lanes whose places are evenly spaced both ways.
struct Patch {
  std::size_t lane;   // The first.
  std::size_t width;  // Of the whole tile.
  std::size_t rows;
  std::size_t columns;
  std::byte* memory;
  std::ptrdiff_t row_pitch;  // In bytes.
  std::ptrdiff_t column_pitch;
  // The size of the tensor or allocation that it lies in.
  std::size_t memory_bytes;

  std::byte* place(std::size_t row, std::size_t column) const {
    return memory + static_cast<std::ptrdiff_t>(row) * row_pitch +
           static_cast<std::ptrdiff_t>(column) * column_pitch;
  }
};

inline constexpr std::uint32_t kInactive = ~std::uint32_t{0};

// Is told of every active lane once. All the memory that it is given has been checked.
class LaneMover {
 public:
  virtual void move_patch(const Patch& patch) = 0;
  // For each lane from `lane` on, how many bytes past `memory` its place is, or else kInactive.
  virtual void move_each(std::size_t lane, std::byte* memory,
                         std::span<const std::uint32_t> distances) = 0;

 protected:
  ~LaneMover() = default;
};

// These take a call whose operands 1 to 9 are those of load_tile.
bool has_inactive_lanes(const TileCall& call);
// `verb` is as "reads". Charges the call. Traps at the first lane that is out of bounds.
void walk_lanes(Core& core, TileCall& call, std::string_view verb, LaneMover& mover);

}  // namespace vaccel::isa
