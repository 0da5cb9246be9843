"""Times the example Triton kernels beside torch on the CPU and beside Triton's own interpreter.

`make bench` calls it, with examples on PYTHONPATH. It calls itself for the runs that need a process
of their own.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

os.environ.setdefault("VACCEL_EMULATE", "1")

import torch
import triton
import triton_kernels
from timing import Case, measure, readable, verdict
from torch.nn import functional

Function = Callable[..., torch.Tensor]


@dataclass
class Workload:
    name: str
    kernel: Function
    reference: Function
    shapes: Sequence[tuple[int, ...]]
    is_large: bool
    # Torch gets fp32 in any case, as its fp16 products are far slower.
    dtype: torch.dtype = torch.float32
    # Without the page faults of a new result, which take most of the CPU's time.
    reuses_result: bool = False

    def inputs(self) -> list[torch.Tensor]:
        torch.manual_seed(0)
        return [torch.randn(shape).to(self.dtype) for shape in self.shapes]

    def job(self, function: Function, inputs: list[torch.Tensor]) -> Callable[[], torch.Tensor]:
        job = partial(function, *inputs)
        return partial(job, out=torch.empty_like(inputs[0])) if self.reuses_result else job


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, weight.shape, weight, bias)


def workloads() -> Iterator[Workload]:
    softmax, attention = partial(torch.softmax, dim=-1), functional.scaled_dot_product_attention
    for large, rows, side, heads in (
        (False, (16, 1024), 128, (1, 2, 128, 64)),
        (True, (4096, 4096), 2048, (1, 8, 2048, 64)),
    ):
        size, width = "x".join(map(str, rows)), rows[1:]
        for name, kernel, reference, shapes in (
            (f"add {size}", triton_kernels.add, torch.add, [rows] * 2),
            (f"softmax {size}", triton_kernels.softmax, softmax, [rows]),
        ):
            yield Workload(name, kernel, reference, shapes, large, reuses_result=True)
        yield Workload(
            f"layer norm {size}", triton_kernels.layer_norm, layer_norm, [rows, width, width], large
        )
        yield Workload(
            f"matmul {side}^3",
            triton_kernels.matmul,
            torch.matmul,
            [(side, side)] * 2,
            large,
            torch.half,
        )
        yield Workload(
            f"attention {'x'.join(map(str, heads))}",
            triton_kernels.attention,
            attention,
            [heads] * 3,
            large,
            torch.half,
        )


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def interpreter_times() -> dict[str, float]:
    """The best of five runs for a small workload; one run for a large one."""
    jobs = ((w, w.job(w.kernel, w.inputs())) for w in workloads())
    return {w.name: min(seconds(job) for _ in range(1 if w.is_large else 5)) for w, job in jobs}


def first_launch_times() -> dict[str, float]:
    """From the moment Triton's passes have made TTIR until the result is there."""
    from vaccel.triton_backend import compiler

    lowering_began = []
    generic_text = compiler.generic_text

    def note_start(module: Any) -> str:
        lowering_began.append(time.perf_counter())
        return generic_text(module)

    compiler.generic_text = note_start
    times = {}
    for workload in (w for w in workloads() if not w.is_large):
        workload.kernel(*(tensor.to("npu") for tensor in workload.inputs())).cpu()
        times[workload.name] = time.perf_counter() - lowering_began.pop()
    return times


def in_new_process(function: Callable[[], dict[str, float]], **settings: str) -> dict[str, float]:
    command = [sys.executable, __file__, function.__name__]
    times: dict[str, float] = json.loads(
        subprocess.check_output(command, env=os.environ | settings)
    )
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as empty_cache:
        first = in_new_process(first_launch_times, TRITON_CACHE_DIR=empty_cache)
    interpreted = in_new_process(interpreter_times, TRITON_INTERPRET="1", VACCEL_EMULATE="0")

    print(f"triton {triton.__version__}, {torch.get_num_threads()} threads")
    print(f"{'':28}{'interpreter':>12}{'CPU':>12}{'npu':>12}{'speed-up':>10}{'npu/CPU':>9}")
    speed_ups = []
    for workload in workloads():
        inputs = workload.inputs()
        on_cpu = workload.job(workload.reference, [tensor.float() for tensor in inputs])
        on_npu = workload.job(workload.kernel, [tensor.to("npu") for tensor in inputs])
        torch.testing.assert_close(on_npu().cpu().float(), on_cpu(), rtol=2e-3, atol=1e-3)
        cpu, npu = measure(Case(workload.name, on_cpu, on_npu))
        speed_ups.append(interpreted[workload.name] / npu)
        times = "".join(f"{readable(t):>12}" for t in (interpreted[workload.name], cpu, npu))
        print(
            f"{workload.name:28}{times}{speed_ups[-1]:10.0f}{npu / cpu:9.2f} ",
            verdict(npu / cpu, 2 if workload.is_large else None),
            flush=True,
        )
    mean = statistics.geometric_mean(speed_ups)
    print(f"geometric mean of the speed-ups: {mean:.0f} ", verdict(mean, 300, at_least=True))
    for name, time_taken in first.items():
        print(
            f"first launch after Triton's front end, {name}: {readable(time_taken)} ",
            verdict(time_taken * 1e3, 150),
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]]()))
    else:
        main()
