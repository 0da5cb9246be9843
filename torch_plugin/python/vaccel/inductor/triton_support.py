"""Tells torch that Triton has a device to run on."""

from typing import Any


def register(support: Any) -> None:
    """A patch: `has_triton` has a closed list of devices, and its callers import it by name."""

    def has_triton() -> bool:
        if not support.has_triton_package():
            return False
        from torch._inductor import config

        return not config.triton_disable_device_detection

    support.has_triton = has_triton
