"""The whole signature's shape: its gradient planes on a coarse grid."""

import torch
from torch import Tensor

from sigtorch.features.strokes.planes import DIRECTIONS, bells

ROWS, COLUMNS = 8, 16
SIZE = 2 * ROWS * COLUMNS * DIRECTIONS


def describe(planes: Tensor) -> Tensor:
    """(signatures, SIZE) uint8: once on a fixed grid, and once on a grid that follows the ink's slope and extent."""
    planes = (planes / 4096).round_()
    mass = planes.sum(1).double()
    y, x = (torch.arange(size, device=mass.device, dtype=torch.float64) - (size - 1) / 2 for size in mass.shape[1:])
    moments = torch.stack([mass.sum(2) @ y**2, mass @ x @ y, mass.sum(1) @ x**2])
    yy, xy, xx = (moments / mass.sum((1, 2)).clamp(min=1))[..., None, None]
    slope, fixed = xy / (xx + 1), mass.new_full((1, 1, 1), 6)
    following = 0.55 * (yy - slope * xy + 1).sqrt(), 0.26 * (xx + 1).sqrt(), slope
    return torch.cat([_pooled(planes, fixed, fixed, 0 * fixed), _pooled(planes, *following)], 1)


def _pooled(planes: Tensor, row_step: Tensor, column_step: Tensor, slope: Tensor) -> Tensor:
    height, width = planes.shape[2:]
    columns = column_step * (torch.arange(COLUMNS, device=planes.device)[:, None] - (COLUMNS - 1) / 2)
    rows = row_step * (torch.arange(ROWS, device=planes.device) - (ROWS - 1) / 2) + slope * columns
    across = bells(columns[..., 0] + (width - 1) / 2, 0.55 * column_step, width, 16).float() @ planes.flatten(1, 2).mT
    down = bells(rows + (height - 1) / 2, 0.55 * row_step[..., None], height, 16)
    cells = (down @ across.unflatten(2, (-1, height)).mT.double()).flatten(1)
    return (724 * (cells / cells.sum(1, keepdim=True).clamp(min=1)).sqrt()).round().clamp(max=255).to(torch.uint8)
