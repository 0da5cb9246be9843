"""vaccel's stand-in for the vendor's `torch_npu`, over the built-in plugin."""


def _autoload() -> None:
    """If the real package is installed too, torch calls this, perhaps during the import below."""


import torch
from vaccel import _activation

_activation.autoload()

from vaccel import fused, npu
from vaccel.formats import (
    Format,
    empty_with_format,
    get_npu_format,
    get_storage_size,
    npu_format_cast,
    npu_format_cast_,
)

from torch_npu import _C

npu._register_submodules("torch_npu.npu")

__version__ = torch.__version__.partition("+")[0]

globals().update({name: getattr(torch.ops.npu, name) for name in fused.names})
