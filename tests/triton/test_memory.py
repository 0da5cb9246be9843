"""Loads, stores and atomics, and the kinds of argument that lead to them."""

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def copy_matrix(to, source, rows, columns, down, across, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)[:, None]
    c = tl.program_id(1) * C + tl.arange(0, C)[None, :]
    inside = (r < rows) & (c < columns)
    tl.store(to + r * 64 + c, tl.load(source + r * down + c * across, inside, other=-1))


@pytest.mark.parametrize("tile", [(16, 32), (32, 2)])
@pytest.mark.parametrize("strides", [(50, 1), (1, 40), (100, 2), (0, 1), (1, 0)])
def test_masked_tiles_of_a_strided_matrix(launch, tile, strides):
    source, out = torch.randn(4000), torch.zeros(64, 64)
    launch(copy_matrix, (64 // tile[0], 64 // tile[1]), out, source, 37, 45, *strides, *tile)
    expected = torch.full((64, 64), -1.0)
    expected[:37, :45] = source.as_strided((37, 45), strides)
    assert torch.equal(out, expected)


def test_rows_are_gathered_and_scattered_by_index(launch):
    @triton.jit
    def kernel(out, table, sources, targets):
        r, c = tl.arange(0, 16), tl.arange(0, 32)[None, :]
        source, target = tl.load(sources + r)[:, None], tl.load(targets + r)[:, None]
        tl.store(out + target * 32 + c, tl.load(table + source * 32 + c, source >= 0, other=0))

    table, out = torch.randn(9, 32), torch.ones(16, 32)
    sources, targets = torch.randint(-2, 9, (16,)), torch.randperm(16, dtype=torch.int32)
    launch(kernel, (1,), out, table, sources, targets)
    assert torch.equal(out[targets], torch.where(sources[:, None] >= 0, table[sources], 0))


def test_pointers_are_loaded_from_memory_and_chosen_by_lane():
    @triton.jit
    def kernel(out, addresses, a, b):
        i = tl.arange(0, 8)
        row = tl.load(addresses + tl.program_id(0)).to(tl.pointer_type(tl.float32))
        chosen = tl.where(i % 2 == 0, a + i, b + i)
        tl.store(out + tl.program_id(0) * 8 + i, tl.load(row + i) + tl.load(chosen))

    a, b = torch.randn(2, 8)
    x, y, out = a.npu(), b.npu(), torch.empty(2, 8, device="npu")
    kernel[(2,)](out, torch.tensor([y.data_ptr(), x.data_ptr()]).npu(), x, y)
    assert_close(out.cpu(), torch.stack([b, a]) + torch.where(torch.arange(8) % 2 == 0, a, b))


@pytest.mark.parametrize("dtype", [tl.int32, tl.int64], ids=str)
@pytest.mark.parametrize("first", [2**31 - 5, tl.constexpr(2**31 - 5)], ids=["given", "constant"])
def test_offsets_wrap_before_they_widen(launch, dtype, first):
    @triton.jit
    def kernel(out, source, given, DTYPE: tl.constexpr):
        i = tl.arange(0, 16)
        offsets = (i + given[0]).to(DTYPE)
        middle = source + tl.full((), 2**31, tl.int64)
        tl.store(out + i, tl.load(middle + offsets, offsets < 0, other=-1))

    source, out = torch.randn(11), torch.empty(16)
    launch(kernel, (1,), out, source, (first,), dtype)
    assert out.tolist() == [-1] * 5 + source.tolist()


def test_a_view_may_reach_all_of_its_storage():
    source = torch.arange(128.0)
    out = torch.empty(64, device="npu")
    copy_matrix[(1, 1)](out, source.npu()[100:101], 1, 64, 0, -1, 1, 64)
    assert torch.equal(out.cpu(), source[37:101].flip(0))


@pytest.mark.filterwarnings("ignore:tl.make_block_ptr is deprecated")
def test_block_pointers_advance_and_pad(launch):
    @triton.jit
    def kernel(out, source, rows, columns):
        block = tl.make_block_ptr(source, (rows, columns), (columns, 1), (0, 0), (8, 16), (1, 0))
        total = tl.zeros((8, 16), tl.float32)
        for _ in range(tl.cdiv(rows, 8)):
            total += tl.load(block, boundary_check=(0, 1), padding_option="zero")
            block = tl.advance(block, (8, 0))
        target = tl.make_block_ptr(out, (8, columns), (columns, 1), (0, 0), (8, 16), (1, 0))
        tl.store(target, total, boundary_check=(1,))

    source, out = torch.randn(21, 11), torch.empty(8, 11)
    launch(kernel, (1,), out, source, 21, 11)
    assert_close(out, torch.cat([source, torch.zeros(3, 11)]).view(3, 8, 11).sum(0))


@pytest.mark.parametrize(("padding", "filler"), [("zero", 0.0), ("nan", torch.nan)])
def test_descriptors_from_the_host(padding, filler):
    @triton.jit
    def kernel(to, source, row):
        to.store([0, 0], source.load([row, 16]))

    source, out = torch.randn(10, 24), torch.empty(8, 16, device="npu")
    descriptor = TensorDescriptor.from_tensor(source.npu(), [8, 16], padding)
    kernel[(1,)](TensorDescriptor.from_tensor(out, [8, 16]), descriptor, 5)
    expected = torch.full((8, 16), filler)
    expected[:5, :8] = source[5:, 16:]
    assert_close(out.cpu(), expected, equal_nan=True, atol=0, rtol=0)


def test_descriptors_made_on_the_device(launch):
    @triton.jit
    def kernel(out, source, rows):
        reader = tl.make_tensor_descriptor(source, [rows, 24], [24, 1], [8, 16])
        writer = tl.make_tensor_descriptor(out, [rows, 24], [24, 1], [8, 16])
        place = [tl.program_id(0) * 8, tl.program_id(1) * 16]
        writer.atomic_add(place, 2 * reader.load(place))

    source, out = torch.randn(10, 24), torch.ones(10, 24)
    launch(kernel, (2, 2), out, source, 10)
    assert_close(out, 1 + 2 * source)


def test_tuples_none_and_constants_as_arguments():
    @triton.jit
    def kernel(absent, terms, out, one, SIZE: tl.constexpr):
        i = tl.arange(0, SIZE)
        total = tl.zeros((SIZE,), tl.float32) + one
        for k in tl.static_range(len(terms)):
            total += tl.load(terms[k][0] + i) * terms[k][1]
        if absent is None:
            tl.store(out + i, total)

    a, b = torch.randn(2, 8)
    out = torch.empty(8, device="npu")
    terms = ((a.npu(), 0.5), (b.npu(), tl.constexpr(3)), (a.npu(), 1))
    kernel[(1,)](None, terms, out, 1, 8)
    assert_close(out.cpu(), 1 + 1.5 * a + 3 * b)


def test_scalar_arguments_keep_their_bits(launch):
    @triton.jit
    def kernel(whole, real, flag, low, wide, top, byte: tl.int8, half: tl.float16, f: tl.float64):
        numbers = (flag, low, wide, top, byte)
        for k in tl.static_range(5):
            tl.store(whole + k, numbers[k].to(tl.int64))
        tl.store(real, half.to(tl.float64))
        tl.store(real + 1, f)

    whole, real = torch.zeros(5, dtype=torch.int64), torch.zeros(2, dtype=torch.float64)
    launch(kernel, (1,), whole, real, True, -(2**31), -(2**40), 2**64 - 2, -7, 0.1, 0.1)
    assert whole.tolist() == [1, -(2**31), -(2**40), -2, -7]
    assert real.tolist() == [torch.tensor(0.1).half().item(), 0.1]


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64, torch.float32, torch.float64])
def test_atomics_across_programs(launch, dtype):
    @triton.jit
    def kernel(out, values, bins, count):
        i = tl.program_id(0) * 64 + tl.arange(0, 64)
        value, place = tl.load(values + i, i < count), out + tl.load(bins + i, i < count)
        tl.atomic_add(place, value, i < count)
        tl.atomic_max(place + 10, value, i < count)
        tl.atomic_min(place + 20, value, i < count)

    values, bins = torch.randint(-999, 999, (9000,)).to(dtype), torch.randint(10, (9000,))
    out = torch.zeros(3, 10, dtype=dtype)
    launch(kernel, (141,), out, values, bins, 9000)
    for row, name in zip(out, ["sum", "amax", "amin"], strict=True):
        assert torch.equal(row, torch.zeros_like(row).scatter_reduce(0, bins, values, name))


def test_a_lock_and_a_ticket_counter(launch):
    @triton.jit
    def kernel(state, tickets):
        tl.store(tickets + tl.program_id(0), tl.atomic_add(state + 2, 1))
        while tl.atomic_cas(state, 0, 1) == 1:
            pass
        tl.store(state + 1, tl.load(state + 1) + tl.program_id(0))
        tl.atomic_xchg(state, 0)

    state, tickets = torch.zeros(3, dtype=torch.int32), torch.zeros(500, dtype=torch.int32)
    launch(kernel, (500,), state, tickets)
    assert state.tolist() == [0, sum(range(500)), 500]
    assert sorted(tickets.tolist()) == list(range(500))


@pytest.mark.parametrize(("programs", "awaited"), [(200, -1), (20, 1)])
def test_a_program_may_wait_for_another(launch, programs, awaited):
    """For any earlier one, or for a later one if each has a core."""

    @triton.jit
    def kernel(counts, awaited):
        own = counts + 1 + tl.program_id(0)
        while tl.load(own + awaited, volatile=True) == 0:
            pass
        tl.atomic_xchg(own, tl.load(own + awaited) + 1)

    counts = torch.tensor([1] + [0] * programs + [1], dtype=torch.int32)
    launch(kernel, (programs,), counts, awaited)
    assert counts[1:-1].tolist() == list(range(2, programs + 2))[::-awaited]
