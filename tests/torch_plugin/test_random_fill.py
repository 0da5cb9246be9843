"""Large tensors take their random numbers from a path of their own."""

import pytest
import torch
from scipy import stats

SHAPE = (301, 1001)
DTYPES = [torch.float32, torch.float16, torch.bfloat16]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(
    ("method", "distribution"), [("normal_", stats.norm(1, 3)), ("uniform_", stats.uniform(1, 2))]
)
def test_follows_the_distribution(method, distribution, dtype):
    out = torch.full(SHAPE, torch.nan, dtype=dtype, device="npu").t()
    assert getattr(out, method)(1, 3) is out
    values = out.t().cpu().double().flatten().numpy()
    assert stats.kstest(values, distribution.cdf).statistic < 0.004 + torch.finfo(dtype).eps
    for lag in (1, 8, 16, 1 << 16):
        assert abs(stats.pearsonr(values[lag:], values[:-lag]).statistic) < 0.01


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_uniform_excludes_its_end(dtype):
    values = torch.empty(SHAPE, dtype=dtype, device="npu").uniform_(1000, 1024).cpu()
    assert values.min() >= 1000
    assert values.max() < 1024


def test_repeats_for_a_seed_only():
    first, second = torch.randn(SHAPE, device="npu"), torch.randn(SHAPE, device="npu")
    torch.manual_seed(0)
    assert torch.equal(torch.randn(SHAPE, device="npu"), first)
    assert (first == second).sum() < 10


def test_writes_only_the_view():
    whole = torch.zeros(3, 100_000, device="npu")
    whole[1].uniform_(1, 2)
    assert whole.count_nonzero(1).tolist() == [0, 100_000, 0]


def test_bad_arguments_are_torchs_errors():
    out = torch.empty(SHAPE, device="npu")
    with pytest.raises(RuntimeError, match="std >= 0"):
        out.normal_(0, -1)
    with pytest.raises(RuntimeError, match="from=2 > to=1"):
        out.uniform_(2, 1)
