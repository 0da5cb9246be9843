"""Turns vaccel on under VACCEL_EMULATE=1: vaccel.pth runs at start-up, `autoload` with torch."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

from vaccel import _vendor
from vaccel._control import settings_error


def requested() -> bool:
    return os.environ.get("VACCEL_EMULATE", "") not in ("", "0")


def _vendor_installed() -> bool:
    from importlib.metadata import distributions

    return any(distributions(name="torch-npu"))


def uses_vendor() -> bool:
    """Whether the vendor's own torch_npu, not the built-in plugin, is to drive the device."""
    return os.environ.get("VACCEL_TORCH", "") in ("", "vendor") and _vendor_installed()


def problem() -> str:
    """Why vaccel cannot start in this process; empty if it can."""
    if os.environ.get("VACCEL_TORCH") == "vendor" and not _vendor_installed():
        return "VACCEL_TORCH=vendor needs the vendor's package: pip install torch-npu==2.13.0"
    return settings_error()


def _require_no_problem() -> None:
    if reason := problem():
        raise RuntimeError(f"vaccel: {reason}")


class _TorchNpuFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name == "torch_npu" and not uses_vendor():
            stand_ins = os.path.join(os.path.dirname(__file__), "stand_ins")
            return PathFinder.find_spec(name, [stand_ins])
        # The vendor's package imports torch before this, whichever the program imported first.
        if name == "torch_npu._C" and uses_vendor():
            _require_no_problem()
            _vendor.load_libraries()
        return None


class _TritonExtraFinder:
    """Serves `triton.language.extra.cann`, which triton-ascend installs inside Triton."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in ("triton.language.extra", "triton.language.extra.cann"):
            return None
        extra = os.path.join(os.path.dirname(__file__), "triton_backend", "extra")
        if name.endswith(".cann"):
            return PathFinder.find_spec(name, [extra])
        # Triton imports every package on this path, so `tl.extra.cann` needs no import of its own.
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations:
            spec.submodule_search_locations.append(extra)
        return spec


def install_import_hook() -> None:
    """Makes `import torch_npu` give ours, or the vendor's on our libraries, and gives Triton its
    Ascend modules. It imports nothing."""
    for finder in (_TorchNpuFinder, _TritonExtraFinder):
        if finder not in sys.meta_path:
            sys.meta_path.insert(0, finder)


def autoload() -> None:
    """Registers the built-in `npu` device. Torch calls it at the end of its own import."""
    if not requested() or "vaccel._C" in sys.modules:
        return
    _require_no_problem()
    install_import_hook()
    if uses_vendor():
        return

    import torch

    torch.utils.rename_privateuse1_backend("npu")
    from vaccel import inductor, npu

    torch._register_device_module("npu", npu)
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    npu._register_submodules("torch.npu")
    inductor.install()
