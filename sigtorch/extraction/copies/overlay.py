"""The careful check: lay one ink over another, and measure how far the centre lines of their strokes lie apart.

Blur and thresholds change a stroke's width but not its centre line. A hand, even one that traces, moves it.
"""

import math
from dataclasses import dataclass

import numpy as np

from sigtorch.extraction.copies.centres import OUTLIER, blur, centre_lines, improve, misfit
from sigtorch.extraction.copies.dots import Dots
from sigtorch.extraction.inks import StoredInk

# The ink's radius in cells: first coarse enough to pull the two together, and then fine enough to tell them apart.
COARSE, FINE = 14, 40
# The mean gap, in cells. At the fine radius planted copies stay under 0.1, and the closest second signatures of the
# public sets' odd-numbered writers start at 0.17.
MAX_GAP = 0.12
HOPELESS_GAP = 0.18  # at the coarse radius, where print that one of them has kept runs into the strokes
MAX_UNMATCHED = 0.3  # share of either ink's strokes that the other may lack, as faint ones are lost in copying
STEPS = 5  # of Gauss and Newton's method, at each radius
DAMPING = 0.1 * np.eye(6, 7)  # for the unknowns that a few straight strokes leave free
MARGIN = 7  # cells of paper around a view: room for the blur, and for looking to either side of a stroke


@dataclass(frozen=True)
class _View:
    """Ink, blurred on a grid, with the points of its centre lines."""

    darkness: np.ndarray  # 1 on the usual stroke
    points: np.ndarray  # (points, 5), as `centre_lines` writes them
    place: np.ndarray  # the 3x3 matrix from the ink's pixels to the grid
    standardise: np.ndarray  # as `Dots` has it

    @staticmethod
    def of(ink: StoredInk, radius: int) -> "_View":
        dots = Dots.of(ink, across=4 * radius)
        scale = min(radius / dots.radius, 8 * radius / max(ink.shape))  # a far speck must not make the grid huge
        place = np.array([[scale, 0, MARGIN], [0, scale, MARGIN], [0, 0, 1]])
        rows, columns = (int(side * scale) + 2 * MARGIN for side in ink.shape)
        darkness = np.zeros((rows, columns), np.float32)
        blur(dots.on_grid(place, rows, columns), np.empty(columns, np.float32), darkness)
        darkness *= darkness.sum() / max(np.square(darkness).sum(), 1)
        room = np.empty((darkness.size, 5))
        return _View(darkness, room[: centre_lines(darkness, room)], place, dots.standardise)

    def onto(self, other: "_View", move: np.ndarray) -> "_Misfit":
        equations = DAMPING.copy()
        gaps, unmatched = misfit(self.points, other.darkness, move, np.empty(7), equations)
        count = len(self.points)
        return _Misfit(gaps / count, unmatched / count, equations) if count else _Misfit(OUTLIER, 1.0, equations)


@dataclass(frozen=True)
class _Misfit:
    gap: float  # the mean, from one view's moved points to the other's strokes
    unmatched: float  # the share of them that land on paper
    equations: np.ndarray  # (6, 7): the normal equations of the change to the move that would close the gaps


def same_strokes(first: StoredInk, second: StoredInk) -> bool:
    """Whether an affine map lays their strokes on one another, as no second signing would."""
    return stroke_gap(first, second) < MAX_GAP


def stroke_gap(first: StoredInk, second: StoredInk) -> float:
    """At the finest radius that was worth a look. The order of the two makes no difference."""
    first, second = sorted([first, second], key=lambda ink: ink.digest)
    between_inks = None
    for radius in (COARSE, FINE):
        one, other = _View.of(first, radius), _View.of(second, radius)
        if between_inks is None:
            between_inks = _inverse(other.standardise) @ one.standardise
        between_views = other.place @ between_inks @ _inverse(one.place)
        for _ in range(STEPS):
            improve(between_views, one.onto(other, between_views).equations)
        there, back = one.onto(other, between_views), other.onto(one, _inverse(between_views))
        # The lesser, since the strokes that only one of them has kept count in its own direction.
        gap = min(there.gap, back.gap) if max(there.unmatched, back.unmatched) <= MAX_UNMATCHED else OUTLIER
        if gap >= HOPELESS_GAP:
            break
        between_inks = _inverse(other.place) @ between_views @ one.place
    return gap


def _inverse(affine: np.ndarray) -> np.ndarray:
    """Of a map that has collapsed it is NaN, which lands every point on paper."""
    (a, b, x), (c, d, y), _ = affine.tolist()
    area = a * d - b * c or math.nan
    return np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y], [0, 0, area]]) / area
