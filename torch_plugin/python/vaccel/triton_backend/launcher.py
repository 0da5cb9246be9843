"""Passes a launch's arguments to the compiled kernel."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from triton.runtime.errors import OutOfResources

from vaccel import _triton


def _flatten(kind: Any, value: Any) -> Iterator[Any]:
    """The values of one argument, as Triton's passes leave the kernel's parameters."""
    if isinstance(kind, tuple):
        for item_kind, item in zip(kind, value, strict=True):
            yield from _flatten(item_kind, item)
    elif kind.startswith("tensordesc"):
        geometry = (*value.shape, *value.strides)
        yield from (value.base, *geometry, value.padding == "nan", value.round_f32_to_tf32)
        yield from geometry
    elif kind != "constexpr":
        yield value


class Launcher:
    """One for each compiled kernel. Raises OutOfResources if its tiles do not fit the chip."""

    def __init__(self, source: Any, metadata: Any) -> None:
        chip = _triton.chip()
        for needed, available, buffer in (
            (metadata.shared, chip["unified_buffer_bytes"], "unified buffer"),
            (metadata.l1_bytes, chip["l1_bytes"], "L1 buffer"),
        ):
            if needed > available:
                raise OutOfResources(needed, available, buffer)
        self._parameters = metadata.parameters
        self._kinds = tuple(source.signature.values())
        self._is_passed = [kind != "constexpr" for kind in self._kinds]
        self._is_flat = all(isinstance(k, str) and "tensordesc" not in k for k in self._kinds)
        self._kernel: _triton.Kernel | None = None

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        module: bytes,
        packed_metadata: None,
        launch_metadata: Any,
        on_enter: Any,
        on_exit: Any,
        *arguments: Any,
    ) -> None:
        if self._kernel is None:
            self._kernel = _triton.Kernel(module, self._parameters)
        # Some callers leave out the constexprs.
        if self._is_flat and len(arguments) != len(self._parameters):
            arguments = tuple(compress(arguments, self._is_passed))
        elif not self._is_flat:
            kinds = self._kinds
            if len(arguments) != len(kinds):
                kinds = tuple(compress(kinds, self._is_passed))
            arguments = tuple(_flatten(kinds, arguments))
        if on_enter is not None:
            on_enter(launch_metadata)
        self._kernel.launch(x, y, z, stream, arguments)
        if on_exit is not None:
            on_exit(launch_metadata)
