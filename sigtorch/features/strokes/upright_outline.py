"""The whole signature's shape in upright rows: its gradient planes on a coarse grid."""

from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.features.strokes.planes import DIRECTIONS, bells

ROWS, COLUMNS = 8, 16
SIZE = 2 * ROWS * COLUMNS * DIRECTIONS
FIXED_STEP = 6  # cells between grid points: the grid then covers nearly all ink
ROW_STEP, COLUMN_STEP = 0.55, 0.26  # in the ink's standard deviations: the grid then spans about two either way
OVERLAP = 0.55  # a bell's sigma, in grid steps: bells this wide add up to a level sheet
PLANE_UNIT, PEAK = 4096, 16  # of the planes and of the bells: their products stay exact
LENGTH = 724  # of each stored vector: a byte then holds a grid point with an eighth of all the gradient


class Grid(NamedTuple):
    """Each is (signatures or 1, 1, 1)."""

    row_step: Tensor
    column_step: Tensor
    slope: Tensor


def describe(planes: Tensor) -> Tensor:
    """(signatures, SIZE) uint8: once on a fixed grid, and once on a grid that follows the ink's slope and extent."""
    planes = (planes / PLANE_UNIT).round_()
    step = planes.new_full((1, 1, 1), FIXED_STEP, dtype=torch.float64)
    grids = Grid(step, step, torch.zeros_like(step)), _following(planes.sum(1).double())
    return torch.cat([_root_shares(_pooled(planes, grid)) for grid in grids], 1)


def _following(mass: Tensor) -> Grid:
    y, x = (torch.arange(size, device=mass.device, dtype=torch.float64) - (size - 1) / 2 for size in mass.shape[1:])
    moments = torch.stack([mass.sum(2) @ y**2, mass @ x @ y, mass.sum(1) @ x**2])
    yy, xy, xx = (moments / mass.sum((1, 2)).clamp(min=1))[..., None, None]
    slope = xy / (xx + 1)
    return Grid(ROW_STEP * (yy - slope * xy + 1).sqrt(), COLUMN_STEP * (xx + 1).sqrt(), slope)


def _pooled(planes: Tensor, grid: Grid) -> Tensor:
    """Across first, and then down each column of the grid, whose rows the slope has shifted."""
    height, width = planes.shape[2:]
    columns = grid.column_step * (torch.arange(COLUMNS, device=planes.device)[:, None] - (COLUMNS - 1) / 2)
    rows = grid.row_step * (torch.arange(ROWS, device=planes.device) - (ROWS - 1) / 2) + grid.slope * columns
    across = bells(columns[..., 0] + (width - 1) / 2, OVERLAP * grid.column_step, width, PEAK).float()
    down = bells(rows + (height - 1) / 2, OVERLAP * grid.row_step[..., None], height, PEAK)
    by_column = (across @ planes.flatten(1, 2).mT).unflatten(2, (-1, height))
    return (down @ by_column.mT.double()).flatten(1)


def _root_shares(cells: Tensor) -> Tensor:
    return (LENGTH * (cells / cells.sum(1, keepdim=True).clamp(min=1)).sqrt()).round().clamp(max=255).to(torch.uint8)
