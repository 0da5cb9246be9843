"""Ordinary Triton kernels. Nothing in them is particular to vaccel, or to the NPU."""

from triton_kernels.add import add
from triton_kernels.attention import attention
from triton_kernels.layer_norm import layer_norm
from triton_kernels.matmul import matmul
from triton_kernels.softmax import softmax

__all__ = ["add", "attention", "layer_norm", "matmul", "softmax"]
