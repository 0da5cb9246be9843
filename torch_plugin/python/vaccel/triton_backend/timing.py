"""Benchmarks in modelled time, which is the same on every run, so one run is enough."""

from typing import Any

import torch


class DeviceInterface:
    """`torch.npu` as `triton.testing.do_bench` sees it.

    That function repeats a kernel until a time budget is spent, by an estimate from its first pair
    of events. A modelled 5 microseconds would be emulated 25,000 times, so that estimate is given
    as the whole budget and more.
    """

    def __init__(self) -> None:
        self._estimates_next = False

    def __getattr__(self, name: str) -> Any:
        return getattr(torch.get_device_module("npu"), name)

    def begin_benchmark(self) -> None:
        self._estimates_next = True

    def Event(self, *arguments: Any, **keywords: Any) -> Any:
        if self._estimates_next:
            self._estimates_next = False
            return _EndlessEvent()
        return torch.get_device_module("npu").Event(*arguments, **keywords)


class _EndlessEvent:
    def record(self) -> None:
        pass

    def elapsed_time(self, end: object) -> float:
        return float("inf")


def benchmark(kernel_call: Any, *, quantiles: list[float] | None = None, **_: Any) -> Any:
    """The autotuner's measure of one configuration, in milliseconds."""
    npu = torch.get_device_module("npu")
    start, end = npu.Event(enable_timing=True), npu.Event(enable_timing=True)
    npu.synchronize()
    start.record()
    kernel_call()
    end.record()
    npu.synchronize()
    time = start.elapsed_time(end)
    return [time] * len(quantiles) if quantiles and len(quantiles) > 1 else time
