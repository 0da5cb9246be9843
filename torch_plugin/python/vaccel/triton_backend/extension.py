"""triton-ascend's additions to the language."""

from collections.abc import Sequence
from typing import Any

from triton._C.libtriton import ir
from triton.language import core, standard

from vaccel.triton_backend.libdevice import builtin


def _call_intrinsic(name: str, arguments: list[Any], result: Any, generator: Any) -> Any:
    """Calls a function with no body, which Triton's passes leave alone and vaccel lowers."""
    builder, module = generator.builder, generator.module
    types = [argument.type for argument in arguments]
    symbol = f"vaccel.{name}$" + "_".join(each.mangle() for each in (result, *types))
    if not module.has_function(symbol):
        signature = builder.get_function_ty(
            [each.to_ir(builder) for each in types], [result.to_ir(builder)]
        )
        # The kernel's builder would put the function inside the kernel.
        outside = ir.builder(generator.context)
        module.push_back(outside.get_or_insert_function(module, symbol, signature, "private", True))
    call = builder.call(module.get_function(symbol), [argument.handle for argument in arguments])
    return core.tensor(call.get_result(0), result)


def _for_each_axis(tile: Any, name: str, values: Sequence[Any]) -> list[Any]:
    if not isinstance(tile, core.tensor) or not tile.type.is_block():
        raise TypeError("only a tile can be sliced")
    items = [core._unwrap_if_constexpr(value) for value in core._unwrap_if_constexpr(values)]
    if len(items) != len(tile.shape):
        raise ValueError(f"a tile of rank {len(tile.shape)} cannot take {len(items)} {name}")
    return items


def _constants(tile: Any, name: str, values: Sequence[Any], least: int) -> list[int]:
    numbers = _for_each_axis(tile, name, values)
    if not all(isinstance(number, int) and number >= least for number in numbers):
        raise ValueError(f"{name} must be constant integers of at least {least}")
    return numbers


def _position(
    tile: Any, offsets: Sequence[Any], strides: Sequence[Any], semantic: Any
) -> list[Any]:
    """An offset and a stride for each axis."""
    operands = []
    starts = _for_each_axis(tile, "offsets", offsets)
    for start, stride in zip(starts, _constants(tile, "strides", strides, 0), strict=True):
        offset = semantic.to_tensor(start)
        if offset.type.is_block() or not offset.dtype.is_int():
            raise TypeError(f"an offset must be one integer, not {offset.type}")
        operands += [semantic.cast(offset, core.int64), semantic.full([], stride, core.int64)]
    return operands


@builtin
def extract_slice(
    ful: Any, offsets: Any, sizes: Any, strides: Any, _semantic: Any = None, _generator: Any = None
) -> Any:
    """Along each axis, `sizes` elements from `offsets` on, `strides` apart."""
    operands = [ful, *_position(ful, offsets, strides, _semantic)]
    result = core.block_type(ful.dtype, _constants(ful, "sizes", sizes, 1))
    return _call_intrinsic("extract_slice", operands, result, _generator)


@builtin
def insert_slice(
    ful: Any,
    sub: Any,
    offsets: Any,
    sizes: Any,
    strides: Any,
    _semantic: Any = None,
    _generator: Any = None,
) -> Any:
    """A copy of `ful` with `sub` where `extract_slice` would read."""
    operands = [ful, sub, *_position(ful, offsets, strides, _semantic)]
    expected = core.block_type(ful.dtype, _constants(ful, "sizes", sizes, 1))
    if sub.type != expected:
        raise TypeError(f"the slice is {expected}, but the tile to insert is {sub.type}")
    return _call_intrinsic("insert_slice", operands, ful.type, _generator)


@builtin
def get_element(src: Any, indice: Any, _semantic: Any = None, _generator: Any = None) -> Any:
    """The scalar at these indices."""
    strides = [1] * len(_for_each_axis(src, "indices", indice))
    operands = [src, *_position(src, indice, strides, _semantic)]
    return _call_intrinsic("extract_slice", operands, src.dtype, _generator)


def _clamp_to(value: Any, dtype: Any, semantic: Any) -> Any:
    """Brings a number into the range of an integer type."""
    if value.dtype.is_floating():
        # Casts from floats to 32 bits or more saturate by themselves.
        value = semantic.cast(value, dtype if dtype.int_bitwidth >= 32 else core.int32)
    source = value.dtype
    least = max(source.get_int_min_value(), dtype.get_int_min_value())
    most = min(source.get_int_max_value(), dtype.get_int_max_value())
    value = semantic.maximum(value, semantic.full([], least, source), core.PropagateNan.NONE)
    return semantic.minimum(value, semantic.full([], most, source), core.PropagateNan.NONE)


@builtin
def cast(
    input: Any,
    dtype: Any,
    fp_downcast_rounding: Any = None,
    bitcast: Any = False,
    overflow_mode: Any = None,
    _semantic: Any = None,
) -> Any:
    """`tl.cast`, with a choice for what does not fit an integer type."""
    mode, dtype = core._unwrap_if_constexpr(overflow_mode), core._unwrap_if_constexpr(dtype)
    if mode not in (None, "trunc", "saturate"):
        raise ValueError(f"overflow_mode must be 'trunc' or 'saturate', not {mode!r}")
    if mode == "saturate" and not bitcast and dtype.is_int() and not dtype.is_bool():
        input = _clamp_to(_semantic.to_tensor(input), dtype, _semantic)
    return core.cast(input, dtype, fp_downcast_rounding, bitcast, _semantic=_semantic)


@builtin
def flip(ptr: Any, dim: Any = -1, _semantic: Any = None, _generator: Any = None) -> Any:
    return _generator.call_JitFunction(standard.flip, [ptr, dim], {})


@builtin
def sort(
    ptr: Any, dim: Any = -1, descending: Any = False, _semantic: Any = None, _generator: Any = None
) -> Any:
    axis = None if core._unwrap_if_constexpr(dim) == -1 else dim
    return _generator.call_JitFunction(standard.sort, [ptr, axis, descending], {})


@builtin
def compile_hint(ptr: Any, hint_name: Any, hint_val: Any = None, _semantic: Any = None) -> None:
    """Advice to triton-ascend's compiler. It changes nothing here."""


@builtin
def multibuffer(src: Any, size: Any, _semantic: Any = None) -> None:
    """Advice to triton-ascend's compiler. Here only the launch option of this name counts."""


# Triton knows its loops by identity, so this cannot be a class of its own.
parallel = core.range
