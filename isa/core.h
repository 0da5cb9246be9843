// One vector core while it runs one block: all the state that instructions can see.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "isa/concat.h"
#include "isa/engine/frame.h"
#include "isa/module.h"

namespace vaccel::isa {

struct Step;

// A kernel's fault. The engine adds the source line and the mnemonic.
class Trap : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t { kException, kAssertion, kTimeout };

  Trap(Kind trap_kind, const std::string& message) : runtime_error(message), kind(trap_kind) {}

  Kind kind;
  std::string where;
  std::string_view instruction;
};

template <class... Parts>
[[noreturn, gnu::cold]] void trap(const Parts&... parts) {
  throw Trap(Trap::Kind::kException, concat(parts...));
}

// What lies outside the core. Any call may throw, which ends the block.
class Environment {
 public:
  virtual ~Environment() = default;

  // Device memory around the range: all of its allocation that may be used without asking again.
  // Traps, with a message that begins with `role`, unless the whole range is inside.
  virtual std::span<std::byte> global_memory(std::uint64_t address, std::uint64_t size,
                                             std::string_view role) = 0;

  // These let other blocks run. `what` names the wait in the report of a deadlock.
  virtual void wait_until(const std::function<bool()>& ready, std::string_view what) = 0;
  virtual void sync_blocks() = 0;
  // Called now and then in a loop, so that a block can be paused or ended.
  virtual void interrupt() = 0;

  // The core runs in program order. These tell observers what the pipes would overlap.
  virtual void executed(Pipe pipe, Cost cost, std::uint64_t amount) = 0;
  // The block goes on as one of `count` programs, unless all have been given out.
  virtual std::optional<std::uint64_t> next_program(std::uint64_t count) = 0;
  // A token for the point at which `pipe` has done what it holds. 0 stands for the block's start.
  virtual std::uint64_t signal(Pipe pipe) = 0;
  virtual void await(Pipe pipe, std::uint64_t token) = 0;
};

inline constexpr std::uint64_t kBlockBytes = 32;    // The unit of strides and of alignment.
inline constexpr std::uint64_t kRepeatBytes = 256;  // What one vector repeat covers.

constexpr std::uint64_t repeats_for(std::uint64_t bytes) {
  return (bytes + kRepeatBytes - 1) / kRepeatBytes;
}

struct VectorMask {
  std::uint64_t high = ~std::uint64_t{0};
  std::uint64_t low = ~std::uint64_t{0};
  bool counter = false;
};

// The values of the state below when a block starts.
struct SpecialRegisters {
  VectorMask mask;
  // What the latest compare left for a select.
  std::array<std::byte, 16> compare_mask{};
  // The scale of dequantising casts, as f32 bits.
  std::uint64_t dequant_scale = 0x3F80'0000;
  // Left by reductions and compressions for the scalar unit to read.
  std::uint64_t accumulator = 0;
  std::uint64_t extreme = 0;
  std::uint64_t kept_count = 0;
  // How many records the latest merge took from each list, in 16 bits each.
  std::uint64_t merged_counts = 0;
  // How copies to global memory combine with what is there, and on which type; 0 overwrites.
  std::uint64_t atomic_operation = 0;
  Type atomic_type = Type::kNone;
  // The bits that padding copies fill with.
  std::uint64_t pad_value = 0;
};

struct Buffer {
  std::uint64_t address;
  std::uint64_t bytes;
  bool free = true;
  std::uint64_t token = 0;  // When its last user is done with it.
};

struct Queue {
  std::size_t first_buffer;
  std::size_t buffer_count;
  std::uint64_t depth;
  Pipe producer;
  Pipe consumer;
  std::size_t next_to_try = 0;
  std::vector<std::size_t> enqueued;
};

struct RaisedFlag {
  Pipe from;
  Pipe to;
  std::uint64_t id;
  std::uint64_t token;
};

// What a `tensor` instruction declared.
struct TensorRange {
  std::uint64_t start;
  std::uint64_t bytes;
  std::uint64_t name;         // The address of a string.
  bool is_on_device = false;  // Set at the first access.
};

// For a tensor that has only a name.
inline constexpr std::uint64_t kUnknownSize = ~std::uint64_t{0};

// Reusable for one block after another. Not thread-safe.
class Core {
 public:
  // `unified_buffer` is 64-byte aligned. It and `outside` must outlive the core.
  Core(std::span<std::byte> unified_buffer, Environment& outside)
      : environment(outside), ub_(unified_buffer) {}

  // Clears everything but the unified buffer, which keeps old data as the chip's does.
  // `arguments` has the size that the kernel declares.
  void begin_block(const Kernel& kernel, std::span<const std::byte> arguments, std::uint64_t index,
                   std::uint64_t count);

  std::span<std::byte> unified_buffer() const { return ub_; }
  // Whether the block has read or written it yet.
  bool has_used_unified_buffer() const { return ub_used_; }

  // Each gives the host address of `size` bytes, or traps. `role` is as "the source".
  std::byte* ub(std::uint64_t address, std::uint64_t size, std::string_view role,
                std::uint64_t alignment = kBlockBytes) const {
    if (address > ub_.size() || size > ub_.size() - address || address % alignment != 0)
        [[unlikely]] {
      reject_ub(address, size, role, alignment);
    }
    ub_used_ = true;
    return ub_.data() + address;
  }
  std::byte* gm(std::uint64_t address, std::uint64_t size, std::string_view role,
                std::uint64_t alignment = 1);
  std::byte* flat(std::uint64_t address, std::uint64_t size, std::string_view role);

  // Up to its null byte, and cut at 16 KiB.
  std::string string_at(std::uint64_t address);

  // The whole memory around an access to `space`, which is an address's OperandKind. Traps as
  // above.
  Window window(OperandKind space, std::uint64_t address, std::uint64_t size,
                std::uint64_t alignment, std::string_view role);

  Environment& environment;
  Frame frame{};
  // Whether new buffers are filled with NaN, and tile accesses are held to their tensors.
  bool checks = true;

  std::uint64_t block_index = 0;
  std::uint64_t block_count = 0;
  // The lengths that next_program was last given.
  std::array<std::uint64_t, 3> grid{};
  SpecialRegisters special;
  std::vector<TensorRange> tensors;
  std::vector<Buffer> buffers;  // In order of address.
  std::vector<Queue> queues;
  std::vector<RaisedFlag> flags;
  // What the block has printed.
  std::string output;
  // The engine's own.
  const Step* resume = nullptr;
  std::vector<std::byte> register_storage;

 private:
  [[noreturn]] void reject_ub(std::uint64_t address, std::uint64_t size, std::string_view role,
                              std::uint64_t alignment) const;

  std::span<std::byte> ub_;
  mutable bool ub_used_ = false;
  std::vector<std::byte> private_;
};

// One execution of a pipe instruction. Its semantics are the function
//
//   void pipe::Name(Core& core, Call& call);
//
// which may trap, and must be safe for any operand values.
class Call {
 public:
  Call(Type call_type, Type call_source, const std::byte* registers,
       std::span<const std::uint32_t> offsets)
      : type(call_type), source(call_source), registers_(registers), offsets_(offsets) {}

  // The operands that are read, in the table's order.
  std::size_t size() const { return offsets_.size(); }
  std::uint64_t operator[](std::size_t position) const {
    return read<std::uint64_t>(registers_ + offsets_[position]);
  }

  // For `const auto [a, b] = call.operands<2>();`.
  template <std::size_t kCount>
  std::array<std::uint64_t, kCount> operands() const {
    std::array<std::uint64_t, kCount> values;
    for (std::size_t i = 0; i < kCount; ++i) values[i] = (*this)[i];
    return values;
  }

  const Type type;
  const Type source;
  // For the written register, if the row has one.
  std::uint64_t result = 0;
  // How much was done, in the unit of the row's Cost.
  std::uint64_t amount = 1;

 private:
  const std::byte* registers_;
  std::span<const std::uint32_t> offsets_;
};

}  // namespace vaccel::isa
