"""Pieces that stand in a row more exactly than a hand would put them: lines of print, and dotted or dashed lines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sigtorch.imaging.forms.lines import STEEPEST, Line
from sigtorch.imaging.marks import Marks
from sigtorch.kernels.rows import longest_row
from sigtorch.kernels.scan import AREA, BOTTOM, INKED, LEFT, RIGHT, ROW, START, STOP, TOP

MOST_PIECES = 400  # the search is cubic, and more pieces than these are a page or noise
MISSES = 2  # rows that are handwriting after all, before the search ends
OFF_LINE = 0.7, 0.045  # pixels, and share of its height, that a letter may stand off its line: round ones overshoot

SMALLEST_LETTER = 5, 0.015  # pixels high, and share of the largest piece; below that lie the crumbs of a dry pen
LETTER_FILL = 0.12  # of a letter's box
ROW_FILL = {True: 0.17, False: 0.3}  # the mean of that, for a regular row and for another; handwriting is airier
WIDEST_LETTER = 4  # heights; blurred letters run together
LETTER_GAP = 2.5  # letters; a space, and a letter with a descender
CAPITAL = 1.7  # small letters' heights, at most
ASCENT, DESCENT = 1.15, 0.45  # of the tallest letter, above and below the line
USUAL_CAPITAL = 1.35  # small letters' heights, for a row whose tall letters are all joined to the signature
FEWEST_LETTERS = 4  # are print if most ink lies outside their row
ELSEWHERE = 0.5
SMALLER = 1.7  # and some other piece is this much taller
LEVEL, SURELY_ALIGNED = 0.08, 6  # and the row is about level, or has so many
SURELY_PRINT = 7, 10  # so many letters of two heights are print whatever else there is; the second for tiny ones
WHOLE, BOLD_FILL = 0.9, 0.3  # so are fewer of one height, if they are this much of all ink and this full
TINY_LETTER = 9  # pixels, at which heights agree by chance

LARGEST_DOT = 0.03  # of the ink's longer side, across the line
SMALLEST_DOT = 2  # pixels
FEWEST_DOTS = 7
DOT_GAP, DOT_RATIO = 5, 1.3
REGULAR = 0.7  # of a dotted line's steps and widths are its usual ones
IRREGULARITY = 1, 0.1  # pixels and share by which those may differ


@dataclass(frozen=True)
class TextRow:
    slope: float
    foot: float  # the y of its baseline at x = 0
    height: float  # of its tall letters
    left: int
    right: int
    letters: int
    ink: int  # pixels


def _letter_like(marks: Marks) -> np.ndarray:
    heights, widths, areas = marks.heights, marks.widths, marks.pieces[:, AREA]
    smallest = max(SMALLEST_LETTER[0], SMALLEST_LETTER[1] * widths.max(initial=0))
    return (heights >= smallest) & (widths <= WIDEST_LETTER * heights) & (areas >= LETTER_FILL * heights * widths)


def find_text(marks: Marks) -> list[TextRow]:
    if len(marks.pieces) < FEWEST_LETTERS:
        return []
    free, is_print = _letter_like(marks), np.zeros(len(marks.pieces), bool)
    rows, misses = [], 0
    for members in _rows(marks.pieces, free, FEWEST_LETTERS, LETTER_GAP, CAPITAL):
        if found := _as_text(marks, members, is_print):
            row, letters = found
            rows.append(row)
            is_print[letters], free[letters] = True, False
        elif (misses := misses + 1) == MISSES:
            break
    return rows


def _as_text(marks: Marks, members: np.ndarray, is_print: np.ndarray) -> tuple[TextRow, np.ndarray] | None:
    """The line of print that these pieces stand in, and all pieces of it; None if they are handwriting."""
    letters, heights = marks.pieces[members], marks.heights[members]
    height = max(heights.max(), USUAL_CAPITAL * heights.min())
    fill = np.mean(letters[:, AREA] / (heights * marks.widths[members]))
    is_whole_word = letters[:, AREA].sum() >= WHOLE * marks.pieces[:, AREA].sum() and fill >= BOLD_FILL
    is_regular = _is_regular(heights, is_whole_word)
    if not is_regular and marks.heights.max() < SMALLER * heights.max():
        return None
    if fill < ROW_FILL[is_regular]:
        return None
    slope, foot = baseline(_centres(letters)[0], letters[:, BOTTOM])
    rises = foot + slope * (marks.runs[START] + marks.runs[STOP]) / 2 - marks.runs[ROW]
    is_outside = (rises > ASCENT * height + 1) | (rises < -DESCENT * height)
    ink = marks.runs[INKED] * ~is_print[marks.labels]
    is_aside = ink @ is_outside >= ELSEWHERE * ink.sum() and (abs(slope) <= LEVEL or len(members) >= SURELY_ALIGNED)
    if not (is_regular or is_aside):
        return None
    within = (np.bincount(marks.labels, is_outside, len(is_print)) == 0) & (marks.heights >= heights.min() / CAPITAL)
    members = _side_by_side(marks.pieces, np.flatnonzero(within & ~is_print), members, LETTER_GAP * height)
    left, right = marks.pieces[members, LEFT].min(), marks.pieces[members, RIGHT].max()
    return TextRow(slope, foot, height, int(left), int(right), len(members), marks.pieces[members, AREA].sum()), members


def find_dotted(marks: Marks) -> list[Line]:
    lines: list[Line] = []
    is_dot = marks.pieces[:, AREA] >= SMALLEST_DOT
    if np.count_nonzero(is_dot) < FEWEST_DOTS:
        return lines
    largest = LARGEST_DOT * marks.size + 1
    for upright, across in ((False, marks.heights), (True, marks.widths)):
        small = is_dot & (across <= largest)
        if np.count_nonzero(small) < FEWEST_DOTS:
            continue
        pieces = marks.pieces[:, [LEFT, RIGHT, TOP, BOTTOM, AREA]] if upright else marks.pieces
        for members in _rows(pieces, small.copy(), FEWEST_DOTS, DOT_GAP, DOT_RATIO):
            dots = pieces[members]
            if not (_mostly_equal(np.diff(dots[:, LEFT])) and _mostly_equal(dots[:, RIGHT] - dots[:, LEFT])):
                break
            lines.append(_dotted_line(dots, pieces[small], upright))
    return lines


def _rows(pieces: np.ndarray, free: np.ndarray, fewest: int, gap: float, taller: float) -> Iterator[np.ndarray]:
    """The indices of each row among the `free` pieces, the longest first. The caller may take more out of `free`."""
    while fewest <= len(indices := np.flatnonzero(free)) <= MOST_PIECES:
        members = indices[longest_row(pieces[indices], OFF_LINE, STEEPEST, gap, taller)]
        if len(members) < fewest:
            return
        yield members
        free[members] = False


def baseline(xs: np.ndarray, ys: np.ndarray) -> tuple[float, float]:
    """The slope, and the y at x = 0, of the least-squares line."""
    across = xs - xs.mean()
    slope = across @ ys / (across @ across)
    return slope, ys.mean() - slope * xs.mean()


def _is_regular(heights: np.ndarray, is_whole_word: bool) -> bool:
    """Type has two heights: that of small letters, and that of capitals and ascenders."""
    enough = SURELY_PRINT[int(heights.min() < TINY_LETTER)]
    if len(heights) < enough and not is_whole_word:
        return False
    alike = abs(heights[:, None] - heights) <= OFF_LINE[0] + OFF_LINE[1] * heights
    return bool(alike.all(1).any() and is_whole_word) or (alike[:, None] | alike).sum(2).max() >= enough


def _side_by_side(pieces: np.ndarray, others: np.ndarray, members: np.ndarray, gap: float) -> np.ndarray:
    """The members, and those `others` that a chain of gaps no wider than `gap` joins to them."""
    while True:
        left, right = pieces[members, LEFT].min(), pieces[members, RIGHT].max()
        near = others[(pieces[others, RIGHT] >= left - gap) & (pieces[others, LEFT] <= right + gap)]
        if len(joined := np.union1d(members, near)) == len(members):
            return joined
        members = joined


def _mostly_equal(lengths: np.ndarray) -> bool:
    usual = np.sort(lengths)[len(lengths) // 2]
    return np.mean(abs(lengths - usual) <= IRREGULARITY[0] + IRREGULARITY[1] * usual) >= REGULAR


def _dotted_line(dots: np.ndarray, small: np.ndarray, upright: bool) -> Line:
    """Through `dots`, and on through all `small` pieces in line with them, which the signature may have cut off."""
    thickness = float(np.median(dots[:, BOTTOM] - dots[:, TOP]))
    slope, offset = baseline(*_centres(dots))
    xs, ys = _centres(small)
    dots = small[abs(ys - offset - slope * xs) <= thickness / 2 + 1]
    slope, offset = baseline(*_centres(dots))
    columns = np.arange(dots[:, LEFT].min(), dots[:, RIGHT].max())
    return Line(
        upright=upright, start=int(columns[0]), centres=offset + slope * columns, thickness=thickness, dotted=True
    )


def _centres(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (pieces[:, LEFT] + pieces[:, RIGHT] - 1) / 2, (pieces[:, TOP] + pieces[:, BOTTOM] - 1) / 2
