#include "isa/verifier.h"

#include <unordered_set>

#include "isa/concat.h"

namespace vaccel::isa {
namespace {

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) throw InvalidModule(concat(parts...));
}

bool is_known(Type type) { return static_cast<std::size_t>(type) < kTypes.size(); }

void verify_type(Type type, TypeSet allowed, std::string_view what) {
  require(is_known(type), "its ", what, " is unknown");
  require(type != Type::kNone || contains(allowed, type), "it needs a ", what);
  require(contains(allowed, type), "it does not take the ", what, ' ', name_of(type));
}

void verify_register(const Kernel& kernel, std::uint64_t index, Type type, std::string_view role) {
  require(index < kernel.registers.size(), role, " is a register that is not declared");
  const Type actual = kernel.registers[index].type;
  require(same_storage(actual, type), role, " must be ", name_of(type), ", not ", name_of(actual));
}

void verify_operand(const Kernel& kernel, const Instruction& instruction, std::size_t position) {
  const OperandInfo& info = info_of(instruction.opcode).operand(position);
  const Operand& operand = instruction.operands[position];
  const Type type = info.type_for(instruction.type, instruction.source);
  if (info.kind == OperandKind::kLabel) {
    require(operand.form == Operand::Form::kLabel && operand.value < kernel.code.size(), info.name,
            " must be a label in the kernel");
  } else if (operand.form == Operand::Form::kRegister) {
    verify_register(kernel, operand.value, type, info.name);
  } else {
    require(!info.written && info.kind != OperandKind::kWhole, info.name, " must be a register");
    require(operand.form == Operand::Form::kImmediate, info.name, " must be a value");
    require(bits_of(type) == 64 || operand.value >> bits_of(type) == 0, info.name, " does not fit ",
            name_of(type));
  }
}

void verify_lanes(const Kernel& kernel, const Instruction& instruction) {
  const InstructionInfo& info = info_of(instruction.opcode);
  const std::uint32_t lanes = info.has_lanes() ? lanes_of(kernel, instruction) : 1;
  const auto check = [&](std::uint64_t index, std::string_view role) {
    const std::uint32_t actual = kernel.registers[index].lanes;
    require(actual == lanes || actual == 1, role, " has ", actual, " lanes, not ", lanes);
  };
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    if (operand.form != Operand::Form::kRegister) continue;
    const OperandInfo& role = info.operand(i);
    const bool is_tile = info.group == Group::kTile;
    const bool has_own_lanes =
        is_tile ? role.kind <= OperandKind::kFixed : role.kind == OperandKind::kWhole;
    if (!has_own_lanes) check(operand.value, role.name);
    require(!is_tile || !info.has_result() || i == 0 || operand != instruction.operands[0],
            role.name, " must not be the register that it writes");
  }
  if (instruction.mask) {
    require(info.has_lanes(), "it takes no mask");
    verify_register(kernel, *instruction.mask, Type::kI1, "the mask");
    check(*instruction.mask, "the mask");
  }
}

void verify_instruction(const Module& module, const Kernel& kernel,
                        const Instruction& instruction) {
  const InstructionInfo& info = info_of(instruction.opcode);
  verify_type(instruction.type, info.types, "type");
  verify_type(instruction.source, info.source_types, "source type");

  const std::size_t count = instruction.operands.size();
  const std::size_t least = info.operands.size() - (info.is_variadic() ? 1 : 0);
  const std::size_t most = info.is_variadic() ? kMaxOperands : least;
  require(count >= least, "it needs ", least, " operands, not ", count);
  require(count <= most, "it takes ", most, " operands, not ", count);
  for (std::size_t i = 0; i < count; ++i) verify_operand(kernel, instruction, i);
  verify_lanes(kernel, instruction);

  const SourceLine line = instruction.line;
  require(line.line == 0 ? line.file == 0 : line.file < module.files.size(),
          "its source file is not declared");
}

void verify_storage(const Kernel& kernel) {
  require(kernel.argument_bytes <= kMaxArgumentBytes, "its arguments pass the limit of ",
          kMaxArgumentBytes, " bytes");
  require(kernel.private_bytes <= kMaxPrivateBytes, "its private memory passes the limit of ",
          kMaxPrivateBytes, " bytes");
  require(kernel.argument_bytes + kernel.data.size() <= kernel.private_bytes,
          "its arguments and data do not fit its private memory");
  std::size_t bytes = 0;
  for (const Register& declared : kernel.registers) {
    verify(declared);
    bytes += std::max<std::size_t>(8, declared.lanes * bytes_of(declared.type));
  }
  require(bytes <= kMaxRegisterBytes, "its registers pass the limit of ", kMaxRegisterBytes,
          " bytes");
}

// `at` follows the instruction that is being verified.
void verify_kernel(const Module& module, const Kernel& kernel, std::optional<std::size_t>& at) {
  verify_storage(kernel);
  require(kernel.code.size() <= kMaxInstructions, "it passes the limit of ", kMaxInstructions,
          " instructions");
  for (std::size_t pc = 0; pc < kernel.code.size(); ++pc) {
    at = pc;
    const Instruction& instruction = kernel.code[pc];
    require(static_cast<std::size_t>(instruction.opcode) < instruction_table().size(),
            "instruction ", pc, " is unknown");
    try {
      verify_instruction(module, kernel, instruction);
    } catch (const InvalidModule& error) {
      require(false, "instruction ", pc, " (", info_of(instruction.opcode).mnemonic,
              "): ", error.what());
    }
  }
  require(!kernel.code.empty() && info_of(kernel.code.back().opcode).ends_run(),
          "it must end with jump, branch or ret");
}

}  // namespace

void verify(const Register& declared) {
  require(is_known(declared.type) && declared.type != Type::kNone && declared.type != Type::kI4,
          "a register has a type that registers cannot have");
  require(declared.lanes >= 1 && declared.lanes <= kMaxLanes, "a register has ", declared.lanes,
          " lanes; it may have 1 to ", kMaxLanes);
}

void verify(const Module& module) {
  std::unordered_set<std::string_view> names;
  for (std::size_t index = 0; index < module.kernels.size(); ++index) {
    const Kernel& kernel = module.kernels[index];
    std::optional<std::size_t> pc;
    try {
      require(!kernel.name.empty(), "it has no name");
      require(names.insert(kernel.name).second, "another kernel has that name");
      verify_kernel(module, kernel, pc);
    } catch (const InvalidModule& error) {
      throw InvalidKernel(concat("kernel ", kernel.name, ": ", error.what()), index, pc);
    }
  }
}

}  // namespace vaccel::isa
