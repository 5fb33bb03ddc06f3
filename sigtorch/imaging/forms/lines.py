"""Find a scan's long, nearly straight lines, and measure them. Whether they are printed is for `rules` to say."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sigtorch.imaging.levels import Levels
from sigtorch.imaging.marks import Marks
from sigtorch.imaging.paper import read_only
from sigtorch.kernels.lines import CENTRE, MASS, THICKNESS, Curve, X, best_line, crossings, parabola

STEEPEST = 0.32  # slope; 15 degrees of tilt and 3 of skew
VOTE_WIDTH = 1 / 300  # of the window's length; two such bins hold half of a photographed line, bent as it is
LEAST_WIDTH = 0.8  # pixels
REFITS = 3  # each reaches further along a bent line
MISSES = 2  # votes in a row that lead to no line, after which the rest would not either
STRAY = 0.9  # pixels that a clean column's centre may lie off the fitted curve
STRAY_THICKNESS = 0.2  # and this share of the line's thickness
THICKER = 1.25  # a column that is more than this and a pixel thicker than the line holds a stroke too
# Strokes of a pen fail these two, which spares tracing them:
MOST_BEND = 0.004  # of the length, by which a line may leave a straight one
ROUGHNESS = 0.25, 0.0006  # pixels, and share of the length, within which half of a line's samples lie
GAP = 0.04  # of the window's length: a photocopied line has such holes
STRETCHES = 16  # parts of a line, whose means show its shape without the pixels' steps
SPOILT = 3  # of those, in which a stroke may run along the line and add to its ink
LEAST_ASPECT = 8  # length over thickness


@dataclass(frozen=True, eq=False)
class Line:
    """All is as for a level line: for an `upright` one, x and y are swapped."""

    upright: bool
    start: int
    centres: np.ndarray  # y at each x from `start` on
    thickness: float
    dotted: bool = False
    overhang: float = 0  # pixels by which it outreaches all other ink, at the end where that is less
    bend: float = 0  # pixels by which it leaves a straight line (root mean square)
    wobble: float = 0  # the same for a parabola
    unevenness: float = 0  # the spread of its ink along it, relative to the mean

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def slope(self) -> float:
        return (self.centres[-1] - self.centres[0]) / len(self)

    @property
    def ends(self) -> np.ndarray:
        """(2, 2): x and y in the scan."""
        ends = np.array([(self.start, self.centres[0]), (self.start + len(self) - 1, self.centres[-1])])
        return ends[:, ::-1] if self.upright else ends

    def at(self, xs: np.ndarray) -> np.ndarray:
        """Its y, and beyond its ends that of its straight continuation."""
        inside = np.clip(xs, self.start, self.start + len(self) - 1)
        return self.centres[inside.astype(int) - self.start] + self.slope * (xs - inside)

    def covers(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        return (xs >= self.start) & (xs < self.start + len(self)) & (abs(ys - self.at(xs)) <= self.thickness + STRAY)


class Search(NamedTuple):
    step: int  # pixels between the sampled columns
    least: int  # of those, in which a line must show
    shortest: float  # pixels
    shortest_bent: float = 0  # a shorter line must be quite straight
    slopes: tuple[float, float] = -STEEPEST, STEEPEST


def find_lines(marks: Marks, search: Search, *, upright: bool, known: Sequence[Line] = ()) -> Iterator[Line]:
    """Lines through the ink but for those `known`, the fullest first."""
    grey, levels, window = marks.grey, marks.levels, marks.spread
    if upright:
        window = window[2], window[3], window[0], window[1]
    _, bottom, left, right = window
    if right - left < search.shortest:
        return
    points = crossings(grey, window, search.step, upright, levels.paper, levels.faint)
    for line in known:
        if line.upright == upright:
            points = points[~line.covers(points[:, X], points[:, CENTRE])]
    width, gap = max(LEAST_WIDTH, VOTE_WIDTH * (right - left)), GAP * (right - left)
    slopes = np.arange(*search.slopes, 2 * width / (right - left))
    reach, misses = bottom + right * max(map(abs, search.slopes)), 0
    while misses < MISSES:
        votes, slope, offset = best_line(points, slopes, width, reach)
        if votes < search.least:
            return
        voters = abs(points[:, CENTRE] - offset - slope * points[:, X]) <= width
        curve, thickness, on_curve = _fitted(points, voters, search, gap)
        points = points[~(voters | on_curve)]
        misses += 1
        if curve is None:
            continue
        clean = _traced(grey.T if upright else grey, levels, curve, thickness, gap)
        if len(clean) >= max(STRETCHES, LEAST_ASPECT * thickness) and np.ptp(clean[:, X]) >= search.shortest:
            misses = 0
            yield _measured(clean, curve, points[points[:, THICKNESS] < search.shortest / 2, X], upright)


def _fitted(
    points: np.ndarray, chosen: np.ndarray, search: Search, gap: float
) -> tuple[Curve | None, float, np.ndarray]:
    """A parabola through the chosen points, refitted to those that lie on it; its thickness; and those points.

    The parabola is None if it is too short, bent or rough to be printed.
    """
    thickness = _middle(points[chosen, THICKNESS])
    is_thin = points[:, THICKNESS] <= THICKER * thickness + 1
    chosen = chosen & is_thin
    for _ in range(REFITS):
        curve, bend, distances = parabola(points, chosen)
        chosen = is_thin & (distances <= STRAY + STRAY_THICKNESS * thickness)
    xs = points[distances <= STRAY + points[:, THICKNESS] / 2, X]
    first, last = _longest_stretch(xs, gap + search.step)
    length = last - first if np.count_nonzero(chosen) >= search.least else 0
    # `give` is the length to which bend and roughness may be in proportion: none for a short line.
    give = length if length >= search.shortest_bent else 0
    is_line = length >= search.shortest and bend <= ROUGHNESS[0] + MOST_BEND * give
    is_smooth = is_line and _middle(distances[chosen]) <= ROUGHNESS[0] + ROUGHNESS[1] * give
    return curve if is_smooth else None, thickness, chosen


def _longest_stretch(xs: np.ndarray, gap: float) -> tuple[float, float]:
    """The first and the last of the longest run of ascending `xs` that has no step wider than `gap`."""
    if not len(xs):
        return 0, 0
    breaks = (xs[1:] - xs[:-1] > gap).nonzero()[0].tolist()
    stretches = zip([-1, *breaks], [*breaks, -1], strict=True)
    return max(((xs[before + 1], xs[last]) for before, last in stretches), key=lambda ends: ends[1] - ends[0])


def _middle(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])


def straightened(grey: np.ndarray, paper: int, start: int, centres: np.ndarray, reach: int) -> np.ndarray:
    """(2 * reach + 1, columns): the scan round a curve, each column shifted by whole pixels. Outside it lies paper."""
    rows = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)[:, None]
    inside = rows.clip(0, len(grey) - 1)
    band = grey[inside, np.arange(start, start + len(centres))]
    band[rows != inside] = paper
    return band


def _traced(grey: np.ndarray, levels: Levels, curve: Curve, thickness: float, gap: float) -> np.ndarray:
    """The crossings of the line on a curve, in every column that holds it alone. Centres are relative to the curve."""
    guide = np.polyval(curve, np.arange(grey.shape[1]))
    stray = 2 * (STRAY + STRAY_THICKNESS * thickness)
    reach = int(thickness + stray) + 2
    band = read_only(straightened(grey, levels.paper, 0, guide, reach))
    found = crossings(band, (0, len(band), 0, band.shape[1]), 1, False, levels.paper, levels.faint)
    off = abs(found[:, CENTRE] - reach)
    first, last = _longest_stretch(found[off <= stray + found[:, THICKNESS] / 2, X], gap)
    is_clean = (off <= stray) & (found[:, THICKNESS] <= THICKER * thickness + 1)
    clean = found[is_clean & (found[:, X] >= first) & (found[:, X] <= last)]
    along = guide[clean[:, X].astype(int)]
    clean[:, CENTRE] += np.rint(along) - along - reach
    return clean


def _measured(clean: np.ndarray, curve: Curve, other_ink: np.ndarray, upright: bool) -> Line:
    start, stop = int(clean[0, X]), int(clean[-1, X]) + 1
    picks = np.linspace(0, len(clean) - 1, len(clean) // STRETCHES * STRETCHES).astype(int)
    stretches = np.sort(clean[picks].reshape(STRETCHES, -1, 4), axis=1)
    quarter = stretches.shape[1] // 4
    # The mean of the middle half spares the columns in which a stroke joins the line.
    means = stretches[:, quarter : stretches.shape[1] - quarter].mean(1)
    columns = np.arange(start, stop)
    centres = np.polyval(curve, columns) + np.interp(columns, means[:, X], means[:, CENTRE])
    means[:, CENTRE] += np.polyval(curve, means[:, X])
    is_usual = _all_but_worst(abs(means[:, MASS] - _middle(means[:, MASS])))
    _, bow, distances = parabola(means, is_usual)
    wobble, masses = math.sqrt(np.mean(distances[is_usual] ** 2)), means[is_usual, MASS]
    return Line(
        upright=upright,
        start=start,
        centres=centres,
        thickness=means[:, THICKNESS].mean(),
        overhang=min(other_ink.min(initial=stop) - start, stop - other_ink.max(initial=start)),
        bend=math.hypot(bow, wobble),
        wobble=wobble,
        unevenness=masses.std() / masses.mean(),
    )


def _all_but_worst(errors: np.ndarray) -> np.ndarray:
    return errors.argsort().argsort() < len(errors) - SPOILT
