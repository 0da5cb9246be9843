"""Lets a compiled backward pass repeat a random operator, as checkpointed dropout does."""

from collections.abc import Callable
from typing import Any

import torch
from torch._higher_order_ops.utils import registered_hop_fake_fns
from torch._prims import rng_prims

from vaccel import npu


def _run_and_save(operator: Any, *arguments: Any, **keywords: Any) -> Any:
    return npu.get_rng_state(), operator(*arguments, **keywords)


def _run_with(state: torch.Tensor, operator: Any, *arguments: Any, **keywords: Any) -> Any:
    current = npu.get_rng_state()
    npu.set_rng_state(state.cpu())
    try:
        return operator(*arguments, **keywords)
    finally:
        npu.set_rng_state(current)


def _take_npu_calls(table: dict[Any, Any], key: object, ours: Callable[..., Any]) -> None:
    theirs = table[key]

    def choose(*arguments: Any, **keywords: Any) -> Any:
        on_npu = rng_prims.get_device(arguments[1:], keywords) == "npu"
        return (ours if on_npu else theirs)(*arguments, **keywords)

    table[key] = choose


def register() -> None:
    """A patch: these operators have a closed list of devices.

    Torch's hook, `register_graphsafe_rng_device_type`, leads Inductor to CUDA's generators.
    """
    select = torch._C.DispatchKey.BackendSelect
    save, restore = rng_prims.run_and_save_rng_state, rng_prims.run_with_rng_state
    _take_npu_calls(registered_hop_fake_fns, save, _run_and_save)
    for operator, kernel in ((save, _run_and_save), (restore, _run_with)):
        operator.py_impl(torch._C.DispatchKey.PrivateUse1)(kernel)
        _take_npu_calls(operator.py_kernels, select, kernel)
