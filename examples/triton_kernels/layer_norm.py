import torch
import triton
import triton.language as tl


@triton.jit
def layer_norm_kernel(x, weight, bias, out, width, epsilon, BLOCK: tl.constexpr):
    start = tl.program_id(0) * width
    column = tl.arange(0, BLOCK)
    inside = column < width
    row = tl.load(x + start + column, inside, other=0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row, 0) / width, 0)
    scale = tl.rsqrt(tl.sum(centred * centred, 0) / width + epsilon)
    result = centred * scale * tl.load(weight + column, inside) + tl.load(bias + column, inside)
    tl.store(out + start + column, result, inside)


def layer_norm(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, epsilon: float = 1e-5
) -> torch.Tensor:
    """Over the last axis of a contiguous tensor. Each program holds one whole row."""
    out = torch.empty_like(x)
    width = x.shape[-1]
    block = 1 << (width - 1).bit_length()
    layer_norm_kernel[(x.numel() // width,)](x, weight, bias, out, width, epsilon, block)
    return out
