// Appends instructions to a kernel. It knows nothing of LLVM, so any front end can use it.
#pragma once

#include <initializer_list>

#include "isa/module.h"

namespace vaccel::isa::lowering {

// A register, mostly of one lane, or an immediate. An integer's type is the signed one.
struct Scalar {
  Operand operand;
  Type type = Type::kI64;

  bool is_constant() const { return operand.form == Operand::Form::kImmediate; }
};

// Keeps the low bits that the type holds.
Scalar constant(Type type, std::uint64_t bits);
// The type that instructions name to read an integer as unsigned. Other types stay.
Type as_unsigned(Type type);

class Builder {
 public:
  Scalar new_register(Type type, std::uint32_t lanes = 1);

  // For an instruction with no result.
  void emit(Opcode opcode, Type type, std::vector<Operand> operands, Type source = Type::kNone);
  // Puts the result in a new register.
  Scalar compute(Opcode opcode, Type type, std::span<const Scalar> inputs,
                 Type source = Type::kNone);
  Scalar compute(Opcode opcode, Type type, std::initializer_list<Scalar> inputs) {
    return compute(opcode, type, std::span(inputs));
  }

  // `cvt`, reading `value` as `source`.
  Scalar convert(Type type, Scalar value, Type source);
  Scalar bitcast(Type type, Scalar value);
  // Adds to an i64, without an instruction where that can be done now.
  Scalar offset(Scalar address, Scalar distance);
  // Gives every target its source's old value, even where a target is another's source.
  void move_all(std::span<const Scalar> targets, std::vector<Scalar> sources);

  Kernel kernel;
  // For the instructions that follow.
  SourceLine line;
};

}  // namespace vaccel::isa::lowering
