"""Azzopardi and Camilleri's texture features: co-occurrence counts in each cell."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.cells import CellGrid, column_bands, row_bands
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.rules import NEIGHBOURS

STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))  # (dy, dx)


class TextureFeatures(CellGrid):
    """(signatures, 1, columns, 8 * rows): p01 and p11 at each step. A pair counts in the cell of its first pixel."""

    def __call__(self, batch: Batch) -> Tensor:
        return self.measure(batch.scaled(width=self.width).skeletons)

    def measure(self, points: Skeletons) -> Tensor:
        strip = points.strip
        # A spare row and column of cells collect the pairs that start outside the image.
        bands, inside = row_bands(strip, self.rows)
        row_bins = (strip.owners * (self.rows + 1) + bands.where(inside, self.rows)) * (self.columns + 1) * 2
        column_bins = 2 * F.pad(column_bands(strip, self.columns), (1, 1), value=self.columns)
        from_row = {dy: row_bins.roll(dy).index_select(0, points.row) for dy in (0, 1)}
        from_column = {dx: column_bins[1 - dx :].index_select(0, points.x) for dx in (-1, 0, 1)}
        counts = []
        for dy, dx in STEPS:
            first_is_ink = points.code >> NEIGHBOURS.index((-dy, -dx)) & 1
            bins = first_is_ink.add_(from_row[dy]).add_(from_column[dx])
            counts.append(tally(bins, len(points), self.rows + 1, self.columns + 1, 2)[:, :-1, :-1])
        return torch.cat(counts, 3).permute(0, 2, 3, 1).flatten(2)[:, None].float()
