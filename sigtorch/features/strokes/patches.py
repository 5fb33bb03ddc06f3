"""Local descriptors of the gradient planes, at points spread evenly over the ink."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes.planes import CELL
from sigtorch.kernels.matching import DEPTH, UNIT, ZERO
from sigtorch.kernels.transfer import constant, upload

POINTS, UPRIGHT_POINTS = 320, 576  # more are no more accurate, and matching costs their square
POINT_SIZE = DEPTH + 2
SIZE, UPRIGHT_SIZE = POINTS * POINT_SIZE, UPRIGHT_POINTS * POINT_SIZE
SIDE, SPACING = 7, 2  # samples along a patch's side, and the cells between them
# In twentieths of the darkest cell: fringes below the first get no points, and ink above the second no more of them.
SHADES, FAINT, HEAVY = 20, 3, 8
# Both are made by whitening.py.
TURNABLE_WHITENING, UPRIGHT_WHITENING = (Path(__file__).with_name(n) for n in ("turnable.npy", "whitening.npy"))


def points(canvas: Tensor, count: int = POINTS) -> Tensor:
    """(signatures, count, 2) int64 rows and columns of cells, at equal steps of ink from left to right."""
    ink, height = F.avg_pool2d(canvas.float(), CELL, divisor_override=1).mT.flatten(1).long(), canvas.shape[1] // CELL
    darkest = ink.amax(1, keepdim=True)
    mass = (SHADES * ink - FAINT * darkest).clamp_(min=0).minimum((HEAVY - FAINT) * darkest).cumsum(1)
    marks = torch.arange(1, 2 * count, 2, device=ink.device) * mass[:, -1:] // (2 * count)
    cells = torch.searchsorted(mass, marks, right=True).clamp_(max=mass.shape[1] - 1)
    return torch.stack([cells % height, cells // height], 2)


def sample(levels: Tensor, cells: Tensor) -> Tensor:
    """(signatures, points, SIDE * SIDE * planes): the (signatures, planes, rows, columns) levels around each cell."""
    padded = F.pad(levels.permute(0, 2, 3, 1), (0, 0) + (SPACING * (SIDE // 2),) * 4).contiguous()
    count, height, width, planes = padded.shape
    offsets = tuple(SPACING * (y * width + x) for y in range(SIDE) for x in range(SIDE))
    tops = torch.arange(0, count * height, height, device=cells.device)[:, None]
    corners = ((tops + cells[..., 0]) * width + cells[..., 1]).int()
    index = corners[..., None] + constant(offsets, cells.device, torch.int32)
    return F.embedding(index, padded.view(-1, planes)).flatten(2)


@cache
def stored(path: Path, device: torch.device) -> Tensor:
    """One of this package's tables of whole numbers, in float32."""
    return upload(np.load(path).astype(np.float32), device)


def describe(levels: Tensor, cells: Tensor, whitening: Path) -> Tensor:
    """(signatures, points, DEPTH + 2) uint8: a whitened descriptor of length UNIT, plus ZERO, then row and column."""
    matrix = stored(whitening, cells.device)
    descriptors = F.normalize((sample(levels, cells) @ matrix[:-1] - matrix[-1]).double(), dim=2)
    return torch.cat([descriptors.mul_(UNIT).round_().add_(ZERO).to(torch.uint8), cells.to(torch.uint8)], 2)
