"""Find lines of print: letters that line up more exactly than a hand would put them."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from sigtorch.imaging.forms.rows import OFF_LINE, baseline, centres, rows_of
from sigtorch.imaging.marks import Marks
from sigtorch.kernels.scan import AREA, BOTTOM, INKED, LEFT, RIGHT, ROW, START, STOP

MISSES = 2  # rows that are handwriting after all, before the search ends
SMALLEST_LETTER = 5, 0.015  # pixels high, and share of the largest piece; below that lie the crumbs of a dry pen
LETTER_FILL = 0.12  # of a letter's box
ROW_FILL, BOLD_FILL = 0.17, 0.3  # the mean of that: in the lightest type, and beyond most handwriting
WIDEST_LETTER = 4  # heights; blurred letters run together
LETTER_GAP = 2.5  # letters; a space, and a letter with a descender
CAPITAL = 1.7  # small letters' heights, at most
ASCENT, DESCENT = 1.15, 0.45  # of the tallest letter, above and below the line
USUAL_CAPITAL = 1.35  # small letters' heights, for a row whose tall letters are all joined to the signature
FEWEST_LETTERS, REGULAR_LETTERS, MANY_LETTERS = 4, 7, 10  # a hand seldom lines up seven, or ten tiny ones
ELSEWHERE = 0.5  # of the ink lies above a caption, or below it
SMALLER = 1.7  # a signature has a piece this much taller than its caption
LEVEL, SURELY_ALIGNED = 0.08, 6  # a few pieces line up by chance at some slope, so those must be about level
WHOLE = 0.9  # of all ink, for a short word that stands alone
JITTER = 0.35, 0.012  # pixels and share of its height that light type stands off its line, root mean square
TINY_LETTER = 9  # pixels, at which heights agree by chance
LARGE_LETTER = 30  # pixels, from which no scanner's blur accounts for an unsteady line
LOWEST_CAPITAL = 1.2  # small letters' heights; two heights closer than this are one uneven hand's


class Likeness(Enum):
    HAND = "handwriting"
    CAPTION = "print, if most ink lies to one side of it"
    PRINT = "print, whatever else there is"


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


def find_text(marks: Marks, *, fewest: int) -> list[TextRow]:
    """Rows in which at least `fewest` letters line up."""
    if len(marks.pieces) < fewest:
        return []
    free, is_print = _letter_like(marks), np.zeros(len(marks.pieces), bool)
    rows, misses = [], 0
    for members in rows_of(marks.pieces, free, fewest, LETTER_GAP, CAPITAL):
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
    slope, foot = baseline(centres(letters)[0], letters[:, BOTTOM])
    likeness = _likeness(marks, members, slope)
    if likeness is Likeness.HAND:
        return None
    height = max(heights.max(), USUAL_CAPITAL * heights.min())
    rises = foot + slope * (marks.runs[START] + marks.runs[STOP]) / 2 - marks.runs[ROW]
    is_above, is_below = rises > ASCENT * height + 1, rises < -DESCENT * height
    ink = marks.runs[INKED] * ~is_print[marks.labels]
    if likeness is Likeness.CAPTION and max(ink @ is_above, ink @ is_below) < ELSEWHERE * ink.sum():
        return None
    within = (np.bincount(marks.labels, is_above | is_below, len(is_print)) == 0) & (
        marks.heights >= heights.min() / CAPITAL
    )
    members = _side_by_side(marks.pieces, np.flatnonzero(within & ~is_print), members, LETTER_GAP * height)
    letters = marks.pieces[members]
    left, right = int(letters[:, LEFT].min()), int(letters[:, RIGHT].max())
    return TextRow(slope, foot, height, left, right, len(letters), letters[:, AREA].sum()), members


def _likeness(marks: Marks, members: np.ndarray, slope: float) -> Likeness:
    letters, heights = marks.pieces[members], marks.heights[members]
    fill = np.mean(letters[:, AREA] / (heights * marks.widths[members]))
    is_bold = fill >= BOLD_FILL
    if fill < ROW_FILL or not (is_bold or len(members) >= REGULAR_LETTERS):
        return Likeness.HAND
    alike = abs(heights[:, None] - heights) <= OFF_LINE[0] + OFF_LINE[1] * heights
    # Type has two heights: that of small letters, and that of capitals and ascenders.
    may_pair = (heights[:, None] == heights) | (heights[:, None] >= LOWEST_CAPITAL * heights)
    of_two_heights = (alike[:, None] | alike).sum(2)[may_pair].max()
    is_regular = of_two_heights >= (MANY_LETTERS if heights.min() < TINY_LETTER else REGULAR_LETTERS)
    is_lone_word = alike.all(1).any() and letters[:, AREA].sum() >= WHOLE * marks.pieces[:, AREA].sum()
    is_steady = np.std(letters[:, BOTTOM] - slope * centres(letters)[0]) <= JITTER[0] + JITTER[1] * heights.min()
    is_blurred_type = is_bold and heights.min() < LARGE_LETTER
    if (is_bold and is_lone_word) or (is_regular and (is_steady or is_blurred_type)):
        return Likeness.PRINT
    is_aligned = abs(slope) <= LEVEL or len(members) >= SURELY_ALIGNED
    is_small = marks.heights.max() >= SMALLER * heights.max()
    return Likeness.CAPTION if is_regular or (is_bold and is_small and is_aligned) else Likeness.HAND


def _side_by_side(pieces: np.ndarray, others: np.ndarray, members: np.ndarray, gap: float) -> np.ndarray:
    """The members, and those `others` that a chain of gaps no wider than `gap` joins to them."""
    while True:
        left, right = pieces[members, LEFT].min(), pieces[members, RIGHT].max()
        near = others[(pieces[others, RIGHT] >= left - gap) & (pieces[others, LEFT] <= right + gap)]
        if len(joined := np.union1d(members, near)) == len(members):
            return joined
        members = joined
