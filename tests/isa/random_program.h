// Short random kernels, drawn from the instruction table. They are valid, but may trap or loop for
// ever. One that reaches its end prints every scalar that its random instructions wrote.
#pragma once

#include <cstring>
#include <set>
#include <utility>

#include "arithmetic_values.h"
#include "isa/engine/layout.h"
#include "jit_support.h"

namespace vaccel::isa {

class RandomProgram {
 public:
  // Only wild operands reach past these bytes of the unified buffer or of global memory.
  static constexpr std::size_t kRegionBytes = 8 << 10;
  static constexpr std::size_t kMemoryBytes = kTypes.size() * kRegionBytes;

  // What both memories should start as: for each type, a region with a value in every 8 bytes.
  static std::vector<std::byte> initial_memory() {
    RandomProgram source(0, 0);
    std::vector<std::byte> memory(kMemoryBytes);
    for (std::size_t at = kRegionBytes; at < memory.size(); at += 8) {
      const std::uint64_t bits = source.bits(static_cast<Type>(at / kRegionBytes));
      std::memcpy(&memory[at], &bits, 8);
    }
    return memory;
  }

  // Consecutive seeds go through all the table's rows.
  static Kernel draw(std::uint64_t seed, std::uint64_t global_address, std::size_t length) {
    const auto table = instruction_table();
    return RandomProgram(seed, global_address).write(table[seed % table.size()], length);
  }

 private:
  static constexpr std::size_t kPrivateBytes = 1 << 10;
  static constexpr std::size_t kPrintedAtOnce = 32;

  RandomProgram(std::uint64_t seed, std::uint64_t global_address)
      : random_(seed), global_address_(global_address) {}

  std::uint64_t below(std::uint64_t count) { return random_() % count; }
  bool one_in(std::uint64_t count) { return below(count) == 0; }
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  // The program.

  Kernel write(const InstructionInfo& featured, std::size_t length) {
    if (one_in(5)) width_ = one_of<std::uint32_t>({2, 3, 8, 33, 64, 513});
    wild_odds_ = 10 * length;
    const std::size_t featured_at = below(length);
    struct Loop {
      Operand start, counter;
    };
    std::vector<Loop> loops;
    for (std::size_t i = 0; i < length; ++i) {
      if (loops.size() < 2 && one_in(10)) {
        const Operand counter = body_.declare(Type::kI64);
        body_.emit(Opcode::kMov, Type::kI64, {counter, immediate(0)});
        loops.push_back({body_.here(), counter});
      }
      add(i == featured_at ? featured : draw_row());
      for (; !loops.empty() && (i + 1 == length || one_in(4)); loops.pop_back()) {
        body_.close_loop(loops.back().start, loops.back().counter,
                         one_in(length / 3 + 1) ? 150 + below(100) : 2 + below(3));
      }
    }
    aim_jumps();
    print_results();
    body_.emit(Opcode::kReturn, Type::kNone, {});

    for (Instruction& instruction : body_.code) {
      for (Operand& operand : instruction.operands) {
        if (operand.form == Operand::Form::kLabel) operand.value += prologue_.size();
      }
    }
    body_.code.insert(body_.code.begin(), prologue_.begin(), prologue_.end());
    body_.private_bytes = static_cast<std::uint32_t>(kPrivateBytes + body_.data.size());
    body_.data.insert(body_.data.begin(), kPrivateBytes, std::byte{});
    return body_;
  }

  // Few pipe instructions, since they often trap, and few that skip the rest.
  const InstructionInfo& draw_row() {
    if (one_in(12)) return info_of(Opcode::kBranch);
    const bool any = one_in(wild_odds_ / 2);
    const std::size_t rows =
        any ? instruction_table().size() : static_cast<std::size_t>(Opcode::kJump);
    // Conversions have by far the most variants.
    return one_in(6) ? info_of(Opcode::kConvert) : instruction_table()[below(rows)];
  }

  // Mostly a little way forward. Loops that result need not be reducible, nor end.
  void aim_jumps() {
    starts_.push_back(body_.code.size());
    for (const auto& [pc, next] : jumps_) {
      for (Operand& operand : body_.code[pc].operands) {
        if (operand.form != Operand::Form::kLabel) continue;
        operand.value = one_in(wild_odds_ / 8 + 1)
                            ? below(body_.code.size())
                            : starts_[std::min(next + below(3), starts_.size() - 1)];
      }
    }
  }

  void print_results() {
    std::vector<Operand> values;
    for (const std::uint64_t index : results_) {
      const Type type = body_.registers[index].type;
      values.push_back(body_.declare(Type::kI64));
      body_.emit(type == Type::kI1 ? Opcode::kConvert : Opcode::kBitcast, Type::kI64,
                 {values.back(), {Operand::Form::kRegister, index}}, type);
      if (values.size() < kPrintedAtOnce && index != *results_.rbegin()) continue;
      values.insert(values.begin(), format_for(values.size()));
      body_.emit(find_instruction("print")->opcode, Type::kNone, std::exchange(values, {}));
    }
  }

  Operand format_for(std::size_t values) {
    const Operand address = immediate(kPrivateBase + kPrivateBytes + body_.data.size());
    for (std::size_t i = 0; i < values; ++i) {
      for (const char letter : std::string_view("%lx ")) body_.data.push_back(std::byte(letter));
    }
    body_.data.emplace_back();
    return address;
  }

  // Instructions.

  // Prefers types that earlier results have, so that instructions feed each other.
  Type draw_type(TypeSet set) {
    std::vector<Type> types = types_in(set);
    std::vector<Type> in_use = types;
    std::erase_if(in_use, [&](Type type) { return !contains(result_types_, signless(type)); });
    return one_of(in_use.empty() || one_in(4) ? types : in_use);
  }

  void add(const InstructionInfo& info) {
    starts_.push_back(body_.code.size());
    Instruction instruction{info.opcode, draw_type(info.types), draw_type(info.source_types)};
    const std::uint32_t lanes = info.has_lanes() && one_in(2) ? width_ : 1;
    const std::size_t count = info.operands.size() + (info.is_variadic() ? below(3) : 0);
    instruction.operands.resize(count);
    // Such an instruction may not write a register that it reads.
    const bool is_tile = info.group == Group::kTile;
    // Backwards, so that the result is not yet among the registers to read.
    for (std::size_t i = count; i-- > 0;) {
      const OperandInfo& operand = info.operand(i);
      const Type type = signless(operand.type_for(instruction.type, instruction.source));
      instruction.operands[i] = operand.written
                                    ? result(type, lanes, !is_tile)
                                    : input(operand.kind, type, one_in(4) ? 1 : lanes, instruction);
    }
    if (info.is_variadic() && !is_tile) instruction.operands[0] = format_for(count - 1);
    if (info.has_lanes() && one_in(lanes > 1 ? 3 : 16)) {
      instruction.mask = filled(Type::kI1, one_in(4) ? 1 : lanes_of(body_, instruction)).value;
    }
    if (info.ends_run()) jumps_.emplace_back(body_.code.size(), starts_.size());
    body_.code.push_back(std::move(instruction));
  }

  Operand input(OperandKind kind, Type type, std::uint32_t lanes, const Instruction& instruction) {
    if (kind == OperandKind::kLabel) return label_at(0);
    if (kind == OperandKind::kWhole) return filled(type, one_in(4) ? 1 : width_);
    if (kind < OperandKind::kWhole || kind == OperandKind::kMore || one_in(wild_odds_)) {
      return one_in(4) ? immediate(bits(type)) : filled(type, lanes);
    }
    const Operand valid = immediate(plausible(kind, instruction));
    if (lanes == 1 && one_in(2)) return valid;

    // An address may also depend on data, and so move between rounds of a loop.
    const Operand sum = body_.declare(Type::kI64, lanes);
    Operand part = lanes > 1 ? lane_offsets() : zero(Type::kI64);
    if (lanes == 1 && is_memory_access(instruction.opcode) && one_in(2)) {
      body_.emit(Opcode::kAnd, Type::kI64, {sum, filled(Type::kI64, 1), immediate(0x78)});
      part = sum;
    }
    body_.emit(Opcode::kAdd, Type::kI64, {sum, part, valid});
    return sum;
  }

  std::uint64_t plausible(OperandKind kind, const Instruction& instruction) {
    const bool is_register = is_memory_access(instruction.opcode);
    const std::uint64_t nearby = (is_register ? bytes_of(instruction.type) : 32) * below(8);
    const std::uint64_t offset = region_of(instruction.type) + nearby;
    switch (kind) {
      case OperandKind::kFlatIn:
      case OperandKind::kFlatOut:
        return one_of<std::uint64_t>({offset, global_address_ + offset, kPrivateBase + nearby});
      case OperandKind::kGmIn:
      case OperandKind::kGmOut:
        return global_address_ + offset;
      case OperandKind::kUbIn:
      case OperandKind::kUbOut:
      case OperandKind::kUbInOut:
        return offset + (is_register ? 0 : 1024 * below(4));
      case OperandKind::kBits:
        return bits(instruction.type == Type::kNone ? Type::kI64 : instruction.type);
      case OperandKind::kCount:
        return one_of<std::uint64_t>({0, 1, 2, 7, 32, 64});
      case OperandKind::kStride:
        return one_of<std::uint64_t>({0, 1, 1, 2, 8, 8});
      case OperandKind::kPipe:
        return below(kPipeCount);
      case OperandKind::kQueue:
        return queue();
      default:
        return below(3);
    }
  }

  // Values and registers.

  static std::uint64_t region_of(Type type) {
    return static_cast<std::size_t>(type) * kRegionBytes;
  }

  std::uint64_t bits(Type type) {
    return one_in(2) ? one_of(edge_values(type)) : random_value(type, random_);
  }

  std::optional<Operand> reuse(Type type, std::uint32_t lanes) {
    std::vector<Operand> fitting = pool_;
    std::erase_if(fitting, [&](const Operand& candidate) {
      return body_.registers[candidate.value] != Register{type, lanes};
    });
    return fitting.empty() ? std::nullopt : std::optional(one_of(fitting));
  }

  Operand result(Type type, std::uint32_t lanes, bool may_reuse) {
    std::optional<Operand> chosen = may_reuse && one_in(2) ? reuse(type, lanes) : std::nullopt;
    if (!chosen) chosen = pool_.emplace_back(body_.declare(type, lanes));
    if (lanes == 1) results_.insert(chosen->value);
    result_types_ |= set_of(type);
    return *chosen;
  }

  // A register that has been given a value, by the prologue if it is new.
  Operand filled(Type type, std::uint32_t lanes) {
    if (const auto old = reuse(type, lanes); old && !one_in(4)) return *old;
    const Operand target = pool_.emplace_back(body_.declare(type, lanes));
    in_prologue([&] { lanes > 1 ? fill_lanes(target, type) : fill_scalar(target, type); });
    return target;
  }

  // Mostly in a way that hides the value from a compiler.
  void fill_scalar(Operand target, Type type) {
    const Operand value = immediate(bits(type));
    if (one_in(5)) return body_.emit(Opcode::kMov, type, {target, value});
    if (!is_float(type)) return body_.emit(Opcode::kXor, type, {target, zero(type), value});
    const Operand hidden = body_.declare(Type::kI64);
    body_.emit(Opcode::kXor, Type::kI64, {hidden, zero(Type::kI64), value});
    body_.emit(Opcode::kBitcast, type, {target, hidden}, Type::kI64);
  }

  void fill_lanes(Operand target, Type type) {
    const Operand addresses = body_.declare(Type::kI64, width_);
    body_.emit(Opcode::kAdd, Type::kI64,
               {addresses, lane_offsets(), immediate(region_of(type) + 8 * below(500))});
    if (type != Type::kI1) return body_.emit(Opcode::kLoadUb, type, {target, addresses});
    body_.emit(Opcode::kLoadUb, Type::kI64, {addresses, addresses});
    body_.emit(Opcode::kConvert, type, {target, addresses}, Type::kI64);
  }

  // Never written.
  Operand zero(Type type) { return body_.declare(type); }

  Operand lane_offsets() {
    if (!lane_offsets_) in_prologue([&] { lane_offsets_ = body_.lane_offsets(width_); });
    return *lane_offsets_;
  }

  // Makes a queue of three buffers: one enqueued, one taken and one free.
  std::uint64_t queue() {
    in_prologue([&] {
      const Operand queue = body_.declare(Type::kI64), buffer = body_.declare(Type::kI64);
      const auto run = [&](std::string_view mnemonic, std::vector<Operand> operands) {
        body_.emit(find_instruction(mnemonic)->opcode, Type::kNone, std::move(operands));
      };
      run("queue_init",
          {queue, immediate(3), immediate(64), immediate(2), immediate(4), immediate(1)});
      run("queue_alloc", {buffer, queue});
      run("queue_push", {buffer, queue, buffer});
      run("queue_alloc", {buffer, queue});
    });
    return 1;
  }

  template <class Emit>
  void in_prologue(Emit emit) {
    const auto start = static_cast<std::ptrdiff_t>(body_.code.size());
    emit();
    prologue_.insert(prologue_.end(), body_.code.begin() + start, body_.code.end());
    body_.code.erase(body_.code.begin() + start, body_.code.end());
  }

  std::mt19937_64 random_;
  std::uint64_t global_address_;
  std::uint32_t width_ = 1;
  std::uint64_t wild_odds_ = 1;
  Draft body_;
  std::vector<Instruction> prologue_;
  // Where each random instruction begins, with those that compute its operands.
  std::vector<std::size_t> starts_;
  // Each one's place, and the index of the start after it.
  std::vector<std::pair<std::size_t, std::size_t>> jumps_;
  std::vector<Operand> pool_;
  std::set<std::uint64_t> results_;
  TypeSet result_types_ = 0;
  std::optional<Operand> lane_offsets_;
};

}  // namespace vaccel::isa
