// Calls of libdevice.

#include "isa/triton/library.h"
#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

// Triton's IR has no type for fp8e4b15, so the backend's Python turns its casts into calls.
void add_e4b15_conversions(Library& library) {
  const auto conversion = [](Opcode opcode) {
    return [=](const Arguments& x) {
      return x[0].with(convert_small(*x[0].builder, opcode, SmallFloat::kE4M3Bias15, x[0].tile));
    };
  };
  library["from_e4b15"] = {"b", conversion(Opcode::kFromSmall)};
  library["to_e4b15"] = {"f", conversion(Opcode::kToSmall)};
}

const Function* find_function(std::string_view symbol) {
  static const Library& library = *[] {
    auto* added = new Library;
    for (const auto add : {add_e4b15_conversions, add_float_functions, add_integer_functions,
                           add_rounding_functions}) {
      add(*added);
    }
    return added;
  }();
  const auto strip = [&](std::string_view prefix) {
    const bool has_it = symbol.starts_with(prefix);
    if (has_it) symbol.remove_prefix(prefix.size());
    return has_it;
  };
  if (!strip("__nv_") && !strip("vaccel.")) return nullptr;
  strip("fast_");
  auto found = library.find(symbol);
  if (found == library.end() && symbol.ends_with('f'))
    found = library.find(symbol.substr(0, symbol.size() - 1));
  return found == library.end() ? nullptr : &found->second;
}

bool fits(std::string_view parameters, const Values& operands) {
  using namespace type_sets;
  if (operands.size() != parameters.size()) return false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const char letter = parameters[i];
    const TypeSet allowed = letter == 'f'   ? kF32 | kF64
                            : letter == 'h' ? kFloats
                            : letter == 'i' ? kI32 | kI64
                                            : kI8;
    const ValueType& type = operands[i].type;
    if (type.is_pointer() || !contains(allowed, type.storage) ||
        type.storage != operands[parameters.find(letter)].type.storage) {
      return false;
    }
  }
  return true;
}

Values lower_library_call(Site& site) {
  const std::string symbol = site.operation.text("symbol");
  const Function* function = find_function(symbol);
  if (!function) refuse("the function ", symbol, " is not supported");
  if (!fits(function->parameters, site.operands))
    refuse("the function ", symbol, " does not take these arguments");
  Arguments arguments;
  for (const Value& operand : site.operands) arguments.push_back({&site.builder, operand.tile});
  // Flags and counts widen or narrow here, and what was computed in f64 is rounded.
  return site.result(function->compute(arguments).to(site.result_type().storage).tile);
}

}  // namespace

void add_library_rules(Rules& rules) {
  rules["tt.extern_elementwise"] = {lower_library_call, true};
}

}  // namespace vaccel::isa::triton
