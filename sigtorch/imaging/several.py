"""Tell several signatures from one that has several words or lines."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sigtorch.imaging.marks import Marks
from sigtorch.kernels.scan import AREA, BOTTOM, LEFT, RIGHT, TOP, run_spread

WRITING = 0.02, 0.1  # of the largest piece's ink and of its size; smaller ones are dust, and bridge no gap
WRITING_ASPECT = 15  # longer pieces are underlines, or what is left of a form
SCATTERED_PIECES, SCATTER = 6, 3.2  # so many, spread this many times wider than the broadest, are a crowded sheet

JOINED = 0.25  # of a word's width; letters this near belong to it
COMPARABLE = 0.25  # of the fullest band's ink and of its depth: less is a flourish or an initial
MOST_LINES = 2  # of writing in one signature
MOST_WORDS, WORD_ASPECT = 3, 2.5  # that stand apart, and are this many times as wide as high
# Gaps, in depths of the deepest band:
ONE_ABOVE_ANOTHER = 0.8
SIDE_BY_SIDE = 1.5
GUTTER = 0.25  # between the rows and the columns of a sheet
WIDEST_SPACE = 4  # between two words, in the writing's height


class Bands(NamedTuple):
    """Writing as seen along one axis: strips of comparable ink with paper between them."""

    gaps: list[int]
    depth: int  # of the deepest
    span: int  # of all


def are_several(marks: Marks, is_mark: np.ndarray) -> bool:
    """Signatures apart leave a band of paper between them; crowded ones spread much wider than any of their strokes."""
    areas, heights, widths = marks.pieces[:, AREA], marks.heights, marks.widths
    longer, shorter = np.maximum(heights, widths), np.minimum(heights, widths)
    is_writing = is_mark & (longer <= WRITING_ASPECT * shorter)
    if np.count_nonzero(is_writing) < 2:
        return False
    largest = (areas * is_writing).argmax()
    is_writing &= (areas >= WRITING[0] * areas[largest]) & (longer >= WRITING[1] * longer[largest])
    pieces = marks.pieces[is_writing].tolist()
    if len(pieces) >= SCATTERED_PIECES:
        _, _, breadth = run_spread(marks.runs, is_writing[marks.labels])
        if breadth > SCATTER * shorter[is_writing].max():
            return True
    return _stand_apart(_bands(pieces, TOP, BOTTOM, joined=0), _bands(pieces, LEFT, RIGHT, JOINED))


def _stand_apart(lines: Bands, words: Bands) -> bool:
    line_gap, word_gap = max(lines.gaps, default=0), max(words.gaps, default=0)
    # The words of a signature that lies on its side are bands too, but deeper than they are wide.
    is_upright = words.span >= lines.depth
    return (
        line_gap > (ONE_ABOVE_ANOTHER if is_upright else SIDE_BY_SIDE) * lines.depth
        or (is_upright and len(lines.gaps) >= MOST_LINES)
        or (line_gap > GUTTER * lines.depth and bool(words.gaps))
        or word_gap > min(SIDE_BY_SIDE * words.depth, WIDEST_SPACE * lines.span)
        or (
            sum(gap > GUTTER * words.depth for gap in words.gaps) >= MOST_WORDS
            and words.depth >= WORD_ASPECT * lines.span
        )
    )


def _bands(pieces: list[list[int]], start: int, stop: int, joined: float) -> Bands:
    bands: list[tuple[int, int, int]] = []  # start, stop and ink
    for first, last, ink in sorted((piece[start], piece[stop], piece[AREA]) for piece in pieces):
        if bands and first - bands[-1][1] <= joined * (bands[-1][1] - bands[-1][0]):
            before = bands.pop()
            first, last, ink = before[0], max(before[1], last), before[2] + ink
        bands.append((first, last, ink))
    depth, most = max(last - first for first, last, _ in bands), max(ink for _, _, ink in bands)
    full = [i for i, (first, last, ink) in enumerate(bands) if min((last - first) / depth, ink / most) >= COMPARABLE]
    spaces = [after[0] - before[1] for before, after in pairwise(bands)]
    return Bands([max(spaces[first:last]) for first, last in pairwise(full)], depth, bands[-1][1] - bands[0][0])
