"""Times the built-in plugin, or the real torch_npu, beside torch on the CPU, for `make bench`."""

import copy
import itertools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

os.environ["VACCEL_EMULATE"] = "1"

import torch
import transformers
from timing import Case, compare, verdict
from vaccel._activation import uses_vendor

START_UPS = 7
ON_VENDOR = uses_vendor()
MODEL_TARGET = 1.3 if ON_VENDOR else 1.1


def on_both(
    name: str,
    function: Callable[..., object],
    *inputs: Any,
    target: float | None = None,
    npu_type: torch.dtype | None = None,
) -> Case:
    moved = [copy.deepcopy(value).to("npu", npu_type) for value in inputs]
    return Case(name, lambda: function(*inputs), lambda: function(*moved), target)


def operator_cases() -> Iterator[Case]:
    yield on_both("add, 16 elements", torch.add, torch.randn(16), torch.randn(16), target=2.5)
    for size in (1 << 16, 1 << 24):
        yield on_both(f"add, {size} elements", torch.add, torch.randn(size), torch.randn(size))
    for n in (512, 2048):
        a, b = torch.randn(n, n), torch.randn(n, n)
        yield on_both(f"matmul {n}, fp32", torch.mm, a, b)
        for label, dtype in (("fp16", torch.float16), ("bf16", torch.bfloat16)):
            name = f"matmul {n}, {label} against fp32"
            yield on_both(name, torch.mm, a, b, npu_type=dtype, target=1 / 0.8)

    row, weight = torch.randn(1, 4096).half(), torch.randn(4096, 4096).half()
    yield on_both("linear 1 x 4096 x 4096, fp16", torch.nn.functional.linear, row, weight)


def model_cases() -> Iterator[Case]:
    def forward(model: Any, inputs: torch.Tensor) -> object:
        return model(inputs)

    def generate(model: Any, prompt: torch.Tensor) -> object:
        return model.generate(prompt, min_new_tokens=32, max_new_tokens=32, do_sample=False)

    def tokens(length: int) -> torch.Tensor:
        return torch.randint(1000, 20000, (1, length))

    gpt = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    yield on_both("distilgpt2, 128 tokens", forward, gpt, tokens(128), target=MODEL_TARGET)
    yield on_both("distilgpt2, generate 32", generate, gpt, tokens(8), target=MODEL_TARGET)
    bert = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")
    for length in (32, 512):
        yield on_both(f"BERT, {length} tokens", forward, bert, tokens(length), target=MODEL_TARGET)
    resnet = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    for batch in (1, 8):
        images = torch.randn(batch, 3, 224, 224)
        yield on_both(f"ResNet-50, batch {batch}", forward, resnet, images, target=MODEL_TARGET)


def start_up(device: str) -> tuple[float, float]:
    """Seconds and peak MB for a process to import torch and add on `device`."""
    code = (
        f"import torch; (torch.ones(16, device='{device}') + 1).cpu();"
        "print(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"
    )
    environment = os.environ | {"VACCEL_EMULATE": str(int(device == "npu"))}
    start = time.perf_counter()
    kib = subprocess.check_output([sys.executable, "-c", code], env=environment)
    return time.perf_counter() - start, int(kib) * 1024 / 1e6


def main() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with torch.no_grad():
        if ON_VENDOR:  # The wheel's own costs would swamp ours in small operators and start-up.
            print("Through the real torch_npu")
            return compare(model_cases())
        compare(itertools.chain(operator_cases(), model_cases()))

    runs = [(start_up("cpu"), start_up("npu")) for _ in range(START_UPS)]
    for column, unit, limit in ((0, "s", 0.3), (1, "MB", 50)):
        added = statistics.median(npu[column] - cpu[column] for cpu, npu in runs)
        print(f"start-up adds {added:.2f} {unit}", "", verdict(added, limit))


if __name__ == "__main__":
    main()
