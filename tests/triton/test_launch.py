"""Grids, streams, devices and modelled time."""

import pytest
import torch
import triton
import triton.language as tl
from triton._C.libtriton import ir
from vaccel.triton_backend.compiler import generic_text


@triton.jit
def number_programs(out):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    number = (z * tl.num_programs(1) + y) * tl.num_programs(0) + x
    tl.atomic_add(out + number, number + 1)


@triton.jit
def add_one(x, count, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        tl.store(x + i, tl.load(x + i, i < count) + 1, i < count)


@pytest.mark.parametrize("grid", [(1,), (49,), (3, 5, 7), (70001,), (1, 2, 66000), (0,), (4, 0, 2)])
def test_each_program_runs_once(launch, grid):
    programs = torch.Size(grid).numel()
    out = torch.zeros(programs + 1, dtype=torch.int32)
    launch(number_programs, grid, out)
    assert out.tolist() == [*range(1, programs + 1), 0]


def test_kernels_and_operators_keep_their_order_on_a_side_stream():
    x = torch.zeros(1 << 16, device="npu")
    side = torch.npu.Stream()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        for _ in range(10):
            x.mul_(2)
            add_one[(8,)](x, len(x), 1024)
    torch.npu.current_stream().wait_stream(side)
    assert torch.equal(x.cpu(), torch.full((1 << 16,), 1023.0))


def events():
    return torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)


@pytest.mark.parametrize("device", [0, 1])
def test_a_launch_goes_to_the_current_stream(device):
    with torch.npu.device(device):
        x = torch.zeros(1 << 20, device="npu")
        default, side = torch.npu.current_stream(), torch.npu.Stream()
        torch.npu.synchronize()
        spans = {stream: events() for stream in (default, side)}
        for stream, (start, _) in spans.items():
            start.record(stream)
        with torch.npu.stream(side):
            add_one[(1,)](x, len(x), 1024)
        for stream, (_, end) in spans.items():
            end.record(stream)
        torch.npu.synchronize()
        idle, busy = (start.elapsed_time(end) for start, end in spans.values())
    assert busy > 3 * idle
    assert x.device.index == device
    assert x.cpu().eq(1).all()


def modelled_time(count, programs=48, **options):
    x = torch.zeros(count, device="npu")
    return triton.testing.do_bench(lambda: add_one[(programs,)](x, count, 1024, **options))


def test_modelled_time_follows_the_work():
    one = modelled_time(1 << 18, programs=1)
    assert modelled_time(1 << 19, programs=1) == pytest.approx(2 * one, rel=0.1)
    assert modelled_time(1 << 18, programs=2) == pytest.approx(one / 2, rel=0.1)
    assert modelled_time(1 << 18, programs=1, multibuffer=False) > 1.5 * one


def test_do_bench_runs_a_kernel_a_few_times_and_always_agrees():
    x = torch.zeros(4096, device="npu")
    times = {triton.testing.do_bench(lambda: add_one[(4,)](x, 4096, 1024)) for _ in range(3)}
    assert len(times) == 1
    assert 0 < times.pop() < 0.1
    assert 3 <= x[0].item() <= 30


def test_autotuning_runs_each_configuration_once_and_always_agrees():
    timings = []
    for _ in range(2):
        x = torch.zeros(1 << 16, device="npu")
        tuned = triton.autotune([triton.Config({"BLOCK": n}) for n in (16, 1024, 64)], [])(add_one)
        tuned[(4,)](x, len(x))
        assert tuned.best_config.kwargs == {"BLOCK": 1024}
        assert x[0].item() == 4
        timings.append(list(tuned.configs_timings.values()))
    assert timings[0] == timings[1]


def test_mlir_prints_the_generic_form_with_source_lines(tmp_path):
    """The backend depends on this side effect of a module that fails verification."""
    compiled = number_programs.warmup(torch.int32, grid=(1,))
    (tmp_path / "kernel.ttir").write_text(compiled.asm["ttir"])
    context = ir.context()
    ir.load_dialects(context)
    module = ir.parse_mlir_module(str(tmp_path / "kernel.ttir"), context)
    module.context = context
    assert "tt.get_program_id z" in module.str()
    text = generic_text(module)
    assert '"tt.get_program_id"() <{axis = 2 : i32}> : () -> i32 loc(' in text
    assert 'test_launch.py":' in text


def test_a_bare_pointer_may_pose_as_its_own_storage():
    x = torch.zeros(8, device="npu")

    class Pointer:
        dtype = x.dtype

        def data_ptr(self):
            return x[2:].data_ptr()

        def untyped_storage(self):
            return self

    add_one[(1,)](Pointer(), 4, BLOCK=4)
    assert x.tolist() == [0, 0, 1, 1, 1, 1, 0, 0]


@triton.jit
def fill_spaced(out, BLOCK: tl.constexpr, stride, value):
    tl.store(out + tl.arange(0, BLOCK) * stride, value)


@pytest.mark.parametrize("rest", [(4, 1, 7), (1, 7), (7,)], ids=["all", "undeclared", "variable"])
def test_a_compiled_kernel_may_be_launched_without_its_constants(rest):
    out = torch.zeros(5, dtype=torch.int32, device="npu")
    compiled = fill_spaced.warmup(out, 4, 1, 9, grid=(1,))
    compiled[(1, 1, 1)](out, *rest)
    assert out.tolist() == [7, 7, 7, 7, 0]
    with pytest.raises(TypeError, match="takes 4 arguments, not 5"):
        compiled[(1, 1, 1)](out, 4, 1, 7, 0)
