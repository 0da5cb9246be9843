import torch
import triton
import triton.language as tl


@triton.jit
def softmax_kernel(x, out, width, BLOCK: tl.constexpr):
    start = tl.program_id(0) * width
    column = tl.arange(0, BLOCK)
    inside = column < width
    row = tl.load(x + start + column, inside, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + start + column, weights * (1 / tl.sum(weights, 0)), inside)


def softmax(x: torch.Tensor, *, out: torch.Tensor | None = None) -> torch.Tensor:
    """Over the last axis of a contiguous tensor. Each program holds one whole row."""
    out = torch.empty_like(x) if out is None else out
    width = x.shape[-1]
    softmax_kernel[(x.numel() // width,)](x, out, width, 1 << (width - 1).bit_length())
    return out
