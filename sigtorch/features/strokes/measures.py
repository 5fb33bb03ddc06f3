"""A few numbers about the whole ink: its moments, its size and its pen. Points and vectors are (x, y)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops

FIXED_POINT = 4096  # measures are stored as int32 multiples of its inverse


@dataclass(frozen=True)
class Moments:
    """Float64, on the device."""

    areas: Tensor  # (signatures,) in pixels, and at least 1
    centres: Tensor  # (signatures, 2)
    covariances: Tensor  # (signatures, 2, 2)

    @cached_property
    def axes(self) -> tuple[Tensor, Tensor]:
        """The standard deviations along and across the ink's main axis, which no tilt changes. Both are at least 1."""
        xx, xy, _, yy = self.covariances.flatten(1).T
        mean, excess = (xx + yy) / 2 + 1, ((xx - yy).square() / 4 + xy.square()).sqrt()
        return (mean + excess).sqrt(), (mean - excess).sqrt()


class Measures(NamedTuple):
    """Float64 on the host. All but the canvas's three are natural logarithms, so that a change is a ratio."""

    size: np.ndarray  # the geometric mean of the ink's two standard deviations, in the scan's pixels
    pen: np.ndarray  # the strokes' mean width, in the scan's pixels
    length: np.ndarray  # of the ink's edge, over the size
    elongation: np.ndarray  # the longer standard deviation over the shorter
    x: np.ndarray  # the canvas's centre in the ink's crop
    y: np.ndarray
    step: np.ndarray  # the crop's pixels in one of the canvas
    fluency: np.ndarray  # (FLUENCY, signatures)


FLUENCY = "swell", "finest tremor", "fine tremor", "coarse tremor", "coarsest tremor"  # see `edges.fluency`
SIZE = 4 * (len(Measures._fields) - 1 + len(FLUENCY))


def moments(masks: Crops, backend: Backend) -> Moments:
    sums = backend.kernels.moments(masks).double()
    areas = sums[:, 0].clamp(min=1)
    means = sums / areas[:, None]
    centres, products = means[:, 1:3], means[:, 3:].unfold(1, 2, 1)  # xx, xy, yy as a symmetric matrix
    return Moments(areas, centres, products - centres[:, :, None] * centres[:, None])


def describe(ink: Moments, edges: Tensor, fluency: Tensor, steps: Tensor) -> Tensor:
    """(signatures, SIZE) uint8. A stroke has two edges, so its width is twice its area over their length."""
    along, across = ink.axes
    size = (along * across).sqrt()
    ratios = torch.stack([size, 2 * ink.areas / edges, edges / size, along / across], 1)
    values = torch.cat([ratios.log(), ink.centres, steps[:, None], fluency.log()], 1)
    return values.mul_(FIXED_POINT).round_().int().view(torch.uint8)


def read(values: Tensor) -> Measures:
    rows = values.cpu().numpy().copy().view(np.int32).T / FIXED_POINT
    return Measures._make([*rows[: -len(FLUENCY)], rows[-len(FLUENCY) :]])
