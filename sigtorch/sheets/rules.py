"""Which of a page's lines are its form's, and how to lift them off the strokes that cross them."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from sigtorch.sheets.page import Page
from sigtorch.sheets.traces import Trace, trace_lines

_LONG = 0.45  # of the page, in the line's direction: no signature's underline is this long and straight
_MEETS = 0.012  # how far short of another rule a rule may stop
_FADED = 0.06  # the same for two long rules, whose corner a photograph may have lost
_WOBBLE = 0.7, 0.003  # pixels, or of its length: a hand's line leaves a smooth curve by more than curled paper does
_LEAST_CLEAN = 0.4
_PATCHY = 0.6  # of a rule's clean share
_ASKEW = 0.12  # slope by which perspective can turn a rule from the others
_PARALLEL = 0.05  # the same from the nearest long rule
_SPANS = 0.7  # of a short rule lies between the two that it joins
_BLUR = 1.5  # pixels to each side of a rule
_DARKER = 1.25  # than the rule usually is: a pen has gone over it
_SHALLOWEST = 2  # a stroke that crosses a rule may be hidden under it for this many of its widths


def find_rules(ink: np.ndarray) -> list[Trace]:
    """Lines that are very long, or that run from one rule to another, as the sides of a box do."""
    side = max(ink.shape)
    lines = [
        line
        for upright in (False, True)
        for line in trace_lines(ink, upright=upright)
        if line.wobble <= max(_WOBBLE[0], _WOBBLE[1] * len(line)) and line.clean >= _LEAST_CLEAN
    ]
    tilt = tilt_of(lines)
    lines = [line for line in lines if abs(_tilt(line) - tilt) <= _ASKEW and not _is_chain(line, lines)]
    is_long = np.array([len(line) >= _LONG * line.view(ink).shape[1] for line in lines], bool)
    meetings = _meetings(lines, np.where(is_long[:, None] & is_long, _FADED, _MEETS) * side)
    kept = _joined(lines, meetings, is_long, _is_parallel(lines, is_long))
    kept = _joined(lines, meetings, is_long, kept & ~_flourishes(ink, lines, meetings, is_long, kept))
    return [
        _to_corners(lines[at], _met(meetings[at], kept), whole=is_long[at], reach=_MEETS * side)
        for at in np.flatnonzero(kept)
    ]


def tilt_of(lines: list[Trace]) -> float:
    """The slope of the page's rows: the lines' median, by length."""
    return float(np.median(np.repeat(list(map(_tilt, lines)), list(map(len, lines))))) if lines else 0


def band(line: Trace, image: np.ndarray, beyond: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Indices into `line.view(image)` of the line and its blur, (rows, columns), with `beyond` more rows each side."""
    height, width = line.view(image).shape
    reach = round(line.thickness / 2 + _BLUR) + beyond
    rows = np.rint(line.centres).astype(int) + np.arange(-reach, reach + 1)[:, None]
    return rows.clip(0, height - 1), line.xs.clip(0, width - 1)


def lift_rules(page: Page, rules: list[Trace]) -> np.ndarray:
    """The ink without the rules, so that it falls into pieces. A rule stays wherever a stroke meets or follows it."""
    ink, ruled = page.ink, np.zeros_like(page.ink)
    for rule in rules:
        rule.view(ruled)[band(rule, ink)] = True
    loose, crossed = ink & ~ruled, np.zeros_like(ink)
    for rule in rules:
        rows, columns = band(rule, ink, beyond=2)
        around = rule.view(loose)[rows, columns]
        above, below = around[:2].all(0), around[-2:].all(0)
        hidden = _SHALLOWEST * len(rows)
        between = _between(above, below, hidden) | _between(below, above, hidden)
        widths = rule.view(ink)[rows, columns].sum(0)
        depths = rule.view(page.darkness)[rows, columns].max(0)
        runs_along = (widths > np.median(widths) + _BLUR) | (depths > _DARKER * np.quantile(depths, 0.75))
        meets = ndimage.binary_propagation(above | below, mask=above | below | runs_along)
        rule.view(crossed)[rows[:, meets | between], columns[meets | between]] = True
    return ink & (~ruled | crossed)


def _between(first: np.ndarray, second: np.ndarray, most: int) -> np.ndarray:
    """Columns of a short gap that has `first` at its left end and `second` at its right."""
    columns, either = np.arange(len(first)), first | second
    before = np.maximum.accumulate(np.where(either, columns, 0))
    after = np.minimum.accumulate(np.where(either, columns, columns[-1])[::-1])[::-1]
    return (first & ~second)[before] & (second & ~first)[after] & (after - before <= most)


def _tilt(line: Trace) -> float:
    return -line.slope if line.upright else line.slope


def _meetings(lines: list[Trace], reach: np.ndarray) -> np.ndarray:
    """(lines, lines): where along the first the second meets it, or NaN. Either may stop `reach` short of the other."""
    meetings = np.full((len(lines), len(lines)), np.nan)
    extents = [(line.xs[0], line.xs[-1], line.centres.min(), line.centres.max()) for line in lines]
    starts, stops, lows, highs = np.array(extents).reshape(-1, 4).T
    starts, stops = starts[:, None] - reach, stops[:, None] + reach
    is_upright = np.array([line.upright for line in lines], bool)
    near = (lows <= stops) & (highs >= starts)
    for level, upright in np.argwhere(near & near.T & is_upright & ~is_upright[:, None]):
        x = lines[upright].centres.mean()
        for _ in range(3):  # nearly at right angles, so this settles at once
            y = lines[level].at(x)
            x = lines[upright].at(y)
        along, across = (level, upright), (upright, level)
        if starts[along] <= x <= stops[along] and starts[across] <= y <= stops[across]:
            meetings[along], meetings[across] = x, y
    return meetings


def _is_chain(line: Trace, lines: list[Trace]) -> bool:
    """The underlines of a row of signatures can line up. They are patchy and short beside the page's longest rule."""
    longest = max((other for other in lines if other.upright == line.upright), key=len)
    return line.clean < _PATCHY * longest.clean and len(line) < _SPANS * len(longest)


def _is_parallel(lines: list[Trace], is_long: np.ndarray) -> np.ndarray:
    """Whether each line runs as the nearest long one of its direction does, if there is any."""
    long = [line for line, chosen in zip(lines, is_long, strict=True) if chosen]
    is_parallel = []
    for line in lines:
        peers = [other for other in long if other.upright == line.upright]
        nearest = min(peers, key=lambda other: abs(other.centres.mean() - line.centres.mean()), default=line)
        is_parallel.append(abs(line.slope - nearest.slope) <= _PARALLEL)
    return np.array(is_parallel, bool)


def _met(meetings: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return meetings[kept & ~np.isnan(meetings)]


def _joined(lines: list[Trace], meetings: np.ndarray, is_long: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Drop each short line that doesn't run from one kept line to another, until all do."""
    spans = [np.ptp(met) if len(met := _met(row, kept)) else 0 for row in meetings]
    still = kept & (is_long | (np.array(spans) >= _SPANS * np.array([len(line) for line in lines])))
    return kept if (still == kept).all() else _joined(lines, meetings, is_long, still)


def _flourishes(
    ink: np.ndarray, lines: list[Trace], meetings: np.ndarray, is_long: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Straight strokes between long rules that run on past them: across one cell of a table, or on lined paper."""
    meets = ~np.isnan(meetings) & is_long & kept[:, None]
    counts = meets.sum(1)
    is_rung = (counts > 1) & ~is_long
    for at in np.flatnonzero(is_rung):
        is_rung[at] = all(_runs_past(ink, lines[wall], meetings[wall, at]) for wall in np.flatnonzero(meets[at]))
    flourishes = is_rung.copy()
    for at in np.flatnonzero(is_rung):
        peers = meets[:, meets[at]].all(1)
        flourishes[at] = is_rung[peers].all() or (counts[at] == 2 and np.median(counts[peers]) > 2)
    return flourishes


def _runs_past(ink: np.ndarray, line: Trace, x: float) -> bool:
    """Whether the line is drawn on both sides of `x`. Boxes in a row make one long line too, with gaps at corners."""
    drawn, steps = line.view(ink)[band(line, ink)].any(0), line.xs - x
    reach = _MEETS * max(ink.shape)
    return all(drawn[(way * steps > 0) & (way * steps <= reach)].sum() > reach / 2 for way in (-1, 1))


def _to_corners(line: Trace, meetings: np.ndarray, *, whole: bool, reach: float) -> Trace:
    """Ends go to the rules that they meet. A `whole` line keeps what reaches well beyond those."""
    start, stop = line.xs[0], line.xs[-1]
    if len(meetings):
        start = start if whole and start < meetings.min() - reach else meetings.min() - line.thickness / 2 - _BLUR
        stop = stop if whole and stop > meetings.max() + reach else meetings.max() + line.thickness / 2 + _BLUR
    xs = np.arange(int(start), int(stop) + 2)
    return replace(line, start=int(start), centres=line.at(xs))
