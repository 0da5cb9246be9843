"""triton-ascend's libdevice: Triton's, with a few more names and two other result types."""

from typing import Any

from triton.language import core, math
from vaccel.triton_backend import extension
from vaccel.triton_backend.libdevice import FUNCTIONS, builtin, widening

globals().update(FUNCTIONS)

fdiv = widening(math.fdiv)
flip = extension.flip
gamma = FUNCTIONS["tgamma"]
reciprocal = FUNCTIONS["rcp_rn"]
umulhi = math.umulhi


@builtin
def relu(arg0: Any, _semantic: Any = None) -> Any:
    return core.where(
        _semantic.less_than(arg0, _semantic.to_tensor(0)), 0, arg0, _semantic=_semantic
    )


@builtin
def ilogb(arg0: Any, _semantic: Any = None) -> Any:
    """The exponent as a float."""
    return FUNCTIONS["logb"](arg0, _semantic=_semantic)


@builtin
def signbit(arg0: Any, _semantic: Any = None) -> Any:
    return _semantic.cast(FUNCTIONS["signbit"](arg0, _semantic=_semantic), core.int1)
