"""What the stroke features read off binarised crops."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.jit import bare_kernel, helper
from sigtorch.kernels.lanes import LANES, load


def moments(masks: Crops) -> Tensor:
    sums = np.zeros((len(masks), 6), np.int64)
    _moments(masks.data.numpy(), masks.table.numpy(), sums)
    return torch.from_numpy(sums)


@bare_kernel
def _moments(pixels: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    for image in range(len(table)):
        start, height, width = table[image, 0], table[image, 1], table[image, 2]
        for y in range(height):
            row, count, xs, squares = pixels[start + y * width :], 0, 0, 0
            for x in range(width):
                if row[x]:
                    count, xs, squares = count + 1, xs + x, squares + x * x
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
