"""The virtual grid that the grid and texture features share."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import require_count
from sigtorch.imaging.batch import Batch, require_side
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.transfer import constant


@dataclass(frozen=True, kw_only=True)
class CellGrid:
    """A subclass has a definition on stacks of images, and a faster form on the skeletons' points that equals it."""

    width: int = 384
    columns: int = 12
    rows: int = 8

    def __post_init__(self) -> None:
        require_count("cells.columns", self.columns)
        require_side("cells.rows", self.rows)
        require_side("width", self.width, 2 * self.columns)

    def __call__(self, batch: Batch) -> Tensor:
        return self.measure(batch.scaled(width=self.width).skeletons)

    def measure(self, points: Skeletons) -> Tensor:
        if not points.backend.conv_cells:
            return self.from_points(points)
        heights, stacks = points.strip.spans[:, 1], points.strip.stacks()
        with full_precision():
            return torch.cat([self.from_images(stack[:, None].float(), heights[images]) for images, stack in stacks])

    def from_images(self, ink: Tensor, heights: Tensor) -> Tensor:
        """`ink` is (signatures, 1, height, width) zeros and ones, blank below each one's own height."""
        raise NotImplementedError

    def from_points(self, points: Skeletons) -> Tensor:
        raise NotImplementedError


def band(position: Tensor, length: Tensor, bands: int) -> Tensor:
    """Which of `bands` parts a position is in, where part i starts at i * length // bands. -1 is in part -1."""
    return (position * bands + (bands - 1)) // length


def row_bands(strip: Strip, bands: int) -> Tensor:
    """The band of each row of a strip, within its own image."""
    return band(strip.ys, strip.spans[strip.owners, 1], bands)


def column_bands(strip: Strip, bands: int) -> Tensor:
    device = strip.data.device
    return band(torch.arange(strip.width, device=device), constant((strip.width,), device), bands)


def band_matrices(ink: Tensor, heights: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """Zeros and ones, such that `down @ ink @ across` is (signatures, 1, rows, columns) sums over the cells."""

    def members(size: int, lengths: Tensor, bands: int) -> Tensor:
        found = band(torch.arange(size, device=ink.device), lengths, bands)
        return (found == torch.arange(bands, device=ink.device)[:, None]).float()

    height, width = ink.shape[2:]
    return members(height, heights.view(-1, 1, 1, 1), rows), members(width, constant((width,), ink.device), columns).T
