"""Every dtype: arithmetic, conversions and matrix products."""

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close

SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
UNSIGNED = [torch.uint8, torch.uint16, torch.uint32, torch.uint64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
SMALL_FLOATS = [
    torch.float8_e4m3fn,
    torch.float8_e5m2,
    torch.float8_e4m3fnuz,
    torch.float8_e5m2fnuz,
]


def any_bits(dtype, *shape):
    return torch.randint(256, (*shape, dtype.itemsize), dtype=torch.uint8).view(dtype).view(shape)


def assert_same(actual, expected):
    assert_close(actual.double(), expected.double(), atol=0, rtol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", SIGNED + UNSIGNED, ids=str)
def test_integer_arithmetic_wraps_and_truncates(launch, dtype):
    @triton.jit
    def kernel(x, y, out):
        i = tl.arange(0, 64)
        a, b = tl.load(x + i), tl.load(y + i)
        results = (a + b, a * b, a // b, a % b, a >> (b & 7), a << (b & 7), tl.maximum(a, b), a < b)
        for k in tl.static_range(8):
            tl.store(out + 64 * k + i, results[k])

    x, out = any_bits(dtype, 64), any_bits(dtype, 8, 64)
    y = torch.tensor(
        [(n >> k % 5 * dtype.itemsize) or 1 for k, n in enumerate(x.tolist()[::-1])], dtype=dtype
    )
    launch(kernel, (1,), x, y, out)
    for a, b, *results in zip(x.tolist(), y.tolist(), *out.tolist(), strict=True):
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        exact = (a + b, a * b, quotient, a - quotient * b, a >> b % 8, a << b % 8, max(a, b), a < b)
        assert [n % 256**dtype.itemsize for n in results] == [
            n % 256**dtype.itemsize for n in exact
        ]


@pytest.mark.parametrize(
    ("dtype", "wide"),
    [
        (torch.int32, tl.int64),
        (torch.uint32, tl.uint64),
        (torch.int8, tl.int16),
        (torch.uint16, tl.uint32),
    ],
    ids=str,
)
def test_the_high_half_of_a_product(launch, dtype, wide):
    @triton.jit
    def kernel(x, y, WIDE: tl.constexpr, BITS: tl.constexpr):
        i = tl.arange(0, 64)
        product = tl.load(x + i).to(WIDE) * tl.load(y + i).to(WIDE)
        unsigned: tl.constexpr = tl.core.get_int_dtype(2 * BITS, signed=False)
        tl.store(x + i, product.to(unsigned) >> BITS)

    x, y, bits = any_bits(dtype, 64), any_bits(dtype, 64), 8 * dtype.itemsize
    expected = [a * b >> bits for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    launch(kernel, (1,), x, y, wide, bits)
    assert x.tolist() == expected


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_arithmetic_rounds_once(launch, dtype):
    @triton.jit
    def kernel(x, y, out):
        i = tl.arange(0, 256)
        a, b = tl.load(x + i), tl.load(y + i)
        strict = tl.maximum(a, b, tl.PropagateNan.ALL)
        results = (a + b, a - b, a * b, a / b, tl.minimum(a, b), strict, a <= b, a != b)
        for k in tl.static_range(8):
            tl.store(out + 256 * k + i, results[k])

    edges = torch.tensor([0, 1, -torch.inf, torch.inf, torch.nan, 6e-8, 65504, -3])
    a = torch.cat([edges.repeat(8), torch.randn(192)]).to(dtype)
    b = torch.cat([edges.repeat_interleave(8), torch.randn(192)]).to(dtype)
    out = torch.empty(8, 256, dtype=dtype)
    launch(kernel, (1,), a, b, out)
    expected = [a + b, a - b, a * b, a / b, a.fmin(b), a.maximum(b), a <= b, a != b]
    assert_same(out, torch.stack(expected))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_math(launch, dtype):
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 256)
        a = tl.load(x + i)
        results = (tl.exp(a), tl.exp2(a), tl.log(a), tl.log2(a), tl.sin(a), tl.cos(a), tl.erf(a))
        results += (tl.sqrt(a), tl.rsqrt(a), tl.floor(a), tl.ceil(a), tl.abs(a))
        for k in tl.static_range(12):
            tl.store(out + 256 * k + i, results[k])

    edges = torch.tensor([0, -torch.inf, torch.inf, torch.nan, 1e-40, 200, -200, 1e10])
    x, out = torch.cat([edges, 5 * torch.randn(248)]).to(dtype), torch.empty(12, 256, dtype=dtype)
    launch(kernel, (1,), x, out)
    names = ["exp", "exp2", "log", "log2", "sin", "cos", "erf", "sqrt", "rsqrt", "floor", "ceil"]
    expected = torch.stack([getattr(x.double(), name)() for name in [*names, "abs"]]).to(dtype)
    assert_close(out, expected, equal_nan=True, atol=0, rtol=8 * torch.finfo(dtype).eps)


@triton.jit
def convert(x, out, ROUNDING: tl.constexpr = None):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + i, tl.load(x + i).to(out.dtype.element_ty, ROUNDING))


@pytest.mark.parametrize("dtype", [torch.bool, *SIGNED, *UNSIGNED, *FLOATS], ids=str)
def test_conversions(launch, dtype):
    @triton.jit
    def kernel(x, flags, narrow, wide, half, double):
        i = tl.arange(0, 256)
        outputs = (flags, narrow, wide, half, double)
        tl.store(flags + i, tl.load(x + i).to(tl.int1))
        for k in tl.static_range(1, 5):
            tl.store(outputs[k] + i, tl.load(x + i))

    x = 30 * torch.randn(256) if dtype.is_floating_point else any_bits(torch.int64, 256)
    x[::5] = 0
    x = x.to(dtype)
    dtypes = [torch.bool, torch.int8, torch.int64, torch.float16, torch.float64]
    outputs = [torch.zeros(256, dtype=to) for to in dtypes]
    launch(kernel, (1,), x, *outputs)
    for out in outputs:
        assert torch.equal(out, x.to(out.dtype)), out.dtype


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_every_small_float_widens_and_loses_its_sign(launch, dtype):
    @triton.jit
    def size(x):
        tl.store(x + tl.arange(0, 256), tl.abs(tl.load(x + tl.arange(0, 256))))

    x, out = torch.arange(256, dtype=torch.uint8).view(dtype), torch.empty(256)
    launch(convert, (1,), x, out)
    assert_same(out, x.float())
    launch(size, (1,), x)
    assert_same(x.float(), out.abs())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, *SMALL_FLOATS], ids=str)
def test_rounding_modes(launch, dtype):
    codes = torch.arange(256**dtype.itemsize // 2).to(SIGNED[dtype.itemsize - 1])
    sizes = codes.view(dtype).float()
    sizes = sizes[sizes.isfinite()]
    below = torch.cat([torch.arange(64), torch.randint(len(sizes) - 1, (960,))])
    x = torch.lerp(sizes[below], sizes[below + 1], torch.tensor([[0], [0.25], [0.5], [0.75]]))
    x, out = torch.stack([x, -x]), torch.zeros(2, 4, 1024, dtype=dtype)
    launch(convert, (32,), x, out, "rtne")
    assert_same(out, x.to(dtype))
    launch(convert, (32,), x, out, "rtz")
    assert_same(out, sizes[below] * x.sign())


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)


@pytest.mark.parametrize("dtype", [torch.int8, *FLOATS, *SMALL_FLOATS[:2]], ids=str)
def test_dot_sums_wide(launch, dtype):
    @triton.jit
    def kernel(a, b, c):
        left, right = tl.load(a + places(16, 64)), tl.load(b + places(32, 64)).T
        start = tl.load(c + places(16, 32))
        tl.store(c + places(16, 32), tl.dot(left, right, start, out_dtype=start.dtype))

    a, b = ((30 * torch.randn(rows, 64)).to(dtype) for rows in (16, 32))
    sums = {torch.int8: torch.int32, torch.float64: torch.float64}.get(dtype, torch.float32)
    c = (100 * torch.randn(16, 32)).to(sums)
    expected = c.double() + a.double() @ b.double().T
    launch(kernel, (1,), a, b, c)
    assert_close(c.double(), expected, rtol=0, atol=0.02 if sums == torch.float32 else 1e-9)


def test_a_batch_of_dots_whose_sum_is_also_a_factor(launch):
    @triton.jit
    def kernel(x, rounds):
        i = places(32, 16).reshape(2, 16, 16)
        tile = tl.load(x + i)
        for _ in range(rounds):
            tile = tl.dot(tile, tile, tile)
        tl.store(x + i, tile)

    x = expected = torch.randn(2, 16, 16) / 8
    for _ in range(3):
        expected = expected + expected @ expected
    launch(kernel, (1,), x, 3)
    assert_close(x, expected)


def microscaled(form, rows):
    """Rows of 64 elements as they are stored, their scales, and their values."""
    if form == "e2m1":
        stored = any_bits(torch.uint8, rows, 32)
        codes = torch.stack([stored % 16, stored // 16], -1).view(rows, 64).long()
        values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes % 8] * (1 - codes // 8 * 2)
    else:
        dtype = {"e4m3": torch.float8_e4m3fn, "e5m2": torch.float8_e5m2}[form]
        values = torch.randn(rows, 64).to(dtype)
        stored = values.view(torch.uint8)
    scales = torch.randint(124, 130, (rows, 2), dtype=torch.uint8)
    return stored, scales, values.double() * (scales.double() - 127).exp2().repeat_interleave(32, 1)


@pytest.mark.parametrize("forms", [("e2m1", "e4m3"), ("e5m2", "e2m1")], ids="-".join)
def test_dot_scaled(launch, forms):
    @triton.jit
    def kernel(a, a_scale, b, b_scale, out, LEFT: tl.constexpr, RIGHT: tl.constexpr):
        left = tl.load(a + places(16, 32 if LEFT == "e2m1" else 64))
        right = tl.load(b + places(32, 32 if RIGHT == "e2m1" else 64)).T
        left_scale, right_scale = tl.load(a_scale + places(16, 2)), tl.load(b_scale + places(32, 2))
        product = tl.dot_scaled(left, left_scale, LEFT, right, right_scale, RIGHT)
        tl.store(out + places(16, 32), product)

    (*left, a), (*right, b) = microscaled(forms[0], 16), microscaled(forms[1], 32)
    out = torch.empty(16, 32)
    launch(kernel, (1,), *left, *right, out, *forms)
    assert_close(out.double(), a @ b.T, rtol=1e-5, atol=1e-3)
