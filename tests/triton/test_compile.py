"""`torch.compile` on the device, against eager PyTorch on the CPU."""

import copy
import json
import re

import pytest
import torch
import torch.nn.functional as F
import torch_npu
import triton
import triton.language as tl
import vaccel
from torch import nn
from torch._dynamo.utils import counters
from torch._inductor import config
from torch._inductor.utils import fresh_cache, run_and_get_code
from torch.utils.checkpoint import checkpoint
from vaccel import _activation

pytestmark = pytest.mark.skipif(
    _activation.uses_vendor(), reason="the real torch_npu brings its own Inductor backend"
)


@pytest.fixture(scope="module", autouse=True)
def _empty_cache_and_no_workers():
    with fresh_cache(), config.patch(compile_threads=1):
        yield


@pytest.fixture
def compiles_like_cpu(like_cpu):
    """Compares as `like_cpu` does, and returns the generated code."""

    def compare(function, *arguments, tolerance=1e-4, **options):
        compiled = torch.compile(function, fullgraph=True, **options)
        _, code = run_and_get_code(
            like_cpu, compiled, *arguments, on_cpu=function, atol=tolerance, rtol=tolerance
        )
        assert "@triton.jit" in code[0]
        return "".join(code)

    return compare


def stateless(model):
    """The model as a function of its state and input, and that state."""
    state = dict(model.named_parameters()) | dict(model.named_buffers())
    return lambda state, x: torch.func.functional_call(model, state, x), state


def test_transformer_layer_trains(compiles_like_cpu):
    layer = nn.TransformerEncoderLayer(32, 4, 64, 0.0, "gelu", batch_first=True)
    code = compiles_like_cpu(*stateless(layer), torch.randn(2, 9, 32))
    assert "extern_kernels.mm" in code
    assert "scaled_dot_product" in code


def convolutions():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1, bias=False),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 4, 3),
    )


def test_convolutions_train(compiles_like_cpu):
    compiles_like_cpu(*stateless(convolutions()), torch.randn(2, 3, 10, 10), tolerance=1e-3)


@torch.no_grad()
def test_convolutions_infer_with_channels_last(compiles_like_cpu):
    images = torch.randn(2, 3, 10, 10).to(memory_format=torch.channels_last)
    compiles_like_cpu(*stateless(convolutions().eval()), images)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@torch.no_grad()
def test_autocast(dtype):
    model, x = nn.Sequential(nn.Linear(16, 24), nn.SiLU()), torch.randn(5, 16)
    with torch.autocast("npu", dtype):
        actual = torch.compile(copy.deepcopy(model).npu(), fullgraph=True)(x.npu())
    assert actual.dtype == dtype
    torch.testing.assert_close(actual.cpu().float(), model(x), atol=2e-2, rtol=2e-2)


def test_dynamic_shapes_compile_once():
    compiled = torch.compile(lambda x: x.softmax(1) + x.mean(0), dynamic=True)
    graphs = counters["stats"]["unique_graphs"]
    for shape in [(5, 7), (33, 130), (2, 1000)]:
        x = torch.randn(shape)
        torch.testing.assert_close(compiled(x.npu()).cpu(), x.softmax(1) + x.mean(0))
    assert counters["stats"]["unique_graphs"] == graphs + 1


def all_live(*terms):
    total = sum(terms)
    return [total * term for term in terms]


def test_blocks_shrink_for_many_inputs(compiles_like_cpu):
    compiles_like_cpu(all_live, *torch.randn(52, 1 << 17, dtype=torch.float64))


def test_blocks_shrink_for_a_looped_reduction(compiles_like_cpu):
    terms = torch.randn(6, 100, 4096, dtype=torch.float64)
    code = compiles_like_cpu(lambda *terms: [(terms[0] * t).var(1) for t in terms], *terms)
    assert "triton_red_" in code


def test_rows_too_many_to_hold_are_reduced_in_a_loop(compiles_like_cpu):
    def scaled(*terms):
        total = sum(terms).mean(1, keepdim=True)
        return sum(term * total for term in terms)

    compiles_like_cpu(scaled, *torch.randn(28, 4, 1024, dtype=torch.float64))


def test_split_scan(compiles_like_cpu):
    code = compiles_like_cpu(lambda x: x.cumsum(0), torch.randint(-9, 9, (100_000,)), tolerance=0)
    assert "split_scan" in code


def test_sort(compiles_like_cpu):
    code = compiles_like_cpu(lambda x: x.sort(stable=True), torch.randn(40, 30).round())
    assert "sort_with_index" in code


@pytest.mark.parametrize("fallback_random", [False, True])
def test_checkpointed_dropout_is_seeded_and_repeats_in_backward(fallback_random):
    def dropped(x):
        return checkpoint(lambda x: F.dropout(x, 0.25) * x, x, use_reentrant=False)

    compiled = torch.compile(dropped, options={"fallback_random": fallback_random})
    x = torch.ones(20_000, device="npu", requires_grad=True)
    torch.manual_seed(1)
    first, second = compiled(x), compiled(x)
    first.sum().backward()
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    torch.testing.assert_close(x.grad, 2 * first)
    assert not torch.equal(first, second)
    torch.manual_seed(1)
    assert torch.equal(compiled(x), first)


@triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256, 1 << 17)], key=[])
@triton.jit
def square_kernel(source, target, length, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(source + index, index < length)
    tl.store(target + index, value * value, index < length)


def test_users_kernel_joins_the_graph():
    def function(x):
        squares = torch.empty_like(x)
        square_kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x + 1, squares, len(x))
        return squares - x

    x = torch.randn(1000)
    actual, (code,) = run_and_get_code(torch.compile(function, fullgraph=True), x.npu())
    assert "user_autotune" in code
    torch.testing.assert_close(actual.cpu(), (x + 1) ** 2 - x)


def test_kernels_follow_the_device_and_its_current_stream():
    compiled = torch.compile(lambda x: x * 2 + 1)
    x, side = torch.randn(1 << 20, device="npu:1"), torch.npu.Stream(1)
    compiled(x)
    torch.npu.synchronize(1)
    with torch.npu.stream(side), torch.npu.device(0):
        start = side.record_event(torch.npu.Event(enable_timing=True))
        actual = compiled(x)
        end = side.record_event(torch.npu.Event(enable_timing=True))
        assert torch.npu.current_device() == 0
    side.synchronize()
    assert start.elapsed_time(end) > 0.003  # 8 MB at the chip's bandwidth
    torch.testing.assert_close(actual.cpu(), x.cpu() * 2 + 1)


def test_function_may_ask_about_the_device():
    def function(x):
        assert torch.npu.is_available()
        return x + torch.arange(3, device="npu") * torch.npu.device_count()

    x = torch.ones(3).npu()
    assert torch.equal(torch.compile(function, fullgraph=True)(x), function(x))


def test_bad_index_is_a_fault():
    compiled = torch.compile(lambda table, index: table[index] + 1)
    table = torch.arange(10.0).npu()
    with pytest.raises(RuntimeError, match=r"index out of bounds: 0 <= \w+ < 10"):
        compiled(table, torch.tensor([1, 10]).npu()).cpu()
    vaccel.clear_faults()
    assert compiled(table, torch.tensor([1, -1]).npu()).tolist() == [2, 10]


@pytest.mark.usefixtures("internal_formats")
def test_blocked_input_is_read_by_value_and_never_written():
    x = torch.randn(20, 40).half()
    blocked = torch_npu.npu_format_cast(x.npu(), torch_npu.Format.FRACTAL_NZ)
    compiled = torch.compile(lambda x: x * 2, dynamic=False)
    assert torch.equal(compiled(blocked).cpu(), x * 2)
    assert torch.equal(compiled(blocked[3:, 5:].T).cpu(), x[3:, 5:].T * 2)
    with pytest.raises(RuntimeError, match="cannot write in place to a FRACTAL_NZ"):
        torch.compile(lambda x: x.mul_(2))(blocked)


@pytest.mark.parametrize("mode", ["max-autotune", "reduce-overhead"])
def test_modes(compiles_like_cpu, mode):
    matrices = torch.randn(2, 64, 64)
    compiles_like_cpu(lambda a, b: (a @ b).relu().sum(1), *matrices, mode=mode)


def test_cpp_wrapper_is_refused():
    with pytest.raises(Exception, match="only Inductor's Python wrapper"):
        torch.compile(torch.neg, options={"cpp_wrapper": True})(torch.ones(3).npu())


def test_plain_program_is_traced_and_its_second_run_is_cached(run_python, tmp_path):
    program = """
        import sys, torch
        x = torch.arange(100_000.0).npu()
        assert not {"torch._dynamo", "torch._inductor", "triton"} & set(sys.modules)
        assert torch.compile(lambda x: x * 2 + 1)(x)[-1] == 199_999
        print(torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"])
    """
    launches = []
    for hits in (0, 1):
        result = run_python(
            program,
            prefix=["vaccel-trace", "--"],
            TORCHINDUCTOR_CACHE_DIR=str(tmp_path / "cache"),
            TORCHINDUCTOR_COMPILE_THREADS="1",
        )
        assert result.stdout.split() == [str(hits)], result.stderr
        events = json.loads((tmp_path / "vaccel-trace.json").read_text())["traceEvents"]
        tasks = [event for event in events if event["ph"] == "X" and event["cat"] != "host"]
        launches.append(sum(bool(re.match("triton_poi_fused", task["name"])) for task in tasks))
    # Only the first run tries each configuration.
    assert launches[0] > launches[1] == 1


def test_missing_triton_is_named(run_python):
    result = run_python("""
        import sys
        sys.modules["triton"] = None
        import torch
        torch.compile(lambda x: x + 1)(torch.ones(3).npu())
    """)
    assert "torch.compile on npu needs Triton: pip install triton" in result.stderr
