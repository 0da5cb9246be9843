"""Inductor's autotuners compare modelled times."""

from collections.abc import Callable
from types import ModuleType
from typing import Any


def _benchmark(benchmarker: object, call: Callable[[], Any], **options: Any) -> Any:
    from vaccel.triton_backend.timing import benchmark

    return benchmark(call, **options)


def register(benchmarking: ModuleType) -> None:
    benchmarking.register_benchmarker("npu", _benchmark)
