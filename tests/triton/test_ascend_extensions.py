"""What kernels written for triton-ascend expect of the language."""

import math

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.language.extra.cann import extension, libdevice
from triton.language.extra.cann.extension import extract_slice, get_element, insert_slice


@triton.jit
def grid_of(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)


@triton.jit
def negate_slice(x, part, row, column, SIZES: tl.constexpr, STRIDES: tl.constexpr):
    tile = tl.load(x + grid_of(8, 16))
    taken = extract_slice(tile, (row, column), SIZES, STRIDES)
    tl.store(part + grid_of(SIZES[0], SIZES[1]), taken)
    tl.store(x + grid_of(8, 16), insert_slice(tile, -taken, (row, column), SIZES, STRIDES))


@pytest.mark.parametrize(
    ("dtype", "offsets", "sizes", "strides"),
    [
        (torch.float32, (2, 5), (4, 8), (1, 1)),
        (torch.bfloat16, (1, 6), (4, 4), (2, 3)),
        (torch.int8, (7, 15), (1, 1), (1, 1)),
        (torch.int64, (0, 0), (8, 16), (1, 1)),
    ],
)
def test_slices(dtype, offsets, sizes, strides):
    expected = torch.arange(128).reshape(8, 16).to(dtype)
    x, part = expected.npu(), torch.empty(sizes, dtype=dtype).npu()
    negate_slice[(1,)](x, part, *offsets, sizes, strides)
    where = tuple(slice(o, o + n * s, s) for o, n, s in zip(offsets, sizes, strides, strict=True))
    assert_close(part.cpu(), expected[where])
    expected[where] *= -1
    assert_close(x.cpu(), expected)


def test_slices_in_a_loop_leave_their_source_alone():
    @triton.jit
    def kernel(x, y):
        tile = tl.load(x + grid_of(4, 8))
        flipped = tile
        for i in extension.parallel(0, 4):
            row = tl.extract_slice(tile, [i, 0], [1, 8], [1, 1]) + get_element(tile, (i, i))
            flipped = tl.insert_slice(
                flipped, row, offsets=[3 - i, 0], sizes=[1, 8], strides=[1, 1]
            )
        tl.store(y + grid_of(4, 8), flipped)

    x, y = torch.randn(4, 8), torch.empty(4, 8).npu()
    kernel[(1,)](x.npu(), y)
    assert_close(y.cpu(), (x + x.diagonal()[:, None]).flip(0))


def test_slices_of_broadcasts_masks_and_pointers():
    @triton.jit
    def kernel(x, y):
        columns = tl.broadcast_to(tl.arange(0, 8)[None, :], (4, 8))
        ones = tl.full((2, 4), 1, tl.int32)
        pointers = extract_slice(x + grid_of(4, 8), (2, 1), (2, 4), (1, 2))
        mask = extract_slice(columns < 6, (1, 3), (2, 4), (1, 1))
        part = tl.load(pointers, mask=mask, other=0) + get_element(ones, (1, 2))
        tl.store(y + grid_of(4, 8), insert_slice(columns, part, (1, 4), (2, 4), (1, 1)))

    x = torch.arange(100, 132, dtype=torch.int32).reshape(4, 8)
    y = torch.empty_like(x).npu()
    kernel[(1,)](x.npu(), y)
    expected = torch.arange(8, dtype=torch.int32).repeat(4, 1)
    expected[1:3, 4:] = x[2:, 1::2] * torch.tensor([1, 1, 1, 0]) + 1
    assert_close(y.cpu(), expected)


def test_a_slice_outside_its_tile_is_a_fault(run_python):
    # In a process of its own, because the real torch_npu does not go on after a fault.
    result = run_python(
        """
        import torch, triton, triton.language as tl

        @triton.jit
        def kernel(x, column):
            tile = tl.load(x + tl.arange(0, 32).reshape(4, 8))
            part = tl.extra.cann.extension.extract_slice(tile, (0, column), (2, 4), (1, 1))
            tl.store(x, tl.sum(part))

        kernel[(1,)](torch.ones(32).npu(), 5)
        torch.npu.synchronize()
        """
    )
    assert "a slice from index 5 to 8 is outside axis 1 of its tile" in result.stderr
    assert "script.py:7" in result.stderr


@pytest.mark.parametrize(
    ("offset", "sizes", "strides", "message"),
    [
        (0, (4,), (1, 1), "a tile of rank 2 cannot take 1 sizes"),
        (0, (4, 0), (1, 1), "sizes must be constant integers of at least 1"),
        (0, (4, 4), (1, -1), "strides must be constant integers of at least 0"),
        (0, (4, 3), (1, 1), "must be a power of 2"),
        (0.5, (4, 4), (1, 1), "an offset must be one integer"),
    ],
)
def test_a_malformed_slice_is_refused(offset, sizes, strides, message):
    x = torch.ones(8, 16).npu()
    with pytest.raises(triton.CompilationError, match=message):
        negate_slice[(1,)](x, x, offset, 0, sizes, strides)


def test_an_inserted_tile_must_fit_its_slice():
    @triton.jit
    def kernel():
        insert_slice(tl.arange(0, 8), tl.arange(0, 4), (0,), (2,), (1,))

    with pytest.raises(triton.CompilationError, match="the tile to insert is"):
        kernel[(1,)]()


@pytest.mark.parametrize(
    ("dtype", "care", "other", "padding"),
    [
        (torch.float16, True, None, 0),
        (torch.float16, False, None, torch.nan),
        (torch.float16, False, 7, 7),
        (torch.int32, False, None, -1),
    ],
)
def test_care_padding(dtype, care, other, padding):
    @triton.jit
    def kernel(x, CARE: tl.constexpr, OTHER: tl.constexpr):
        lanes = tl.arange(0, 4)
        tl.store(x + lanes, tl.load(x + lanes, lanes < 3, OTHER, care_padding=CARE))

    x = torch.ones(4, dtype=dtype).npu()
    kernel[(1,)](x, care, other)
    assert_close(x.cpu(), torch.tensor([1, 1, 1, padding], dtype=dtype), equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_math_keeps_the_type_of_its_argument(dtype):
    @triton.jit
    def kernel(x, y):
        lanes = tl.arange(0, 32)
        a = tl.load(x + lanes)
        results = (
            libdevice.relu(a),
            libdevice.reciprocal(a),
            libdevice.gamma(a),
            libdevice.ilogb(a),
            libdevice.pow(a, 3),
            libdevice.nextafter(a, 0),
            extension.atan2(a, 2.0),
            tl.extra.cann.libdevice.expm1(a),
            tl.math.tanh(a),
            tl.exp(a),
            tl.where(libdevice.signbit(a) & extension.isfinited(a), a, a + a),
            extension.flip(a),
            extension.sort(a, descending=True),
        )
        for i in tl.static_range(len(results)):
            tl.static_assert(results[i].dtype == a.dtype)
            tl.store(y + i * 32 + lanes, results[i])

    x = torch.randn(32).to(dtype)
    a = x.double()
    expected = [
        a.relu(),
        1 / a,
        torch.tensor([math.gamma(each) for each in a.tolist()]),
        a.abs().log2().floor(),
        a**3,
        x.nextafter(torch.zeros_like(x)),
        a.atan2(torch.tensor(2)),
        a.expm1(),
        a.tanh(),
        a.exp(),
        a.where(a < 0, 2 * a),
        a.flip(0),
        a.sort(descending=True).values,
    ]
    y = torch.empty(len(expected), 32, dtype=dtype).npu()
    kernel[(1,)](x.npu(), y)
    assert_close(y.cpu(), torch.stack(expected).to(dtype))


@pytest.mark.parametrize(
    ("source", "target"),
    [(torch.float32, torch.int8), (torch.int64, torch.uint8), (torch.float32, torch.int32)],
)
def test_a_saturating_cast(source, target):
    @triton.jit
    def kernel(x, y):
        lanes = tl.arange(0, 8)
        narrow = tl.cast(tl.load(x + lanes), y.dtype.element_ty, overflow_mode="saturate")
        tl.store(y + lanes, narrow)

    x = torch.tensor([-1e10, -129, -5.5, 0, 100.9, 200, 256, 1e10]).to(source)
    y = torch.empty(8, dtype=target).npu()
    kernel[(1,)](x.npu(), y)
    limits = torch.iinfo(target)
    assert_close(y.cpu(), x.double().clamp(limits.min, limits.max).to(target))


def test_hf32_and_hints():
    @triton.jit
    def kernel(x):
        a = tl.load(x + grid_of(16, 16))
        extension.compile_hint(a, "dot_pad_only_k")
        extension.multibuffer(a, 2)
        tl.store(x + grid_of(16, 16), tl.dot(a, a, input_precision="hf32"))

    x = torch.randn(16, 16)
    y = x.npu()
    kernel[(1,)](y)
    assert_close(y.cpu(), x @ x)


def test_launch_options_change_nothing():
    @triton.jit
    def kernel(x):
        tl.store(x, tl.load(x) + 1)

    x = torch.zeros(1).npu()
    plain = kernel[(1,)](x)
    tuned = kernel[(1,)](x, unit_flag=True, tile_mix_cube_loop=2, set_workspace_multibuffer=None)
    assert x.item() == 2
    assert tuned.hash == plain.hash
    with pytest.raises(KeyError, match="unit_flags"):
        kernel[(1,)](x, unit_flags=True)


def test_core_counts():
    properties = triton.runtime.driver.active.utils.get_device_properties(0)
    device = torch.npu.get_device_properties(0)
    assert properties["num_aicore"] == device.cube_core_num
    assert properties["num_vectorcore"] == device.vector_core_num


def test_fp8e4b15():
    @triton.jit
    def kernel(codes, values):
        lanes = tl.arange(0, 256)
        wide = tl.load(codes + lanes).to(tl.float16)
        tl.store(values + lanes, wide)
        tl.store(codes + lanes, wide * 1.01)

    codes = torch.arange(256).to(torch.uint8)
    on_device, values = codes.npu(), torch.empty(256).npu()
    kernel[(1,)](triton.reinterpret(on_device, tl.float8e4b15), values)
    # The bias is 8 more than E4M3FN's, whose two codes for NaN are numbers here.
    shared = codes & 0x7F != 0x7F
    expected = codes.view(torch.float8_e4m3fn).float() / 256
    assert_close(values.cpu()[shared], expected[shared], rtol=0, atol=0)
    assert_close(on_device.cpu()[shared], codes[shared])


def test_tritons_own_modules_are_unchanged():
    assert not hasattr(tl, "insert_slice")
    assert not hasattr(tl.math, "tanh")
    assert "care_padding" not in tl.load.signature.parameters


@pytest.mark.parametrize("emulate", ["1", None])
def test_the_cann_modules_exist_only_under_emulation(run_python, emulate):
    code = "import triton.language as tl; print(hasattr(tl.extra, 'cann'))"
    assert run_python(code, VACCEL_EMULATE=emulate).stdout.strip() == str(bool(emulate))
