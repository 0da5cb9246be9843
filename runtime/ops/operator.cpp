#include "runtime/ops/operator.h"

#include "runtime/ops/cost.h"
#include "runtime/ops/random_fill.h"
#include "runtime/ops/widening.h"

namespace vaccel::ops {
namespace {

// Torch has no exception type that tells a bad value in a tensor from a bad shape or axis.
bool blames_the_data(std::string_view name, std::string_view message) {
  const auto says = [&](std::string_view part) { return message.find(part) != message.npos; };
  return name == "aten::_assert_async" ||
         ((says("out of bounds") || says("out of range") || says("but found idx")) &&
          !says("Dimension out of range"));
}

}  // namespace

Operator::Operator(const c10::OperatorHandle& op, c10::DispatchKey kernel)
    : Operator(op.schema(), traits_of(op.operator_name().name),
               with_random_fill(op.operator_name().name,
                                [op, keys = c10::DispatchKeySet(kernel)](c10::Stack& stack) {
                                  op.redispatchBoxed(keys, &stack);
                                })) {}

Operator::Operator(const c10::FunctionSchema& schema, Traits traits, Kernel kernel)
    : schema_(schema), kernel_(std::move(kernel)), traits_(traits) {}

void Operator::run(c10::Stack& stack, Stream::Turn& turn) const {
  const Values arguments = torch::jit::last(stack, schema().arguments().size());
  const TaskLabel label{"launch", schema().name(), TaskKind::kOperator,
                        tracing() ? describe_operands(arguments) : std::string()};
  try {
    turn.finish(label, evaluate(stack));
  } catch (const c10::Error& error) {
    if (traits_.checks_on_device && blames_the_data(label.name, error.msg())) {
      turn.fault(label, Error(Status::kVectorCoreFault, error.msg()));
    }
    throw;
  }
}

Work Operator::evaluate(c10::Stack& stack) const {
  const std::size_t first = stack.size() - schema().arguments().size();
  const WorkCounter counter(schema(), traits_, Values(stack).slice(first));
  compute(stack);
  return counter.finish(Values(stack).slice(first));
}

void Operator::compute(c10::Stack& stack) const {
  const Values arguments = torch::jit::last(stack, schema().arguments().size());
  const auto narrow = narrow_type_of(arguments, traits_);
  if (!narrow) {
    kernel_(stack);
    return;
  }
  if (!traits_.uses_cube() || host_accumulates_wide(arguments, traits_, *narrow)) {
    c10::Stack kept = stack;
    try {
      kernel_(stack);
      return;
    } catch (const c10::NotImplementedError&) {
      stack = std::move(kept);  // The CPU has this kernel in fp32 only.
    }
  }
  call_widened(schema_, kernel_, traits_, *narrow, stack);
}

}  // namespace vaccel::ops
