"""Reductions, shapes, control flow, random numbers and debugging."""

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close


@triton.jit
def places(shape: tl.constexpr):
    return tl.reshape(tl.arange(0, shape[0] * shape[1]), shape)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int32])
def test_built_in_reductions_and_scans(launch, axis, dtype):
    @triton.jit
    def kernel(x, lines, running, AXIS: tl.constexpr):
        tile, i = tl.load(x + places((32, 32))), tl.arange(0, 32)
        tl.store(lines + i, tl.sum(tile, AXIS))
        tl.store(lines + 32 + i, tl.max(tile, AXIS))
        tl.store(lines + 64 + i, tl.argmin(tile, AXIS))
        tl.store(running + places((32, 32)), tl.cumsum(tile, AXIS, reverse=True))

    x = torch.randint(-9, 9, (32, 32)).to(dtype)
    lines, running = torch.empty(3, 32), torch.empty_like(x)
    launch(kernel, (1,), x, lines, running, axis)
    assert torch.equal(lines, torch.stack([x.sum(axis), x.amax(axis), x.argmin(axis)]).float())
    assert torch.equal(running, x.flip(axis).cumsum(axis).flip(axis).to(dtype))


@triton.jit
def larger_in_size(a, b):
    if tl.abs(a) > tl.abs(b):
        return a
    return b


@triton.jit
def common_divisor(a, b):
    while b != 0:
        a, b = b, a % b
    return a


@triton.jit(noinline=True)
def either(a, b):
    return a | b


@triton.jit
def chain(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


@pytest.mark.parametrize(
    ("combine", "on_cpu"),
    [
        (larger_in_size, lambda a, b: torch.where(a.abs() > b.abs(), a, b)),
        (common_divisor, torch.gcd),
        (either, torch.bitwise_or),
    ],
)
def test_combiners_that_branch_loop_or_call(launch, combine, on_cpu):
    @triton.jit
    def kernel(x, totals):
        tile = tl.load(x + places((8, 4)))
        tl.store(totals + tl.arange(0, 4), tl.reduce(tile, 0, combine))
        tl.store(x + places((8, 4)), tl.associative_scan(tile, 0, combine))

    x, totals = 6 * (1 + torch.randperm(32).view(8, 4)), torch.zeros(4, dtype=torch.int64)
    expected = x.clone()
    for row in range(1, 8):
        expected[row] = on_cpu(expected[row - 1], x[row])
    launch(kernel, (1,), x, totals)
    assert torch.equal(x, expected)
    assert torch.equal(totals, expected[-1])


@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_of_pairs_keeps_their_order(launch, reverse):
    @triton.jit
    def kernel(scales, shifts, REVERSE: tl.constexpr):
        i = places((4, 16))
        _, states = tl.associative_scan(
            (tl.load(scales + i), tl.load(shifts + i)), 1, chain, REVERSE
        )
        tl.store(shifts + i, states)

    scales, shifts = torch.randn(4, 16), torch.randn(4, 16)
    expected, state = torch.empty(4, 16), 0
    for step in reversed(range(16)) if reverse else range(16):
        expected[:, step] = state = state * scales[:, step] + shifts[:, step]
    launch(kernel, (1,), scales, shifts, reverse)
    assert_close(shifts, expected)


def test_rearrangements(launch):
    @triton.jit
    def kernel(x, out):
        i = places((4, 16))
        tile = tl.load(x + i)
        even, odd = tl.split(tl.reshape(tile, (4, 8, 2)))
        tl.store(out + i, tl.interleave(odd, even))
        tl.store(out + 64 + i, tl.sort(tile, 1, descending=True))
        tl.store(out + 128 + i, tl.flip(tile, 1))
        tl.store(out + 192 + i, tl.permute(tl.reshape(tile, (4, 2, 8)), 2, 0, 1).reshape(4, 16))

    x, out = torch.randn(4, 16), torch.empty(4, 4, 16)
    launch(kernel, (1,), x, out)
    assert torch.equal(out[0], x.view(4, 8, 2).flip(2).view(4, 16))
    assert torch.equal(out[1], x.sort(1, descending=True).values)
    assert torch.equal(out[2], x.flip(1))
    assert torch.equal(out[3], x.view(4, 2, 8).permute(2, 0, 1).reshape(4, 16))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int32, torch.int64])
def test_gather_and_histogram_take_any_integers(launch, dtype):
    @triton.jit
    def kernel(table, index, counted, gathered, counts):
        i = places((2, 256))
        tl.store(gathered + i, tl.gather(tl.load(table + i), tl.load(index + i), 1))
        values = tl.load(counted + tl.arange(0, 512))
        tl.store(counts + tl.arange(0, 256), tl.histogram(values, 256))

    table, index = torch.randn(2, 256), torch.randint(256, (2, 256))
    counted = (index + 2**32 * (index % 2)).to(dtype).flatten()
    gathered, counts = torch.empty(2, 256), torch.zeros(256, dtype=torch.int64)
    launch(kernel, (1,), table, index.to(dtype), counted, gathered, counts)
    assert torch.equal(gathered, table.gather(1, index))
    assert torch.equal(counts, counted[counted.long() < 256].bincount(minlength=256))


@pytest.mark.parametrize("bounds", [(0, 5, 1), (9, 0, -2), (4, 4, 1), (6, 2, 3)])
def test_loops_carry_pointers_and_tiles(launch, bounds):
    @triton.jit(do_not_specialize=["start", "end"])
    def kernel(out, a, b, start, end, step: tl.constexpr):
        i = tl.arange(0, 8)
        steady, first, second = a + i, a + i, b + i
        total = tl.zeros((8,), tl.float32)
        for k in range(start, end, step):
            total = total * 0.5 + k * tl.load(steady) + tl.load(first)
            steady += 8
            first, second = second + i, first
        tl.store(out + i, total + tl.load(steady))

    a, b, out = torch.randn(64), torch.randn(64), torch.empty(8)
    launch(kernel, (1,), out, a, b, *bounds)
    i, total = torch.arange(8), 0
    for turn, k in enumerate(range(*bounds)):
        total = total * 0.5 + k * a[8 * turn + i] + (a, b)[turn % 2][i * (1 + (turn + 1) // 2)]
    assert_close(out, total + a[8 * len(range(*bounds)) + i])


@triton.jit(noinline=True)
def collatz_step(n):
    if n % 2 == 0:
        return n // 2, 0
    return 3 * n + 1, 1


def test_while_early_return_and_calls(launch):
    @triton.jit
    def kernel(out):
        n = tl.program_id(0)
        if n == 0:
            return
        rises = 0
        while n != 1:
            n, rose = collatz_step(n)
            rises += rose
        tl.store(out + tl.program_id(0), rises)

    def rises(n):
        return 0 if n == 1 else rises(n // 2) if n % 2 == 0 else 1 + rises(3 * n + 1)

    out = torch.full((100,), -1)
    launch(kernel, (100,), out)
    assert out.tolist() == [-1, *map(rises, range(1, 100))]


def philox(seed, counter):
    """The first word of Philox 4x32 with 10 rounds."""
    words, keys = [counter, 0, 0, 0], [seed % 2**32, seed >> 32]
    for _ in range(10):
        high_a, low_a = divmod(0xD2511F53 * words[0], 2**32)
        high_b, low_b = divmod(0xCD9E8D57 * words[2], 2**32)
        words = [high_b ^ words[1] ^ keys[0], low_b, high_a ^ words[3] ^ keys[1], low_a]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words[0]


def test_random_numbers(launch):
    @triton.jit
    def kernel(words, uniform, normal, seed):
        i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        tl.store(words + i, tl.randint(seed, i).to(tl.uint32))
        tl.store(uniform + i, tl.rand(seed, i))
        tl.store(normal + i, tl.randn(seed, i))

    words, seed = torch.zeros(65536, dtype=torch.int64), 2**40 + 12345
    uniform, normal = torch.empty(65536), torch.empty(65536)
    launch(kernel, (64,), words, uniform, normal, seed)
    assert words[::997].tolist() == [philox(seed, i) for i in range(0, 65536, 997)]
    assert 0 <= uniform.min() < uniform.max() < 1
    moments = torch.stack([uniform.mean(), uniform.var(), normal.mean(), normal.var()])
    assert_close(moments, torch.tensor([1 / 2, 1 / 12, 0, 1]), atol=0.02, rtol=0)


def test_device_print(launch, capfd):
    @triton.jit
    def kernel(x):
        row = tl.load(x + tl.program_id(0) * 2 + tl.arange(0, 2))
        tl.device_print("100%d", row)
        tl.device_print("bits", row.to(tl.int16), hex=True)

    launch(kernel, (2,), torch.tensor([1.5, -2, 3, 255]))
    assert capfd.readouterr().out.splitlines() == [
        "pid (0, 0, 0) idx (0) 100%d: 1.500000",
        "pid (0, 0, 0) idx (1) 100%d: -2.000000",
        "pid (0, 0, 0) idx (0) bits: 0x0001",
        "pid (0, 0, 0) idx (1) bits: 0xfffe",
        "pid (1, 0, 0) idx (0) 100%d: 3.000000",
        "pid (1, 0, 0) idx (1) 100%d: 255.000000",
        "pid (1, 0, 0) idx (0) bits: 0x0003",
        "pid (1, 0, 0) idx (1) bits: 0x00ff",
    ]
