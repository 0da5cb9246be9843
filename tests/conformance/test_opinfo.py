"""PyTorch's OpInfo database on `npu` against the CPU: contiguous and not, with gradients.

An entry counts for a type if the database says that the CPU supports it. Under the real torch_npu
it must also need no operator for which that has no kernel; any other use of the CPU is a failure.
"""

import itertools
import json
from pathlib import Path

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map
from vaccel._activation import uses_vendor

pytestmark = pytest.mark.filterwarnings("ignore")

ON_VENDOR = uses_vendor()

QUICK_SAMPLES = 3
RANDOM_DRAWS = 24

UNINITIALISED = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
}
KNOWN_16_BIT_FAILURES = {
    f"nn.functional.linear_cross_entropy.{variant}": (
        "torch's Python code chooses a more accurate algorithm on the CPU than on other devices"
    )
    for variant in ("chunked", "chunked_none")
}


def vendor_failures():
    """Maps (type, entry) to the reason why it fails on the real torch_npu."""
    groups = json.loads(Path(__file__).with_name("vendor_failures.json").read_text())
    return {tuple(case.split("-", 1)): why for why, cases in groups.items() for case in cases}


def entries():
    types = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
    known = {(t, op): why for op, why in KNOWN_16_BIT_FAILURES.items() for t in ("fp16", "bf16")}
    if ON_VENDOR:
        del types["bf16"]
        known |= vendor_failures()
    for (label, dtype), op in itertools.product(types.items(), op_db):
        if dtype in op.supported_dtypes("cpu"):
            reason = known.get((label, op.full_name)) or known.get(("both", op.full_name))
            marks = [pytest.mark.xfail(reason=reason)] if reason else []
            yield pytest.param(op, dtype, id=f"{label}-{op.full_name}", marks=marks)


def copy_to(device, value, widen=False, source_device="npu"):
    """Keeps a tensor's strides and offset, and what lies in its storage outside it."""
    if isinstance(value, torch.device | str) and str(value).startswith(source_device):
        return device
    if not isinstance(value, torch.Tensor) or value.device.type != source_device:
        return value
    source = value.detach()
    dtype = torch.float32 if widen and source.dtype.is_floating_point else source.dtype
    if source.layout == torch.strided and not (source.is_conj() or source.is_neg()):
        whole = source.as_strided((source.untyped_storage().nbytes() // source.itemsize,), (1,), 0)
        copy = whole.to(device, dtype, copy=True)
        copy = copy.as_strided(source.shape, source.stride(), source.storage_offset()).detach()
    else:
        copy = source.to(device, dtype, copy=True)
    return copy.requires_grad_(value.requires_grad)


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def evaluate(function, sample, device, widen=False):
    """The results, then the gradients of a fixed weighted sum of them."""
    inputs = tree_map(
        lambda value: copy_to(device, value, widen), (sample.input, sample.args, sample.kwargs)
    )
    first, args, kwargs = inputs
    results = function(first, *args, **kwargs)
    values = tree_leaves(results)

    leaves = [tensor for tensor in tensors_in(inputs) if tensor.requires_grad]
    outputs = [t for t in tensors_in(sample.output_process_fn_grad(results)) if t.requires_grad]
    if leaves and outputs:
        outputs = [output.to_dense() for output in outputs]
        weights = [
            (torch.arange(o.numel()) % 7 / 4 - 0.5).reshape(o.shape).to(o.device, o.dtype)
            for o in outputs
        ]
        values += torch.autograd.grad(outputs, leaves, weights, allow_unused=True)
    return values


def on_host(value):
    return value.detach().cpu().to_dense() if isinstance(value, torch.Tensor) else value


def assert_same_kind(actual, expected):
    if isinstance(expected, torch.Tensor):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        assert actual.layout == expected.layout


def assert_matches(actual, expected, in_fp32):
    """Torch's default tolerance. A 16-bit result may also be as near the fp32 one as the CPU's is,
    since the device accumulates wide where the CPU may not."""
    if not isinstance(expected, torch.Tensor | float | complex):
        assert actual == expected
        return
    actual, expected = on_host(actual), on_host(expected)
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except AssertionError:
        if getattr(expected, "dtype", None) not in (torch.float16, torch.bfloat16):
            raise
        exact = on_host(in_fp32())
        rounding = torch.finfo(expected.dtype).eps * exact.abs().max()
        if not (actual - exact).abs().max() <= (expected - exact).abs().max() + rounding:
            raise


def evaluate_with_seed(seed, op, sample, device):
    with pytest.MonkeyPatch.context() as patch:
        # The database reseeds inside each call, always with the same seed.
        patch.setattr(torch, "manual_seed", lambda _: torch.random.manual_seed(seed))
        torch.manual_seed(seed)
        return evaluate(op, sample, device)


def is_random(op, sample, expected):
    """Whether another seed changes the CPU's own result."""
    for seed in range(1, RANDOM_DRAWS):
        try:
            other = evaluate_with_seed(seed, op, sample, "cpu")
            torch.testing.assert_close(other, expected, equal_nan=True)
        except AssertionError:
            return True
    return False


def assert_same_distribution(op, sample):
    """The device's random numbers are not the CPU's, so compare their mean and mean size."""

    def statistics(device):
        rows = []
        for seed in range(RANDOM_DRAWS):
            result = on_host(evaluate_with_seed(seed, op, sample, device)[0])
            squashed = torch.atan(result.real.double())  # Some distributions have no mean.
            rows.append(torch.stack([squashed.mean(), squashed.abs().mean()]))
        return torch.stack(rows).nan_to_num()

    ours, theirs = statistics("npu"), statistics("cpu")
    standard_error = ((ours.var(0) + theirs.var(0)) / RANDOM_DRAWS).sqrt()
    assert ((ours.mean(0) - theirs.mean(0)).abs() <= 6 * standard_error + 1e-2).all()


def check(op, sample):
    """Returns False if the CPU itself rejects the sample."""
    try:
        expected = evaluate_with_seed(0, op, sample, "cpu")
    except Exception:
        return False

    actual = evaluate_with_seed(0, op, sample, "npu")
    asks_for_cpu = op.name == "to" or sample.kwargs.get("device") == "cpu"
    stays = any(tensor.is_npu for tensor in tensors_in(sample.input)) and not asks_for_cpu
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same_kind(ours, theirs)
        assert not stays or all(tensor.is_npu for tensor in tensors_in(ours))

    if op.name in UNINITIALISED:
        assert actual[0].stride() == expected[0].stride()
        return True
    try:
        for i, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            assert_matches(ours, theirs, lambda i=i: evaluate(op, sample, "cpu", widen=True)[i])
    except AssertionError:
        if not is_random(op, sample, expected):
            raise
        again = evaluate_with_seed(0, op, sample, "npu")
        torch.testing.assert_close(again, actual, equal_nan=True)
        assert_same_distribution(op, sample)
    return True


def lacks_a_kernel(error):
    text = str(error)
    return ON_VENDOR and ("no kernel is registered for the NPU" in text or "Could not run" in text)


def draw_samples(op, dtype, gradients):
    torch.manual_seed(0)
    try:
        return list(op.sample_inputs("npu", dtype, requires_grad=gradients))
    except RuntimeError as error:
        if not lacks_a_kernel(error):
            raise

    def move(value):
        return copy_to("npu", value, source_device="cpu")

    samples = op.sample_inputs("cpu", dtype, requires_grad=gradients)
    return [sample.transform(move) for sample in samples]


@pytest.mark.parametrize(("op", "dtype"), list(entries()))
def test_entry(op, dtype, request):
    gradients = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    for with_gradients in dict.fromkeys((gradients, False)):
        try:
            return check_samples(op, draw_samples(op, dtype, with_gradients), request.config)
        except RuntimeError as error:
            if not lacks_a_kernel(error):
                raise
    pytest.skip("torch_npu has no kernel for it")


def check_samples(op, samples, config):
    if not config.getoption("--all-samples"):
        samples = samples[:: max(1, len(samples) // QUICK_SAMPLES)]

    checked = 0
    for sample in samples:
        checked += check(op, sample)
        if all(t.layout == torch.strided for t in tensors_in((sample.input, sample.args))):
            checked += check(op, sample.noncontiguous())
    if not checked:
        pytest.skip("the CPU runs none of its samples")
