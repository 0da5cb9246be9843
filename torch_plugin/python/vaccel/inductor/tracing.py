"""Keeps Dynamo out of the plugin's own Python, which acts on real tensors, streams and seeds."""

from types import ModuleType

from vaccel import npu

_UNTRACED = ("formats", "fused", "npu._device", "npu.memory", "npu.random", "npu.streams")

# A call to one of these does not break the graph.
_CONSTANTS = ("device_count", "get_device_capability", "get_device_name", "is_available")


def register(rules: ModuleType) -> None:
    for module in _UNTRACED:
        rules.add(f"vaccel.{module}")
    for name in _CONSTANTS:
        # What `assume_constant_result` does; Dynamo is only half imported here.
        getattr(npu, name)._dynamo_marked_constant = True
    rules.torch_name_rule_map.append(
        {f"vaccel.npu.{name}": rules.UserFunctionVariable for name in _CONSTANTS}
    )
