"""Azzopardi and Camilleri's 17 global features."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.errors import require_count
from sigtorch.imaging.batch import Batch, Scaled
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.portable import neighbour_planes

NAMES = (
    *("height", "height_to_width", "pure_width", "pure_height", "area", "max_horizontal", "max_vertical"),
    *("vertical_peaks", "horizontal_peaks", "vertical_centre", "horizontal_centre", "baseline_shift"),
    *("global_slant", "local_slant", "end_points", "cross_points", "closed_loops"),
)
ANGLES = tuple(sorted(range(-45, 50, 5), key=abs))  # in the order in which ties are settled
TOP_PROJECTIONS = 70


@dataclass(frozen=True, kw_only=True)
class GlobalFeatures:
    """(signatures, 17), in the order of `NAMES`."""

    width: int = 384

    def __post_init__(self) -> None:
        require_count("width", self.width, TOP_PROJECTIONS)

    def __call__(self, batch: Batch) -> Tensor:
        scaled = batch.scaled(width=self.width)
        values = *projection_measures(scaled.skeletons), *slant_angles(scaled), *topology(scaled.skeletons)
        return torch.stack([value.float() for value in values], 1)


def projection_measures(points: Skeletons) -> tuple[Tensor, ...]:
    """The first 12 features."""
    strip = points.strip
    tallest = int(strip.heights.max())
    vertical = tally(points.image * strip.width + points.x, len(points), strip.width)
    side = 2 * points.image + (points.x >= strip.width // 2)
    left, right = tally(side * tallest + points.y, len(points), 2, tallest).unbind(1)
    horizontal, height = left + right, strip.spans[:, 1]
    return (
        *(height, height.double() / strip.width, (vertical > 0).sum(1), (horizontal > 0).sum(1), vertical.sum(1)),
        *(horizontal.amax(1), vertical.amax(1), _peaks(vertical), _peaks(horizontal)),
        *(_centre(horizontal), _centre(vertical), _centre(left) - _centre(right)),
    )


def _centre(projections: Tensor) -> Tensor:
    positions = torch.arange(projections.shape[1], device=projections.device)
    return (projections * positions).sum(1).double() / projections.sum(1).clamp(min=1)


def _peaks(projections: Tensor) -> Tensor:
    """Local maxima, a plateau counting once: the falls whose last change before was a rise."""
    slope = F.pad(projections, (1, 1)).diff().sign()
    last_change = (torch.arange(slope.shape[1], device=slope.device) * slope.abs()).cummax(1).values
    return ((slope[:, 1:] < 0) & (slope.gather(1, last_change)[:, :-1] > 0)).sum(1)


def slant_angles(scaled: Scaled) -> tuple[Tensor, Tensor]:
    """The rotations with the most vertical three-pixel runs, and with the tallest columns."""
    projections, runs = scaled.backend.kernels.columns(scaled.backend.thin(scaled.rotated(ANGLES)))
    # Heights are small integers, so the tallest 70 sum to the capped number of columns that reach each level.
    levels = int(projections.max()) + 1
    ones = projections.new_ones(()).expand_as(projections)
    histograms = projections.new_zeros(len(projections), levels).scatter_add_(1, projections.long(), ones)
    tallest = (projections.shape[1] - histograms.cumsum(1)).clamp(max=TOP_PROJECTIONS).sum(1)
    angles = torch.tensor(ANGLES, device=runs.device)
    return angles[runs.view(-1, len(ANGLES)).argmax(1)], angles[tallest.view(-1, len(ANGLES)).argmax(1)]


def topology(points: Skeletons) -> tuple[Tensor, Tensor, Tensor]:
    """End points, cross points, and loops as components less the Euler number."""
    planes = neighbour_planes(points.code.device)
    codes = tally(points.image * 256 + points.code, len(points), 256)
    e, _, _, _, w, sw, s, se = planes
    # Vertices - edges + faces, each counted at its first pixel; a diagonal beside a full corner adds no cycle.
    euler = 1 - e.long() - s.long() - (se & ~e & ~s).long() - (sw & ~w & ~s).long() + (e & s & se).long()
    crosses = points.count_components((points.degree >= 3).nonzero()[:, 0])
    return (codes * (planes.sum(0) == 1)).sum(1), crosses, points.count_components() - (codes * euler).sum(1)
