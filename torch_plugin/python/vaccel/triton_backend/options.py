"""What a launch may set by keyword."""

import hashlib
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Options:
    # Whether a loop's loads overlap the round before, in modelled time.
    multibuffer: bool = True
    debug: bool = False
    sanitize_overflow: bool = True

    # Stock Triton's. They change nothing on this chip.
    num_warps: int = 4
    num_ctas: int = 1
    num_stages: int = 2
    maxnreg: int | None = None
    enable_fp_fusion: bool = True
    launch_cooperative_grid: bool = False
    launch_pdl: bool = False
    extern_libs: Any = None
    instrumentation_mode: str = ""
    ir_override: str | None = None

    # What Triton's front end asks of a backend.
    arch: str = ""
    backend_name: str = "npu"
    warp_size: int = 1
    supported_fp8_dtypes: tuple[str, ...] = ("fp8e4nv", "fp8e5", "fp8e4b8", "fp8e5b16")
    deprecated_fp8_dot_operand_dtypes: tuple[str, ...] = ()
    default_dot_input_precision: str = "ieee"
    allowed_dot_input_precisions: tuple[str, ...] = ("ieee", "tf32", "tf32x3", "bf16x3", "bf16x6")
    max_num_imprecise_acc_default: int = 0

    @classmethod
    def parse(cls, given: dict[str, Any]) -> "Options":
        """Takes a launch's keywords, which include the kernel's own."""
        chosen = {f.name: given[f.name] for f in fields(cls) if given.get(f.name) is not None}
        # Without `debug` the front end would build the overflow tests only to drop them.
        chosen["sanitize_overflow"] = bool(given.get("debug") and given.get("sanitize_overflow", 1))
        options = cls(**chosen)
        # An AssertionError, as from Triton's own backends.
        if options.num_warps <= 0 or options.num_warps & (options.num_warps - 1):
            raise AssertionError("num_warps must be a power of 2")
        return options

    def hash(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()
