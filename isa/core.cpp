#include "isa/core.h"

#include <algorithm>
#include <bit>

namespace vaccel::isa {
namespace {

const void* as_pointer(std::uint64_t address) { return std::bit_cast<const void*>(address); }

void require_alignment(std::uint64_t address, std::uint64_t alignment, std::string_view role,
                       std::string_view memory) {
  if (address % alignment != 0) {
    trap(role, ", at ", as_pointer(address), " in ", memory, ", is not aligned to ", alignment,
         " bytes");
  }
}

}  // namespace

void Core::begin_block(const Kernel& kernel, std::span<const std::byte> arguments,
                       std::uint64_t index, std::uint64_t count) {
  private_.assign(kernel.private_bytes, std::byte{});
  std::ranges::copy(kernel.data, std::ranges::copy(arguments, private_.begin()).out);
  block_index = index;
  block_count = count;
  ub_used_ = false;
  frame = {};
  special = {};
  tensors.clear();
  buffers.clear();
  queues.clear();
  flags.clear();
  output.clear();
}

std::byte* Core::gm(std::uint64_t address, std::uint64_t size, std::string_view role,
                    std::uint64_t alignment) {
  return window(OperandKind::kGmIn, address, size, alignment, role).host_address(address);
}

std::byte* Core::flat(std::uint64_t address, std::uint64_t size, std::string_view role) {
  return window(OperandKind::kFlatIn, address, size, 1, role).host_address(address);
}

std::string Core::string_at(std::uint64_t address) {
  constexpr std::size_t kMaxBytes = 1 << 14;
  std::string text;
  while (text.size() < kMaxBytes) {
    const auto letter = read<char>(flat(address + text.size(), 1, "the string"));
    if (letter == '\0') break;
    text += letter;
  }
  return text;
}

Window Core::window(OperandKind space, std::uint64_t address, std::uint64_t size,
                    std::uint64_t alignment, std::string_view role) {
  const bool is_flat = space == OperandKind::kFlatIn || space == OperandKind::kFlatOut;
  const bool is_gm = space == OperandKind::kGmIn || space == OperandKind::kGmOut;
  if (is_gm || (is_flat && address >= kLocalEnd)) {
    const std::span<std::byte> memory = environment.global_memory(address, size, role);
    require_alignment(address, alignment, role, "global memory");
    return Window::over(std::bit_cast<std::uint64_t>(memory.data()), memory, size);
  }
  if (!is_flat || address < kPrivateBase / 2) {
    ub(address, size, role, alignment);
    return Window::over(0, ub_, size);
  }
  const std::uint64_t offset = address - kPrivateBase;
  if (offset > private_.size() || size > private_.size() - offset) {
    trap(role, ", ", size, " bytes at offset ", static_cast<std::int64_t>(offset),
         ", is outside the kernel's ", private_.size(), " bytes of local variables");
  }
  require_alignment(address, alignment, role, "local variables");
  return Window::over(kPrivateBase, private_, size);
}

void Core::reject_ub(std::uint64_t address, std::uint64_t size, std::string_view role,
                     std::uint64_t alignment) const {
  std::string allocation;
  const auto after = std::ranges::upper_bound(buffers, address, {}, &Buffer::address);
  if (after != buffers.begin()) {
    const Buffer& nearest = *std::prev(after);
    allocation = concat("; it starts ", address - nearest.address, " bytes into the ",
                        nearest.bytes, "-byte buffer at offset ", nearest.address);
  }
  if (address <= ub_.size() && size <= ub_.size() - address) {
    trap(role, ", at offset ", address, " of the unified buffer, is not aligned to ", alignment,
         " bytes", allocation);
  }
  trap(role, ", ", size, " bytes at offset ", static_cast<std::int64_t>(address),
       ", is outside the ", ub_.size(), "-byte unified buffer", allocation);
}

}  // namespace vaccel::isa
