"""Small or blurred print, whose letters have run together into words."""

import numpy as np

from sigtorch.imaging.forms.rows import OFF_LINE, baseline
from sigtorch.imaging.forms.text import FEWEST_LETTERS, REGULAR_LETTERS, SMALLEST_LETTER, TextRow, find_text
from sigtorch.imaging.levels import INK
from sigtorch.imaging.marks import Marks, marks_at
from sigtorch.kernels.scan import AREA

WORD_SHAPE = 2.2, 0.25  # least width in heights, and least fill, of the box round a word that may be tilted
SMALLER = 2.5  # the signature's tallest piece is at least this many times as tall as the type
SHORTEST_SHARE = 0.08  # of the ink's longer side; less is a dash, or a crumb of a dry pen
SHORTEST = 3.2  # heights of the type; about five letters
TALL = 0.9  # the quantile of the columns' heights that is the tall letters'
ON_LINE = 0.55  # of a printed word's columns end on its baseline; a written one touches it at a few
DENSE = 0.4  # of the word's band is ink
STEMS = 0.9  # strokes that the middle of a word crosses, for each height of its length
MOST_WORDS = 40


def find_words(marks: Marks) -> list[TextRow]:
    heights, widths = marks.heights, marks.widths
    is_word = (widths >= WORD_SHAPE[0] * heights) & (marks.pieces[:, AREA] >= WORD_SHAPE[1] * heights * widths)
    is_word &= (widths >= SHORTEST_SHARE * marks.size) & (2 * heights <= heights.max())
    if not is_word.any():
        return []
    # Letters that touch only by their blurred edges come apart at the firm threshold.
    sharper = marks_at(marks.grey, marks.levels._replace(faint=marks.levels.firm))
    words = (_as_word(marks, index) for index in is_word.nonzero()[0][:MOST_WORDS])
    return find_text(sharper, fewest=REGULAR_LETTERS) or [word for word in words if word]


def _as_word(marks: Marks, index: int) -> TextRow | None:
    top, bottom, left, right, area = marks.pieces[index].tolist()
    ink = marks.paint(np.arange(len(marks.pieces)) == index, (top, bottom, left, right)) >= INK
    xs = np.flatnonzero(ink.any(0))
    heads, feet = ink.argmax(0)[xs], len(ink) - ink[::-1].argmax(0)[xs]
    slope, foot = baseline(xs, feet)
    foot += np.median(feet - foot - slope * xs)
    height, length = np.sort(foot + slope * xs - heads)[int(TALL * len(xs))], right - left
    if not SMALLEST_LETTER[0] - 1 <= height <= min(length / SHORTEST, marks.heights.max() / SMALLER):
        return None
    on_line = abs(feet - foot - slope * xs) <= OFF_LINE[0] + OFF_LINE[1] * height
    columns = np.arange(length)
    middle = ink[(foot + slope * columns - height / 3).astype(int).clip(0, len(ink) - 1), columns]
    stems = np.count_nonzero(middle[1:] > middle[:-1]) + middle[0]
    if (
        on_line.mean() < ON_LINE
        or area < DENSE * length * height
        or stems < max(FEWEST_LETTERS, STEMS * length / height)
    ):
        return None
    return TextRow(slope, top + foot - slope * left, height + 1, left, right, round(length / height), area)
