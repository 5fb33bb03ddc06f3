"""The whole signature's shape: its harmonics on a coarse grid, at each turn. They say which turn fits a writer best."""

from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes.harmonics import HEIGHT, ORDERS, WIDTH, compressed, mixing, rotation
from sigtorch.features.strokes.planes import CELL
from sigtorch.features.strokes.turning import TURNS
from sigtorch.kernels.matching import ZERO
from sigtorch.kernels.transfer import upload

ROWS, COLUMNS, SPACING = 7, 16, 5.5  # the grid, in cells: it covers the canvas
SIZE = ROWS * COLUMNS * len(ORDERS)
SIGMA = 0.55 * SPACING  # bells this wide add up to a level sheet
BLOCK = 3  # cells are first summed in blocks, which are still fine beside the bells
BLOCK_UNIT, PEAK = 1024, 32  # of the blocks' sums and of the bells: their products stay exact
LENGTH = 360  # of the stored vector. No value is a third of it, so each fits a signed byte
LIMIT = 127


def describe(planes: Tensor) -> Tensor:
    """(signatures, turns * SIZE) uint8: at each turn a vector of length LENGTH, plus ZERO."""
    pooling, mixings = _tables(planes.device)
    blocks = F.avg_pool2d(planes.mul(1 / BLOCK_UNIT).round_(), BLOCK, divisor_override=1).flatten(2)
    grids = (blocks @ pooling).unflatten(2, (len(TURNS), -1)).permute(0, 2, 1, 3).double()
    vectors = F.normalize(compressed(mixings @ grids, 2).flatten(2), dim=2)
    return vectors.mul_(LENGTH).round_().clamp_(-LIMIT, LIMIT).add_(ZERO).to(torch.uint8).flatten(1)


def _grid(rows: int, columns: int, spacing: float) -> np.ndarray:
    """(points, 2): x and y from the middle."""
    return spacing * (np.indices((rows, columns)).reshape(2, -1).T - [(rows - 1) / 2, (columns - 1) / 2])[:, ::-1]


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """Each block's weight in each turn's grid points, and each turn's mixing of the planes."""
    blocks = _grid(HEIGHT // CELL // BLOCK, WIDTH // CELL // BLOCK, BLOCK)
    centres = np.vstack([_grid(ROWS, COLUMNS, SPACING) @ rotation(-degrees) for degrees in TURNS])
    weights = PEAK * np.exp(-np.square(blocks[:, None] - centres).sum(2) / (2 * SIGMA**2))
    mixings = np.stack([mixing(degrees).T for degrees in TURNS])
    return upload(np.rint(weights).astype(np.float32), device), upload(mixings, device)
