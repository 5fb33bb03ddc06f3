"""What the stroke features read off binarised crops. Each pass looks at LANES pixels at once, and skips paper."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.jit import bare_kernel, helper, lowest_bit, without_lowest_bit
from sigtorch.kernels.lanes import LANES, load, ramp
from sigtorch.kernels.rules import FRACTION_BITS, SPLAT_BITS


@helper
def _inked_columns(pixels: np.ndarray, start: int, width: int, columns: np.ndarray) -> int:
    """List the inked columns of the row at `start`, and return their number."""
    count = 0
    for x in range(0, width, LANES):
        inked = min(load(pixels, start + x), width - x - ramp()) > 0
        while inked:
            columns[count], inked = x + lowest_bit(inked), without_lowest_bit(inked)
            count += 1
    return count


def moments(masks: Crops) -> Tensor:
    sums = np.zeros((len(masks), 6), np.int64)
    _moments(masks.data.numpy(), masks.table.numpy(), np.empty(masks.shapes[:, 1].max(), np.int64), sums)
    return torch.from_numpy(sums)


@bare_kernel
def _moments(pixels: np.ndarray, table: np.ndarray, columns: np.ndarray, sums: np.ndarray) -> None:
    for image in range(len(table)):
        start, height, width = table[image, 0], table[image, 1], table[image, 2]
        for y in range(height):
            count, xs, squares = _inked_columns(pixels, start + y * width, width, columns), 0, 0
            for at in range(count):
                xs, squares = xs + columns[at], squares + columns[at] * columns[at]
            for slot, term in enumerate((count, xs, count * y, squares, xs * y, count * y * y)):
                sums[image, slot] += term


def patterns(masks: Crops, radius: int) -> Tensor:
    counts, rim = np.zeros((len(masks), LANES, 512), np.int32), 2 * radius
    for mask, tables in zip(masks.arrays(), counts, strict=True):
        padded = np.zeros((len(mask) + 2 * rim + 1, mask.shape[1] + rim + LANES), np.uint8)
        padded[rim : rim + len(mask), rim : rim + mask.shape[1]] = mask
        _patterns(padded, radius, tables)
    counts[..., 0] = 0
    return torch.from_numpy(counts.sum(1, dtype=np.int32))


@helper
def _triple(padded: np.ndarray, at: int, radius: int) -> Any:
    return load(padded, at) & 1 | load(padded, at + radius) & 2 | load(padded, at + 2 * radius) & 4


@bare_kernel
def _patterns(padded: np.ndarray, radius: int, counts: np.ndarray) -> None:
    """The rim lets the image be read as one long row. Each lane has its own table, so no count waits for another."""
    below = radius * padded.shape[1]
    for at in range(0, padded.size - 2 * below - padded.shape[1], LANES):
        upper, middle = _triple(padded, at, radius), _triple(padded, at + below, radius)
        codes = upper | middle << 3 | _triple(padded, at + 2 * below, radius) << 6
        if codes > 0:
            for lane in range(LANES):
                counts[lane, codes[lane] & 511] += 1


def splat(masks: Crops, maps: Tensor, height: int, width: int) -> Tensor:
    sums, columns = np.zeros((len(masks), height + 2, width + 2), np.int32), np.empty(masks.shapes[:, 1].max(), int)
    _splat(masks.data.numpy(), masks.table.numpy(), maps.numpy(), columns, sums)
    return torch.from_numpy(sums)[:, 1:-1, 1:-1]


@bare_kernel
def _splat(pixels: np.ndarray, table: np.ndarray, maps: np.ndarray, columns: np.ndarray, sums: np.ndarray) -> None:
    for image in range(len(table)):
        start, height, width = table[image, 0], table[image, 1], table[image, 2]
        x0, y0, a, b, c, d, cuts = maps[image]
        for row in range(height):
            for at in range(_inked_columns(pixels, start + row * width, width, columns)):
                for j in range(row * cuts, (row + 1) * cuts):
                    for i in range(columns[at] * cuts, (columns[at] + 1) * cuts):
                        _add_point(sums[image], x0 + a * i + b * j, y0 + c * i + d * j)


@helper
def _add_point(sums: np.ndarray, x: int, y: int) -> None:
    """`sums` has a rim of one pixel."""
    column, row, whole = (x >> FRACTION_BITS) + 1, (y >> FRACTION_BITS) + 1, 1 << SPLAT_BITS
    if 0 <= row < sums.shape[0] - 1 and 0 <= column < sums.shape[1] - 1:
        across, down = (x >> FRACTION_BITS - SPLAT_BITS) % whole, (y >> FRACTION_BITS - SPLAT_BITS) % whole
        sums[row, column] += (whole - down) * (whole - across)
        sums[row, column + 1] += (whole - down) * across
        sums[row + 1, column] += down * (whole - across)
        sums[row + 1, column + 1] += down * across
