#include "isa/semantics/tile_access.h"

#include <cstring>

#include "isa/round_up.h"

namespace vaccel::isa {
namespace {

enum Position : std::uint8_t {
  kTensor = 1,
  kBase,
  kScale,
  kRow,
  kColumn,
  kStep,
  kWidth,
  kRowMask,
  kMask,
};

// A row that is not evenly spaced is tried again in pieces of this many lanes.
constexpr std::size_t kPieceLanes = 256;

// From the first active lane to the last.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_solid = true;

  std::size_t size() const { return end - begin; }
};

// `mask` is a scalar, or has at least `count` lanes.
Span active_span(Lanes mask, std::size_t count) {
  if (mask.count == 1) return {0, mask.at<bool>(0) ? count : 0};
  const auto index = [&](const void* found) {
    return static_cast<std::size_t>(static_cast<const std::byte*>(found) - mask.data);
  };
  if (!std::memchr(mask.data, 0, count)) return {0, count};
  const void* first = std::memchr(mask.data, 1, count);
  if (!first) return {};
  const std::size_t begin = index(first), end = index(memrchr(mask.data, 1, count)) + 1;
  return {begin, end, !std::memchr(first, 0, end - begin)};
}

// Whether the lanes of `span` differ by one amount from each to the next.
template <class T>
bool is_evenly_spaced(Lanes lanes, Span span) {
  if (lanes.count == 1 || span.size() <= 2) return true;
  const T step = lanes.at<T>(span.begin + 1) - lanes.at<T>(span.begin);
  T differences = 0;
  for (std::size_t lane = span.begin + 1; lane < span.end; ++lane) {
    const std::byte* const at = lanes.data + lane * sizeof(T);
    differences |= (read<T>(at) - read<T>(at - sizeof(T))) ^ step;
  }
  return differences == 0;
}

// Holds accesses to their tensor, or else to any allocation.
class Bounds {
 public:
  Bounds(Core& core, std::uint64_t tensor, std::size_t element, std::string_view verb)
      : core_(core), element_(element), verb_(verb) {
    if (tensor > core.tensors.size()) trap("there is no tensor ", tensor);
    if (tensor == 0) return;
    tensor_ = &core.tensors[tensor - 1];
    if (tensor_->is_on_device) use_tensor();
  }

  std::size_t memory_bytes() const { return positions_; }

  bool admits(std::uint64_t address) const {
    return address - start_ < positions_ && (address & (element_ - 1)) == 0;
  }

  // Traps, or leaves the bounds at those around the address. `lane` only serves the message.
  std::byte* check(std::uint64_t address, std::size_t lane) {
    if (!admits(address)) [[unlikely]]
      look_up(address, lane);
    return std::bit_cast<std::byte*>(address);
  }

 private:
  void use_tensor() {
    start_ = tensor_->start;
    positions_ = tensor_->bytes - std::min<std::uint64_t>(tensor_->bytes, element_ - 1);
  }

  [[gnu::noinline]] void look_up(std::uint64_t address, std::size_t lane) {
    const bool is_bounded = tensor_ && core_.checks && tensor_->bytes != kUnknownSize;
    if (is_bounded) {
      use_tensor();
      if (address - start_ >= positions_) reject(address, lane);
      find_memory(start_, tensor_->bytes, 1);
      tensor_->is_on_device = true;
    }
    const Window window = find_memory(address, element_, element_);
    if (is_bounded) return;
    start_ = window.start;
    positions_ = window.positions;
  }

  Window find_memory(std::uint64_t address, std::uint64_t size, std::uint64_t alignment) const {
    try {
      return core_.window(OperandKind::kGmIn, address, size, alignment, "the memory");
    } catch (const Trap& cause) {
      if (!tensor_) trap("it ", verb_, " through a pointer, but ", cause.what());
      trap("it ", verb_, ' ', core_.string_at(tensor_->name), ", but ", cause.what());
    }
  }

  [[noreturn]] void reject(std::uint64_t address, std::size_t lane) const {
    trap("lane ", lane, ' ', verb_, " element ",
         static_cast<std::int64_t>(address - start_) / static_cast<std::int64_t>(element_),
         " of the storage of ", core_.string_at(tensor_->name), ", which has ",
         tensor_->bytes / element_, " elements of ", element_, " bytes");
  }

  Core& core_;
  TensorRange* tensor_ = nullptr;
  const std::size_t element_;
  const std::string_view verb_;
  std::uint64_t start_ = 0;
  std::uint64_t positions_ = 0;  // At which an element may start.
};

// S is the unsigned type of the offsets, so that they wrap.
template <class S>
class Walk {
 public:
  Walk(Core& core, const TileCall& call, std::string_view verb, LaneMover& mover)
      : element_(bytes_of(call.type)),
        width_(call.divisor(kWidth, call[0].count)),
        rows_(call[0].count / width_),
        shift_(std::countr_zero(call.scalar(kScale))),
        base_(call.sized(kBase, 1, rows_)),
        row_(call.sized(kRow, 1, rows_)),
        column_(call.sized(kColumn, 1, width_, call[0].count)),
        step_(call.sized(kStep, 1).at<S>(0)),
        row_mask_(call.sized(kRowMask, 1, rows_)),
        mask_(call.sized(kMask, 1, width_, call[0].count)),
        bounds_(core, call.scalar(kTensor), element_, verb),
        mover_(mover) {
    if (!std::has_single_bit(call.scalar(kScale))) trap("the scale must be a power of two");
  }

  // Returns the bytes that the chip would transfer.
  std::uint64_t run() {
    const Span rows = active_span(row_mask_, rows_);
    const bool rows_are_alike = column_.count <= width_ && mask_.count <= width_;
    Span lanes;
    bool is_even = false;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      if (!rows.is_solid && !row_mask_.at<bool>(row)) continue;
      if (row == rows.begin || !rows_are_alike) {
        lanes = active_span(of_row(mask_, row, 1), width_);
        is_even = has_even_columns(row, lanes);
      }
      if (row == rows.begin && rows_are_alike && is_even && rows.is_solid &&
          is_evenly_spaced<std::uint64_t>(base_, rows) && is_evenly_spaced<S>(row_, rows) &&
          try_patch(rows, lanes)) {
        break;
      }
      if (!is_even || !try_patch({row, row + 1}, lanes)) walk_pieces(row, lanes);
    }
    return transferred_;
  }

 private:
  Lanes of_row(Lanes lanes, std::size_t row, std::size_t bytes) const {
    return lanes.count > width_ && width_ > 1 ? Lanes{lanes.data + row * width_ * bytes, width_}
           : lanes.count > width_             ? Lanes{lanes.data + row * bytes, 1}
                                              : lanes;
  }

  std::uint64_t address(std::size_t row, std::size_t lane) const {
    const S offset = row_.at<S>(row) + of_row(column_, row, sizeof(S)).template at<S>(lane) +
                     step_ * static_cast<S>(lane);
    return place(base_.at<std::uint64_t>(row), offset);
  }

  std::uint64_t place(std::uint64_t base, S offset) const {
    return base +
           (static_cast<std::uint64_t>(static_cast<std::make_signed_t<S>>(offset)) << shift_);
  }

  bool has_even_columns(std::size_t row, Span lanes) const {
    return lanes.is_solid && is_evenly_spaced<S>(of_row(column_, row, sizeof(S)), lanes);
  }

  // For evenly spaced offsets. If none of the corners has wrapped or is out of bounds, no lane is.
  bool try_patch(Span rows, Span lanes) {
    if (lanes.size() == 0) return true;
    const std::uint64_t first = address(rows.begin, lanes.begin);
    const auto pitch = [&](Span along, std::size_t row, std::size_t lane) {
      return static_cast<std::ptrdiff_t>(along.size() > 1 ? address(row, lane) - first : element_);
    };
    Patch patch{rows.begin * width_ + lanes.begin, width_, rows.size(), lanes.size()};
    patch.memory = bounds_.check(first, patch.lane);
    patch.memory_bytes = bounds_.memory_bytes();
    patch.row_pitch = pitch(rows, rows.begin + 1, lanes.begin);
    patch.column_pitch = pitch(lanes, rows.begin, lanes.begin + 1);
    // Admitting the neighbours too keeps the pitches aligned, and too small to overflow.
    const auto fits = [&](std::size_t row, std::size_t lane) {
      const std::uint64_t at = address(rows.begin + row, lanes.begin + lane);
      return bounds_.admits(at) && at == std::bit_cast<std::uint64_t>(patch.place(row, lane));
    };
    const std::size_t bottom = patch.rows - 1, right = patch.columns - 1;
    if (right != 0 && !(fits(0, 1) && fits(0, right))) return false;
    if (bottom != 0 && !(fits(1, 0) && fits(bottom, 0) && fits(bottom, right))) return false;
    mover_.move_patch(patch);
    transferred_ += std::min(patch.rows * bytes_of_line(patch.columns, patch.column_pitch),
                             patch.columns * bytes_of_line(patch.rows, patch.row_pitch));
    return true;
  }

  // The chip transfers whole blocks.
  std::uint64_t bytes_of_line(std::size_t count, std::ptrdiff_t pitch) const {
    const auto step = std::min(static_cast<std::uint64_t>(std::abs(pitch)), kBlockBytes);
    return round_up((count - 1) * step + element_, kBlockBytes);
  }

  void walk_pieces(std::size_t row, Span lanes) {
    const Lanes mask = of_row(mask_, row, 1);
    for (std::size_t begin = lanes.begin; begin < lanes.end; begin += kPieceLanes) {
      Span piece{0, std::min(kPieceLanes, lanes.end - begin)};
      if (!lanes.is_solid) piece = active_span({mask.data + begin, mask.count}, piece.end);
      piece.begin += begin;
      piece.end += begin;
      if (has_even_columns(row, piece) ? try_patch({row, row + 1}, piece) : try_scatter(row, piece))
        continue;
      for (std::size_t lane = piece.begin; lane < piece.end; ++lane) {
        if (mask.at<bool>(lane)) try_patch({row, row + 1}, {lane, lane + 1});
      }
    }
  }

  // It succeeds if the lowest and the highest place are in bounds, and near enough to each other.
  // The loops are apart so that each is vectorised.
  bool try_scatter(std::size_t row, Span piece) {
    using Signed = std::make_signed_t<S>;
    const Lanes column = of_row(column_, row, sizeof(S));
    const std::size_t first = row * width_ + piece.begin, count = piece.size();
    const std::byte* const mask =
        piece.is_solid ? nullptr : of_row(mask_, row, 1).data + piece.begin;
    bounds_.check(address(row, piece.begin), first);

    std::array<S, kPieceLanes> offsets;
    if (column.count == 1) {
      offsets.fill(column.at<S>(0));
    } else {
      copy_lanes(reinterpret_cast<std::byte*>(offsets.data()),
                 column.data + piece.begin * sizeof(S), count * sizeof(S));
    }
    S start = row_.at<S>(row) + step_ * static_cast<S>(piece.begin);
    for (std::size_t i = 0; i < count; ++i, start += step_) offsets[i] += start;
    if (mask) {
      const S active = offsets[0];
      for (std::size_t i = 0; i < count; ++i)
        offsets[i] = mask[i] != std::byte{} ? offsets[i] : active;
    }
    auto lowest = static_cast<Signed>(offsets[0]), highest = lowest;
    for (std::size_t i = 0; i < count; ++i) {
      lowest = std::min(lowest, static_cast<Signed>(offsets[i]));
      highest = std::max(highest, static_cast<Signed>(offsets[i]));
    }
    const auto base = base_.at<std::uint64_t>(row);
    const auto low = static_cast<S>(lowest), high = static_cast<S>(highest);
    if (high - low >= std::uint64_t{kInactive} >> shift_ || !bounds_.admits(place(base, low)) ||
        !bounds_.admits(place(base, high))) {
      return false;
    }

    std::array<std::uint32_t, kPieceLanes> distances;
    std::uint32_t bits = 0, blocks = 1;
    for (std::size_t i = 0; i < count; ++i) {
      distances[i] = static_cast<std::uint32_t>(offsets[i] - low) << shift_;
      bits |= distances[i];
    }
    if (bits % element_ != 0) return false;
    for (std::size_t i = 1; i < count; ++i)
      blocks += (distances[i] ^ distances[i - 1]) >= std::uint32_t{kBlockBytes} ? 1 : 0;
    for (std::size_t i = 0; mask && i < count; ++i)
      distances[i] = mask[i] != std::byte{} ? distances[i] : kInactive;
    transferred_ += blocks * kBlockBytes;
    mover_.move_each(first, std::bit_cast<std::byte*>(place(base, low)),
                     std::span(distances).first(count));
    return true;
  }

  const std::size_t element_;
  const std::size_t width_;
  const std::size_t rows_;
  const int shift_;
  const Lanes base_;
  const Lanes row_;
  const Lanes column_;
  const S step_;
  const Lanes row_mask_;
  const Lanes mask_;
  Bounds bounds_;
  LaneMover& mover_;
  std::uint64_t transferred_ = 0;
};

}  // namespace

bool has_inactive_lanes(const TileCall& call) {
  const auto has_zero = [](Lanes mask) { return std::memchr(mask.data, 0, mask.count) != nullptr; };
  return has_zero(call[kRowMask]) || has_zero(call[kMask]);
}

void walk_lanes(Core& core, TileCall& call, std::string_view verb, LaneMover& mover) {
  call.amount = call.source == Type::kI32 ? Walk<std::uint32_t>(core, call, verb, mover).run()
                                          : Walk<std::uint64_t>(core, call, verb, mover).run();
}

}  // namespace vaccel::isa
