// Kernels in memory. isa/binary.h and isa/text.h give their stored forms.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "isa/table.h"

namespace vaccel::isa {

// A block sees one flat address space: the unified buffer from 0, its private memory from
// kPrivateBase, and global memory at the addresses that the runtime gave out.
inline constexpr std::uint64_t kPrivateBase = 0x100'0000;
inline constexpr std::uint64_t kLocalEnd = 0x200'0000;

inline constexpr std::size_t kMaxModuleBytes = 256 << 20;
inline constexpr std::size_t kMaxInstructions = 1 << 20;  // In one kernel.
inline constexpr std::size_t kMaxOperands = 64;
inline constexpr std::size_t kMaxLanes = 1 << 20;
inline constexpr std::size_t kMaxRegisterBytes = 64 << 20;  // All of one kernel's together.
inline constexpr std::size_t kMaxArgumentBytes = 32 << 10;
inline constexpr std::size_t kMaxPrivateBytes = 1 << 20;
inline constexpr std::uint64_t kMaxPrograms = std::uint64_t{1} << 40;

// Every lane is 0 when a block starts.
struct Register {
  Type type = Type::kI64;
  std::uint32_t lanes = 1;

  bool operator==(const Register&) const = default;
};

struct Operand {
  enum class Form : std::uint8_t {
    kRegister,   // `value` indexes the kernel's registers.
    kImmediate,  // `value` holds the bits of the operand's type, and zeros above them.
    kLabel,      // `value` indexes the kernel's code.
  };

  Form form = Form::kImmediate;
  std::uint64_t value = 0;

  bool operator==(const Operand&) const = default;
};

struct SourceLine {
  std::uint32_t file = 0;  // Indexes the module's files.
  std::uint32_t line = 0;  // 0 if unknown, and then `file` is 0 too.

  bool operator==(const SourceLine&) const = default;
};

// One that works lane by lane has as many lanes as its result, or for a store as its widest
// operand. Other operands have as many, or one, which every lane then reads.
struct Instruction {
  Opcode opcode = Opcode::kReturn;
  Type type = Type::kNone;
  Type source = Type::kNone;
  std::vector<Operand> operands;
  // An i1 register. Lanes where it is 0 keep their old result and touch no memory.
  std::optional<std::uint32_t> mask;
  SourceLine line;

  bool operator==(const Instruction&) const = default;
};

struct Kernel {
  std::string name;
  // Private memory starts as the launch's arguments, then `data`, then zeros. The arguments take
  // exactly `argument_bytes`.
  std::uint32_t argument_bytes = 0;
  std::vector<std::byte> data;
  std::uint32_t private_bytes = 0;
  std::vector<Register> registers;
  // It starts at the first instruction, and the last one is a jump, branch or ret.
  std::vector<Instruction> code;

  bool operator==(const Kernel&) const = default;
};

struct Module {
  std::vector<std::string> files;
  std::vector<Kernel> kernels;

  bool operator==(const Module&) const = default;
};

// Text, bytes or a Module that is not a valid module.
class InvalidModule : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// These two are for an instruction whose registers exist.
inline std::uint32_t lanes_of(const Kernel& kernel, const Instruction& instruction) {
  std::uint32_t lanes = 1;
  for (const Operand& operand : instruction.operands) {
    if (operand.form != Operand::Form::kRegister) continue;
    lanes = std::max(lanes, kernel.registers[operand.value].lanes);
    if (info_of(instruction.opcode).has_result()) break;
  }
  return lanes;
}

// The scalar unit has one lane, so the vector unit does all that involves more.
inline Pipe pipe_of(const Kernel& kernel, const Instruction& instruction) {
  const InstructionInfo& info = info_of(instruction.opcode);
  const bool is_wide = std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
    return operand.form == Operand::Form::kRegister && kernel.registers[operand.value].lanes > 1;
  });
  return info.has_lanes() && is_wide ? Pipe::kV : info.pipe;
}

}  // namespace vaccel::isa
