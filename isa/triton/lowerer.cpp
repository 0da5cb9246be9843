#include "isa/triton/lowerer.h"

#include <algorithm>
#include <utility>

namespace vaccel::isa::triton {
namespace {

constexpr int kMaxDepth = 200;  // Of regions and calls together.
// An operation counts once more for each time that it has this many operands and results.
constexpr std::size_t kUsualValues = 4;
constexpr std::string_view kIntrinsicPrefix = "vaccel.";

// A CompileError that already says where.
class PlacedError : public CompileError {
 public:
  using CompileError::CompileError;
};

const Rules& all_rules() {
  static const Rules& rules = *[] {
    auto* added = new Rules;
    for (const auto add : {add_arithmetic_rules, add_control_rules, add_conversion_rules,
                           add_debug_rules, add_dot_rules, add_library_rules, add_memory_rules,
                           add_reduction_rules, add_shape_rules, add_slice_rules}) {
      add(*added);
    }
    return added;
  }();
  return rules;
}

void require_known(const ValueType& type) {
  if (type.storage == Type::kNone) refuse("the type ", type.spelling, " is not supported");
}

// In a region that is run on whole tiles, a scalar has any extents.
bool can_be(const Value& value, const ValueType& type) {
  const auto fits = [&](const Tile& tile) {
    return tile.is_uniform() || type.shape.empty() ||
           std::ranges::equal(tile.extents, type.shape, [](std::int64_t held, std::int64_t length) {
             return held == 1 || held == length;
           });
  };
  return value.type.is_pointer() == type.is_pointer() && fits(value.tile) && fits(value.base) &&
         (type.is_pointer() || value.tile.type == type.storage);
}

// Each block comes after those that must run before it.
std::vector<const Block*> in_running_order(const Region& region) {
  std::unordered_map<std::string_view, const Block*> unseen;
  for (const Block& block : std::span(region).subspan(1)) unseen[block.label] = &block;
  std::vector<const Block*> finished;
  std::vector<std::pair<const Block*, std::size_t>> path{{&region.front(), 0}};
  while (!path.empty()) {
    const auto& successors = path.back().first->operations.back().successors;
    if (const std::size_t next = path.back().second++; next == successors.size()) {
      finished.push_back(path.back().first);
      path.pop_back();
    } else if (const auto found = unseen.extract(successors[next])) {
      path.emplace_back(found.mapped(), 0);
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

}  // namespace

std::size_t Site::axis(std::size_t rank) const {
  const auto chosen = static_cast<std::size_t>(operation.integer("axis"));
  if (chosen >= rank) refuse("there is no axis ", operation.integer("axis"));
  return chosen;
}

void Slots::add(const ValueType& type) {
  require_known(type);
  TileBuilder& builder = lowerer_.builder;
  values.push_back(
      value_from(type, builder.fresh(type.storage, type.shape), builder.fresh(Type::kI64)));
  is_moving_.push_back(false);
  lowerer_.hold(values.back());
}

void Slots::add_moving(const Value& first) {
  values.push_back(first);
  values.back().base = lowerer_.builder.fresh(Type::kI64, first.base.extents);
  is_moving_.push_back(true);
}

void Slots::assign(const Values& sources) const {
  if (sources.size() != values.size())
    refuse("it passes ", sources.size(), " values, not ", values.size());
  std::vector<Tile> to, from;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value& slot = values[i];
    const bool is_pointer = slot.type.is_pointer();
    to.push_back(is_pointer && !slot.base.is_constant() ? slot.base : slot.tile);
    from.push_back(is_moving_[i] ? sources[i].base : lanes_of(lowerer_.builder, sources[i]));
    if (!is_pointer || is_moving_[i]) continue;
    to.push_back(slot.tensor);
    from.push_back(sources[i].tensor);
  }
  lowerer_.builder.assign(to, from);
}

Lowerer::Lowerer(const Source& source) : source_(source) {
  for (const Region& region : source.module.regions) {
    for (const Block& block : region) {
      for (const Operation& function : block.operations) {
        if (function.name == "tt.func") functions_[function.text("sym_name")] = &function;
      }
    }
  }
}

const Operation& Lowerer::kernel_function() const {
  for (const auto& [name, function] : functions_) {
    if (!function->has("sym_visibility") || function->text("sym_visibility") == "public")
      return *function;
  }
  refuse("the module has no public function");
}

const Operation* Lowerer::callee_of(const Operation& call) const {
  const std::string name = call.text("callee");
  if (name.starts_with(kIntrinsicPrefix) && all_rules().contains(name.substr(0, name.find('$'))))
    return nullptr;
  const auto found = functions_.find(name);
  if (found == functions_.end()) refuse("there is no function ", name);
  return found->second;
}

const Rule* Lowerer::rule_for(const Operation& operation) const {
  const bool is_intrinsic = operation.name == "tt.call" && !callee_of(operation);
  const std::string name = is_intrinsic ? operation.text("callee") : std::string(operation.name);
  const auto found = all_rules().find(name.substr(0, name.find('$')));
  return found == all_rules().end() ? nullptr : &found->second;
}

Values Lowerer::call(const Operation& function, const Values& arguments,
                     const std::vector<ValueType>& results) {
  if (function.regions.at(0).empty()) refuse(function.text("sym_name"), " has no body");
  auto callers_names = std::exchange(names_, {});
  Values returned = run(function.regions.at(0), arguments, results);
  names_ = std::move(callers_names);
  return returned;
}

Values Lowerer::run(const Region& region, const Values& arguments,
                    const std::vector<ValueType>& results) {
  if (region.empty()) return {};
  count_work(region.size());
  if (++depth_ > kMaxDepth)
    refuse("calls and regions may be nested ", kMaxDepth,
           " deep, so a function cannot call itself");
  const SourceLine outer = builder.line;
  Values returned = region.size() == 1 ? run_block(region.front(), arguments)
                                       : run_graph(region, arguments, results);
  builder.line = outer;
  --depth_;
  return returned;
}

Values Lowerer::run_block(const Block& block, const Values& arguments) {
  if (arguments.size() != block.arguments.size()) {
    refuse("a block takes ", block.arguments.size(), " values, not ", arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i)
    names_[block.arguments[i].name] = {arguments[i]};
  for (const Operation& operation :
       std::span(block.operations).first(block.operations.size() - 1)) {
    lower(operation);
  }
  return operands_of(block.operations.back());
}

Values Lowerer::run_graph(const Region& region, const Values& arguments,
                          const std::vector<ValueType>& results) {
  struct Target {
    Label label;
    Slots slots;
  };
  Target end{builder.new_label(), Slots(*this)};
  for (const ValueType& type : results) end.slots.add(type);
  std::map<std::string_view, Target> targets;
  for (const Block& block : std::span(region).subspan(1)) {
    Target target{builder.new_label(), Slots(*this)};
    for (const Argument& argument : block.arguments) target.slots.add(argument.type);
    targets.emplace(block.label, std::move(target));
  }
  const auto go = [&](const Target& target, const Values& passed) {
    target.slots.assign(passed);
    builder.jump(target.label);
  };

  for (const Block* block : in_running_order(region)) {
    const bool is_entry = block == &region.front();
    if (!is_entry) builder.bind(targets.at(block->label).label);
    const Values passed =
        run_block(*block, is_entry ? arguments : targets.at(block->label).slots.values);
    const Operation& last = block->operations.back();
    if (last.successors.empty()) {
      go(end, passed);
    } else if (last.name == "cf.br") {
      go(targets.at(last.successors[0]), passed);
    } else if (last.name == "cf.cond_br") {
      const Target& first = targets.at(last.successors[0]);
      const auto split = std::min(passed.size(), 1 + first.slots.values.size());
      const auto middle = passed.begin() + static_cast<std::ptrdiff_t>(split);
      const Label then = builder.new_label(), otherwise = builder.new_label();
      builder.branch(passed.at(0).tile, then, otherwise);
      builder.bind(then);
      go(first, {passed.begin() + 1, middle});
      builder.bind(otherwise);
      go(targets.at(last.successors.at(1)), {middle, passed.end()});
    } else {
      refuse("the operation ", last.name, " is not supported");
    }
  }
  builder.bind(end.label);
  return end.slots.values;
}

bool Lowerer::is_lanewise(const Region& region, int depth) {
  constexpr int kMaxCalls = 3;
  if (region.size() != 1 || depth > kMaxCalls) return false;
  const auto& operations = region.front().operations;
  count_work(operations.size());
  return std::all_of(operations.begin(), operations.end() - 1, [&](const Operation& operation) {
    const auto is_scalar = [](const ValueType& type) { return type.shape.empty(); };
    if (!std::ranges::all_of(operation.results, is_scalar)) return false;
    const Operation* callee = operation.name == "tt.call" ? callee_of(operation) : nullptr;
    if (callee) return is_lanewise(callee->regions.at(0), depth + 1);
    const Rule* rule = rule_for(operation);
    return rule && rule->is_lanewise;
  });
}

void Lowerer::lower(const Operation& operation) {
  builder.line = line_of(operation);
  const auto placed = [&, line = builder.line](const auto&... parts) {
    return PlacedError(
        concat(line.line == 0 ? "" : concat(files[line.file], ':', line.line, ": "), parts...));
  };
  try {
    count_work(1 + (operation.operands.size() + operation.results.size()) / kUsualValues);
    const Rule* rule = rule_for(operation);
    if (!rule) throw placed("the operation ", operation.name, " is not supported");
    std::ranges::for_each(operation.results, require_known);
    Site site{*this, builder, operation, operands_of(operation)};
    Values results = rule->lower(site);
    if (results.size() != operation.results.size()) refuse("it has the wrong number of results");
    for (std::size_t i = 0; i < results.size(); ++i) {
      const ValueType& type = operation.results[i];
      if (!can_be(results[i], type)) refuse("its result cannot be ", type.spelling);
      results[i].type = type;
      hold(results[i]);
    }
    names_[operation.result_name] = std::move(results);
  } catch (const PlacedError&) {
    throw;
  } catch (const CompileError& error) {
    throw placed(operation.name, ": ", error.what());
  } catch (const std::out_of_range&) {
    throw placed(operation.name, " is malformed");
  }
}

void Lowerer::count_work(std::size_t operations) {
  operations_ += operations;
  if (operations_ > kMaxInstructions)
    refuse("the kernel has over ", kMaxInstructions, " operations");
}

const Value& Lowerer::named(const Use& use) const {
  const auto found = names_.find(use.name);
  if (found == names_.end() || use.index >= found->second.size())
    refuse(use.name, " is not defined");
  return found->second[use.index];
}

Values Lowerer::operands_of(const Operation& operation) const {
  Values values;
  for (const Use& use : operation.operands) values.push_back(named(use));
  return values;
}

void Lowerer::hold(const Value& value) {
  if (!value.type.is_pointer() && !value.tile.is_uniform())
    held_registers.insert(value.tile.operand.value);
}

// An operation with no line of its own takes that of the one before.
SourceLine Lowerer::line_of(const Operation& operation) {
  const auto [known, is_new] = lines_.try_emplace(operation.location);
  if (is_new) {
    if (const Place place = resolve(source_, operation.location); place.line != 0) {
      auto file = std::ranges::find(files, place.file);
      if (file == files.end()) file = files.insert(file, place.file);
      known->second = {static_cast<std::uint32_t>(file - files.begin()), place.line};
    }
  }
  return known->second.line != 0 ? known->second : builder.line;
}

}  // namespace vaccel::isa::triton
