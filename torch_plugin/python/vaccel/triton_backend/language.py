"""Triton's language as a kernel sees it on this backend.

Triton lets a backend substitute modules in a kernel's globals, so its own stay untouched.
"""

from types import ModuleType
from typing import Any

import triton.language as tl
from triton._C.libtriton import ir
from triton.language.extra import libdevice as stock_libdevice

from vaccel.triton_backend import extension, libdevice
from vaccel.triton_backend.libdevice import builtin


@builtin
def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    *rest: Any,
    care_padding: Any = True,
    _semantic: Any = None,
    **options: Any,
) -> Any:
    """Padding that the chip leaves undefined gets a value that shows if the kernel uses it."""
    mask, other = tl.core._unwrap_if_constexpr(mask), tl.core._unwrap_if_constexpr(other)
    if not care_padding and mask is not None and other is None and pointer.dtype.is_ptr():
        element = pointer.dtype.element_ty
        other = float("nan") if element.is_floating() else -1 if element.is_int() else None
    return tl.load(pointer, mask, other, *rest, **options, _semantic=_semantic)


@builtin
def dot(
    input: Any,
    other: Any,
    acc: Any = None,
    input_precision: Any = None,
    *rest: Any,
    _semantic: Any = None,
    **options: Any,
) -> Any:
    """Triton's IR has no hf32, the chip's counterpart of tf32."""
    if tl.core._unwrap_if_constexpr(input_precision) == "hf32":
        input_precision = "tf32"
    return tl.dot(input, other, acc, input_precision, *rest, **options, _semantic=_semantic)


def convert_e4b15(value: Any, target: Any, rounding: Any, _semantic: Any) -> Any:
    """A cast from or to fp8e4b15, which Triton leaves to the backend."""
    if value.dtype.is_fp8e4b15():
        wide = libdevice.call("vaccel.from_e4b15", [value], tl.float32, _semantic)
        return _semantic.cast(wide, target.scalar)
    if rounding == ir.ROUNDING_MODE.RTZ:
        raise ValueError("vaccel cannot round toward zero in a cast to fp8e4b15")
    wide = _semantic.cast(value, tl.float32)
    return libdevice.call("vaccel.to_e4b15", [wide], tl.float8e4b15, _semantic)


def _overlay(module: ModuleType, names: dict[str, Any]) -> ModuleType:
    """Triton accepts only plain modules, not those of a subclass."""
    overlay = ModuleType(module.__name__)
    vars(overlay).update(names, __getattr__=lambda name: getattr(module, name))
    return overlay


# triton-ascend's take fp16 and bf16 too.
_MATH = {
    name: libdevice.widening(getattr(tl.math, name))
    for name in (
        "ceil",
        "cos",
        "erf",
        "exp",
        "exp2",
        "floor",
        "log",
        "log2",
        "rsqrt",
        "sin",
        "sqrt",
    )
}
# Where triton-ascend had them before `extra.cann`.
_EXTENSIONS = {
    name: getattr(extension, name)
    for name in (
        "cast",
        "compile_hint",
        "extract_slice",
        "get_element",
        "insert_slice",
        "multibuffer",
        "parallel",
    )
}

MODULE_MAP = {
    overlay.__name__: overlay
    for overlay in (
        _overlay(tl, _MATH | _EXTENSIONS | {"dot": dot, "load": load}),
        _overlay(tl.math, _MATH | {"tanh": libdevice.FUNCTIONS["tanh"]}),
        _overlay(stock_libdevice, libdevice.FUNCTIONS),
    )
}
