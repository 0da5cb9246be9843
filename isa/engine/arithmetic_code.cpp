// Instantiates each arithmetic instruction for the interpreter: once for a scalar, once as a loop.

#include <utility>

#include "isa/engine/step.h"
#include "isa/semantics/arithmetic.h"
#include "isa/semantics/vector_lanes.h"

namespace vaccel::isa {
namespace {

using namespace type_sets;

// An i1 is a byte that holds 0 or 1. Reading it as one lets loops over it be vectorised.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <auto kApply, class Result, class... Inputs, std::size_t... kPosition>
constexpr ArithmeticCode code_for(Result (* /*signature*/)(Inputs...),
                                  std::index_sequence<kPosition...> /*positions*/) {
  return {
      [](const Step* step, std::byte* registers, Core& /*core*/) {
        write(registers + step->at[0],
              kApply(read<Inputs>(registers + step->at[kPosition + 1])...));
        return step + 1;
      },
      [](std::byte* result, const std::byte* const* inputs, std::size_t lanes) {
        const std::array from{inputs[kPosition]...};
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 2
#endif
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          write<Stored<Result>>(
              result + lane * sizeof(Result),
              kApply(read<Stored<Inputs>>(from[kPosition] + lane * sizeof(Inputs))...));
        }
      },
  };
}

// Compilers do not vectorise conversions of f16, so an instruction that computes in f32 takes its
// operands through buffers of that type. `kWide` is the same instruction for f32.
template <auto kApply, auto kWide, class Result, class... Inputs, std::size_t... kPosition>
constexpr LaneLoop loop_through_f32(Result (* /*signature*/)(Inputs...),
                                    std::index_sequence<kPosition...> /*positions*/) {
  return [](std::byte* result, const std::byte* const* inputs, std::size_t count) {
    constexpr std::size_t kBatch = 32;
    constexpr std::array kIsHalf{std::same_as<Inputs, Half>...};
    std::size_t done = 0;
    for (; done + kBatch <= count; done += kBatch) {
      std::array from{inputs[kPosition] + done * sizeof(Inputs)...};
      alignas(32) std::array<std::array<std::byte, kBatch * sizeof(float)>, from.size() + 1> wide;
      for (std::size_t i = 0; i < from.size(); ++i) {
        if (!kIsHalf[i]) continue;
        for (std::size_t group = 0; group < kBatch / lanes::kLanes; ++group) {
          write(&wide[i][group * sizeof(lanes::Floats)], lanes::load<Type::kF16>(from[i], group));
        }
        from[i] = wide[i].data();
      }
      constexpr LaneLoop kLoop = code_for<kWide>(kWide, positions_of(kWide)).loop;
      std::byte* const to = result + done * sizeof(Result);
      kLoop(std::same_as<Result, Half> ? wide.back().data() : to, from.data(), kBatch);
      if constexpr (std::same_as<Result, Half>) {
        for (std::size_t group = 0; group < kBatch / lanes::kLanes; ++group) {
          const auto values = lanes::load<Type::kF32>(wide.back().data(), group);
          write(to + group * sizeof(__m128i), _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
        }
      }
    }
    const std::array rest{inputs[kPosition] + done * sizeof(Inputs)...};
    code_for<kApply>(kApply, positions_of(kApply))
        .loop(result + done * sizeof(Result), rest.data(), count - done);
  };
}

// The host divides integers one at a time, but doubles by the vector, and exactly enough where the
// operands are those of an index: from 0 to 2^31 - 1.
template <class T, auto kApply, bool kGivesRemainder>
void divide_indices(std::byte* result, const std::byte* const* inputs, std::size_t count) {
  const std::byte *const a = inputs[0], *const b = inputs[1];
  Bits<T> seen = 0;
  for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
    seen |= read<Bits<T>>(a + at) | read<Bits<T>>(b + at) | (read<Bits<T>>(b + at) - 1);
  }
  if (seen >> 31 != 0)
    return code_for<kApply>(kApply, positions_of(kApply)).loop(result, inputs, count);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
    const auto x = static_cast<std::int32_t>(read<T>(a + at)),
               y = static_cast<std::int32_t>(read<T>(b + at));
    const auto quotient = static_cast<std::int32_t>(static_cast<double>(x) / y);
    write(result + at, static_cast<T>(kGivesRemainder ? x - quotient * y : quotient));
  }
}

constexpr Type as_f32(Type type) { return type == Type::kF16 ? Type::kF32 : type; }

// Those that only move bits are vectorised as they are, and keep a NaN's payload. A conversion to
// f16 from a wider type than f32 must not round twice.
constexpr bool computes_f16_in_f32(Opcode opcode, Type type, Type source) {
  constexpr std::array kMoves{Opcode::kMov, Opcode::kSelect, Opcode::kBitcast, Opcode::kNeg,
                              Opcode::kAbs, Opcode::kMin,    Opcode::kMax};
  if (std::ranges::count(kMoves, opcode) != 0) return false;
  return source == Type::kF16 ||
         (type == Type::kF16 && (source == Type::kNone || source == Type::kF32));
}

template <template <class...> class Operation, Opcode kOpcode, TypeSet kTypeSet, TypeSet kSourceSet>
ArithmeticCode select(const Instruction& instruction) {
  return visit_type<kTypeSet>(instruction.type, [&]<Type kType>() {
    return visit_type<kSourceSet>(instruction.source, []<Type kSource>() {
      constexpr auto kApply =
          &decltype(arithmetic::instantiate<Operation, kType, kSource>())::apply;
      ArithmeticCode code = code_for<kApply>(kApply, positions_of(kApply));
      if constexpr (kOpcode == Opcode::kSelect && kType == Type::kI1) {
        // Compilers vectorise a choice between bytes, but not one between booleans.
        constexpr auto kOfBytes = &arithmetic::Select<std::int8_t>::apply;
        code.loop = code_for<kOfBytes>(kOfBytes, positions_of(kOfBytes)).loop;
      }
      if constexpr (computes_f16_in_f32(kOpcode, kType, kSource)) {
        constexpr auto kWide =
            &decltype(arithmetic::instantiate<Operation, as_f32(kType), as_f32(kSource)>())::apply;
        code.loop = loop_through_f32<kApply, kWide>(kApply, positions_of(kApply));
      }
      if constexpr ((kOpcode == Opcode::kDiv || kOpcode == Opcode::kRem) && !is_float(kType) &&
                    bits_of(kType) >= 32) {
        code.loop = divide_indices < Host<kType>, kApply, kOpcode == Opcode::kRem > ;
      }
      return code;
    });
  });
}

}  // namespace

ArithmeticCode arithmetic_code(const Instruction& instruction) {
  static constexpr std::array kSelectors{
#define VACCEL_INSTRUCTION(name, mnemonic, pipe, cost, types, sources, ...) \
  &select<arithmetic::name, Opcode::k##name, (types), (sources)>,
#include "isa/table/arithmetic.inc"
#undef VACCEL_INSTRUCTION
  };
  return kSelectors.at(static_cast<std::size_t>(instruction.opcode))(instruction);
}

}  // namespace vaccel::isa
