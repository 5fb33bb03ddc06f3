"""Local descriptors of the gradient planes, at points spread evenly over the ink."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.matching import DEPTH, POINTS
from sigtorch.kernels.transfer import upload

__all__ = ["DEPTH", "POINTS", "SIDE", "UNIT", "WHITENING", "describe", "sample"]

SIDE = 7  # samples along a patch's side, two cells apart
UNIT = 120  # a descriptor's length
WHITENING = Path(__file__).with_name("whitening.npy")  # made by whitening.py


def sample(canvas: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
    """(signatures, POINTS, values) patches of the planes' square roots, and their (row, column), left to right."""
    count, directions, height, _ = planes.shape
    ink = F.avg_pool2d(canvas.float(), 2, divisor_override=1).mT.flatten(1).long()
    # Faint fringes get no points, and heavy strokes no more than their share.
    darkest = ink.amax(1, keepdim=True)
    mass = (20 * ink - 3 * darkest).clamp_(min=0).minimum(5 * darkest).cumsum(1)
    marks = (2 * torch.arange(POINTS, device=ink.device) + 1) * mass[:, -1:] // (2 * POINTS)
    cells = torch.searchsorted(mass, marks, right=True).clamp_(max=mass.shape[1] - 1)
    rows, columns = cells % height, cells // height
    padded = F.pad(planes.sqrt().div_(16).round_().permute(0, 2, 3, 1), (0, 0) + (SIDE - 1,) * 4).contiguous()
    steps, pitch = 2 * torch.arange(SIDE, device=ink.device), padded.shape[2]
    corners = (torch.arange(count, device=ink.device)[:, None] * padded.shape[1] + rows) * pitch + columns
    index = corners.int()[..., None] + (steps[:, None] * pitch + steps).flatten().int()
    patches = F.embedding(index, padded.view(-1, directions))
    return patches.reshape(count, POINTS, SIDE * SIDE * directions), torch.stack([rows, columns], 2)


@cache
def _whitening(device: torch.device) -> Tensor:
    return upload(np.load(WHITENING).astype(np.float32), device)


def describe(canvas: Tensor, planes: Tensor) -> Tensor:
    """(signatures, POINTS, DEPTH + 2) uint8: a whitened descriptor of length UNIT, plus 128, then row and column."""
    patches, positions = sample(canvas, planes)
    whitening = _whitening(canvas.device)
    descriptors = F.normalize((patches @ whitening[:-1] - whitening[-1]).double(), dim=2).mul_(UNIT).round_().add_(128)
    return torch.cat([descriptors, positions], 2).to(torch.uint8)
