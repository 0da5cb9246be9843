"""Flash attention: the softmax is built up one block of keys at a time, and never stored."""

import math

import torch
import triton
import triton.language as tl


@triton.jit
def attention_kernel(
    q, k, v, out, length, scale, CAUSAL: tl.constexpr, SIZE: tl.constexpr, BLOCK: tl.constexpr
):
    head = tl.program_id(1) * length * SIZE
    first = tl.program_id(0) * BLOCK
    query = first + tl.arange(0, BLOCK)[:, None]
    feature = tl.arange(0, SIZE)[None, :]
    queries = tl.load(q + head + query * SIZE + feature, query < length, other=0)

    highest = tl.full((BLOCK,), -float("inf"), tl.float32)
    total = tl.zeros((BLOCK,), tl.float32)
    sums = tl.zeros((BLOCK, SIZE), tl.float32)
    for start in range(0, tl.minimum(first + BLOCK, length) if CAUSAL else length, BLOCK):
        key = start + tl.arange(0, BLOCK)
        at = head + key[:, None] * SIZE + feature
        keys = tl.load(k + at, key[:, None] < length, other=0)
        scores = tl.dot(queries, tl.trans(keys)) * scale
        is_seen = key[None, :] <= query if CAUSAL else key[None, :] < length
        scores = tl.where(is_seen, scores, -float("inf"))

        raised = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp2(scores - raised[:, None])
        fade = tl.exp2(highest - raised)
        highest = raised
        total = total * fade + tl.sum(weights, 1)
        values = tl.load(v + at, key[:, None] < length, other=0)
        sums = tl.dot(weights.to(values.dtype), values, sums * fade[:, None])
    tl.store(out + head + query * SIZE + feature, sums / total[:, None], query < length)


def attention(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, is_causal: bool = False
) -> torch.Tensor:
    """For contiguous (batch, heads, length, size) tensors; the size is a power of two from 16."""
    batch, heads, length, size = q.shape
    out, block = torch.empty_like(q), 64
    scale = math.log2(math.e) / math.sqrt(size)
    grid = (-(-length // block), batch * heads)
    attention_kernel[grid](q, k, v, out, length, scale, is_causal, size, block)
    return out
