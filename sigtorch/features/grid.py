"""Azzopardi and Camilleri's grid features."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.cells import CellGrid, band_matrices, column_bands, row_bands
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.neighbourhoods import CODES, has_neighbour
from sigtorch.kernels.transfer import constant

LINES = ((0, 1), (1, 1), (1, 0), (1, -1))  # (dy, dx): horizontal, falling, vertical, rising
# (lines, 3, 3): the three pixels of each line.
LINE_KERNELS = tuple(tuple(tuple(y * dx == x * dy for x in (-1, 0, 1)) for y in (-1, 0, 1)) for dy, dx in LINES)
# By neighbourhood code, a bit for each line that runs through the pixel; and (lines, 16), which bits a number has.
LINES_THROUGH = tuple(
    sum((has_neighbour(code, dy, dx) and has_neighbour(code, -dy, -dx)) << bit for bit, (dy, dx) in enumerate(LINES))
    for code in CODES
)
HAS_LINE = tuple(tuple(lines >> bit & 1 for lines in range(16)) for bit in range(len(LINES)))


class GridFeatures(CellGrid):
    """(signatures, 6, columns, rows): ink count, predominant slant, and the upper, lower, left and right sensors.

    The slant is 1 to 4 in the order of `LINES`, ties going to the first, and 0 in a cell with no three-pixel line.
    A sensor counts the positions along its side of the cell that the ink in its half of the cell covers.
    """

    def from_images(self, ink: Tensor, heights: Tensor) -> Tensor:
        down, across = band_matrices(ink, heights, self.rows, self.columns)
        half_down, half_across = band_matrices(ink, heights, 2 * self.rows, 2 * self.columns)
        lines = F.conv2d(ink, constant(LINE_KERNELS, ink.device, ink.dtype)[:, None], padding=1).round() == 3
        return _assemble(
            counts=(down @ ink @ across)[:, 0],
            lines=(down @ lines.float() @ across).movedim(1, -1),
            covered_columns=((half_down @ ink).clamp(max=1) @ across)[:, 0],
            covered_rows=(down @ (ink @ half_across).clamp(max=1))[:, 0],
        )

    def from_points(self, points: Skeletons) -> Tensor:
        strip, signatures = points.strip, len(points)
        half_rows = row_bands(strip, 2 * self.rows).clamp_(0, 2 * self.rows - 1)  # the gaps hold no ink
        half_columns = column_bands(strip, 2 * self.columns)
        half_row, half_column = half_rows.index_select(0, points.row), half_columns.index_select(0, points.x)

        # A cell's points are counted by which of the four lines run through them: 16 combinations.
        cell = points.image, half_row >> 1, half_column >> 1
        combinations = tally((signatures, self.rows, self.columns, 16), *cell, points.look_up(LINES_THROUGH))

        columns = tally((signatures, 2 * self.rows, strip.width), points.image, half_row, points.x).clamp_(max=1)
        covered_columns = columns.new_zeros(signatures, 2 * self.rows, self.columns)
        covered_columns.scatter_add_(2, (half_columns >> 1).expand_as(columns), columns)

        rows = tally((len(half_rows), 2 * self.columns), points.row, half_column).clamp_(max=1)
        covered_rows = rows.new_zeros(signatures * self.rows, 2 * self.columns)
        covered_rows.index_add_(0, torch.add(half_rows >> 1, strip.owners, alpha=self.rows), rows)

        return _assemble(
            counts=combinations.sum(-1),
            lines=(combinations[..., None, :] * constant(HAS_LINE, rows.device)).sum(-1),
            covered_columns=covered_columns,
            covered_rows=covered_rows.view(signatures, self.rows, -1),
        )


def _assemble(*, counts: Tensor, lines: Tensor, covered_columns: Tensor, covered_rows: Tensor) -> Tensor:
    """Each is by signature, row and column: half rows for `covered_columns`, and half columns for `covered_rows`."""
    most, line = lines.max(-1)
    sensors = covered_columns[:, 0::2], covered_columns[:, 1::2], covered_rows[..., 0::2], covered_rows[..., 1::2]
    return torch.stack([counts, (line + 1) * most.sign(), *sensors], 1).mT.float()
