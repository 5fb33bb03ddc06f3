"""What the stroke features read off binarised crops. SHARES programs take turns through each image's pixels."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, launch

SHARES, PIXELS = 32 // BLOCK_SCALE, 512 * BLOCK_SCALE


@triton.jit
def _image(pixels: Plane, table: Plane) -> Plane:
    """This program's image: its first pixel, height and width."""
    row = table + 3 * tl.program_id(0)
    return pixels + tl.load(row), tl.load(row + 1).to(tl.int32), tl.load(row + 2).to(tl.int32)


def moments(masks: Crops) -> Tensor:
    sums = masks.table.new_zeros(len(masks), 6)
    launch(moments_kernel, (len(masks), SHARES), masks.data, masks.table, sums, PIXELS)
    return sums


@triton.jit
def moments_kernel(pixels: Plane, table: Plane, sums: Plane, BLOCK: tl.constexpr) -> None:
    image, height, width = _image(pixels, table)
    count, xs, ys = tl.zeros((BLOCK,), tl.int64), tl.zeros((BLOCK,), tl.int64), tl.zeros((BLOCK,), tl.int64)
    xx, xy, yy = tl.zeros((BLOCK,), tl.int64), tl.zeros((BLOCK,), tl.int64), tl.zeros((BLOCK,), tl.int64)
    start = tl.program_id(1) * BLOCK
    while start < height * width:
        at = start + tl.arange(0, BLOCK)
        ink = (tl.load(image + at, mask=at < height * width, other=0) != 0).to(tl.int64)
        x, y = ink * (at % width), ink * (at // width)
        count, xs, ys, xx, xy, yy = count + ink, xs + x, ys + y, xx + x * x, xy + x * y, yy + y * y
        start += tl.num_programs(1) * BLOCK
    terms = count, xs, ys, xx, xy, yy
    for slot in tl.static_range(6):
        tl.atomic_add(sums + 6 * tl.program_id(0) + slot, tl.sum(terms[slot]), sem="relaxed")


def patterns(masks: Crops, radius: int) -> Tensor:
    counts = masks.data.new_zeros(len(masks), 512, dtype=torch.int32)
    launch(patterns_kernel, (len(masks), SHARES), masks.data, masks.table, counts, radius, PIXELS)
    return counts


@triton.jit
def patterns_kernel(pixels: Plane, table: Plane, counts: Plane, RADIUS: tl.constexpr, BLOCK: tl.constexpr) -> None:
    image, height, width = _image(pixels, table)
    pitch, start = width + 2 * RADIUS, tl.program_id(1) * BLOCK
    while start < (height + 2 * RADIUS) * pitch:
        at, code = start + tl.arange(0, BLOCK), tl.zeros((BLOCK,), tl.int32)
        for bit in tl.static_range(9):
            x, y = at % pitch + (bit % 3 - 2) * RADIUS, at // pitch + (bit // 3 - 2) * RADIUS
            inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            code |= (tl.load(image + y * width + x, mask=inside, other=0) != 0).to(tl.int32) << bit
        tl.atomic_add(counts + 512 * tl.program_id(0) + code, 1, mask=code > 0, sem="relaxed")
        start += tl.num_programs(1) * BLOCK
