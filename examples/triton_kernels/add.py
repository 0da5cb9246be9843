import torch
import triton
import triton.language as tl


@triton.jit
def add_kernel(x, y, out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(out + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


def add(x: torch.Tensor, y: torch.Tensor, *, out: torch.Tensor | None = None) -> torch.Tensor:
    """For contiguous tensors of one shape."""
    out = torch.empty_like(x) if out is None else out
    count, block = x.numel(), 1024
    add_kernel[(-(-count // block),)](x, y, out, count, block)
    return out
