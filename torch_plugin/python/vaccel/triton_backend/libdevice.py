"""libdevice on this backend.

Triton's CUDA module turns each function into a call of a symbol, which vaccel's compiler resolves.
Here the functions also take fp16, bf16 and mixed types, as triton-ascend's do.
"""

from collections.abc import Callable
from typing import Any

from triton.language import core
from triton.language.extra.cuda import libdevice as cuda

# The position of the argument that stays an integer beside a float.
_INTEGER_ARGUMENT = {"jn": 0, "yn": 0, "ldexp": 1, "scalbn": 1}


def builtin(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function callable from kernels. Triton's decorator, with a type."""
    marked: Callable[..., Any] = core.builtin(function)
    return marked


def call(symbol: str, arguments: list[Any], result: Any, semantic: Any) -> Any:
    """Calls one of the compiler's functions on tensors."""
    signature = {tuple(argument.dtype for argument in arguments): (symbol, result)}
    return core.extern_elementwise("", "", arguments, signature, True, _semantic=semantic)


def _common_float(arguments: list[Any]) -> Any:
    """None if there is no float. As in Triton's arithmetic, a Python number yields to a tensor."""
    types = {a.dtype for a in arguments if isinstance(a, core.tensor) and a.dtype.is_floating()}
    if len(types) == 1:
        return types.pop()
    if types or any(isinstance(argument, float) for argument in arguments):
        return core.float64 if core.float64 in types else core.float32
    return None


def _as_type(value: Any, dtype: Any, semantic: Any) -> Any:
    if isinstance(value, core.tensor):
        return semantic.cast(value, dtype)
    return semantic.full([], value, dtype)


def widening(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function of fp32 or fp64 take any floats. Narrower ones are computed in fp32."""
    name = function.__name__
    # Widening would change the answer.
    is_exact = name.endswith(("_rd", "_ru", "_rz")) or "_as_" in name

    def widened(*given: Any, _semantic: Any = None, **options: Any) -> Any:
        arguments = [core._unwrap_if_constexpr(argument) for argument in given]
        common = _common_float(arguments)
        is_narrow = common is not None and common.primitive_bitwidth < 32 and not is_exact
        for position, argument in enumerate(arguments):
            stays = position == _INTEGER_ARGUMENT.get(name) or (
                (name, position) == ("pow", 1) and str(getattr(argument, "dtype", "")) == "int32"
            )
            if common is None or stays:
                arguments[position] = _semantic.to_tensor(argument)
            else:
                wide = core.float32 if is_narrow else common
                arguments[position] = _as_type(argument, wide, _semantic)
        try:
            result = function(*arguments, **options, _semantic=_semantic)
        except KeyError:
            types = ", ".join(str(argument.dtype) for argument in arguments)
            raise TypeError(f"{name} does not take ({types})") from None
        return _semantic.cast(result, common) if is_narrow and result.dtype.is_fp32() else result

    widened.__name__ = widened.__qualname__ = name
    return builtin(widened)


@builtin
def _next_after(arg0: Any, arg1: Any, _semantic: Any = None) -> Any:
    arguments = [core._unwrap_if_constexpr(argument) for argument in (arg0, arg1)]
    if (common := _common_float(arguments)) is None:
        raise TypeError("nextafter takes floats")
    floats = [_as_type(argument, common, _semantic) for argument in arguments]
    return call("__nv_nextafter", floats, common, _semantic)


@builtin
def _is_finite(arg0: Any, _semantic: Any = None) -> Any:
    is_double = _semantic.to_tensor(arg0).dtype.is_fp64()
    return _STOCK["isfinited" if is_double else "finitef"](arg0, _semantic=_semantic)


_STOCK = {name: widening(value) for name, value in vars(cuda).items() if core.is_builtin(value)}
FUNCTIONS = _STOCK | {
    "fast_tanhf": _STOCK["tanh"],
    "finitef": _is_finite,
    "isfinited": _is_finite,
    "nextafter": _next_after,
}
