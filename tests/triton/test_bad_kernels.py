"""Each mistake is reported with its cause, and the next launch works."""

import contextlib
import inspect
import re

import pytest
import torch
import triton
import triton.language as tl
import vaccel
from triton.runtime.errors import OutOfResources
from vaccel import _triton
from vaccel.triton_backend.compiler import UnsupportedKernel


@triton.jit
def access(target, source, tally, shifts):
    i = tl.program_id(0) * 16 + tl.arange(0, 16)
    values = tl.load(source + i + shifts[0])
    tl.store(target + i + shifts[1], values)
    tl.atomic_add(tally + i + shifts[2], values)


def tensors():
    return [torch.full((64,), float(value)).npu() for value in (0, 3, 1)]


def line_of(kernel, words):
    lines, first = inspect.getsourcelines(kernel.fn)
    (offset,) = (n for n, line in enumerate(lines) if words in line)
    return f"{kernel.fn.__code__.co_filename}:{first + offset}"


@pytest.fixture(autouse=True)
def _the_next_launch_works():
    yield
    target, source, tally = tensors()
    access[(4,)](target, source, tally, (0, 0, 0))
    assert (target.tolist(), tally.tolist()) == ([3] * 64, [4] * 64)


@contextlib.contextmanager
def fault(*parts):
    with pytest.raises(RuntimeError) as raised:  # noqa: PT012
        yield
        torch.npu.synchronize()
    vaccel.clear_faults()
    for part in parts:
        assert part in str(raised.value)


@pytest.mark.parametrize(
    ("shifts", "call", "words"),
    [
        ((3, 0, 0), "tl.load", "lane 13 reads element 64 of the storage of source"),
        ((0, 3, 0), "tl.store", "lane 13 writes element 64 of the storage of target"),
        ((0, 0, 3), "tl.atomic_add", "lane 13 updates element 64 of the storage of tally"),
    ],
)
def test_an_access_past_the_end(shifts, call, words):
    with fault(line_of(access, call), words, "has 64 elements", "program (3, 0, 0)"):
        access[(4,)](*tensors(), shifts)


def test_a_store_into_another_tensor_of_the_same_cached_segment():
    target, source, tally = tensors()
    distance = (tally.data_ptr() - target.data_ptr()) // 4
    assert 0 < abs(distance) < 2**19
    with fault(f"writes element {distance} of the storage of target"):
        access[(1,)](target, source, tally, (0, distance, 0))
    assert tally.tolist() == [1] * 64


def test_a_pointer_that_a_loop_carries_keeps_its_tensor():
    @triton.jit
    def kernel(first, second, rounds):
        a, b = first + tl.arange(0, 16), second + tl.arange(0, 16)
        for _ in range(rounds):
            tl.store(a, 1.0)
            a, b = b, a + 16

    with fault(line_of(kernel, "tl.store"), "element 32 of the storage of second"):
        kernel[(1,)](torch.empty(64, device="npu"), torch.empty(32, device="npu"), 8)


def test_a_host_tensor():
    target, _, tally = tensors()
    with fault(line_of(access, "tl.load"), "reads source", "is not device memory"):
        access[(4,)](target, torch.ones(64), tally, (0, 0, 0))


def test_a_tensor_whose_storage_was_given_up():
    target, source, tally = tensors()
    source.untyped_storage().resize_(0)
    with fault(line_of(access, "tl.load"), "source, which has 0 elements"):
        access[(4,)](target, source, tally, (0, 0, 0))


@triton.jit
def follow(address):
    tl.store(address.to(tl.int64).to(tl.pointer_type(tl.float32)), 1.0)


def test_a_null_pointer():
    with fault(line_of(follow, "tl.store"), "writes through a pointer", "null"):
        follow[(1,)](0)


def test_a_freed_pointer():
    torch.npu.empty_cache()
    address = torch.empty(64 << 20, dtype=torch.uint8, device="npu").data_ptr()
    torch.npu.empty_cache()
    with fault(line_of(follow, "tl.store"), "freed"):
        follow[(1,)](address)


def test_a_misaligned_pointer():
    tensor = torch.zeros(4, device="npu")
    with fault(line_of(follow, "tl.store"), "align"):
        follow[(1,)](tensor.data_ptr() + 1)


def test_device_assert_needs_debug():
    @triton.jit
    def kernel(x, limit):
        values = tl.load(x + tl.program_id(0) * 8 + tl.arange(0, 8))
        tl.device_assert(values < limit, "100%s too large")

    x = torch.arange(32).npu()
    kernel[(4,)](x, 20)
    kernel[(4,)](x, 40, debug=True)
    torch.npu.synchronize()
    with fault(line_of(kernel, "device_assert"), "100%s too large", "program (2, 0, 0)"):
        kernel[(4,)](x, 20, debug=True)


def test_inline_assembly_does_not_compile():
    @triton.jit
    def kernel(x):
        y = tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [tl.load(x)], tl.float32, True, 1)
        tl.store(x, y)

    message = re.escape(line_of(kernel, "inline_asm")) + ".*inline_asm.* not supported"
    with pytest.raises(UnsupportedKernel, match=message):
        kernel[(1,)](torch.zeros(1, device="npu"))


@pytest.mark.parametrize(
    ("grid", "error", "words"),
    [
        ((-1,), ValueError, "not -1"),
        ((1, 2**31), ValueError, "not 2147483648"),
        ((2**30, 2**30, 2**30), ValueError, "at most"),
        ((2.5,), TypeError, "2.5"),
    ],
)
def test_a_bad_grid(grid, error, words):
    with pytest.raises(error, match=words):
        access[grid](*tensors(), (0, 0, 0))


@pytest.mark.parametrize(("name", "ending"), [('a "b" é 核.py', "\n"), ("windows.py", "\r\n")])
def test_any_source_file_is_named(tmp_path, import_file, name, ending):
    source = f"""import triton
import triton.language as tl

@triton.jit
def kernel_{len(name)}(données):
    # Triton's cache does not know one file from another, hence the kernel's name.
    tl.store(données + 4, 1.0)
"""
    (tmp_path / name).write_text(source, encoding="utf-8", newline=ending)
    kernel = import_file(tmp_path / name)[f"kernel_{len(name)}"]
    with fault(f"{name}:7", "storage of données"):
        kernel[(1,)](torch.zeros(4, device="npu"))


@triton.jit
def double(x, count, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, i < count), i < count)


def test_tiles_must_fit_the_unified_buffer():
    x = torch.ones(100, device="npu")
    for _ in range(2):
        with pytest.raises(OutOfResources, match="unified buffer") as raised:
            double[(1,)](x, 100, 65536)
        assert raised.value.required >= 256 << 10
        assert raised.value.limit == 192 << 10
    double[(1,)](x, 100, 16384)
    assert x.tolist() == [2] * 100


def test_factors_must_fit_l1():
    @triton.jit
    def kernel(x, out, DEPTH: tl.constexpr):
        i, k = tl.arange(0, 16), tl.arange(0, DEPTH)
        a, b = tl.load(x + i[:, None] * DEPTH + k), tl.load(x + k[:, None] * 16 + i)
        tl.store(out + i[:, None] * 16 + i, tl.dot(a, b))

    x, out = torch.ones(16 * 16384).half().npu(), torch.empty(256, device="npu")
    with pytest.raises(OutOfResources, match="L1") as raised:
        kernel[(1,)](x, out, 16384)
    assert (raised.value.required, raised.value.limit) == (1 << 20, 512 << 10)
    kernel[(1,)](x, out, 4096)
    assert out.tolist() == [4096] * 256


def test_the_autotuner_skips_what_does_not_fit():
    configs = [triton.Config({"BLOCK": block}) for block in (65536, 128)]
    tuned = triton.autotune(configs, key=[], restore_value=["x"])(double)
    x = torch.ones(100, device="npu")
    tuned[(1,)](x, 100)
    assert tuned.best_config.kwargs == {"BLOCK": 128}
    assert x.tolist() == [2] * 100


def test_debug_finds_an_integer_overflow():
    @triton.jit
    def kernel(x):
        tl.store(x, tl.load(x) * 4)

    x = torch.tensor([2**30 + 1], dtype=torch.int32).npu()
    with fault(line_of(kernel, "* 4"), "device-side assert", "int32 overflow"):
        kernel[(1,)](x, debug=True)
    kernel[(1,)](x)
    assert x.item() == 4


def module_of(callees):
    """Function n calls each of `callees[n]`, and the first is the kernel."""
    text = '"builtin.module"() ({'
    for number, called in enumerate(callees):
        visibility = "private" if number else "public"
        text += f'"tt.func"() <{{sym_name = "f{number}", sym_visibility = "{visibility}"}}> ({{'
        text += "".join(f'"tt.call"() <{{callee = @f{n}}}> : () -> ()\n' for n in called)
        text += '"tt.return"() : () -> () }) : () -> ()'
    return text + "}) : () -> ()"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (module_of([[1], [1]]), "cannot call itself"),
        (module_of([[1]]), "no function f1"),
        (module_of([*([n + 1] * 4 for n in range(40)), []]), "over 1048576 operations"),
        ('"a"() ({' * 5000, "nested 100 deep"),
    ],
    ids=["recursion", "missing", "exponential", "deep"],
)
def test_ir_that_would_never_finish_is_refused(text, words):
    with pytest.raises(_triton.LoweringError, match=words):
        _triton.lower(text, True)
