"""Dotted and dashed lines: small, equal pieces at equal steps."""

import numpy as np

from sigtorch.imaging.forms.lines import Line
from sigtorch.imaging.forms.rows import baseline, centres, rows_of
from sigtorch.imaging.marks import Marks
from sigtorch.kernels.scan import AREA, BOTTOM, LEFT, RIGHT, TOP

LARGEST_DOT = 0.03  # of the ink's longer side, across the line
SMALLEST_DOT = 2  # pixels
FEWEST_DOTS = 7
DOT_GAP, DOT_RATIO = 5, 1.3
REGULAR = 0.7  # of a dotted line's steps and widths are its usual ones
IRREGULARITY = 1, 0.1  # pixels and share by which those may differ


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
        for members in rows_of(pieces, small.copy(), FEWEST_DOTS, DOT_GAP, DOT_RATIO):
            dots = pieces[members]
            if not (_mostly_equal(np.diff(dots[:, LEFT])) and _mostly_equal(dots[:, RIGHT] - dots[:, LEFT])):
                break
            lines.append(_dotted_line(dots, pieces[small], upright))
    return lines


def _mostly_equal(lengths: np.ndarray) -> bool:
    usual = np.sort(lengths)[len(lengths) // 2]
    return np.mean(abs(lengths - usual) <= IRREGULARITY[0] + IRREGULARITY[1] * usual) >= REGULAR


def _dotted_line(dots: np.ndarray, small: np.ndarray, upright: bool) -> Line:
    """Through `dots`, and on through all `small` pieces in line with them, which the signature may have cut off."""
    thickness = float(np.median(dots[:, BOTTOM] - dots[:, TOP]))
    slope, offset = baseline(*centres(dots))
    xs, ys = centres(small)
    dots = small[abs(ys - offset - slope * xs) <= thickness / 2 + 1]
    slope, offset = baseline(*centres(dots))
    columns = np.arange(dots[:, LEFT].min(), dots[:, RIGHT].max())
    return Line(
        upright=upright, start=int(columns[0]), centres=offset + slope * columns, thickness=thickness, dotted=True
    )
