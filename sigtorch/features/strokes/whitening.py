"""How this package's tables are made: from seeded scribbles, so nothing in them comes from anyone's signatures.

They are stored because enrolled models depend on their every value, and an eigensolver's last digits vary by platform.
Rewriting them (`python -m sigtorch.features.strokes.whitening`) therefore changes the model format.
"""

import math
import random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes import harmonics, planes, turning
from sigtorch.features.strokes.measures import moments
from sigtorch.features.strokes.patches import (
    SIDE,
    TURNABLE_WHITENING,
    UPRIGHT_POINTS,
    UPRIGHT_WHITENING,
    points,
    sample,
)
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.matching import DEPTH

SCRIBBLES, EVERY = 96, 3  # of each scribble's points, every third is used
LARGEST = 127  # in a whitening matrix
# Variances to this power divide the axes: 0.5 would whiten fully, and would amplify noise.
UPRIGHT_POWER, TURNABLE_POWER = 0.3, 0.2
UPRIGHT_WINDOW, TURNABLE_WINDOW = 4, 2.75  # variances of the bell over a patch, in samples squared
ORDER_WEIGHTS = (0.4, 0.5, 1.0)  # a stroke's direction is in the second order, and the pen's width in the others
ANGLES = 24  # patches are turned all the way round in this many steps, so that the axes favour no direction
CPU = Backend(torch.device("cpu"), "numba")


def _scribble(rng: random.Random) -> np.ndarray:
    """Ten pen strokes along a random sum of sines, about as large and as thick as a signature at 300 dpi."""
    time, fastest = torch.linspace(0, 1, 8000, dtype=torch.float64), rng.uniform(8, 30)
    waves = torch.tensor([[rng.uniform(2, fastest), rng.random()] for _ in range(20)]).double()
    frequencies, phases = waves.T.reshape(2, 2, 10, 1)
    path = (torch.sin(2 * math.pi * (frequencies * time + phases)) / frequencies.sqrt()).sum(1)
    x, y = path / path.std(1, keepdim=True)
    pen_down = torch.cat([torch.arange(800) < rng.uniform(480, 800) for _ in range(10)])
    page = torch.zeros(1, 260, 640)
    rows, columns = (130 + 32 * y)[pen_down].long(), (80 + 480 * time + 22 * x)[pen_down].long()
    page[0, rows.clamp(0, 259), columns.clamp(0, 639)] = 1
    return (F.avg_pool2d(page, 3 + int(3 * rng.random()), 1)[0] > 0).numpy() * np.uint8(255)


def _scribbles() -> Crops:
    rng = random.Random(0)
    return Crops.pack([_scribble(rng) for _ in range(SCRIBBLES)])


def _window(variance: float, plane_weights: list[float]) -> Tensor:
    bell = torch.exp(-((torch.arange(SIDE).double() - SIDE // 2) ** 2) / (2 * variance))
    return bell.outer(bell).flatten().outer(torch.tensor(plane_weights).double()).flatten()


def _whitening(mean: Tensor, covariance: Tensor, window: Tensor, power: float) -> Tensor:
    """Whole numbers: a matrix that weighs a patch by the window and whitens it, then a row of offsets."""
    variances, axes = torch.linalg.eigh(window[:, None] * covariance * window)
    matrix = window[:, None] * axes[:, -DEPTH:] / variances[-DEPTH:] ** power
    matrix = (matrix * matrix.sum(0).sign().add(0.5).sign() * LARGEST / matrix.abs().max()).round()
    return torch.vstack([matrix, (mean @ matrix).round()])


def upright_whitening() -> np.ndarray:
    canvas = planes.canvases(_scribbles(), CPU)
    patches = (
        sample(planes.levels(planes.gradient_planes(canvas)), points(canvas, UPRIGHT_POINTS)[:, ::EVERY])
        .flatten(0, 1)
        .double()
    )
    window = _window(UPRIGHT_WINDOW, [1.0] * planes.DIRECTIONS)
    return _whitening(patches.mean(0), torch.cov(patches.T), window, UPRIGHT_POWER).int().numpy()


def _turned_patches(levels: Tensor, cells: Tensor, degrees: float) -> Tensor:
    """(patches, values): what `sample` would give had the ink been turned about each cell."""
    steps = 2.0 * (np.indices((SIDE, SIDE)).reshape(2, -1).T[:, ::-1] - SIDE // 2)
    places = cells.flip(2)[:, :, None] + torch.from_numpy(steps @ harmonics.rotation(-degrees)).float()
    last = torch.tensor(levels.shape[:1:-1]) - 1
    values = F.grid_sample(levels, 2 * places / last - 1, mode="bicubic", align_corners=True).permute(0, 2, 3, 1)
    return (values.double() @ torch.from_numpy(harmonics.mixing(degrees))).flatten(2).flatten(0, 1)


def turnable_tables() -> tuple[np.ndarray, np.ndarray]:
    """The whitening, and for each turn the rotation of descriptors that best imitates it (Procrustes's problem)."""
    masks = _scribbles()
    ink = moments(masks, CPU)
    canvas = harmonics.canvases(masks, ink, harmonics.canvas_steps(ink), CPU)
    levels, cells = (
        harmonics.levels(harmonics.gradient_harmonics(canvas)),
        points(canvas, UPRIGHT_POINTS)[:, :: EVERY * ANGLES // 2],
    )
    all_round = torch.cat([_turned_patches(levels, cells, 360 * step / ANGLES) for step in range(ANGLES)])
    window = _window(TURNABLE_WINDOW, [ORDER_WEIGHTS[order] for order in harmonics.ORDERS])
    whitening = _whitening(all_round.mean(0), torch.cov(all_round.T), window, TURNABLE_POWER)
    described = [_turned_patches(levels, cells, degrees) @ whitening[:-1] - whitening[-1] for degrees in turning.TURNS]
    left, _, right = torch.linalg.svd(described[turning.UNTURNED].T @ torch.stack(described))
    return whitening.int().numpy(), (turning.ONE * left @ right).round().short().numpy()


if __name__ == "__main__":
    np.save(UPRIGHT_WHITENING, upright_whitening())
    for path, table in zip((TURNABLE_WHITENING, turning.STEERING), turnable_tables(), strict=True):
        np.save(path, table)
