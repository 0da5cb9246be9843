// Loops, conditions, calls and the program's place in its grid. Every call is inlined.

#include <algorithm>

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

const Operation* definition_in(const Block& block, const Use& use) {
  const auto found = std::ranges::find(block.operations, use.name, &Operation::result_name);
  return found == block.operations.end() ? nullptr : &*found;
}

// Whether each round only adds the same distance to all lanes of the pointer that it carries.
bool moves_as_a_whole(const Site& site, std::size_t carried) {
  const Block& body = site.region().at(0);
  Use pointer = body.operations.back().operands.at(carried);
  for (std::size_t steps = 0; steps < body.operations.size(); ++steps) {
    if (pointer.name == body.arguments.at(carried + 1).name) return true;
    const Operation* step = definition_in(body, pointer);
    if (!step || step->name != "tt.addptr") return false;
    const Use& distance = step->operands.at(1);
    const Operation* made = definition_in(body, distance);
    const bool is_carried = std::ranges::count(body.arguments, distance.name, &Argument::name) != 0;
    const bool is_uniform = step->results.at(0).shape.empty() ||
                            (made ? made->name == "tt.splat" || made->name == "arith.constant"
                                  : !is_carried && site.lowerer.named(distance).tile.is_uniform());
    if (!is_uniform) return false;
    pointer = step->operands[0];
  }
  return false;
}

void end_round(Site& site) {
  if (site.lowerer.overlaps_rounds) return;
  site.builder.put("barrier", {integer(Type::kI64, static_cast<std::int64_t>(Pipe::kAll))});
}

Values lower_for(Site& site) {
  constexpr std::size_t kBounds = 3;
  TileBuilder& builder = site.builder;
  const Tile &end = site.tile(1), &step = site.tile(2);
  const Values initial(site.operands.begin() + kBounds, site.operands.end());
  Slots carried(site.lowerer);
  for (std::size_t i = 0; i < initial.size(); ++i) {
    if (initial[i].type.is_pointer() && moves_as_a_whole(site, i)) {
      carried.add_moving(initial[i]);
    } else {
      carried.add(initial[i].type);
    }
  }
  carried.assign(initial);

  const Tile counter = builder.copy(site.tile(0), {});
  const Type order =
      site.operation.has("unsignedCmp") ? lowering::as_unsigned(counter.type) : counter.type;
  builder.loop([&] { return builder.apply(Opcode::kLess, {counter, end}, order); },
               [&] {
                 Values arguments = carried.values;
                 arguments.insert(arguments.begin(), {site.value(0).type, counter});
                 carried.assign(site.lowerer.run(site.region(), arguments));
                 builder.put(Opcode::kAdd, counter.type, {counter, counter, step});
                 end_round(site);
               });
  return carried.values;
}

Slots result_slots(Site& site) {
  Slots slots(site.lowerer);
  for (const ValueType& type : site.operation.results) slots.add(type);
  return slots;
}

Values lower_while(Site& site) {
  Slots tested(site.lowerer);
  for (const Value& initial : site.operands) tested.add(initial.type);
  tested.assign(site.operands);
  const Slots passed = result_slots(site);
  site.builder.loop(
      [&] {
        const Values given = site.lowerer.run(site.region(0), tested.values);
        Tile goes_on = site.builder.copy(given.at(0).tile, {});
        passed.assign({given.begin() + 1, given.end()});
        return goes_on;
      },
      [&] {
        tested.assign(site.lowerer.run(site.region(1), passed.values));
        end_round(site);
      });
  return passed.values;
}

Values lower_if(Site& site) {
  TileBuilder& builder = site.builder;
  const Slots results = result_slots(site);
  const Label then = builder.new_label(), otherwise = builder.new_label(),
              done = builder.new_label();
  builder.branch(site.tile(0), then, otherwise);
  builder.bind(then);
  results.assign(site.lowerer.run(site.region(0), {}));
  builder.jump(done);
  builder.bind(otherwise);
  results.assign(site.lowerer.run(site.region(1), {}));
  builder.bind(done);
  return results.values;
}

Values lower_call(Site& site) {
  return site.lowerer.call(*site.lowerer.callee_of(site.operation), site.operands,
                           site.operation.results);
}

}  // namespace

void add_control_rules(Rules& rules) {
  rules["scf.for"] = {lower_for};
  rules["scf.while"] = {lower_while};
  rules["scf.if"] = {lower_if};
  rules["tt.call"] = {lower_call};
  rules["tt.get_program_id"] = {
      [](Site& site) { return site.result(site.lowerer.program_id[site.axis(3)]); }, true};
  rules["tt.get_num_programs"] = {
      [](Site& site) { return site.result(site.lowerer.program_count[site.axis(3)]); }, true};
  // A program's lanes run in step, and a hint changes no result.
  for (const std::string_view name : {"ttg.barrier", "gpu.barrier", "llvm.intr.assume"}) {
    rules[name] = {[](Site& /*site*/) { return Values(); }, true};
  }
}

}  // namespace vaccel::isa::triton
