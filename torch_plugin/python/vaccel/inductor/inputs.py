"""What a compiled graph does to its inputs before its first kernel."""

from typing import Any

import torch

from vaccel import _C
from vaccel.formats import _ROW_MAJOR, Format, get_npu_format


def unpack_blocked(inputs: list[Any], written: list[int]) -> None:
    """Replaces each tensor in a blocked format by a copy that follows its strides."""
    for index, tensor in enumerate(inputs):
        if not getattr(tensor, "is_npu", False) or _C.format_of(tensor) in _ROW_MAJOR:
            continue
        if index in written:
            raise RuntimeError(
                f"a compiled graph cannot write in place to a {get_npu_format(tensor)} tensor; "
                "cast it to ND first with torch_npu.npu_format_cast"
            )
        span = torch._prims_common.compute_required_storage_length(tensor.shape, tensor.stride(), 0)
        elements = _C.format_cast(tensor.detach().as_strided((span,), (1,)), Format.ND)
        inputs[index] = elements.as_strided(tensor.shape, tensor.stride())
