"""All that stands out from a scan's paper, as connected pieces, and which of those make up the signature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sigtorch.imaging.levels import Levels, find_levels
from sigtorch.kernels.components import label_runs
from sigtorch.kernels.jit import brief_kernel
from sigtorch.kernels.scan import (
    AREA,
    BOTTOM,
    LEFT,
    RIGHT,
    ROW,
    START,
    STOP,
    TOP,
    Bounds,
    dark_runs,
    histogram,
    paint_runs,
    piece_boxes,
)

STILL_PAPER = 0.7  # of the margins' level; a signature's box that is darker than this is filled with ink

SHORTEST_STROKE = 12  # pixels
LONGEST_BLOT = 48  # pixels; a shorter piece is a stroke only if it is thin
BLOT_FILL = 0.6  # of the square on a piece's longer side
RULED_ASPECT, RULED_FILL = 25, 0.45  # a piece so long and so full is straighter than a hand draws
LEAST_STROKE = 0.005  # of all ink; if the largest stroke has less, the scan holds only dust

# Shares of the strokes' ink:
MAJOR = 0.04  # part of the signature wherever it lies
MINOR = 0.004  # part of it if near enough and long enough
DOT = 0.002  # kept inside its box
SMALLEST_DOT = 4  # pixels
# Shares of the signature's longer side:
NEAR = 0.25
LONG_ENOUGH = 0.03


@dataclass(frozen=True)
class Marks:
    grey: np.ndarray  # on even paper
    levels: Levels
    runs: np.ndarray  # (4, runs), as `dark_runs` gives them
    labels: np.ndarray  # each run's piece
    pieces: np.ndarray  # (pieces, 5)
    kept: np.ndarray  # for each piece, whether it belongs to the signature
    bounds: Bounds | None  # the signature's; None if no piece is a stroke

    @cached_property
    def heights(self) -> np.ndarray:
        return self.pieces[:, BOTTOM] - self.pieces[:, TOP]

    @cached_property
    def widths(self) -> np.ndarray:
        return self.pieces[:, RIGHT] - self.pieces[:, LEFT]

    @property
    def canvas(self) -> Bounds:
        return 0, len(self.grey), 0, self.grey.shape[1]

    @cached_property
    def spread(self) -> Bounds:
        """The bounds of the signature and of all long pieces, or failing those of the scan."""
        return self.bounds_of(self.kept | (np.maximum(self.heights, self.widths) >= LONGEST_BLOT)) or self.canvas

    @cached_property
    def size(self) -> int:
        top, bottom, left, right = self.spread
        return max(bottom - top, right - left)

    def bounds_of(self, wanted: np.ndarray) -> Bounds | None:
        pieces = self.pieces[wanted]
        if not len(pieces):
            return None
        low, high = np.minimum.reduce(pieces).tolist(), np.maximum.reduce(pieces).tolist()
        return low[TOP], high[BOTTOM], low[LEFT], high[RIGHT]

    def paint(self, wanted: np.ndarray, bounds: Bounds) -> np.ndarray:
        """The wanted pieces as tones, cropped."""
        return paint_runs(self.grey, self.runs, wanted[self.labels], self.levels.tones(), bounds)


def find_marks(grey: np.ndarray, *, despeckle: bool = True) -> Marks | None:
    """`grey` is read-only and on even paper. None if it is blank."""
    levels = find_levels(histogram(grey, (0, len(grey), 0, grey.shape[1])))
    if levels is None:
        return None
    marks = marks_at(grey, levels, despeckle=despeckle)
    if marks.bounds is None:
        return marks
    # Margins may be another white than the paper under the signature, which is the one that counts.
    inner = find_levels(histogram(grey, marks.bounds))
    if inner is None or inner.paper == levels.paper or inner.paper <= STILL_PAPER * levels.paper:
        return marks
    closer = marks_at(grey, inner, despeckle=despeckle)
    return closer if closer.bounds else marks


def marks_at(grey: np.ndarray, levels: Levels, *, despeckle: bool = True) -> Marks:
    runs = dark_runs(grey, levels.paper - levels.faint, levels.paper - levels.firm)
    labels, pieces = piece_boxes(runs, label_runs(runs[ROW], runs[START], runs[STOP]))
    extents, kept = np.empty(len(pieces), np.int64), np.empty(len(pieces), bool)
    total = _major_strokes(pieces, extents, kept)
    if total and not despeckle:
        kept = pieces[:, AREA] > 0
    return Marks(grey, levels, runs, labels, pieces, kept, _grow(pieces, extents, total, kept) if total else None)


def stroke_width(mask: np.ndarray) -> float:
    """Twice the ink's area over its outline, which is pi / 4 of the edges between pixels (Cauchy and Crofton)."""
    edges = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return float(2 * np.count_nonzero(mask) / max(edges * np.pi / 4, 1))


@brief_kernel
def _major_strokes(pieces: np.ndarray, extents: np.ndarray, kept: np.ndarray) -> int:
    """Flag them in `kept`, and write each piece's longer side, or 0 if it is ruled. Returns the ink of all strokes."""
    everything, total, largest = 0, 0, 0
    for index in range(len(pieces)):
        height, width = pieces[index, BOTTOM] - pieces[index, TOP], pieces[index, RIGHT] - pieces[index, LEFT]
        area, extent = pieces[index, AREA], max(height, width)
        if extent >= RULED_ASPECT * min(height, width) and area >= RULED_FILL * height * width:
            extent = 0
        is_stroke = extent >= LONGEST_BLOT or (extent >= SHORTEST_STROKE and area < BLOT_FILL * (extent * extent))
        extents[index], kept[index], everything = extent, is_stroke, everything + area
        if is_stroke:
            total, largest = total + area, max(largest, area)
    is_dust = largest <= LEAST_STROKE * everything
    for index in range(len(pieces)):
        area = pieces[index, AREA]
        kept[index] = kept[index] and not is_dust and (area >= MAJOR * total or area == largest)
    return 0 if is_dust else total


@brief_kernel
def _grow(pieces: np.ndarray, extents: np.ndarray, total: int, kept: np.ndarray) -> Bounds:
    """Add to `kept` the minor pieces near it until there are no more, and then the dots inside its bounds.

    So dots and ruled lines never widen the box.
    """
    top, bottom, left, right, growing = 1 << 30, 0, 1 << 30, 0, True
    while growing:
        for index in range(len(pieces)):
            if kept[index]:
                top, bottom = min(top, pieces[index, TOP]), max(bottom, pieces[index, BOTTOM])
                left, right = min(left, pieces[index, LEFT]), max(right, pieces[index, RIGHT])
        size, growing = max(bottom - top, right - left), False
        for index in range(len(pieces)):
            piece = pieces[index]
            gap = max(max(piece[TOP] - bottom, top - piece[BOTTOM]), max(piece[LEFT] - right, left - piece[RIGHT]))
            is_minor = piece[AREA] >= MINOR * total and extents[index] >= LONG_ENOUGH * size
            if is_minor and gap < NEAR * size and not kept[index]:
                kept[index] = growing = True
    for index in range(len(pieces)):
        piece = pieces[index]
        is_inside = piece[TOP] >= top and piece[BOTTOM] <= bottom and piece[LEFT] >= left and piece[RIGHT] <= right
        if is_inside and piece[AREA] >= SMALLEST_DOT and piece[AREA] >= DOT * total:
            kept[index] = True
    return top, bottom, left, right
