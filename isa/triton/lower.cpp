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

  const Tile block = builder.fresh(Type::kI64), blocks = builder.fresh(Type::kI64);
  builder.put("block_index", {block});
  builder.put("block_count", {blocks});
  const Tile programs =
      builder.apply(Opcode::kMul, {grid[0], builder.apply(Opcode::kMul, {grid[1], grid[2]})});
  const auto first_of = [&](std::int64_t later) {
    const Tile index = builder.apply(Opcode::kAdd, {block, integer(Type::kI64, later)});
    return builder.apply(Opcode::kDiv, {builder.apply(Opcode::kMul, {programs, index}), blocks});
  };
  builder.repeat(first_of(0), first_of(1), [&](const Tile& number) {
    const Tile rest = builder.apply(Opcode::kDiv, {number, grid[0]});
    const std::array id{builder.apply(Opcode::kRem, {number, grid[0]}),
                        builder.apply(Opcode::kRem, {rest, grid[1]}),
                        builder.apply(Opcode::kDiv, {rest, grid[1]})};
    builder.put("begin_program", {number, id[0], id[1], id[2]});
    for (std::size_t axis = 0; axis < id.size(); ++axis) {
      lowerer.program_id[axis] = builder.cast(Type::kI32, id[axis]);
      lowerer.program_count[axis] = builder.cast(Type::kI32, grid[axis]);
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
