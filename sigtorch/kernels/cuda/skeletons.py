"""What is read off packed skeletons."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, launch
from sigtorch.kernels.portable.skeletons import points
from sigtorch.kernels.strip import Strip

__all__ = ["columns", "first_points", "points"]

POINTS, ROWS = 128 * BLOCK_SCALE, 64 * BLOCK_SCALE


def first_points(rows: Tensor, xs: Tensor, chosen: Tensor, width: int) -> Tensor:
    pitch, own = width + 1, torch.arange(len(rows), device=rows.device)
    places, parents = xs.add(rows, alpha=pitch), own.clone()
    above = torch.searchsorted(places, places - pitch - 1)
    grid = (len(rows) // POINTS + 1,)
    launch(join_kernel, grid, places, above, chosen.view(torch.uint8), parents, len(rows), pitch, POINTS)
    return chosen & (parents == own)


@triton.jit(do_not_specialize=["count"])
def join_kernel(
    places: Plane, above: Plane, chosen: Plane, parents: Plane, count: Plane, PITCH: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    """Join each chosen point to its earlier neighbours, so that only a group's first point stays its own parent."""
    point = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]).to(tl.int64)
    wanted = tl.load(chosen + point, mask=point < count, other=0) != 0
    place = tl.load(places + point, mask=wanted, other=0)
    # The candidates are the first three points from the north-west on, and the point before.
    side = tl.arange(0, 4)[None, :]
    other = tl.where(side < 3, tl.load(above + point, mask=wanted, other=0) + side, point - 1)
    earlier = wanted & (other >= 0) & (other < point)
    apart = place - tl.load(places + other, mask=earlier, other=0)
    touching = tl.where(side < 3, apart >= PITCH - 1, apart == 1)
    linked = earlier & touching & (tl.load(chosen + other, mask=earlier, other=0) != 0)
    # Rem's union, without locks: hang the higher on the lower; if it had a parent, that must be joined in turn.
    high, low = point + 0 * other, tl.where(linked, other, point)
    while tl.max(high - low) > 0:
        parent = tl.atomic_min(parents + high, low, mask=high > low, sem="relaxed")
        parent = tl.where((high > low) & (parent != high), parent, low)
        high, low = tl.maximum(parent, low), tl.minimum(parent, low)


def columns(strip: Strip, tallest: int) -> tuple[Tensor, Tensor]:
    stride = strip.data.shape[1]
    projections, runs = strip.data.new_empty(len(strip), 32 * stride), strip.data.new_empty(len(strip), stride)
    launch(columns_kernel, (len(strip), stride), strip.data, strip.spans, projections, runs, stride, ROWS)
    return runs.sum(1), projections.topk(tallest, sorted=False).values.sum(1)


@triton.jit
def columns_kernel(
    words: Plane, spans: Plane, projections: Plane, runs: Plane, STRIDE: tl.constexpr, ROWS: tl.constexpr
) -> None:
    """One program for each word-wide column of each image."""
    image, column, bit = tl.program_id(0), tl.program_id(1), tl.arange(0, 32)
    first = words + tl.load(spans + 2 * image) * STRIDE + column
    height = tl.load(spans + 2 * image + 1).to(tl.int32)
    ink, triples = tl.zeros((ROWS, 32), tl.int32), tl.zeros((ROWS, 32), tl.int32)
    start = 0
    while start < height:
        row = start + tl.arange(0, ROWS)
        at, inside = first + row * STRIDE, row < height
        word = tl.load(at, mask=inside, other=0)
        run = word & tl.load(at - STRIDE, mask=inside, other=0) & tl.load(at + STRIDE, mask=inside, other=0)
        ink += (word[:, None] >> bit[None, :]) & 1
        triples += (run[:, None] >> bit[None, :]) & 1
        start += ROWS
    tl.store(projections + (image * STRIDE + column) * 32 + bit, tl.sum(ink, 0))
    tl.store(runs + image * STRIDE + column, tl.sum(tl.sum(triples, 1), 0))
