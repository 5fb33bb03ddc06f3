"""Azzopardi and Camilleri's texture features: co-occurrence counts in each cell."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.cells import CellGrid, band_matrices, column_bands, row_bands
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.neighbourhoods import CODES, has_neighbour
from sigtorch.kernels.transfer import constant

STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))  # (dy, dx) from a pair's first pixel to its second
# By neighbourhood code of a pair's second pixel, for each step: 2 * step for p01, or one more for p11.
PAIR_KINDS = tuple(
    tuple(2 * step + has_neighbour(code, -dy, -dx) for step, (dy, dx) in enumerate(STEPS)) for code in CODES
)


class TextureFeatures(CellGrid):
    """(signatures, 1, columns, 8 * rows): p01 and p11 at each step. A pair counts in the cell of its first pixel."""

    def from_images(self, ink: Tensor, heights: Tensor) -> Tensor:
        windows = F.unfold(ink, 3, padding=1).view(len(ink), 3, 3, *ink.shape[2:])
        seconds = torch.stack([windows[:, 1 + dy, 1 + dx] for dy, dx in STEPS], 1)
        pairs = torch.stack([(1 - ink) * seconds, ink * seconds], 2).flatten(1, 2)
        down, across = band_matrices(ink, heights, self.rows, self.columns)
        return _by_column(down @ pairs @ across)

    def from_points(self, points: Skeletons) -> Tensor:
        """Every counted pair ends in a point. A rim of cells collects those that start outside the image."""
        dy, dx = constant(STEPS, points.x.device).T
        rows = row_bands(points.strip, self.rows) + 1
        columns = F.pad(column_bands(points.strip, self.columns), (1, 1), value=-1) + 1
        first_row = torch.stack([rows.roll(1), rows], 1)[:, 1 - dy].index_select(0, points.row)
        first_column = columns.unfold(0, 3, 1)[:, 1 - dx].index_select(0, points.x)
        shape = len(points), 2 * len(STEPS), self.rows + 1, self.columns + 1
        counts = tally(shape, points.image[:, None], points.look_up(PAIR_KINDS), first_row, first_column)
        return _by_column(counts[..., 1:, 1:])


def _by_column(counts: Tensor) -> Tensor:
    """From (signatures, kinds of pair, rows, columns)."""
    return counts.permute(0, 3, 1, 2).flatten(2)[:, None].float()
