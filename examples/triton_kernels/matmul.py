import torch
import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a, b, out, rows, columns, depth, a_strides, b_strides, SIDE: tl.constexpr, STEP: tl.constexpr
):
    row = tl.program_id(1) * SIDE + tl.arange(0, SIDE)[:, None]
    column = tl.program_id(0) * SIDE + tl.arange(0, SIDE)[None, :]
    k = tl.arange(0, STEP)
    a += row * a_strides[0] + k[None, :] * a_strides[1]
    b += k[:, None] * b_strides[0] + column * b_strides[1]
    sums = tl.zeros((SIDE, SIDE), tl.float32)
    for done in range(0, depth, STEP):
        is_left = k < depth - done
        left = tl.load(a, (row < rows) & is_left[None, :], other=0)
        right = tl.load(b, is_left[:, None] & (column < columns), other=0)
        sums = tl.dot(left, right, sums)
        a += STEP * a_strides[1]
        b += STEP * b_strides[0]
    tl.store(out + row * columns + column, sums, (row < rows) & (column < columns))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """For two matrices with any strides."""
    (rows, depth), columns, side = a.shape, b.shape[1], 128
    out = a.new_empty(rows, columns)
    grid = (-(-columns // side), -(-rows // side))
    matmul_kernel[grid](a, b, out, rows, columns, depth, a.stride(), b.stride(), side, 64)
    return out
