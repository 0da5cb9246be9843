"""The Triton kernels of triton_kernels/, on `npu` tensors, against torch on the CPU."""

import pytest
import torch
import torch_npu  # noqa: F401
import triton_kernels
from torch.nn import functional

pytestmark = pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=["fp32", "fp16"])


def check(kernel, reference, dtype, shapes, **options):
    torch.manual_seed(0)
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    expected = reference(*(tensor.float() for tensor in inputs), **options)
    result = kernel(*(tensor.npu() for tensor in inputs), **options).cpu()
    tolerance = 1e-4 if dtype == torch.float32 else 2e-3
    torch.testing.assert_close(result, expected.to(dtype), rtol=tolerance, atol=tolerance / 2)


def test_add(dtype):
    check(triton_kernels.add, torch.add, dtype, [(300, 77)] * 2)


def test_softmax(dtype):
    check(triton_kernels.softmax, lambda x: x.softmax(-1), dtype, [(100, 777)])


def test_layer_norm(dtype):
    def reference(x, weight, bias):
        return functional.layer_norm(x, weight.shape, weight, bias)

    check(triton_kernels.layer_norm, reference, dtype, [(100, 777), (777,), (777,)])


def test_matmul(dtype):
    check(triton_kernels.matmul, torch.matmul, dtype, [(200, 150), (150, 301)])


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention(dtype, is_causal):
    reference = functional.scaled_dot_product_attention
    check(triton_kernels.attention, reference, dtype, [(2, 3, 150, 32)] * 3, is_causal=is_causal)
