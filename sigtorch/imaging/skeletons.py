"""Skeletons as lists of points. A skeleton inks about one pixel in forty, so features count points, not pixels."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.neighbourhoods import DEGREES
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.transfer import constant


@dataclass(frozen=True)
class Skeletons:
    """The thinned images as a packed `strip`, and their inked pixels in raster order: each property has one a point."""

    strip: Strip
    backend: Backend

    def __len__(self) -> int:
        return len(self.strip)

    @cached_property
    def _points(self) -> Tensor:
        return self.backend.kernels.points(self.strip)

    @property
    def row(self) -> Tensor:
        """In the strip."""
        return self._points[0]

    @property
    def x(self) -> Tensor:
        return self._points[1]

    @property
    def code(self) -> Tensor:
        """A bit for each inked neighbour, in the order of `rules.NEIGHBOURS`."""
        return self._points[2]

    @cached_property
    def image(self) -> Tensor:
        return self.strip.owners.index_select(0, self.row)

    @cached_property
    def y(self) -> Tensor:
        return self.strip.ys.index_select(0, self.row)

    @cached_property
    def degree(self) -> Tensor:
        """The number of inked neighbours."""
        return self.look_up(DEGREES)

    def look_up(self, by_code: tuple) -> Tensor:
        return constant(by_code, self.code.device).index_select(0, self.code)

    def sum(self, values: Tensor) -> Tensor:
        """(images,): the sum of a whole number or a boolean over each image's points."""
        return tally((len(self),), self.image, weights=values)

    def count_components(self, chosen: Tensor) -> Tensor:
        """(images,): the 8-connected groups that the chosen points form."""
        return self.sum(self.backend.kernels.first_points(self.row, self.x, chosen, self.strip.width))


def tally(shape: tuple[int, ...], *indices: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each point adds 1, or its whole-number weight, at its indices: exact, so the same on any device."""
    bins = indices[0]
    for size, index in zip(shape[1:], indices[1:], strict=True):
        bins = torch.add(index, bins, alpha=size)
    bins, totals = bins.flatten(), bins.new_zeros(shape)
    totals.view(-1).scatter_add_(
        0, bins, constant((1,), bins.device).expand_as(bins) if weights is None else weights.long()
    )
    return totals
