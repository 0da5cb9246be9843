// Modules that verify, drawn from the whole instruction table, with every field in use.
#pragma once

#include <random>

#include "isa/module.h"

namespace vaccel::isa {

class RandomModules {
 public:
  explicit RandomModules(std::uint64_t seed) : random_(seed) {}

  Module next() {
    Module module;
    for (auto left = below(4); left != 0; --left) module.files.push_back(name());
    for (auto left = 1 + below(2); left != 0; --left) {
      module.kernels.push_back(kernel(name() + std::to_string(left), module.files.size()));
    }
    return module;
  }

 private:
  std::uint64_t below(std::uint64_t end) { return random_() % end; }

  std::string name() {
    constexpr std::string_view kLetters = "ak_.$-0:;%@/ \"\\\r\n";
    std::string text(below(5), '\0');
    for (char& letter : text) {
      letter = below(4) == 0 ? static_cast<char>(random_()) : kLetters[below(kLetters.size())];
    }
    return text;
  }

  Type type_from(TypeSet set) {
    for (;;) {
      if (const auto type = static_cast<Type>(below(kTypes.size())); contains(set, type)) {
        return type;
      }
    }
  }

  // Leans toward addresses, small numbers of either sign, and the edges of the float formats.
  std::uint64_t bits(Type type) {
    const std::array<std::uint64_t, 6> choices{random_(),
                                               below(8),
                                               32 * below(64),
                                               kPrivateBase + 8 * below(8),
                                               ~std::uint64_t{0} << below(64),
                                               random_() >> below(64)};
    return choices[below(choices.size())] & ~std::uint64_t{0} >> (64 - bits_of(type));
  }

  std::uint32_t register_of(Kernel& kernel, Register shape) {
    const auto found = std::ranges::find(kernel.registers, shape);
    if (found != kernel.registers.end() && below(4) != 0) {
      return static_cast<std::uint32_t>(found - kernel.registers.begin());
    }
    kernel.registers.push_back(shape);
    return static_cast<std::uint32_t>(kernel.registers.size() - 1);
  }

  Instruction instruction(Kernel& kernel, const InstructionInfo& info) {
    Instruction made{info.opcode, type_from(info.types), type_from(info.source_types)};
    const auto lanes = static_cast<std::uint32_t>(info.has_lanes() ? 1 + below(2) * below(70) : 1);
    const std::size_t count = info.operands.size() + (info.is_variadic() ? below(4) - 1 : 0);
    for (std::size_t i = 0; i < count; ++i) {
      const OperandInfo& operand = info.operand(i);
      const Type type = operand.type_for(made.type, made.source);
      if (operand.kind == OperandKind::kLabel) {
        made.operands.push_back({Operand::Form::kLabel, below(kernel.code.size())});
      } else if (info.group == Group::kTile && operand.kind <= OperandKind::kFixed) {
        made.operands.push_back(
            {Operand::Form::kRegister, register_of(kernel, {type, 1U << below(3) * 2})});
      } else if (operand.written || operand.kind == OperandKind::kWhole || below(3) == 0) {
        made.operands.push_back({Operand::Form::kRegister, register_of(kernel, {type, lanes})});
      } else {
        made.operands.push_back({Operand::Form::kImmediate, bits(type)});
      }
    }
    // Such an instruction may not write a register that it reads.
    if (info.group == Group::kTile && info.has_result()) {
      const Register shape = kernel.registers[made.operands[0].value];
      made.operands[0].value = kernel.registers.size();
      kernel.registers.push_back(shape);
    }
    if (info.has_lanes() && below(3) == 0) {
      made.mask = register_of(kernel, {Type::kI1, lanes_of(kernel, made)});
    }
    return made;
  }

  Kernel kernel(std::string kernel_name, std::size_t files) {
    Kernel made{std::move(kernel_name), static_cast<std::uint32_t>(below(40))};
    made.data.resize(below(2) * below(80));
    for (std::byte& byte : made.data) byte = static_cast<std::byte>(random_());
    made.private_bytes = made.argument_bytes + made.data.size() + below(64);
    made.code.resize(1 + below(12));
    const auto table = instruction_table();
    for (Instruction& slot : made.code) {
      if (&slot != &made.code.back()) slot = instruction(made, table[below(table.size())]);
      if (files != 0 && below(3) != 0) {
        slot.line = {static_cast<std::uint32_t>(below(files)),
                     static_cast<std::uint32_t>(bits(Type::kI32) | 1)};
      }
    }
    return made;
  }

  std::mt19937_64 random_;
};

}  // namespace vaccel::isa
