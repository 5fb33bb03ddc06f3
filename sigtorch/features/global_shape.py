"""Azzopardi and Camilleri's 17 global features."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.imaging.batch import Batch, Scaled, require_side
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.neighbourhoods import CODES, has_neighbour
from sigtorch.kernels.transfer import constant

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
        require_side("width", self.width, TOP_PROJECTIONS)

    def __call__(self, batch: Batch) -> Tensor:
        scaled = batch.scaled(width=self.width)
        return torch.cat([projection_measures(scaled.skeletons), slant_angles(scaled), topology(scaled.skeletons)], 1)


def projection_measures(points: Skeletons) -> Tensor:
    """(signatures, 12): the first 12 features."""
    width, signatures, height = points.strip.width, len(points), points.strip.spans[:, 1]
    length = max(width, int(points.strip.heights.max()))
    vertical = tally((signatures, length), points.image, points.x)
    left, right = tally((signatures, 2, length), points.image, points.x >= width // 2, points.y).unbind(1)
    projections = torch.stack([vertical, left + right, left, right])
    areas, whole = projections.sum(2), projections[:2]
    centres = (projections * torch.arange(length, device=areas.device)).sum(2).double() / areas.clamp(min=1)
    (pure_width, pure_height), (max_vertical, max_horizontal) = whole.sign().sum(2), whole.amax(2)
    counts = height, height, pure_width, pure_height, areas[0], max_horizontal, max_vertical, *_peaks(whole)
    values = torch.cat([torch.stack(counts).double(), torch.stack([centres[1], centres[0], centres[2] - centres[3]])])
    values[NAMES.index("height_to_width")] /= constant((width,), values.device)
    return values.T.float()


def _peaks(projections: Tensor) -> Tensor:
    """Local maxima along the last axis, a plateau counting once: the falls whose last change before was a rise."""
    slope = F.pad(projections, (1, 1)).diff().sign()
    last_change = (torch.arange(slope.shape[-1], device=slope.device) * slope.abs()).cummax(-1).values
    return (slope.gather(-1, last_change)[..., :-1] - slope[..., 1:] == 2).sum(-1)


def slant_angles(scaled: Scaled) -> Tensor:
    """(signatures, 2): the rotations with the most vertical three-pixel runs, and with the tallest columns."""
    skeletons = scaled.backend.thin(scaled.rotated(ANGLES))
    merits = torch.stack(scaled.backend.kernels.columns(skeletons, TOP_PROJECTIONS), 1).view(-1, len(ANGLES), 2)
    return constant(ANGLES, merits.device, torch.float32)[merits.argmax(1)]


def _euler_share(code: int) -> int:
    """Vertices - edges + faces, each counted at its first pixel. A diagonal beside a full corner adds no cycle."""
    e, w, sw, s, se = (has_neighbour(code, *step) for step in ((0, 1), (0, -1), (1, -1), (1, 0), (1, 1)))
    edges = e + s + (se and not e and not s) + (sw and not w and not s)
    return 1 - edges + (e and s and se)


EULER_SHARES = tuple(map(_euler_share, CODES))


def topology(points: Skeletons) -> Tensor:
    """(signatures, 3): end points, cross points, and loops as components less the Euler number."""
    ends, crosses = points.sum(points.degree == 1), points.count_components(points.degree >= 3)
    components = points.count_components(torch.ones_like(points.x, dtype=torch.bool))
    return torch.stack([ends, crosses, components - points.sum(points.look_up(EULER_SHARES))], 1).float()
