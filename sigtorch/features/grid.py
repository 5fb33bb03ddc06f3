"""Azzopardi and Camilleri's grid features."""

import torch
from torch import Tensor

from sigtorch.features.cells import CellGrid, column_bands, row_bands
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.portable import neighbour_planes

LINES = ((0, 4), (7, 3), (6, 2), (5, 1))  # opposite neighbours: horizontal, falling, vertical, rising


class GridFeatures(CellGrid):
    """(signatures, 6, columns, rows): ink count, predominant slant, and the upper, lower, left and right sensors.

    The slant is 1 to 4 in the order of `LINES`, ties going to the first, and 0 in a cell with no three-pixel line.
    """

    def __call__(self, batch: Batch) -> Tensor:
        return self.measure(batch.scaled(width=self.width).skeletons)

    def measure(self, points: Skeletons) -> Tensor:
        strip, count = points.strip, len(points)
        half_rows, half_columns = row_bands(strip, 2 * self.rows)[0], column_bands(strip, 2 * self.columns)
        half_row = (strip.owners * 2 * self.rows + half_rows).index_select(0, points.row)
        half_column = half_columns.index_select(0, points.x)

        # A cell's points are counted by which of the four lines pass through them: 16 combinations.
        planes = neighbour_planes(points.code.device).long()
        lines_of_code = torch.stack([(planes[a] & planes[b]) << bit for bit, (a, b) in enumerate(LINES)]).sum(0)
        cell = (half_row >> 1) * self.columns + (half_column >> 1)
        combinations = tally(16 * cell + lines_of_code.index_select(0, points.code), count, self.rows, self.columns, 16)
        most, line = (combinations[..., None, :] * planes[:4, :16]).sum(-1).max(-1)

        # A sensor counts the positions that its half cell covers.
        down = tally(half_row * strip.width + points.x, count, 2 * self.rows, strip.width).clamp_(max=1)
        down = down.new_zeros(count, 2 * self.rows, self.columns).scatter_add_(
            2, (half_columns >> 1).expand_as(down), down
        )
        across = tally(points.row * 2 * self.columns + half_column, len(half_rows), 2 * self.columns).clamp_(max=1)
        cell_rows = (strip.owners * self.rows + (half_rows >> 1))[:, None].expand_as(across)
        across = across.new_zeros(count * self.rows, 2 * self.columns).scatter_add_(0, cell_rows, across)
        across = across.view(count, self.rows, -1)

        sensors = down[:, 0::2], down[:, 1::2], across[..., 0::2], across[..., 1::2]
        return torch.stack([combinations.sum(-1), (line + 1) * (most > 0), *sensors], 1).mT.float()
