"""libdevice against NumPy, SciPy and exact fractions. One launch calls many functions."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from scipy import special
from triton.language.extra import libdevice
from vaccel.triton_backend.compiler import UnsupportedKernel

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])
MODES = ("rn", "rd", "ru", "rz")


@triton.jit
def call_each(inputs, outputs, count, NAMES: tl.constexpr):
    lanes = tl.program_id(0) * 64 + tl.arange(0, 64)
    arguments = [tl.load(pointer + lanes, mask=lanes < count) for pointer in inputs]
    for i in tl.static_range(len(NAMES)):
        result = getattr(libdevice, NAMES[i])(*arguments)
        tl.store(outputs + i * count + lanes, result, mask=lanes < count)


def evaluate(names, *inputs, result=None):
    """Each function's results, by name. By default they have the type of the last input."""
    count = len(inputs[0])
    outputs = torch.from_numpy(np.zeros((len(names), count), result or inputs[-1].dtype)).npu()
    tensors = tuple(torch.from_numpy(np.ascontiguousarray(x)).npu() for x in inputs)
    call_each[(triton.cdiv(count, 64),)](tensors, outputs, count, tuple(names))
    return dict(zip(names, outputs.cpu().numpy(), strict=True))


def edges(dtype):
    info = np.finfo(dtype)
    below_half = np.nextafter(dtype(0.5), dtype(0))
    sizes = [0, info.smallest_subnormal, info.tiny, below_half, 0.5, 1, 2, 2.5, 3, info.max, np.inf]
    return np.array([*sizes, *np.negative(sizes), np.nan], dtype)


def floats(dtype, arity=1, count=200):
    """An array for each argument: edges in combination, then values of many sizes."""
    rng = np.random.default_rng(0)
    combined = np.array(list(itertools.product(edges(dtype), repeat=arity))).T
    combined = rng.permutation(combined, axis=1)[:, :600]
    random = rng.normal(size=(arity, count)) * 10 ** rng.uniform(-2, 1.5, (arity, count))
    return np.concatenate([combined, random.astype(dtype)], axis=1)


def integers(dtype, arity=1):
    info = np.iinfo(dtype)
    ends = np.array([0, 1, info.min, info.max, info.max - 1, info.max // 2 + 1], dtype)
    combined = np.array(list(itertools.product(ends, repeat=arity))).T
    random = np.random.default_rng(0).integers(info.min, info.max, (arity, 50), dtype)
    return np.concatenate([combined, random, random >> (info.bits // 2)], axis=1)


def assert_same(actual, expected, name):
    """Exactly, with the signs of zeros."""
    np.testing.assert_array_equal(actual, expected, err_msg=name)
    is_zero = expected == 0
    assert (np.signbit(actual) == np.signbit(expected))[is_zero].all(), name


def check_close(references, *inputs, ulps, absolute=0):
    dtype = inputs[-1].dtype
    info = np.finfo(dtype)
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs]
    for name, actual in evaluate(references, *inputs).items():
        expected = references[name](*wide).astype(dtype)
        tolerance = {"rtol": ulps * info.eps, "atol": max(absolute * info.eps, info.tiny)}
        np.testing.assert_allclose(actual, expected, err_msg=name, **tolerance)


def check_exact(references, *inputs, result=None):
    for name, actual in evaluate(references, *inputs, result=result).items():
        assert_same(actual, references[name](*inputs).astype(actual.dtype), name)


def from_numpy(names):
    return {name: getattr(np, name) for name in names.split()}


ELEMENTARY = from_numpy(
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10"
    " log1p sqrt cbrt"
) | {
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "erf": special.erf,
    "erfinv": special.erfinv,
}


@both_floats
def test_elementary_functions(dtype):
    check_close(ELEMENTARY, *floats(dtype), ulps=5)


def test_fast_forms():
    names = ("sin", "cos", "tan", "tanh", "exp", "exp10", "log", "log2", "log10")
    references = {f"fast_{name}f": ELEMENTARY[name] for name in names}
    check_close(references | {"rsqrt_rn": ELEMENTARY["rsqrt"]}, *floats(np.float32), ulps=5)
    check_close({"fast_powf": np.power, "fast_dividef": np.divide}, *floats(np.float32, 2), ulps=2)


@both_floats
def test_special_functions(dtype):
    (x,) = floats(dtype)
    references = {
        "erfc": special.erfc,
        "erfcx": special.erfcx,
        "normcdf": special.ndtr,
        "tgamma": special.gamma,
    }
    # SciPy rounds x * x before it takes the exponential.
    check_close(
        references, np.append(x, dtype([99, 101, 1e4])), ulps=2 if dtype is np.float32 else 1000
    )
    x = x[(x == 0) | ~(abs(x) <= np.finfo(dtype).tiny)]
    check_close({"erfcinv": special.erfcinv, "normcdfinv": special.ndtri}, x, ulps=8)
    check_close({"lgamma": special.gammaln}, x[x != -np.inf], ulps=8, absolute=4)


@both_floats
def test_bessel_functions(dtype):
    x = np.append(np.linspace(-30, 30, 121), [1e-5, 80, np.nan]).astype(dtype)
    references = {name: getattr(special, name) for name in ("j0", "j1", "y0", "y1")}
    references |= {"cyl_bessel_i0": special.i0, "cyl_bessel_i1": special.i1}
    check_close(references, x, ulps=32, absolute=8)
    orders = np.arange(len(x), dtype=np.int32) % 7
    check_close({"jn": special.jv, "yn": special.yn}, orders, x, ulps=64, absolute=16)
    infinities = dtype([np.inf, -np.inf, 1e30])
    results = evaluate(["cyl_bessel_i0", "cyl_bessel_i1"], infinities)
    assert results["cyl_bessel_i0"].tolist() == [np.inf] * 3
    assert results["cyl_bessel_i1"].tolist() == [np.inf, -np.inf, np.inf]
    assert np.isnan(evaluate(["jn"], np.int32([-1, 2**31 - 1]), dtype([1, 1]))["jn"]).all()


@both_floats
def test_functions_of_half_turns(dtype):
    references = {
        "sinpi": lambda x: np.sin(np.pi * np.fmod(x, 2)),
        "cospi": lambda x: np.cos(np.pi * np.fmod(x, 2)),
    }
    check_close(references, *floats(dtype), ulps=4, absolute=4)
    results = evaluate(references, dtype([-3, -0.0, 0.5, 1, 1.5, 2**22 + 1]))
    assert_same(results["sinpi"], dtype([-0.0, -0.0, 1, 0, -1, 0]), "sinpi")
    assert_same(results["cospi"], dtype([-1, 1, 0, -1, 0, -1]), "cospi")


@both_floats
def test_functions_of_several_floats(dtype):
    references = from_numpy("atan2 hypot pow")
    check_close(
        references | {"rhypot": lambda *x: 1 / np.hypot(*x).astype(dtype)},
        *floats(dtype, 2),
        ulps=4,
    )
    for arity in (3, 4):
        x = np.random.default_rng(0).normal(size=(arity, 64)).astype(dtype) * dtype(1e30)
        references = {
            f"norm{arity}d": lambda *x: np.linalg.norm(x, axis=0),
            f"rnorm{arity}d": lambda *x: 1 / np.linalg.norm(x, axis=0),
        }
        check_close(references, *x, ulps=4)
    # Rounding the product first would give 0.
    step = np.finfo(dtype).eps
    assert evaluate(["fma"], *dtype([[1 + step], [1 - step], [-1]]))["fma"] == -(step**2)


def round_half_away(x):
    return np.where(abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x))


def binary_exponent(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x)))


def nearest_remainder(a, b):
    return math.nan if math.isinf(a) or b == 0 else math.remainder(a, b)


@both_floats
def test_exact_functions(dtype):
    references = from_numpy("abs floor ceil trunc rint isnan isinf signbit") | {
        "nearbyint": np.rint,
        "round": round_half_away,
        "logb": binary_exponent,
        "finitef": np.isfinite,
        "isfinited": np.isfinite,
    }
    check_exact(references, *floats(dtype))
    references = from_numpy("copysign fmod") | {
        "nextafter": lambda a, b: np.where(a == b, b, np.nextafter(a, b)),
        "remainder": np.vectorize(nearest_remainder),
        "fdim": lambda a, b: np.where(a <= b, 0, a - b),
    }
    check_exact(references, *floats(dtype, 2))


@both_floats
def test_functions_of_a_float_and_an_integer(dtype):
    (x,) = floats(dtype)
    n = np.resize(np.int32([0, 1, -1, 3, -140, 200, -1060, 2**31 - 1, -(2**31)]), len(x))
    check_exact({"ldexp": np.ldexp, "scalbn": np.ldexp}, x, n, result=dtype)
    expected = np.power(x.astype(np.float64), n).astype(dtype)
    actual = evaluate(["pow"], x, n, result=dtype)["pow"]
    np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(dtype).eps)


def saturated(whole, dtype):
    info = np.iinfo(dtype)
    return np.array(
        [0 if x != x else int(min(max(x, info.min), info.max)) for x in whole.tolist()], dtype
    )


@both_floats
@pytest.mark.parametrize(
    ("target", "integer"),
    [("int", np.int32), ("uint", np.uint32), ("ll", np.int64), ("ull", np.uint64)],
)
def test_conversions_with_integers(dtype, target, integer):
    source = "float" if dtype is np.float32 else "double"
    x = np.append(floats(dtype)[0], dtype([3e9, -3e9, 1e19]))
    roundings = {
        f"{source}2{target}_{mode}": rounding
        for mode, rounding in zip(MODES, (np.rint, np.floor, np.ceil, np.trunc), strict=True)
    }
    if integer is np.int64:
        roundings |= {"llrint": np.rint, "llround": round_half_away}
    for name, actual in evaluate(roundings, x, result=integer).items():
        assert_same(actual, saturated(roundings[name](x), integer), name)

    (n,) = integers(integer)
    modes = ["rn"] if source == "double" and "int" in target else MODES
    for name, actual in evaluate(
        [f"{target}2{source}_{m}" for m in modes], n, result=dtype
    ).items():
        assert_same(actual, dtype([rounded(each, dtype, name[-2:]) for each in n.tolist()]), name)


def rounded(exact, dtype, mode):
    """A Fraction or an integer, rounded by IEEE 754's definition."""
    info = np.finfo(dtype)
    size = Fraction(abs(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    grows = mode == ("ru" if exact > 0 else "rd")
    result = (round if mode == "rn" else math.ceil if grows else math.floor)(size / step) * step
    if result > float(info.max):
        result = math.inf if grows or mode == "rn" else info.max
    return -float(result) if exact < 0 else float(result)


def exact_root(x):
    """With so many bits that no float lies between it and the true root."""
    return Fraction(math.isqrt(math.floor(x * 4**1200)), 2**1200)


@both_floats
@pytest.mark.parametrize(
    ("arity", "operations"),
    [
        (1, {"rcp": (lambda x: 1 / x, np.reciprocal), "sqrt": (exact_root, np.sqrt)}),
        (2, {"add": (operator.add,) * 2, "sub": (operator.sub,) * 2}),
        (2, {"mul": (operator.mul,) * 2, "div": (operator.truediv,) * 2}),
        (3, {"fma": (lambda a, b, c: a * b + c, lambda a, b, c: np.longdouble(a) * b + c)}),
    ],
)
def test_arithmetic_with_a_rounding_mode(dtype, arity, operations):
    inputs = floats(dtype, arity, count=50)
    results = evaluate([f"{name}_{mode}" for name in operations for mode in MODES], *inputs)
    for name, actual in results.items():
        exactly, in_floats = operations[name[:-3]]
        expected = in_floats(*inputs).astype(dtype)
        for lane, arguments in enumerate(inputs.T.tolist()):
            try:
                exact = exactly(*map(Fraction, arguments))
            except (ValueError, OverflowError, ZeroDivisionError):
                continue  # Infinities and NaN are the same in every mode.
            if exact != 0:
                expected[lane] = rounded(exact, dtype, name[-2:])
            elif name in ("add_rd", "sub_rd", "fma_rd"):
                # A sum that cancels is -0 in this mode alone.
                signs = (-1, 1, -1) if arity == 3 else (-1, -1)
                expected[lane] = -in_floats(*(inputs[:, lane] * dtype(signs)))
        assert_same(actual, expected, name)


def test_narrowing_with_a_rounding_mode():
    x = np.array([1 / 3, -1 / 3, 1.5, 1e300, -1e300, 1e-300, -1e-300, 1e-40])
    for name, actual in evaluate([f"double2float_{m}" for m in MODES], x, result="f4").items():
        expected = [rounded(Fraction(each), np.float32, name[-2:]) for each in x]
        assert_same(actual, np.float32(expected), name)


def check_integers(references, *inputs):
    """The references compute on Python's integers, and their results wrap."""
    modulus = 2 ** (8 * inputs[-1].itemsize)
    for name, actual in evaluate(references, *inputs).items():
        lanes = zip(*(x.tolist() for x in inputs), strict=True)
        expected = [references[name](*arguments) % modulus for arguments in lanes]
        assert [each % modulus for each in actual.tolist()] == expected, name


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_bit_functions(dtype):
    width = np.iinfo(dtype).bits
    references = {
        "abs": abs,
        "clz": lambda x: width - (x % 2**width).bit_length(),
        "popc": lambda x: (x % 2**width).bit_count(),
        "ffs": lambda x: (x & -x).bit_length(),
        "brev": lambda x: int(f"{x % 2**width:0{width}b}"[::-1], 2),
    }
    check_integers(references, *integers(dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_integer_arithmetic(dtype):
    info = np.iinfo(dtype)
    references = {"mulhi": lambda a, b: a * b >> info.bits}
    if info.bits == 32:
        least = info.min >> 8
        references |= {
            "hadd": lambda a, b: (a + b) >> 1,
            "rhadd": lambda a, b: (a + b + 1) >> 1,
            "mul24": lambda *x: math.prod((each - least) % 2**24 + least for each in x),
        }
        a, b, c = integers(dtype, 3)
        check_integers({"sad": lambda a, b, c: abs(a - b) + c}, a, b, c.view(np.uint32))
    check_integers(references, *integers(dtype, 2))


def test_byte_permutation():
    low, high, picks = integers(np.int32, 3)
    pool = np.stack([low, high], axis=1).view(np.uint8)
    chosen = np.take_along_axis(pool, picks[:, None] >> [0, 4, 8, 12] & 7, axis=1)
    actual = evaluate(["byte_perm"], low, high, picks)["byte_perm"]
    np.testing.assert_array_equal(actual, chosen.view(np.int32)[:, 0])


def test_bits_of_floats():
    (single,), (double,) = floats(np.float32), floats(np.float64)
    low, high = double.view(np.int32).reshape(-1, 2).T
    exponents = np.nan_to_num(binary_exponent(double), nan=-np.inf)
    for name, inputs, expected in [
        ("float_as_int", [single], single.view(np.int32)),
        ("float_as_uint", [single], single.view(np.int32)),
        ("int_as_float", [single.view(np.int32)], single),
        ("uint_as_float", [single.view(np.uint32)], single),
        ("double_as_longlong", [double], double.view(np.int64)),
        ("longlong_as_double", [double.view(np.int64)], double),
        ("double2loint", [double], low),
        ("double2hiint", [double], high),
        ("hiloint2double", [high, low], double),
        ("ilogb", [double], saturated(exponents, np.int32)),
        ("saturatef", [single], np.nan_to_num(single).clip(0, 1)),
    ]:
        actual = evaluate([name], *inputs, result=expected.dtype)[name]
        np.testing.assert_array_equal(actual, expected, err_msg=name)


def test_halves_are_computed_in_fp32_and_rounded_once():
    check_close(ELEMENTARY, *floats(np.float16), ulps=1)
    a, b = floats(np.float16, 2)
    check_exact({"nextafter": lambda a, b: np.where(a == b, b, np.nextafter(a, b))}, a, b)


def test_a_python_number_takes_the_tensors_type():
    @triton.jit
    def kernel(x):
        base = tl.load(x)
        tl.store(x + 1, tl.extra.libdevice.pow(base, 0.1))
        tl.store(x + 2, tl.extra.cuda.libdevice.tanh(base))
        tl.store(x + 3, libdevice.pow(-base, 2))

    x = torch.full((4,), 3, dtype=torch.float64).npu()
    kernel[(1,)](x)
    assert x.tolist() == pytest.approx([3, 3**0.1, math.tanh(3), 9], rel=1e-15)


def test_a_function_of_nvidias_hardware_is_refused():
    with pytest.raises(UnsupportedKernel, match="__nv_rcp64h is not supported"):
        evaluate(["rcp64h"], np.ones(1))


@pytest.mark.parametrize(("name", "dtype"), [("tanh", np.int32), ("sqrt_rz", np.float16)])
def test_a_wrong_type_is_refused(name, dtype):
    with pytest.raises(triton.CompilationError, match=rf"{name} does not take \(\w+\)"):
        evaluate([name], np.ones(1, dtype))


def test_a_symbol_with_the_wrong_arguments_is_refused():
    @tl.core.extern
    def one_argument_pow(x, _semantic=None):
        signature = {(tl.float32,): ("__nv_powf", tl.float32)}
        return tl.core.extern_elementwise("", "", [x], signature, True, _semantic=_semantic)

    @triton.jit
    def kernel(x):
        tl.store(x, one_argument_pow(tl.load(x)))

    with pytest.raises(UnsupportedKernel, match="__nv_powf does not take these arguments"):
        kernel[(1,)](torch.ones(1).npu())
