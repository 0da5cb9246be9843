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


def _argument_kinds(source: Any) -> dict[int, tuple[Any, ...]]:
    """The kinds of a launch's arguments, by their number.

    Triton passes them all. Other callers leave out those that are declared constexpr, or also
    those that Triton has made so, such as None and 1.
    """
    parameters = source.fn.params if hasattr(source, "fn") else ()
    declared = {parameter.name for parameter in parameters if parameter.is_constexpr}
    signature = source.signature
    choices = (
        tuple(kind for name, kind in signature.items() if name not in declared),
        tuple(kind for kind in signature.values() if kind != "constexpr"),
        tuple(signature.values()),
    )
    return {len(kinds): kinds for kinds in choices}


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
        self._kinds = _argument_kinds(source)
        self._is_passed = {
            count: [kind != "constexpr" for kind in kinds] for count, kinds in self._kinds.items()
        }
        self._is_flat = all(
            isinstance(kind, str) and "tensordesc" not in kind for kind in source.signature.values()
        )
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
        count = len(arguments)
        if count not in self._kinds:
            raise TypeError(f"the kernel takes {max(self._kinds)} arguments, not {count}")
        if self._is_flat:
            arguments = tuple(compress(arguments, self._is_passed[count]))
        else:
            arguments = tuple(_flatten(self._kinds[count], arguments))
        if on_enter is not None:
            on_enter(launch_metadata)
        self._kernel.launch(x, y, z, stream, arguments)
        if on_exit is not None:
            on_exit(launch_metadata)
