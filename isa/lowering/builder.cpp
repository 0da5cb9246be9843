#include "isa/lowering/builder.h"

#include <unordered_set>

namespace vaccel::isa::lowering {
namespace {

Type as_signed(Type type) {
  const bool is_unsigned = contains(type_sets::kIntegers & ~type_sets::kSigned, type);
  return is_unsigned ? static_cast<Type>(static_cast<int>(type) - 1) : type;
}

}  // namespace

Scalar constant(Type type, std::uint64_t bits) {
  const int spare = 64 - bits_of(type);
  return {{Operand::Form::kImmediate, bits << spare >> spare}, type};
}

// Each unsigned type follows its signed one.
Type as_unsigned(Type type) {
  return contains(type_sets::kSigned, type) ? static_cast<Type>(static_cast<int>(type) + 1) : type;
}

Scalar Builder::new_register(Type type, std::uint32_t lanes) {
  kernel.registers.push_back({as_signed(type), lanes});
  return {{Operand::Form::kRegister, kernel.registers.size() - 1}, as_signed(type)};
}

void Builder::emit(Opcode opcode, Type type, std::vector<Operand> operands, Type source) {
  kernel.code.push_back({opcode, type, source, std::move(operands), std::nullopt, line});
}

Scalar Builder::compute(Opcode opcode, Type type, std::span<const Scalar> inputs, Type source) {
  const Scalar result = new_register(info_of(opcode).operands.front().type_for(type, source));
  std::vector<Operand> operands{result.operand};
  for (const Scalar& input : inputs) operands.push_back(input.operand);
  emit(opcode, type, std::move(operands), source);
  return result;
}

Scalar Builder::convert(Type type, Scalar value, Type source) {
  if (same_storage(type, source)) return value;
  return compute(Opcode::kConvert, type, {&value, 1}, source);
}

Scalar Builder::bitcast(Type type, Scalar value) {
  if (type == value.type) return value;
  if (value.is_constant()) return constant(type, value.operand.value);
  return compute(Opcode::kBitcast, type, {&value, 1}, value.type);
}

Scalar Builder::offset(Scalar address, Scalar distance) {
  if (distance.is_constant() && distance.operand.value == 0) return address;
  if (address.is_constant() && distance.is_constant()) {
    return constant(Type::kI64, address.operand.value + distance.operand.value);
  }
  return compute(Opcode::kAdd, Type::kI64, {address, distance});
}

void Builder::move_all(std::span<const Scalar> targets, std::vector<Scalar> sources) {
  std::unordered_set<std::uint64_t> overwritten;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    Scalar& source = sources[i];
    if (!source.is_constant() && overwritten.contains(source.operand.value)) {
      const Scalar saved = new_register(source.type, kernel.registers[source.operand.value].lanes);
      emit(Opcode::kMov, source.type, {saved.operand, source.operand});
      source = saved;
    }
    overwritten.insert(targets[i].operand.value);
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].operand == sources[i].operand) continue;
    emit(Opcode::kMov, targets[i].type, {targets[i].operand, sources[i].operand});
  }
}

}  // namespace vaccel::isa::lowering
