"""Inductor gives streams, device guards and Triton's lowerings only to the devices on one list."""

from types import ModuleType

import torch


def register(utils: ModuleType) -> None:
    # This allows one available device type, and keeps its first answer.
    if any(getattr(torch, name).is_available() for name in utils.GPU_TYPES):
        utils.get_gpu_type()
    utils.GPU_TYPES.append("npu")
