"""Crops to grey strips of one width, and those to ink."""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, cubic, launch
from sigtorch.kernels.cuda.views import render
from sigtorch.kernels.rules import ONE, WEIGHT_BITS
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import Taps
from sigtorch.kernels.transfer import upload

OUTPUTS, ROWS, COLUMNS = 128, 4 * BLOCK_SCALE, 128


def weights(taps: Taps) -> tuple[Tensor, Tensor]:
    """As in `portable`, but what lies beyond an image's own outputs and taps is left unwritten."""
    images, shape = len(taps.table), (taps.most_taps, taps.most_outputs)
    firsts = taps.table.new_empty(images, taps.most_outputs, dtype=torch.int32)
    factors = firsts.new_empty(images, *shape)
    launch(
        *(weights_kernel, (images, triton.cdiv(taps.most_outputs, OUTPUTS)), taps.table, firsts, factors, *shape),
        *(taps.shift, taps.reach, taps.gaussian, WEIGHT_BITS, OUTPUTS),
    )
    return firsts, factors


@triton.jit
def _curve(position: Plane, centre: Plane, spread: Plane, GAUSSIAN: tl.constexpr) -> Plane:
    distance = tl.abs(position.to(tl.float64) - centre) / spread
    return tl.exp(-0.5 * distance * distance) if GAUSSIAN else tl.where(distance < 2, cubic(distance), 0)


@triton.jit(do_not_specialize=["taps", "outputs"])
def weights_kernel(
    table: Plane,
    firsts: Plane,
    factors: Plane,
    taps: Plane,
    outputs: Plane,
    SHIFT: tl.constexpr,
    REACH: tl.constexpr,
    GAUSSIAN: tl.constexpr,
    BITS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    image, output = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    row = table + 7 * image
    source, target, count = tl.load(row).to(tl.int32), tl.load(row + 1).to(tl.int32), tl.load(row + 2).to(tl.int32)
    origin, step, spread, fixed_total = tl.load(row + 3), tl.load(row + 4), tl.load(row + 5), tl.load(row + 6)
    centre = origin + step * (tl.minimum(output, target - 1).to(tl.float64) + SHIFT)
    first = tl.minimum(tl.maximum(tl.floor(centre - REACH * spread).to(tl.int32) + 1, 0), source - count)
    tl.store(firsts + image * outputs + output, first, mask=output < target)
    total, tap = tl.zeros((BLOCK,), tl.float64) + fixed_total, 0
    while (tap < count) & (fixed_total == 0):
        total += _curve(first + tap, centre, spread, GAUSSIAN)
        tap += 1
    running, given, tap = tl.zeros((BLOCK,), tl.float64), tl.zeros((BLOCK,), tl.int32), 0
    while tap < count:
        running += _curve(first + tap, centre, spread, GAUSSIAN) * ((1 << BITS) / total)
        rounded = tl.floor(running + 0.5).to(tl.int32)
        tl.store(factors + (image * taps + tap) * outputs + output, rounded - given, mask=output < target)
        given = rounded
        tap += 1


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    histograms = target.data.new_zeros(len(crops), 256, dtype=torch.int32)
    grid = len(crops), triton.cdiv(down.most_outputs, ROWS), triton.cdiv(target.width, COLUMNS)
    launch(
        *(resize_kernel, grid, crops.data, crops.table, down.table, *weights(down), across.table, *weights(across)),
        *(target.data, target.spans, histograms, down.most_taps, down.most_outputs, across.most_taps),
        *(target.width, WEIGHT_BITS, ROWS, COLUMNS),
    )
    return histograms


@triton.jit(do_not_specialize=["down_taps", "tallest", "across_taps"])
def resize_kernel(
    pixels: Plane,
    table: Plane,
    down_table: Plane,
    tops: Plane,
    down: Plane,
    across_table: Plane,
    lefts: Plane,
    across: Plane,
    levels: Plane,
    spans: Plane,
    histograms: Plane,
    down_taps: Plane,
    tallest: Plane,
    across_taps: Plane,
    WIDTH: tl.constexpr,
    BITS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """One program a tile. It does both axes at once, which rereads cached pixels but stores nothing between."""
    image = tl.program_id(0).to(tl.int64)
    height = tl.load(spans + 2 * image + 1)
    if tl.program_id(1) * ROWS < height:
        y = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
        x = tl.program_id(2) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
        inside, pitch = (y < height) & (x < WIDTH), tl.load(table + 3 * image + 2)
        top = tl.load(tops + image * tallest + y, mask=y < height, other=0)
        left = tl.load(lefts + image * WIDTH + x, mask=x < WIDTH, other=0)
        corner = pixels + tl.load(table + 3 * image) + top * pitch + left
        rows = tl.load(down_table + 7 * image + 2).to(tl.int32)
        columns = tl.load(across_table + 7 * image + 2).to(tl.int32)
        sums, row = tl.full((ROWS, COLUMNS), 1 << (2 * BITS - 1), tl.int32), 0
        while row < rows:
            line, column = tl.zeros((ROWS, COLUMNS), tl.int32), 0
            while column < columns:
                weight = tl.load(across + (image * across_taps + column) * WIDTH + x, mask=x < WIDTH, other=0)
                line += weight * tl.load(corner + row * pitch + column).to(tl.int32)
                column += 1
            sums += line * tl.load(down + (image * down_taps + row) * tallest + y, mask=y < height, other=0)
            row += 1
        level = tl.minimum(tl.maximum(sums >> (2 * BITS), 0), 255)
        tl.store(levels + (tl.load(spans + 2 * image) + y) * WIDTH + x, level.to(tl.uint8), mask=inside)
        # Paper is counted once a tile, or every thread would queue for its bin.
        tl.atomic_add(histograms + 256 * image + level, 1, mask=inside & (level > 0), sem="relaxed")
        tl.atomic_add(histograms + 256 * image, tl.sum((inside & (level == 0)).to(tl.int32)), sem="relaxed")


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    unchanged = np.tile(np.array([0, 0, ONE, 0]), (len(source), 1, 1))
    render(source, thresholds, upload(unchanged, source.data.device), target)
