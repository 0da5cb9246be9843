#include "isa/triton/lower.h"

#include "isa/triton/lowerer.h"
#include "isa/triton/passes.h"
#include "isa/verifier.h"

namespace vaccel::isa::triton {
namespace {

constexpr std::uint32_t kWordBytes = 8;

// Reads the launch's arguments in order.
class Words {
 public:
  explicit Words(TileBuilder& builder) : builder_(builder) {}

  Tile next(Type type = Type::kI64) {
    const Tile word = builder_.fresh(type == Type::kI1 ? Type::kI8 : type);
    builder_.put(Opcode::kLoad, word.type, {word, integer(Type::kI64, address_)});
    address_ += kWordBytes;
    return builder_.cast(type, word);
  }

 private:
  TileBuilder& builder_;
  std::int64_t address_ = kPrivateBase;
};

Value read_parameter(TileBuilder& builder, Words& words, const ValueType& type,
                     const std::string& name) {
  const Tile value = words.next(type.storage);
  if (!type.is_pointer()) return {type, value};
  const Tile tensor = builder.fresh(Type::kI64);
  builder.put("tensor", {tensor, words.next(), words.next(), builder.string(name)});
  return value_from(type, value, tensor);
}

// The kernel's function, in a loop over this block's programs.
void emit_kernel(const Source& source, Lowerer& lowerer, Lowered& lowered) {
  TileBuilder& builder = lowerer.builder;
  const Operation& function = lowerer.kernel_function();
  if (function.regions.empty() || function.regions[0].empty()) refuse("the kernel has no body");
  const std::vector<Argument>& parameters = function.regions[0][0].arguments;
  lowered.name = builder.kernel.name = function.text("sym_name");
  builder.kernel.argument_bytes = 3 * kWordBytes;
  for (const auto& [name, type, location] : parameters) {
    if (type.storage == Type::kNone || type.small || !type.shape.empty()) {
      refuse("a parameter of type ", type.spelling, " is not supported");
    }
    builder.kernel.argument_bytes += (type.is_pointer() ? 3 : 1) * kWordBytes;
    lowered.parameters.push_back(type.is_pointer() ? "pointer" : name_of(type.storage));
  }

  Words words(builder);
  const std::array grid{words.next(), words.next(), words.next()};
  Values arguments;
  for (const Argument& parameter : parameters) {
    const std::string name = resolve(source, parameter.location).name;
    arguments.push_back(
        read_parameter(builder, words, parameter.type,
                       name.empty() ? concat("argument ", arguments.size()) : name));
  }

  const Tile number = builder.fresh(Type::kI64);
  const auto take_program = [&] {
    builder.put("next_program", {number, grid[0], grid[1], grid[2]});
    return builder.apply(Opcode::kLessEqual, {integer(Type::kI64, 0), number});
  };
  builder.loop(take_program, [&] {
    Tile rest = number;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      lowerer.program_id[axis] =
          builder.cast(Type::kI32, builder.apply(Opcode::kRem, {rest, grid[axis]}));
      lowerer.program_count[axis] = builder.cast(Type::kI32, grid[axis]);
      rest = builder.apply(Opcode::kDiv, {rest, grid[axis]});
    }
    lowerer.call(function, arguments, {});
  });
}

}  // namespace

Lowered lower(std::string_view ttir, const Options& options) {
  if (ttir.size() > kMaxModuleBytes) refuse("TTIR may have at most ", kMaxModuleBytes, " bytes");
  const Source source = parse(ttir);
  Lowerer lowerer(source);
  lowerer.overlaps_rounds = options.double_buffers;
  Lowered lowered;
  try {
    emit_kernel(source, lowerer, lowered);
  } catch (const std::out_of_range&) {
    refuse("the kernel's branches are malformed");
  }

  Module module{std::move(lowerer.files), {lowerer.builder.finish()}};
  Kernel& kernel = module.kernels.front();
  remove_dead_code(kernel);
  lowered.needs = measure_buffers(kernel, lowerer.held_registers);
  if (lowered.needs.unified_buffer_bytes > options.available.unified_buffer_bytes ||
      lowered.needs.l1_bytes > options.available.l1_bytes) {
    return lowered;
  }
  remove_copies(kernel);
  order_pipes(kernel);
  share_registers(kernel);
  try {
    verify(module);
  } catch (const InvalidModule& error) {
    refuse(error.what());
  }
  lowered.module = std::move(module);
  return lowered;
}

}  // namespace vaccel::isa::triton
