"""The virtual grid that the grid and texture features share."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import require_count
from sigtorch.kernels.strip import Strip


@dataclass(frozen=True, kw_only=True)
class CellGrid:
    width: int = 384
    columns: int = 12
    rows: int = 8

    def __post_init__(self) -> None:
        require_count("cells.columns", self.columns)
        require_count("cells.rows", self.rows)
        require_count("width", self.width, 2 * self.columns)


def band(position: Tensor, length: Tensor | int, bands: int) -> Tensor:
    """Which of `bands` parts a position is in, where part i starts at i * length // bands."""
    return ((position + 1) * bands - 1) // length


def row_bands(strip: Strip, bands: int) -> tuple[Tensor, Tensor]:
    """For each strip row: its band within its image, and whether it is in an image at all."""
    top, height = strip.spans[strip.owners].T
    y = torch.arange(len(top), device=top.device) - top
    return band(y, height, bands).clamp(0, bands - 1), (y >= 0) & (y < height)


def column_bands(strip: Strip, bands: int) -> Tensor:
    return band(torch.arange(strip.width, device=strip.data.device), strip.width, bands)
