// Loads, stores and atomics of tiles.

#include <atomic>
#include <cstring>

#include "isa/semantics/tile_access.h"
#include "isa/semantics/tile_combine.h"
#include "isa/semantics/transpose.h"
#include "isa/streaming.h"

namespace vaccel::isa::tile {
namespace {

constexpr std::size_t kValue = 10;  // The first operand after those that give the addresses.

// A tensor this small is likely to be in the nearer caches already.
constexpr std::size_t kHostCacheBytes = 256 << 10;

// Calls `move(lane, memory)` for each lane.
template <class T, class Move>
class EachLane : public LaneMover {
 public:
  explicit EachLane(Move move) : move_(move) {}

  void move_patch(const Patch& given) override {
    const Move move = move_;
    const Patch patch = given;
    for (std::size_t row = 0; row < patch.rows; ++row) {
      for (std::size_t column = 0; column < patch.columns; ++column) {
        move(patch.lane + row * patch.width + column, patch.place(row, column));
      }
    }
  }

  void move_each(std::size_t lane, std::byte* memory,
                 std::span<const std::uint32_t> distances) override {
    const Move move = move_;
    for (std::size_t i = 0; i < distances.size(); ++i) {
      if (distances[i] != kInactive) move(lane + i, memory + distances[i]);
    }
  }

 private:
  Move move_;
};

template <class T, bool kStores>
struct CopyLane {
  std::byte* tile;

  void operator()(std::size_t lane, std::byte* memory) const {
    std::byte* const held = tile + lane * sizeof(T);
    write(kStores ? memory : held, read<T>(kStores ? held : memory));
  }
};

template <class T, bool kStores>
class Copier final : public EachLane<T, CopyLane<T, kStores>> {
  using Base = EachLane<T, CopyLane<T, kStores>>;

 public:
  explicit Copier(std::byte* tile) : Base({tile}), tile_(tile) {}

  void move_patch(const Patch& patch) override {
    constexpr std::ptrdiff_t kSize = sizeof(T);
    const Rows<std::byte> held{tile_ + patch.lane * sizeof(T),
                               static_cast<std::ptrdiff_t>(patch.width) * kSize};
    if (patch.columns > 1 && patch.column_pitch == kSize) {
      const bool is_one_run = patch.columns == patch.width && patch.row_pitch == held.pitch;
      const std::size_t runs = is_one_run ? 1 : patch.rows;
      copy_runs(held, patch, runs, patch.rows / runs * patch.columns * sizeof(T));
    } else if (patch.rows == 1 || patch.row_pitch != kSize) {
      Base::move_patch(patch);
    } else if (kStores) {
      transpose<T>({patch.memory, patch.column_pitch}, {held.first, held.pitch}, patch.rows,
                   patch.columns);
    } else {
      transpose<T>(held, {patch.memory, patch.column_pitch}, patch.columns, patch.rows);
    }
  }

 private:
  static void copy_runs(Rows<std::byte> held, const Patch& patch, std::size_t runs,
                        std::size_t bytes) {
    const bool is_long_read = !kStores && runs == 1 && patch.memory_bytes > kHostCacheBytes;
    if (is_long_read) return copy_and_prefetch(held.first, patch.memory, bytes, bytes);
    for (std::size_t run = 0; run < runs; ++run) {
      if (!kStores) {
        copy_lanes(held.at(run, 0), patch.place(run, 0), bytes);
      } else if (is_worth_streaming(patch.memory_bytes)) {
        stream_copy(patch.place(run, 0), held.at(run, 0), bytes);
      } else {
        copy_lanes(patch.place(run, 0), held.at(run, 0), bytes);
      }
    }
  }

  std::byte* tile_;
};

// Replaces the bits at each place with `update(lane, bits)`, and keeps the old ones.
template <class T, class Update>
void update_atomically(Core& core, TileCall& call, Update update) {
  const Lanes result = call[0];
  std::memset(result.data, 0, result.count * sizeof(T));
  const auto move = [&](std::size_t lane, std::byte* memory) {
    const std::atomic_ref place(*reinterpret_cast<T*>(memory));
    T old = place.load();
    while (!place.compare_exchange_weak(old, update(lane, old))) {
    }
    write(result.data + lane * sizeof(T), old);
  };
  EachLane<T, decltype(move)> mover(move);
  walk_lanes(core, call, "updates", mover);
}

// The combiner of an atomic, on the bits of two elements.
using CombineBits = std::uint64_t (*)(std::uint64_t old, std::uint64_t given);

CombineBits combiner_of(Type type, std::uint64_t mode) {
  CombineBits found = [](std::uint64_t /*old*/, std::uint64_t given) { return given; };
  if (mode == static_cast<std::uint64_t>(Combiner::kOverwrite)) return found;
  visit_type<type_sets::kNumbers>(type, [&]<Type kType>() {
    using Stored = Host<kType>;
    visit_combiner<Wide<Stored>>(mode, [&]<class Combine, class T>(Combine, T) {
      found = [](std::uint64_t old, std::uint64_t given) -> std::uint64_t {
        if constexpr (Float<Stored>) {
          return to_bits(narrow<Stored>(
              Combine{}(widen(from_bits<Stored>(old)), widen(from_bits<Stored>(given)))));
        } else {
          return to_bits(Combine{}(from_bits<T>(old), from_bits<T>(given)));
        }
      };
    });
  });
  return found;
}

}  // namespace

void LoadTile(Core& core, TileCall& call) {
  const Lanes result = call[0];
  const Lanes other = call.sized(kValue, 1, result.count);
  visit_size(bytes_of(call.type), [&]<class T>(T) {
    if (has_inactive_lanes(call)) {
      if (other.count == 1) {
        spread(result.data, other.data, sizeof(T), result.count);
      } else {
        std::memcpy(result.data, other.data, result.count * sizeof(T));
      }
    }
    Copier<T, false> mover(result.data);
    walk_lanes(core, call, "reads", mover);
  });
}

// The fence for one store's streamed writes comes before the next, when they have long drained. An
// atomic, and the lock at the end of a block, are fences too.
void StoreTile(Core& core, TileCall& call) {
  _mm_sfence();
  visit_size(bytes_of(call.type), [&]<class T>(T) {
    Copier<T, true> mover(call[0].data);
    walk_lanes(core, call, "writes", mover);
  });
}

void AtomicTile(Core& core, TileCall& call) {
  const Lanes given = call.sized(kValue, 1, call[0].count);
  const CombineBits combine = combiner_of(call.type, call.scalar(kValue + 1));
  visit_size(bytes_of(call.type), [&]<class T>(T) {
    update_atomically<T>(core, call, [&](std::size_t lane, T old) {
      return static_cast<T>(combine(old, given.at<T>(lane)));
    });
  });
}

void SwapTile(Core& core, TileCall& call) {
  const Lanes given = call.sized(kValue, 1, call[0].count);
  const Lanes expected = call.sized(kValue + 1, 1, call[0].count);
  visit_size(bytes_of(call.type), [&]<class T>(T) {
    update_atomically<T>(core, call, [&](std::size_t lane, T old) {
      return old == expected.at<T>(lane) ? given.at<T>(lane) : old;
    });
  });
}

}  // namespace vaccel::isa::tile
