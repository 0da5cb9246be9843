"""Hands Triton's IR to vaccel's own compiler."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from triton._C.libtriton import ir, passes
from triton.backends.compiler import BaseBackend, GPUTarget, Language
from triton.errors import TritonError

from vaccel.triton_backend.options import Options


class UnsupportedKernel(TritonError):
    """The kernel uses something that vaccel cannot compile."""


def generic_text(module: Any) -> str:
    """The module in MLIR's generic form, in which every operation has the same syntax.

    Triton has no call for that, but MLIR falls back on it for a module that fails verification,
    as one does with an attribute of no dialect. The module is of no further use.
    """
    module.set_attr("generic", ir.builder(module.context).get_unit_attr())
    text: str = module.str()
    return text


def _simplify(module: Any, metadata: dict[str, Any]) -> Any:
    """Triton's own passes. They also turn block pointers and descriptors into plain pointers."""
    manager = ir.pass_manager(module.context)
    manager.enable_debug()
    passes.common.add_inliner(manager)
    passes.ttir.add_rewrite_tensor_pointer(manager)
    passes.ttir.add_rewrite_tensor_descriptor_to_pointer(manager)
    passes.common.add_canonicalizer(manager)
    passes.ttir.add_combine(manager)
    passes.ttir.add_reorder_broadcast(manager)
    passes.common.add_cse(manager)
    passes.common.add_symbol_dce(manager)
    passes.ttir.add_loop_unroll(manager)
    manager.run(module, "make_ttir")
    return module


def _lower(module: Any, metadata: dict[str, Any]) -> bytes:
    from vaccel import _triton

    try:
        binary, facts = _triton.lower(generic_text(module), bool(metadata["multibuffer"]))
    except _triton.LoweringError as error:
        raise UnsupportedKernel(f"vaccel cannot compile this kernel: {error}") from None
    metadata.update(facts)
    return binary


@functools.cache
def _identity() -> str:
    """Tells Triton's cache the builds and the chips apart."""
    from vaccel import _triton

    files = [Path(_triton.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]
    build = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{build.hexdigest()}-{_triton.chip()}"


class Backend(BaseBackend):
    binary_ext = "vmod"

    @staticmethod
    def supports_target(target: GPUTarget) -> bool:
        return bool(target.backend == "npu")

    def hash(self) -> str:
        return _identity()

    def parse_options(self, options: dict[str, Any]) -> Options:
        return Options.parse({"arch": self.target.arch, **options})

    def add_stages(self, stages: dict[str, Any], options: Options, language: Language) -> None:
        if language != Language.TRITON:
            raise UnsupportedKernel("vaccel cannot compile Gluon, which is tied to GPU layouts")
        stages["ttir"] = _simplify
        stages["vmod"] = _lower

    def load_dialects(self, context: Any) -> None:
        pass

    def pack_metadata(self, metadata: Any) -> None:
        pass

    def get_codegen_implementation(self, options: Options) -> dict[str, Callable[..., Any]]:
        from vaccel.triton_backend.language import convert_e4b15

        return {
            "min_dot_size": lambda left, right: (1, 1, 1),
            "convert_custom_types": convert_e4b15,
        }

    def get_module_map(self) -> dict[str, ModuleType]:
        from vaccel.triton_backend.language import MODULE_MAP

        return MODULE_MAP
