// Instructions that exchange rows and columns.
#include "isa/semantics/transpose.h"

#include <cstring>

#include "isa/semantics/operand_checks.h"
#include "isa/semantics/vector_access.h"

namespace vaccel::isa {
namespace {

using namespace type_sets;

constexpr std::size_t kSide = 16;

template <class T>
void transpose_dense(std::byte* to, const std::byte* from, std::uint64_t rows,
                     std::uint64_t columns) {
  const auto pitch = [](std::uint64_t length) {
    return static_cast<std::ptrdiff_t>(length * sizeof(T));
  };
  transpose<T>({to, pitch(rows)}, {from, pitch(columns)}, rows, columns);
}

// Sixteen blocks that move on together from one repeat to the next.
class BlockList {
 public:
  BlockList(Core& core, std::uint64_t list, std::uint64_t repeat, std::uint64_t stride,
            std::string_view role)
      : step_(stride * kBlockBytes) {
    require_at_most(stride, kMaxStride, "a stride");
    using Addresses = std::array<std::uint64_t, kSide>;
    const auto addresses =
        read<Addresses>(core.flat(list, sizeof(Addresses), "a list of addresses"));
    // The chip moves a lone repeat on by one stride.
    const std::uint64_t skipped = repeat == 1 ? step_ : 0;
    for (std::size_t i = 0; i < kSide; ++i) {
      first_[i] = core.ub(addresses[i] + skipped, (repeat - 1) * step_ + kBlockBytes, role);
    }
  }

  std::byte* block(std::uint64_t repeat, std::size_t index) const {
    return first_[index] + repeat * step_;
  }

 private:
  std::uint64_t step_;
  std::array<std::byte*, kSide> first_;
};

}  // namespace

namespace pipe {

void TransposeSquare(Core& core, Call& call) {
  using Square = std::array<std::byte, kSide * kBlockBytes>;
  const auto [to, from] = call.operands<2>();
  const auto square = read<Square>(core.ub(from, sizeof(Square), "the source"));
  transpose_dense<std::uint16_t>(core.ub(to, sizeof(Square), "the destination"), square.data(),
                                 kSide, kSide);
  call.amount = sizeof(Square) / kRepeatBytes;
}

void TransposePlanes(Core& core, Call& call) {
  visit_by_size<kI8 | kI16 | kI32>(call.type, [&]<class T>() {
    const auto [to, from, planes, rows, columns] = call.operands<5>();
    const std::uint64_t size = array_bytes(call.type, rows, columns, planes);
    std::byte* result = core.ub(to, size, "the destination");
    const std::byte* source = core.ub(from, size, "the source");
    require_apart({result, size}, {source, size});
    for (std::uint64_t done = 0; done < size; done += size / planes) {
      transpose_dense<T>(result + done, source + done, rows, columns);
    }
    call.amount = (size + kRepeatBytes - 1) / kRepeatBytes;
  });
}

void TransposeLists(Core& core, Call& call) {
  visit_by_size<kI8 | kI16 | kI32>(call.type, [&]<class T>() {
    const auto [to, from, repeat, to_stride, from_stride, to_high, from_high] = call.operands<7>();
    require_at_most(repeat, kMaxRepeats, "the repeat count");
    call.amount = repeat * kSide / kBlocksPerRepeat;
    if (repeat == 0) return;
    const BlockList results(core, to, repeat, to_stride, "a destination");
    const BlockList sources(core, from, repeat, from_stride, "a source");
    // Bytes use half of each block.
    constexpr std::size_t kUsed = sizeof(T) == 1 ? kSide : kBlockBytes;
    const std::size_t to_start = to_high != 0 ? kBlockBytes - kUsed : 0;
    const std::size_t from_start = from_high != 0 ? kBlockBytes - kUsed : 0;
    std::array<std::byte, kSide * kUsed> before;
    std::array<std::byte, kSide * kUsed> after;
    for (std::uint64_t r = 0; r < repeat; ++r) {
      for (std::size_t i = 0; i < kSide; ++i) {
        std::memcpy(&before[i * kUsed], sources.block(r, i) + from_start, kUsed);
      }
      transpose_dense<T>(after.data(), before.data(), kSide, kUsed / sizeof(T));
      for (std::size_t i = 0; i < kSide; ++i) {
        std::memcpy(results.block(r, i) + to_start, &after[i * kUsed], kUsed);
      }
    }
  });
}

}  // namespace pipe
}  // namespace vaccel::isa
