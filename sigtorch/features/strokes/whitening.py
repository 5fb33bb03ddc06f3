"""How whitening.npy is made: a PCA of seeded scribbles, so nothing in it comes from anyone's signatures.

It is stored because enrolled models depend on its every value, and an eigensolver's last digits vary by platform.
Rewriting it (`python -m sigtorch.features.strokes.whitening`) therefore changes the model format.
"""

import math
import random

import numpy as np
import torch
import torch.nn.functional as F

from sigtorch.features.strokes.patches import DEPTH, SIDE, WHITENING, sample
from sigtorch.features.strokes.planes import DIRECTIONS, canvases, gradient_planes
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops

POWER = 0.3  # 0.5 would whiten fully, and would amplify noise


def _scribble(rng: random.Random) -> np.ndarray:
    """Ten pen strokes along a random sum of sines."""
    time, fastest = torch.linspace(0, 1, 8000, dtype=torch.float64), rng.uniform(8, 30)
    waves = torch.tensor([[rng.uniform(2, fastest), rng.random()] for _ in range(20)]).double()
    frequencies, phases = waves.T.reshape(2, 2, 10, 1)
    path = (torch.sin(2 * math.pi * (frequencies * time + phases)) / frequencies.sqrt()).sum(1)
    x, y = path / path.std(1, keepdim=True)
    pen_down = torch.cat([torch.arange(800) < rng.uniform(480, 800) for _ in range(10)])
    page = torch.zeros(1, 260, 640)
    page[
        0, (130 + 32 * y)[pen_down].long().clamp(0, 259), (80 + 480 * time + 22 * x)[pen_down].long().clamp(0, 639)
    ] = 1
    return (F.avg_pool2d(page, 3 + int(3 * rng.random()), 1)[0] > 0).numpy().view(np.uint8)


def whitening() -> np.ndarray:
    """Whole numbers: a matrix that weights a patch towards its centre and whitens it, then a row of offsets."""
    rng = random.Random(0)
    canvas = canvases(Crops.pack([255 * _scribble(rng) for _ in range(96)]), Backend.choose("cpu"))
    patches = sample(canvas, gradient_planes(canvas))[0][:, ::3].flatten(0, 1).double()
    bell = torch.exp(-((torch.arange(SIDE).double() - SIDE // 2) ** 2) / 8)
    window = bell.outer(bell).flatten().repeat_interleave(DIRECTIONS)
    variances, axes = torch.linalg.eigh(torch.cov((patches * window).T))
    matrix = window[:, None] * axes[:, -DEPTH:] / variances[-DEPTH:] ** POWER
    matrix = (matrix * matrix.sum(0).sign() * 127 / matrix.abs().max()).round()
    return torch.vstack([matrix, (patches.mean(0) @ matrix).round()]).int().numpy()


if __name__ == "__main__":
    np.save(WHITENING, whitening())
