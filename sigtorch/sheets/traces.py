"""Follow a page's nearly straight lines, which a photograph tilts and curled paper bends.

A single scan's cleaning fits each line whole. A sheet has dozens, longer and less regular, so these are followed
a stretch at a time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from sigtorch.imaging.forms.lines import Line

_THICKEST = 0.008
_SHORTEST = 0.025
_COLUMNS = 500  # looked at, along the longer side
_STRETCH = 12  # columns in which a line is first seen, and by which it is then followed
_MEMORY = 3  # stretches that set its direction, so that a stroke which joins it can't lead it away
_SLOPES = np.arange(-0.3, 0.301, 0.02)  # up to 17 degrees
_SEEN = 0.55  # of a stretch's columns: dashes cover more than this, and a row of print less
_STRAY = 1.2  # pixels that a line's centre may lie off its course
_DRIFT = 3.5  # pixels by which a whole stretch may, where the paper curls
_KINK = 0.06  # by which a fold may change its slope
_GLARE, _SURELY_RULED = 0.12, 0.15  # the widest gap that is mended, beside a trace at least this long
_GAP = 0.15  # of its length so far, a line may have faded
_X, _CENTRE, _THICKNESS = range(3)


@dataclass(frozen=True)
class Trace(Line):
    clean: float = 1  # the share of its columns that show it and nothing else

    @property
    def xs(self) -> np.ndarray:
        return np.arange(self.start, self.start + len(self))

    def view(self, image: np.ndarray) -> np.ndarray:
        """The image as the line sees it, in which it is level."""
        return image.T if self.upright else image


def trace_lines(ink: np.ndarray, *, upright: bool) -> list[Trace]:
    """Printed rules, and any stroke that is as straight for a while."""
    side = max(ink.shape)
    step = max(2, round(side / _COLUMNS))
    crossings = _crossings(ink.T if upright else ink, step)
    free = crossings[:, _THICKNESS] <= max(4, _THICKEST * side)
    traces: list[np.ndarray] = []
    for seed in _seeds(crossings, free, step):
        if not free[seed].all():
            continue
        thickness = float(np.median(crossings[seed, _THICKNESS]))
        members = _followed(crossings, free, _followed(crossings, free, seed, thickness, step), thickness, -step)
        free[members] = False
        if np.ptp(crossings[members, _X]) >= _SHORTEST * side:
            traces.append(crossings[members])
    return [_line(points, upright, step) for points in _mended(traces, _STRETCH * step, side)]


def _crossings(ink: np.ndarray, step: int) -> np.ndarray:
    """x, centre and thickness of each run of ink down every `step`th column, in order of x."""
    edges = np.diff(ink[:, ::step].T.astype(np.int8), prepend=0, append=0)
    (columns, starts), (_, stops) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    return np.column_stack([columns * step, (starts + stops - 1) / 2, stops - starts])


def _seeds(crossings: np.ndarray, thin: np.ndarray, step: int) -> list[np.ndarray]:
    """Sets of crossings that line up within one stretch, the fullest first."""
    stretches, across = np.divmod(crossings[:, _X], _STRETCH * step)
    seeds = []
    for stretch in np.unique(stretches[thin]):
        chosen = np.flatnonzero(thin & (stretches == stretch))
        heights = crossings[chosen, _CENTRE] - _SLOPES[:, None] * across[chosen]
        bins = (heights - heights.min()).astype(int)
        votes = np.stack([np.bincount(row, minlength=bins.max() + 2) for row in bins])
        votes = votes[:, :-1] + votes[:, 1:]
        for height in np.flatnonzero(votes.max(0) >= _SEEN * _STRETCH):
            offsets = bins[votes[:, height].argmax()] - height
            seeds.append(chosen[(offsets == 0) | (offsets == 1)])
    return sorted(seeds, key=len, reverse=True)


def _followed(crossings: np.ndarray, free: np.ndarray, members: np.ndarray, thickness: float, step: int) -> np.ndarray:
    """`members` and the crossings that carry them on, to the right or, with a negative step, to the left."""
    xs = crossings[:, _X]
    edge = reached = xs[members[-1 if step > 0 else 0]]
    while abs(edge - reached) <= max(_STRETCH * abs(step) / 2, _GAP * np.ptp(xs[members])):
        recent = crossings[members[-_MEMORY * _STRETCH :] if step > 0 else members[: _MEMORY * _STRETCH]]
        (x, y, _), slope = recent.mean(0), _slope(recent)
        ends = sorted((edge + step / 2, edge + step / 2 + _STRETCH * step))
        ahead = np.arange(*xs.searchsorted(ends))
        off = crossings[ahead, _CENTRE] - y - slope * (xs[ahead] - x)
        is_thin = crossings[ahead, _THICKNESS] <= 1.5 * thickness + 1
        close = off[is_thin & (abs(off) <= _DRIFT)]
        off = abs(off - np.median(close) if len(close) >= _SEEN * _STRETCH else off)
        covered = ahead[off <= crossings[ahead, _THICKNESS] / 2 + _STRAY]  # perhaps under a stroke
        alone = ahead[free[ahead] & is_thin & (off <= _STRAY)]
        is_seen, follows_on = len(covered) >= _SEEN * _STRETCH, edge == reached
        edge += _STRETCH * step
        if is_seen or (follows_on and len(alone) > 1):
            members = np.union1d(members, alone)
        if is_seen:
            reached = edge
    return members


def _mended(traces: list[np.ndarray], stretch: int, side: int) -> list[np.ndarray]:
    """A fold or a glare can break a rule into traces, of which one begins where another points."""
    whole: list[np.ndarray] = []
    for trace in sorted(traces, key=lambda trace: trace[0, _X]):
        for at, before in enumerate(whole):
            across, down, _ = trace[0] - before[-1]
            longest = max(np.ptp(before[:, _X]), np.ptp(trace[:, _X]))
            widest_gap = _GLARE * side if longest >= _SURELY_RULED * side else stretch
            slopes = _slope(before[-_MEMORY * _STRETCH :]), _slope(trace[: _MEMORY * _STRETCH])
            in_line = min(abs(down - across * slope) for slope in slopes) <= 2 * _DRIFT
            if 0 < across <= widest_gap and in_line and np.ptp(slopes) <= _KINK:
                whole[at] = np.concatenate([before, trace])
                break
        else:
            whole.append(trace)
    return whole


def _slope(points: np.ndarray) -> float:
    """By least squares."""
    spread = points[:, _X] - points[:, _X].mean()
    return spread @ points[:, _CENTRE] / (spread @ spread)


def _line(points: np.ndarray, upright: bool, step: int) -> Trace:
    """A cubic through the points, and the running median of what that leaves, which follows a crease."""
    x, y, thickness = points.T
    curve = np.polynomial.Polynomial.fit(x, y, 3 if len(x) > _MEMORY * _STRETCH else 1)
    creases = median_filter(y - curve(x), _STRETCH + 1, mode="mirror")
    xs = np.arange(int(x[0]), int(x[-1]) + 1)
    ys = curve(xs) + np.interp(xs, x, creases)
    clean = step * len(x) / len(xs)
    return Trace(upright, int(x[0]), ys, float(np.median(thickness)), wobble=float(creases.std()), clean=clean)
