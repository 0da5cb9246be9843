"""The part of triton-ascend's `extension` module that vaccel supports."""

from vaccel.triton_backend.extension import (
    cast,
    compile_hint,
    extract_slice,
    flip,
    get_element,
    insert_slice,
    multibuffer,
    parallel,
    sort,
)
from vaccel.triton_backend.libdevice import FUNCTIONS as _FUNCTIONS

atan2 = _FUNCTIONS["atan2"]
finitef = _FUNCTIONS["finitef"]
isfinited = _FUNCTIONS["isfinited"]

__all__ = [
    "atan2",
    "cast",
    "compile_hint",
    "extract_slice",
    "finitef",
    "flip",
    "get_element",
    "insert_slice",
    "isfinited",
    "multibuffer",
    "parallel",
    "sort",
]
