"""Find a scan's long, nearly straight lines, and measure them. Whether they are printed is for `rules` to say."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.imaging.levels import Levels
from sigtorch.imaging.marks import Bounds
from sigtorch.imaging.paper import read_only
from sigtorch.kernels.lines import best_line, crossings, parabola

Curve = tuple[float, float, float]
X, CENTRE, THICKNESS, MASS = range(4)  # the columns of `crossings`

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
LEAST_ASPECT = 12  # length over thickness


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


def find_lines(
    grey: np.ndarray,
    levels: Levels,
    window: Bounds,
    *,
    upright: bool,
    step: int,
    least: int,
    shortest: float,
    slopes: tuple[float, float] = (-STEEPEST, STEEPEST),
    known: Sequence[Line] = (),
) -> Iterator[Line]:
    """Lines through `window` that show in at least `least` of the columns `step` apart, the fullest first."""
    _, bottom, left, right = window = (*window[2:], *window[:2]) if upright else window
    if right - left < shortest:
        return
    points = crossings(grey, window, step, upright, levels.paper, levels.faint)
    for line in known:
        if line.upright == upright:
            points = points[~line.covers(points[:, X], points[:, CENTRE])]
    width = max(LEAST_WIDTH, VOTE_WIDTH * (right - left))
    tried = np.arange(*slopes, 2 * width / (right - left))
    misses = 0
    while misses < MISSES:
        votes, slope, offset = best_line(points, tried, width, bottom + right * max(map(abs, slopes)))
        if votes < least:
            return
        voters = abs(points[:, CENTRE] - offset - slope * points[:, X]) <= width
        curve, thickness, on_curve = _fitted(points, voters, least, shortest)
        points = points[~(voters | on_curve)]
        misses += 1
        if curve is None:
            continue
        clean = _traced(grey.T if upright else grey, levels, curve, thickness, GAP * (right - left))
        if len(clean) >= max(STRETCHES, LEAST_ASPECT * thickness) and np.ptp(clean[:, X]) >= shortest:
            misses = 0
            yield _measured(clean, curve, points[points[:, THICKNESS] < shortest / 2, X], upright)


def _fitted(
    points: np.ndarray, chosen: np.ndarray, least: int, shortest: float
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
    xs = points[chosen, X]
    length = xs[-1] - xs[0] if len(xs) >= least else 0
    is_line = length >= shortest and bend <= MOST_BEND * length
    is_smooth = is_line and _middle(distances[chosen]) <= ROUGHNESS[0] + ROUGHNESS[1] * length
    return curve if is_smooth else None, thickness, chosen


def _middle(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])


def straightened(grey: np.ndarray, paper: int, start: int, centres: np.ndarray, reach: int) -> np.ndarray:
    """(2 * reach + 1, columns): the scan round a curve, each column shifted by whole pixels. Outside it lies paper."""
    rows = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)[:, None]
    inside = rows.clip(0, len(grey) - 1)
    return np.where(rows == inside, grey[inside, np.arange(start, start + len(centres))], np.uint8(paper))


def _traced(grey: np.ndarray, levels: Levels, curve: Curve, thickness: float, gap: float) -> np.ndarray:
    """The crossings of the line on a curve, in every column that holds it alone. Centres are relative to the curve."""
    guide = np.polyval(curve, np.arange(grey.shape[1]))
    stray = 2 * (STRAY + STRAY_THICKNESS * thickness)
    reach = int(thickness + stray) + 2
    band = read_only(straightened(grey, levels.paper, 0, guide, reach))
    found = crossings(band, (0, len(band), 0, band.shape[1]), 1, False, levels.paper, levels.faint)
    off = abs(found[:, CENTRE] - reach)
    inked = found[off <= stray + found[:, THICKNESS] / 2, X]
    if not len(inked):
        return found[:0]
    stretch = max(np.split(inked, np.flatnonzero(np.diff(inked) > gap) + 1), key=len)
    is_clean = (off <= stray) & (found[:, THICKNESS] <= THICKER * thickness + 1)
    clean = found[is_clean & (found[:, X] >= stretch[0]) & (found[:, X] <= stretch[-1])]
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
