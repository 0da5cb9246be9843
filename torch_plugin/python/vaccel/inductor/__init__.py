"""`torch.compile` for the built-in plugin. Nothing is loaded until the program loads Dynamo."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# A module of torch's, and ours whose `register` takes it as soon as it has been imported. Torch has
# no event for that, and reads what these register before it asks the device module for anything.
_COMPANIONS = {
    "torch._dynamo.device_interface": "device",
    "torch._dynamo.trace_rules": "tracing",
    "torch._inductor.runtime.benchmarking": "benchmarking",
    "torch._inductor.runtime.triton_heuristics": "blocks",
    "torch._inductor.utils": "gpu_types",
    "torch.utils._triton": "triton_support",
}


def _register(module: ModuleType) -> None:
    import_module(f"{__name__}.{_COMPANIONS[module.__name__]}").register(module)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if name not in _COMPANIONS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder)
    for name in _COMPANIONS:
        if name in sys.modules:
            _register(sys.modules[name])


def backend_class(name: str) -> Any:
    """`torch.npu.__getattr__`. Inductor looks there for its code generators by these names."""
    if name in ("Scheduling", "PythonWrapperCodegen", "CppWrapperCodegen", "WrapperFxCodegen"):
        return getattr(import_module(f"{__name__}.codegen"), name)
    raise AttributeError(f"module 'torch.npu' has no attribute '{name}'")
