// The block's identity, and byte moves on the scalar unit.

#include <cstring>

#include "isa/core.h"

namespace vaccel::isa::pipe {

void BlockIndex(Core& core, Call& call) { call.result = core.block_index; }
void BlockCount(Core& core, Call& call) { call.result = core.block_count; }

void NextProgram(Core& core, Call& call) {
  std::uint64_t count = 1;
  for (const std::uint64_t length : call.operands<3>()) {
    if (__builtin_mul_overflow(count, length, &count) || count > kMaxPrograms) {
      trap("a grid may have at most ", kMaxPrograms, " programs");
    }
  }
  core.grid = call.operands<3>();
  call.result = core.environment.next_program(count).value_or(~std::uint64_t{0});
}

void DeclareTensor(Core& core, Call& call) {
  constexpr std::size_t kMaxTensors = 4096;
  if (core.tensors.size() == kMaxTensors) trap("a block has at most ", kMaxTensors, " tensors");
  core.tensors.push_back({call[0], call[1], call[2]});
  call.result = core.tensors.size();
}

void CopyBytes(Core& core, Call& call) {
  const auto [to, from, bytes] = call.operands<3>();
  call.amount = bytes;
  if (bytes == 0) return;
  const std::byte* source = core.flat(from, bytes, "the source");
  std::memmove(core.flat(to, bytes, "the destination"), source, bytes);
}

void FillBytes(Core& core, Call& call) {
  const auto [to, value, bytes] = call.operands<3>();
  call.amount = bytes;
  if (bytes == 0) return;
  std::memset(core.flat(to, bytes, "the destination"), static_cast<std::uint8_t>(value), bytes);
}

}  // namespace vaccel::isa::pipe
