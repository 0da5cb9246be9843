"""Makes tracing predict the layouts that the device's operators give, which are the CPU's."""

from typing import Any

import torch
from torch._subclasses import fake_impls
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten

# Those whose results' sizes or strides torch predicts by the type of device.
_OPERATORS = {
    aten._convolution,
    aten._embedding_bag,
    aten._embedding_bag_forward_only,
    aten.convolution,
    aten.convolution_backward,
}


def _moved(values: Any, device: torch.device) -> Any:
    def move(tensor: torch.Tensor) -> torch.Tensor:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device)

    return tree_map_only(torch.Tensor, move, values)


def _predict_on_cpu(fake_mode: Any, operator: Any, *arguments: Any, **keywords: Any) -> Any:
    devices = {t.device for t in tree_leaves((arguments, keywords)) if isinstance(t, torch.Tensor)}
    if [device.type for device in devices] != ["npu"]:
        return NotImplemented
    with fake_mode:
        arguments, keywords = _moved((arguments, keywords), torch.device("cpu"))
        return _moved(operator(*arguments, **keywords), devices.pop())


def register() -> None:
    """A patch: `register_op_impl` would put this rule after torch's own."""
    fake_impls.op_implementations_checks.insert(
        0, (lambda operator: operator.overloadpacket in _OPERATORS, _predict_on_cpu)
    )
