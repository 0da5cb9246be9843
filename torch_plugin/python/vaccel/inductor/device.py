"""The device as Dynamo and Inductor see it."""

from types import ModuleType
from typing import Any

import torch
from torch._dynamo.device_interface import DeviceInterface

from vaccel import _C, npu
from vaccel.inductor import layouts, recomputed_random
from vaccel.npu._device import DeviceProperties


class NpuInterface(DeviceInterface):
    device: Any = npu.device
    Event: Any = npu.Event
    Stream: Any = npu.Stream

    class Worker(DeviceInterface.Worker):
        """Compile workers are forked after these are asked, so they must not start the device."""

        current_device = staticmethod(_C.current_device)

        @staticmethod
        def get_device_properties(device: Any = None) -> DeviceProperties:
            return DeviceProperties(**_C.chip_properties())

    current_device = staticmethod(npu.current_device)
    current_stream = staticmethod(npu.current_stream)
    device_count = staticmethod(npu.device_count)
    exchange_device: Any = staticmethod(torch._C._accelerator_exchangeDevice)
    get_raw_stream: Any = staticmethod(_C.raw_stream)
    is_available = staticmethod(npu.is_available)
    maybe_exchange_device: Any = staticmethod(torch._C._accelerator_maybeExchangeDevice)
    memory_allocated = staticmethod(npu.memory_allocated)
    set_device = staticmethod(npu.set_device)
    set_stream = staticmethod(npu.set_stream)
    stream = staticmethod(npu.stream)
    synchronize = staticmethod(npu.synchronize)

    @staticmethod
    def _set_stream_by_id(stream_id: int, device_index: int, device_type: int) -> None:
        npu.set_stream(
            npu.Stream(stream_id=stream_id, device_index=device_index, device_type=device_type)
        )

    @staticmethod
    def get_compute_capability(device: Any = None) -> str:
        """Inductor makes this the architecture of Triton's target."""
        return NpuInterface.Worker.get_device_properties().name

    @staticmethod
    def is_bf16_supported(including_emulation: bool = False) -> bool:
        return npu.is_bf16_supported()

    @staticmethod
    def is_triton_capable(device: Any = None) -> bool:
        return True


def register(interfaces: ModuleType) -> None:
    for name in ("npu", *(f"npu:{index}" for index in range(npu.device_count()))):
        interfaces.register_interface_for_device(name, NpuInterface)
    layouts.register()
    recomputed_random.register()
