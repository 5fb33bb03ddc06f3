"""The CPU's forms of `harmonics.gradient_harmonics`, and of the patches at `patches.points` of `harmonics.levels`.

They equal those definitions, and make one pass where each of those makes a dozen.
"""

import math

import numpy as np
import torch
from numpy import float32 as f32
from torch import Tensor

from sigtorch.features.strokes import harmonics, patches
from sigtorch.features.strokes.planes import CELL, LEVEL, POOLING_PEAK, bells
from sigtorch.kernels.jit import bare_kernel, helper
from sigtorch.kernels.matching import DEPTH, UNIT, ZERO

PLANES = len(harmonics.ORDERS)
TAPS = 12  # the pooling bell's weights round to 0 beyond these
MARGIN = (TAPS - CELL) // 2  # pixels that a cell's bell reaches beyond it
REACH = patches.SPACING * (patches.SIDE // 2)  # cells that a patch reaches beyond its point


def gradient_harmonics(canvas: Tensor) -> Tensor:
    count, height, width = canvas.shape
    bell = bells(torch.tensor((TAPS - 1) / 2, dtype=torch.float64), CELL, TAPS, POOLING_PEAK).float().numpy()
    padded = np.pad(canvas.numpy(), ((0, 0), (1, 1), (1, 1)), "edge")
    fine, line = np.zeros((PLANES, height + 2 * MARGIN, width), f32), np.zeros(width + 2 * MARGIN, f32)
    planes = np.empty((count, PLANES, height // CELL, width // CELL), f32)
    _harmonics(padded, bell, fine, line, planes)
    return torch.from_numpy(planes)


@bare_kernel
def _harmonics(padded: np.ndarray, bell: np.ndarray, fine: np.ndarray, line: np.ndarray, planes: np.ndarray) -> None:
    width, inner = fine.shape[2], line[MARGIN:]
    for image in range(len(padded)):
        for y in range(padded.shape[1] - 2):
            _row_harmonics(padded[image], y, fine)
        for plane in range(PLANES):
            for row in range(planes.shape[2]):
                rows, cells = fine[plane, CELL * row :], planes[image, plane, row]
                for x in range(width):
                    total = f32(0)
                    for tap in range(TAPS):
                        total += bell[tap] * rows[tap, x]
                    inner[x] = total
                for column in range(len(cells)):
                    total = f32(0)
                    for tap in range(TAPS):
                        total += bell[tap] * line[CELL * column + tap]
                    cells[column] = total


@helper
def _row_harmonics(padded: np.ndarray, y: int, fine: np.ndarray) -> None:
    above, row, below = padded[y], padded[y + 1], padded[y + 2]
    strengths, acrosses, downs = fine[0, MARGIN + y], fine[1, MARGIN + y], fine[2, MARGIN + y]
    cosines, sines = fine[3, MARGIN + y], fine[4, MARGIN + y]
    for x in range(len(strengths)):
        acrosses[x], downs[x] = f32(row[x + 2]) - f32(row[x]), f32(below[x + 1]) - f32(above[x + 1])
    for x in range(len(strengths)):
        across, down = acrosses[x], downs[x]
        strengths[x] = strength = np.rint(np.sqrt(across * across + down * down))
        divisor = strength if strength > 0 else f32(1)
        cosines[x], sines[x] = (
            np.rint((across * across - down * down) / divisor),
            np.rint(f32(2) * across * down / divisor),
        )


def describe(canvas: Tensor, planes: Tensor) -> Tensor:
    """As `patches.describe`, with the turnable whitening."""
    count, _, rows, columns = planes.shape
    whitening = patches.stored(patches.TURNABLE_WHITENING, planes.device)
    described = np.empty((count, patches.POINTS, patches.POINT_SIZE), np.uint8)
    ink, levels = np.empty((columns, rows), np.int64), np.zeros((rows + 2 * REACH, (columns + 2 * REACH) * PLANES), f32)
    samples, whitened = torch.empty(patches.POINTS, len(whitening) - 1), torch.empty(patches.POINTS, DEPTH)
    for image, own_planes, points in zip(canvas.numpy(), planes.numpy(), described, strict=True):
        _choose_points(image, ink, points)
        _sample(own_planes, points, levels, samples.numpy())
        torch.addmm(whitening[-1], samples, whitening[:-1], beta=-1, out=whitened)
        _normalise(whitened.numpy(), points)
    return torch.from_numpy(described)


@bare_kernel
def _choose_points(canvas: np.ndarray, mass: np.ndarray, points: np.ndarray) -> None:
    """Fill in each point's row and column."""
    (columns, rows), darkest, whole = mass.shape, 0, 0
    for row in range(rows):
        for column in range(columns):
            ink = 0
            for y in range(CELL):
                for x in range(CELL):
                    ink += canvas[CELL * row + y, CELL * column + x]
            mass[column, row], darkest = ink, max(darkest, ink)
    for column in range(columns):
        for row in range(rows):
            above_faint = max(patches.SHADES * mass[column, row] - patches.FAINT * darkest, 0)
            whole += min(above_faint, (patches.HEAVY - patches.FAINT) * darkest)
            mass[column, row] = whole
    column, row = 0, 0
    for point in range(len(points)):
        mark = (2 * point + 1) * whole // (2 * len(points))
        while mass[column, rows - 1] <= mark and column < columns - 1:
            column, row = column + 1, 0
        while mass[column, row] <= mark and row < rows - 1:
            row += 1
        points[point, DEPTH], points[point, DEPTH + 1] = row, column


@bare_kernel
def _sample(planes: np.ndarray, points: np.ndarray, levels: np.ndarray, samples: np.ndarray) -> None:
    """`levels` is scratch with a blank rim, in which a cell's planes lie side by side."""
    for row in range(planes.shape[1]):
        target = levels[REACH + row, REACH * PLANES :]
        for column in range(planes.shape[2]):
            root = np.sqrt(planes[0, row, column] + f32(harmonics.FAINT))
            for plane in range(PLANES):
                target[PLANES * column + plane] = np.rint(planes[plane, row, column] / root / f32(LEVEL))
    for point in range(len(points)):
        for y in range(patches.SIDE):
            source = levels[points[point, DEPTH] + patches.SPACING * y, PLANES * points[point, DEPTH + 1] :]
            target = samples[point, PLANES * patches.SIDE * y :]
            for x in range(patches.SIDE):
                for plane in range(PLANES):
                    target[PLANES * x + plane] = source[PLANES * patches.SPACING * x + plane]


@bare_kernel
def _normalise(whitened: np.ndarray, points: np.ndarray) -> None:
    for point in range(len(points)):
        squares = 0
        for value in range(DEPTH):
            squares += int(whitened[point, value]) * int(whitened[point, value])
        length = math.sqrt(max(squares, 1))
        for value in range(DEPTH):
            points[point, value] = np.rint(whitened[point, value] / length * UNIT) + ZERO
