// Walks Triton's IR and emits instructions. Each lower_*.cpp holds the rules for one family of
// operations.
#pragma once

#include <functional>
#include <map>
#include <unordered_set>

#include "isa/triton/value.h"

namespace vaccel::isa::triton {

class Lowerer;
using Values = std::vector<Value>;

// One operation as its rule sees it. Each accessor throws if there is no such item.
struct Site {
  Lowerer& lowerer;
  TileBuilder& builder;
  const Operation& operation;
  Values operands;

  const Value& value(std::size_t position) const { return operands.at(position); }
  const Tile& tile(std::size_t position) const { return value(position).tile; }
  const ValueType& result_type() const { return operation.results.at(0); }
  const Region& region(std::size_t position = 0) const { return operation.regions.at(position); }
  // The attribute `axis`, checked against a rank.
  std::size_t axis(std::size_t rank) const;
  // For a rule with one result.
  Values result(const Tile& lanes) const { return {value_from(result_type(), lanes)}; }
};

struct Rule {
  std::function<Values(Site&)> lower;
  // Whether, in a region written for scalars, it also works on tiles.
  bool is_lanewise = false;
};

// By the operation's name. A call of a function named `vaccel.NAME` or `vaccel.NAME$ANY` takes the
// rule `vaccel.NAME`.
using Rules = std::map<std::string_view, Rule, std::less<>>;

void add_arithmetic_rules(Rules& rules);
void add_control_rules(Rules& rules);
void add_conversion_rules(Rules& rules);
void add_debug_rules(Rules& rules);
void add_dot_rules(Rules& rules);
void add_library_rules(Rules& rules);
void add_memory_rules(Rules& rules);
void add_reduction_rules(Rules& rules);
void add_shape_rules(Rules& rules);
void add_slice_rules(Rules& rules);

// Registers where values from several paths meet.
class Slots {
 public:
  explicit Slots(Lowerer& lowerer) : lowerer_(lowerer) {}

  void add(const ValueType& type);
  // For a pointer that only ever moves as a whole, and so keeps the parts of `first`.
  void add_moving(const Value& first);
  void assign(const Values& sources) const;

  Values values;

 private:
  Lowerer& lowerer_;
  std::vector<bool> is_moving_;
};

class Lowerer {
 public:
  explicit Lowerer(const Source& source);

  // The module's one public function.
  const Operation& kernel_function() const;
  // Null for a callee that has a rule of its own.
  const Operation* callee_of(const Operation& call) const;
  Values call(const Operation& function, const Values& arguments,
              const std::vector<ValueType>& results);

  // Returns the operands of the region's terminator. `results` are their types.
  Values run(const Region& region, const Values& arguments,
             const std::vector<ValueType>& results = {});
  // Whether a region written for scalars can be run once on whole tiles.
  bool is_lanewise(const Region& region, int depth = 0);

  const Value& named(const Use& use) const;
  // Notes a register as one that the chip would keep in a buffer.
  void hold(const Value& value);

  TileBuilder builder;
  std::array<Tile, 3> program_id;
  std::array<Tile, 3> program_count;
  // Whether loads of one round of a loop may overlap the work of the round before.
  bool overlaps_rounds = true;

  std::vector<std::string> files;
  std::unordered_set<std::uint64_t> held_registers;

 private:
  Values run_block(const Block& block, const Values& arguments);
  Values run_graph(const Region& region, const Values& arguments,
                   const std::vector<ValueType>& results);
  void lower(const Operation& operation);
  // Inlining can make a short text a long program, so all work on it is counted.
  void count_work(std::size_t operations);
  Values operands_of(const Operation& operation) const;
  const Rule* rule_for(const Operation& operation) const;
  SourceLine line_of(const Operation& operation);

  const Source& source_;
  std::map<std::string, const Operation*> functions_;
  std::unordered_map<std::string_view, Values> names_;
  std::unordered_map<std::string_view, SourceLine> lines_;
  int depth_ = 0;
  std::size_t operations_ = 0;
};

// Of the floats in a value, small ones widened to f32.
Tile float_lanes(TileBuilder& builder, const Value& value);
// Rounds floats to nearest even in `type`, which may be small.
Tile round_to(TileBuilder& builder, const ValueType& type, const Tile& floats);
Tile convert_small(TileBuilder& builder, Opcode opcode, SmallFloat format, const Tile& tile);
// Extends an integer; a signed i1 gives 0 or -1.
Tile extend(TileBuilder& builder, Type type, const Tile& tile, bool is_signed);
// Keeps an integer's low bits.
Tile truncate(TileBuilder& builder, Type type, const Tile& tile);
// The two tiles, which have this shape, with their lanes in turns along a new axis.
Tile join(TileBuilder& builder, const Tile& even, const Tile& odd, Shape shape, std::size_t axis);

}  // namespace vaccel::isa::triton
