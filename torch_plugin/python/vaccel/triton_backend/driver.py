"""The device as Triton sees it. It is active only under VACCEL_EMULATE=1."""

import sys
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from vaccel import _activation


class _Utils:
    def __init__(self, chip: dict[str, Any]) -> None:
        self._chip = chip

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        return {
            "max_shared_mem": self._chip["unified_buffer_bytes"],
            "multiprocessor_count": self._chip["vector_cores"],
            "num_aicore": self._chip["cube_cores"],
            "num_vectorcore": self._chip["vector_cores"],
            "warpSize": 1,
        }

    def load_binary(self, name: str, module: bytes, shared: int, device: int) -> tuple[Any, ...]:
        """The module, the function, registers, spills and the most threads. Launchers decode."""
        return module, module, 0, 0, sys.maxsize


class Driver(DriverBase):
    def __init__(self) -> None:
        import torch
        import torch_npu

        from vaccel import _triton
        from vaccel.triton_backend import launcher, timing

        chip = _triton.chip()
        self._target = GPUTarget("npu", chip["name"], 1)
        self._interface = timing.DeviceInterface()
        self.utils = _Utils(chip)
        self.launcher_cls = launcher.Launcher
        npu = torch.get_device_module("npu")
        self.get_current_device = npu.current_device
        self.set_current_device = npu.set_device
        # The vendor's first hands over the operators that its own thread still holds.
        self.get_current_stream = torch_npu._C._npu_getCurrentRawStream

    @classmethod
    def is_active(cls) -> bool:
        return _activation.requested()

    def map_python_to_cpp_type(self, ty: str) -> str:
        raise NotImplementedError("vaccel does not generate C launchers for Triton kernels")

    def get_current_target(self) -> GPUTarget:
        return self._target

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("npu", self.get_current_device())

    def get_device_interface(self) -> Any:
        return self._interface

    def get_benchmarker(self) -> Any:
        from vaccel.triton_backend.timing import benchmark

        return benchmark

    def get_empty_cache_for_benchmark(self) -> None:
        """`do_bench` calls this once, before its estimate. The timing model has no cache."""
        self._interface.begin_benchmark()

    def clear_cache(self, cache: None) -> None:
        pass
