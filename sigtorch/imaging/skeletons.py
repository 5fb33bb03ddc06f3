"""Skeletons as lists of points. A skeleton inks about one pixel in forty, so features count points, not pixels."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from sigtorch.kernels.components import label_runs
from sigtorch.kernels.portable import neighbour_planes
from sigtorch.kernels.strip import Strip


@dataclass(frozen=True)
class Skeletons:
    """Each inked pixel's strip `row`, column `x` and neighbourhood `code` (see `rules.NEIGHBOURS`), in raster order."""

    strip: Strip
    row: Tensor
    x: Tensor
    code: Tensor

    def __len__(self) -> int:
        return len(self.strip)

    @cached_property
    def image(self) -> Tensor:
        return self.strip.owners.index_select(0, self.row)

    @cached_property
    def y(self) -> Tensor:
        return self.row - self.strip.spans[:, 0].index_select(0, self.image)

    @cached_property
    def degree(self) -> Tensor:
        """Each point's number of neighbours."""
        return neighbour_planes(self.code.device).sum(0).index_select(0, self.code)

    def count_components(self, among: Tensor | None = None) -> Tensor:
        """(images,): the 8-connected groups formed by all points, or by those at the indices `among`."""
        row, x, image = (values if among is None else values[among] for values in (self.row, self.x, self.image))
        rows, starts = row.int().cpu().numpy(), x.int().cpu().numpy()
        labels = torch.from_numpy(label_runs(rows, starts, starts + 1))
        firsts = (labels == torch.arange(len(labels))).nonzero()[:, 0]
        return torch.bincount(image[firsts.to(image.device)], minlength=len(self))


def tally(bins: Tensor, *shape: int, weights: Tensor | None = None) -> Tensor:
    """Integer counts (or sums of integer weights) of flat indices into `shape`: exact, so the same on any device."""
    totals = bins.new_zeros(shape)
    totals.view(-1).scatter_add_(0, bins, bins.new_ones(()).expand_as(bins) if weights is None else weights.long())
    return totals
