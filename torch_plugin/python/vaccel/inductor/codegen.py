"""Inductor's code generators for the device: its own for Triton and Python, nearly unchanged."""

from typing import Any, NoReturn

import torch
from torch._inductor.codegen import common, triton, wrapper
from torch._inductor.runtime.runtime_utils import last_power_of_2
from torch._inductor.utils import DelayReplaceLine
from torch._inductor.virtualized import V
from torch.utils._triton import has_triton_package


class _Operations(common.DeviceOpOverrides):
    def import_get_raw_stream_as(self, name: str) -> str:
        return f"from vaccel._C import raw_stream as {name}"

    def set_device(self, device_idx: int) -> str:
        return f"torch.accelerator.set_device_index({device_idx})"

    def synchronize(self) -> str:
        return "torch.npu.synchronize()"

    def device_guard(self, device_idx: int) -> str:
        return f"torch.accelerator.device_index({device_idx})"

    def current_stream(self) -> str:
        return "torch.npu.current_stream()"


common.register_device_op_overrides("npu", _Operations())


def _whole_rows_fit(kernel: Any) -> bool:
    """A persistent reduction holds whole rows, so no smaller block can rescue it later.

    This allows for a row of each tensor, widened to 32 bits, and as much again for temporaries.
    """
    from vaccel import _triton

    column = sum(2 * max(V.graph.get_dtype(name).itemsize, 4) for name in kernel.buf_accesses())
    longest = last_power_of_2(_triton.chip()["unified_buffer_bytes"] // column)
    return bool(V.graph.sizevars.statically_known_leq(kernel.reduction_numel, longest))


class Scheduling(triton.TritonScheduling):
    @classmethod
    def get_backend_features(cls, device: torch.device) -> Any:
        if not has_triton_package():
            raise RuntimeError("torch.compile on npu needs Triton: pip install triton==3.7.1")
        return super().get_backend_features(device)

    def create_kernel_choices(
        self, kernel_features: Any, kernel_args: list[Any], kernel_kwargs: dict[str, Any]
    ) -> Any:
        if kernel_features.is_reduction() and not _whole_rows_fit(kernel_features):
            kernel_kwargs = {"override_persistent_reduction": False, **kernel_kwargs}
        return super().create_kernel_choices(kernel_features, kernel_args, kernel_kwargs)


class PythonWrapperCodegen(wrapper.PythonWrapperCodegen):
    @staticmethod
    def create(is_subgraph: bool, *arguments: Any, **keywords: Any) -> Any:
        if is_subgraph:
            return wrapper.PythonWrapperCodegen.create(is_subgraph, *arguments, **keywords)
        return PythonWrapperCodegen()

    def write_args(self, input_names: list[str]) -> None:
        """Kernels index memory by strides, which a tensor in a blocked format does not follow."""
        graph = V.graph

        def written() -> str:
            return str([i for i, name in enumerate(input_names) if name in graph.mutated_inputs])

        self.imports.writeline("from vaccel.inductor.inputs import unpack_blocked")
        # The scheduler finds the mutations later.
        self.prefix.writeline(DelayReplaceLine("?", written, "unpack_blocked(args, written=?)"))
        super().write_args(input_names)


class CppWrapperCodegen:
    """Inductor registers no device that lacks this class."""

    supports_caching = False

    @staticmethod
    def create(*arguments: Any, **keywords: Any) -> NoReturn:
        raise NotImplementedError(
            "vaccel supports only Inductor's Python wrapper, not cpp_wrapper, fx_wrapper or "
            "AOTInductor"
        )


WrapperFxCodegen = CppWrapperCodegen
