// Copies into, out of and within the unified buffer.

#include <algorithm>
#include <cstring>

#include "isa/round_up.h"
#include "isa/semantics/transfer_atomic.h"
#include "isa/streaming.h"

namespace vaccel::isa::pipe {
namespace {

constexpr std::uint64_t kMaxBursts = 4095;
// Larger than any memory, yet small enough that no sum or product below can overflow.
constexpr std::uint64_t kMaxLength = std::uint64_t{1} << 44;

// Where the bursts lie on one side of a copy, in bytes.
struct Bursts {
  std::uint64_t count;
  std::uint64_t length;
  std::uint64_t gap;

  std::uint64_t pitch() const { return length + gap; }
  std::uint64_t extent() const { return count * pitch() - gap; }
};

// The operands that all copies share. A lone burst has no gap, whatever the operand holds.
struct Shape {
  explicit Shape(const Call& call)
      : bursts(call[2]),
        length(call[3]),
        to_gap(bursts > 1 ? call[4] : 0),
        from_gap(bursts > 1 ? call[5] : 0) {
    if (bursts > kMaxBursts) trap("a copy has at most ", kMaxBursts, " bursts, not ", bursts);
    if (const std::uint64_t most = std::max({length, to_gap, from_gap}); most > kMaxLength) {
      trap("a copy's length or gap of ", most, " is larger than any memory");
    }
  }

  bool empty() const { return bursts == 0 || length == 0; }

  std::uint64_t bursts;
  std::uint64_t length;
  std::uint64_t to_gap;
  std::uint64_t from_gap;
};

// `element` is a power of two, and the pattern starts at `to`.
void fill(std::byte* to, std::uint64_t bytes, std::uint64_t value, std::uint64_t element) {
  for (std::uint64_t width = element; width < sizeof value; width *= 2) {
    value = (value & ((std::uint64_t{1} << 8 * width) - 1)) | value << 8 * width;
  }
  for (; bytes >= sizeof value; bytes -= sizeof value, to += sizeof value) write(to, value);
  std::memcpy(to, &value, bytes);
}

}  // namespace

void CopyIn(Core& core, Call& call) {
  const Shape shape(call);
  const std::uint64_t element = bytes_of(call.type);
  if (const std::uint64_t most = std::max(call[6], call[7]);
      most > kBlockBytes || most * element > kBlockBytes) {
    trap("padding of ", most, " elements of ", element, " bytes is more than ", kBlockBytes,
         " bytes");
  }
  call.amount = shape.bursts * shape.length;
  if (shape.empty()) return;

  const std::uint64_t left = call[6] * element;
  const std::uint64_t padding = left + call[7] * element;
  const Bursts written{shape.bursts, round_up(shape.length + padding, kBlockBytes),
                       shape.to_gap * kBlockBytes};
  const Bursts source{shape.bursts, shape.length, shape.from_gap};
  std::byte* const to = core.ub(call[0], written.extent(), "the destination");
  const std::byte* const from = core.gm(call[1], source.extent(), "the source");

  for (std::uint64_t i = 0; i < shape.bursts; ++i) {
    std::byte* const burst = to + i * written.pitch();
    copy_and_prefetch(burst + left, from + i * source.pitch(), shape.length, source.pitch());
    if (written.length == shape.length) continue;
    const std::uint64_t value = padding == 0 ? read<std::uint64_t>(burst) : core.special.pad_value;
    fill(burst, left, value, element);
    fill(burst + left + shape.length, written.length - left - shape.length, value, element);
  }
}

void CopyOut(Core& core, Call& call) {
  const Shape shape(call);
  call.amount = shape.bursts * shape.length;
  if (shape.empty()) return;

  const Bursts written{shape.bursts, shape.length, shape.to_gap};
  const Bursts source{shape.bursts, round_up(shape.length, kBlockBytes),
                      shape.from_gap * kBlockBytes};
  const std::byte* const from = core.ub(call[1], source.extent(), "the source");
  const Window memory =
      core.window(OperandKind::kGmOut, call[0], written.extent(), 1, "the destination");
  std::byte* const to = memory.host_address(call[0]);

  const StreamingWriter writer(memory.positions);
  for (std::uint64_t i = 0; i < shape.bursts; ++i) {
    if (core.special.atomic_operation == 0) {
      writer.copy(to + i * written.pitch(), from + i * source.pitch(), shape.length);
    } else {
      combine_atomically(core.special, to + i * written.pitch(), from + i * source.pitch(),
                         shape.length);
    }
  }
}

void CopyLocal(Core& core, Call& call) {
  const Shape shape(call);
  const std::uint64_t bytes = shape.length * kBlockBytes;
  call.amount = repeats_for(shape.bursts * bytes);
  if (shape.empty()) return;

  const Bursts written{shape.bursts, bytes, shape.to_gap * kBlockBytes};
  const Bursts source{shape.bursts, bytes, shape.from_gap * kBlockBytes};
  std::byte* const to = core.ub(call[0], written.extent(), "the destination");
  const std::byte* const from = core.ub(call[1], source.extent(), "the source");
  for (std::uint64_t i = 0; i < shape.bursts; ++i) {
    std::memmove(to + i * written.pitch(), from + i * source.pitch(), bytes);
  }
}

void FillGm(Core& core, Call& call) {
  const auto [address, value, count] = call.operands<3>();
  if (count > kMaxLength) trap("a fill of ", count, " elements is larger than any memory");
  const std::uint64_t element = bytes_of(call.type);
  call.amount = count * element;
  if (count == 0) return;
  fill(core.gm(address, call.amount, "the destination", element), call.amount, value, element);
}

void SetPad(Core& core, Call& call) { core.special.pad_value = call[0]; }

}  // namespace vaccel::isa::pipe
