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

// A row that is not one run is tried again in pieces of this many lanes.
constexpr std::size_t kPieceLanes = 64;

// From the first active lane to the last.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_solid = true;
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

  std::size_t memory_bytes() const { return bytes_; }

  // `lane` and `stride` only serve the message.
  std::byte* check(std::uint64_t address, std::size_t count, std::size_t lane, std::size_t stride) {
    if (!admits(address, count * element_) || (address & (element_ - 1)) != 0) [[unlikely]] {
      look_up(address, count, lane, stride);
    }
    return std::bit_cast<std::byte*>(address);
  }

 private:
  bool admits(std::uint64_t address, std::uint64_t size) const {
    return size <= bytes_ && address - start_ <= bytes_ - size;
  }

  void use_tensor() {
    start_ = tensor_->start;
    bytes_ = tensor_->bytes;
  }

  [[gnu::noinline]] void look_up(std::uint64_t address, std::size_t count, std::size_t lane,
                                 std::size_t stride) {
    const bool is_bounded = tensor_ && core_.checks && tensor_->bytes != kUnknownSize;
    if (is_bounded) {
      use_tensor();
      if (!admits(address, count * element_)) reject(address, lane, stride);
      find_memory(start_, bytes_, 1);
      tensor_->is_on_device = true;
    }
    const Window window = find_memory(address, count * element_, element_);
    if (is_bounded) return;
    start_ = window.start;
    bytes_ = window.positions + count * element_ - 1;
  }

  Window find_memory(std::uint64_t address, std::uint64_t size, std::uint64_t alignment) const {
    try {
      return core_.window(OperandKind::kGmIn, address, size, alignment, "the place");
    } catch (const Trap& cause) {
      if (!tensor_) trap("it ", verb_, " through a pointer, but ", cause.what());
      trap("it ", verb_, ' ', core_.string_at(tensor_->name), ", but ", cause.what());
    }
  }

  [[noreturn]] void reject(std::uint64_t address, std::size_t lane, std::size_t stride) const {
    const std::uint64_t inside =
        admits(address, element_) ? (start_ + bytes_ - address) / element_ : 0;
    const auto size = static_cast<std::int64_t>(element_);
    trap("lane ", lane + inside * stride, ' ', verb_, " element ",
         static_cast<std::int64_t>(address + inside * element_ - start_) / size,
         " of the storage of ", core_.string_at(tensor_->name), ", which has ", bytes_ / element_,
         " elements of ", element_, " bytes");
  }

  Core& core_;
  TensorRange* tensor_ = nullptr;
  const std::size_t element_;
  const std::string_view verb_;
  std::uint64_t start_ = 0;
  std::uint64_t bytes_ = 0;
};

// S is the unsigned type of the offsets, so that they wrap.
template <class S>
class Walk {
 public:
  Walk(Core& core, const TileCall& call, std::string_view verb, LaneMover& mover)
      : element_(bytes_of(call.type)),
        width_(call.divisor(kWidth, call[0].count)),
        rows_(call[0].count / width_),
        scale_(call.scalar(kScale)),
        base_(call.sized(kBase, 1, rows_)),
        row_(call.sized(kRow, 1, rows_)),
        column_(call.sized(kColumn, 1, width_, call[0].count)),
        step_(call.sized(kStep, 1).at<S>(0)),
        row_mask_(call.sized(kRowMask, 1, rows_)),
        mask_(call.sized(kMask, 1, width_, call[0].count)),
        bounds_(core, call.scalar(kTensor), element_, verb),
        mover_(mover) {
    if (scale_ != 1 && scale_ != element_) trap("the scale must be 1 or the size of an element");
  }

  // Returns the bytes that the chip would transfer.
  std::uint64_t run() {
    const Span rows = active_span(row_mask_, rows_);
    const bool rows_are_alike = column_.count <= width_ && mask_.count <= width_;
    Span lanes;
    bool is_run = false;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      if (!rows.is_solid && !row_mask_.at<bool>(row)) continue;
      if (row == rows.begin || !rows_are_alike) {
        lanes = active_span(of_row(mask_, row, 1), width_);
        is_run = lanes.is_solid && is_dense(row, lanes);
        if (row == rows.begin && rows_are_alike && !is_run && are_adjacent(rows, lanes)) {
          walk_columns(rows, lanes);
          break;
        }
      }
      if (!is_run || !try_run(row, lanes)) walk_pieces(row, lanes);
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
    return base + scale_ * static_cast<std::uint64_t>(static_cast<std::make_signed_t<S>>(offset));
  }

  // Whether the offsets rise by one element from lane to lane, wrapping aside.
  bool is_dense(std::size_t row, Span lanes) const {
    const S wanted = static_cast<S>(scale_ == 1 ? element_ : 1) - step_;
    const Lanes column = of_row(column_, row, sizeof(S));
    if (column.count == 1) return wanted == 0 || lanes.end - lanes.begin <= 1;
    S differences = 0;
    for (std::size_t lane = lanes.begin + 1; lane < lanes.end; ++lane) {
      const std::byte* const at = column.data + lane * sizeof(S);
      differences |= (read<S>(at) - read<S>(at - sizeof(S))) ^ wanted;
    }
    return differences == 0;
  }

  // Whether the tile is read against the grain, each column being one run.
  bool are_adjacent(Span rows, Span lanes) const {
    const std::size_t last = rows.end - 1;
    if (!rows.is_solid || !lanes.is_solid || last == rows.begin) return false;
    if (base_.count > 1 && row_.count > 1) return false;
    const std::uint64_t first = address(rows.begin, lanes.begin);
    for (std::size_t row = rows.begin; row <= last; ++row) {
      if (address(row, lanes.begin) != first + (row - rows.begin) * element_) return false;
    }
    for (std::size_t lane = lanes.begin; lane < lanes.end; ++lane) {
      if (address(last, lane) - address(rows.begin, lane) != (last - rows.begin) * element_) {
        return false;
      }
    }
    return true;
  }

  void walk_columns(Span rows, Span lanes) {
    for (std::size_t lane = lanes.begin; lane < lanes.end; ++lane) {
      move_run(rows.begin * width_ + lane, width_, address(rows.begin, lane),
               rows.end - rows.begin);
    }
  }

  // For dense lanes. It fails if their offsets wrap.
  bool try_run(std::size_t row, Span lanes) {
    if (lanes.begin == lanes.end) return true;
    const std::size_t count = lanes.end - lanes.begin;
    const std::uint64_t first = address(row, lanes.begin);
    if (address(row, lanes.end - 1) != first + (count - 1) * element_) return false;
    move_run(row * width_ + lanes.begin, 1, first, count);
    return true;
  }

  void move_run(std::size_t lane, std::size_t stride, std::uint64_t first, std::size_t count) {
    std::byte* const memory = bounds_.check(first, count, lane, stride);
    mover_.memory_bytes = bounds_.memory_bytes();
    mover_.move_run(lane, stride, memory, count);
    transferred_ += round_up(count * element_, std::size_t{kBlockBytes});
  }

  void walk_pieces(std::size_t row, Span lanes) {
    const Lanes mask = of_row(mask_, row, 1), column = of_row(column_, row, sizeof(S));
    const auto base = base_.at<std::uint64_t>(row);
    const S start = row_.at<S>(row);
    for (std::size_t begin = lanes.begin; begin < lanes.end; begin += kPieceLanes) {
      const Span piece{begin, std::min(begin + kPieceLanes, lanes.end)};
      if (lanes.is_solid && is_dense(row, piece) && try_run(row, piece)) continue;
      std::array<std::byte*, kPieceLanes> places;
      std::uint64_t last_block = 0, blocks = 0;
      for (std::size_t lane = begin; lane < piece.end; ++lane) {
        places[lane - begin] = nullptr;
        if (!mask.at<bool>(lane)) continue;
        const std::uint64_t at =
            place(base, start + column.at<S>(lane) + step_ * static_cast<S>(lane));
        places[lane - begin] = bounds_.check(at, 1, row * width_ + lane, 1);
        blocks += std::exchange(last_block, at / kBlockBytes) != at / kBlockBytes;
      }
      transferred_ += blocks * kBlockBytes;
      mover_.move_each(row * width_ + begin, std::span(places).first(piece.end - begin));
    }
  }

  const std::size_t element_;
  const std::size_t width_;
  const std::size_t rows_;
  const std::uint64_t scale_;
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
