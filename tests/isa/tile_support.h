// Runs one tile instruction on given lanes.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "arithmetic_values.h"
#include "jit_support.h"

namespace vaccel::isa {

// The bits of each lane.
using Words = std::vector<std::uint64_t>;

class TileTest : public testing::Test {
 protected:
  std::uint64_t below(std::uint64_t count) { return random_() % count; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Type type_in(TypeSet set) {
    const std::vector<Type> types = types_in(set);
    return types[below(types.size())];
  }
  Words any_bits(Type type, std::size_t lanes) {
    Words words(lanes);
    for (std::uint64_t& word : words) word = random_() & all_ones(type);
    return words;
  }

  // Returns the first operand afterwards. The engines must agree on that and on global memory.
  // Throws Trap.
  Words run(Opcode opcode, Type type, const std::vector<Words>& operands,
            Type source = Type::kNone) {
    const Program program = program_of(kernel_for({opcode, type, source}, operands));
    const auto run_on = [&](Engine engine) {
      std::byte* place = lone_->unified.data();
      for (const Words& words : operands)
        place = std::ranges::copy(std::as_bytes(std::span(words)), place).out;
      lone_->charged = {};
      lone_->run(program, engine);
      Words result(operands[0].size());
      std::memcpy(result.data(), lone_->unified.data(), 8 * result.size());
      return result;
    };
    std::vector<std::byte> other_memory = lone_->global;
    const Words compiled = run_on(Engine::kJit);
    std::swap_ranges(other_memory.begin(), other_memory.end(), lone_->global.begin());
    Words interpreted = run_on(Engine::kInterpreter);
    EXPECT_TRUE(compiled == interpreted && other_memory == lone_->global) << "the engines differ";
    return interpreted;
  }

  void expect_trap(std::string_view words, Opcode opcode, Type type,
                   const std::vector<Words>& operands, Type source = Type::kNone) {
    try {
      run(opcode, type, operands, source);
      ADD_FAILURE() << "it ran, without \"" << words << '"';
    } catch (const Trap& trap) {
      EXPECT_NE(std::string_view(trap.what()).find(words), std::string_view::npos) << trap.what();
    }
  }

  std::uint64_t charged(Cost cost) const { return lone_->charged[static_cast<std::size_t>(cost)]; }

  static constexpr std::size_t kGlobalBytes = 32 << 10;

  const ScopedVariable no_cache_ = without_disk_cache();
  const std::unique_ptr<LoneCore> lone_ = std::make_unique<LoneCore>(kGlobalBytes);
  std::mt19937_64 random_{1};
  // Instructions to put before the one that is tested.
  Draft prologue_;

 private:
  // Operands lie one after another in the unified buffer, 8 bytes to a lane.
  Kernel kernel_for(Instruction tested, const std::vector<Words>& operands) {
    constexpr Type kI64 = Type::kI64;
    const auto cast_for = [](Type type) {
      return type == Type::kI1 ? Opcode::kConvert : Opcode::kBitcast;
    };
    Draft draft = prologue_;
    std::uint64_t start = 0;
    for (const Words& words : operands) {
      const OperandInfo& role = info_of(tested.opcode).operand(tested.operands.size());
      const Type type = signless(role.type_for(tested.type, tested.source));
      const auto lanes = static_cast<std::uint32_t>(words.size());
      if (start != 0 && lanes == 1 && below(4) != 0) {
        tested.operands.push_back(immediate(words[0] & all_ones(type)));
      } else {
        const Operand wide = draft.lane_offsets(lanes);
        draft.emit(Opcode::kAdd, kI64, {wide, wide, immediate(start)});
        draft.emit(Opcode::kLoadUb, kI64, {wide, wide});
        tested.operands.push_back(draft.declare(type, lanes));
        draft.emit(cast_for(type), type, {tested.operands.back(), wide}, kI64);
      }
      start += 8 * words.size();
    }
    draft.code.push_back(tested);

    const auto [type, lanes] = draft.registers[tested.operands[0].value];
    const Operand wide = draft.declare(kI64, lanes);
    draft.emit(cast_for(type), kI64, {wide, tested.operands[0]}, type);
    draft.emit(Opcode::kStoreUb, kI64, {draft.lane_offsets(lanes), wide});
    draft.emit(Opcode::kReturn, Type::kNone, {});
    return draft;
  }
};

inline std::int64_t sign_extended(std::uint64_t bits, Type type) {
  const int spare = 64 - bits_of(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

// For a whole number below 256 in size, which every type holds exactly.
inline std::uint64_t bits_for(std::int64_t number, Type type) {
  if (!is_float(type) || number == 0) return static_cast<std::uint64_t>(number) & all_ones(type);
  const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(number));
  if (type == Type::kF64) return std::bit_cast<std::uint64_t>(static_cast<double>(number));
  if (type == Type::kF16) return (single >> 16 & 0x8000) | ((single >> 13 & 0x3FFFF) - (112 << 10));
  return type == Type::kBf16 ? single >> 16 : single;
}

// Combiner `mode` on the bits of two integers, or on two whole numbers of an i64.
inline std::uint64_t combined(std::uint64_t mode, std::uint64_t a, std::uint64_t b, Type type) {
  const bool is_less =
      contains(type_sets::kSigned, type) ? sign_extended(a, type) < sign_extended(b, type) : a < b;
  const std::array results{a + b, is_less ? b : a, is_less ? a : b, a & b, a | b, a ^ b, b};
  return results.at(mode) & all_ones(type);
}

}  // namespace vaccel::isa
