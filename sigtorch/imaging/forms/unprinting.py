"""Erase a line of print from a scan, and leave the strokes that run through it."""

from functools import reduce

import numpy as np

from sigtorch.imaging.forms.lines import straightened
from sigtorch.imaging.forms.text import ASCENT, DESCENT, TextRow
from sigtorch.imaging.levels import Levels
from sigtorch.imaging.marks import Marks, stroke_width
from sigtorch.kernels.scan import dilated

SPACE = 1.3  # of the tall letters' height: the widest gap between words
HALO = 3  # pixels of blur round a letter
DIRECTIONS = 12  # so a stroke may turn by 15 degrees at a time
SEGMENT = 0.4  # of the tall letters' height, to each side: a letter's curves hold no straight piece so long
BOLD_SEGMENT = 2.2  # or of their strokes' width
THIN = 2.5  # pixels
LARGEST_TYPE = 32  # pixels; larger print is traced on a coarser copy


def erase_text(marks: Marks, rows: list[TextRow]) -> np.ndarray:
    """The scan without these rows."""
    grey = marks.grey.copy()
    for row in rows:
        _erase_row(grey, marks.levels, row)
    return grey


def _erase_row(grey: np.ndarray, levels: Levels, row: TextRow) -> None:
    xs = _columns(grey, levels, row)
    half = round((ASCENT + DESCENT) / 2 * row.height) + 1
    centres = row.foot + row.slope * xs - (ASCENT - DESCENT) / 2 * row.height
    reach = half + round(2 * SEGMENT * row.height)
    ink = straightened(grey, levels.paper, int(xs[0]), centres, reach) <= levels.paper - levels.faint
    offsets = np.arange(-reach, reach + 1)[:, None]
    in_row, rows = abs(offsets) <= half, np.rint(centres).astype(int) + offsets
    step = int(row.height // LARGEST_TYPE) + 1
    strokes = _strokes_from_outside(_widened(ink, step // 2)[::step, ::step], in_row[::step], row.height / step)
    strokes = _widened(strokes.repeat(step, 0).repeat(step, 1)[: len(ink), : len(xs)], step)
    y, x = np.nonzero(in_row & ~strokes & (rows >= 0) & (rows < len(grey)))
    grey[rows[y, x], xs[x]] = levels.paper


def _columns(grey: np.ndarray, levels: Levels, row: TextRow) -> np.ndarray:
    """Those of the row, and of the ink that goes on from its ends: letters that the signature has joined together."""
    xs = np.arange(grey.shape[1])
    body = straightened(grey, levels.paper, 0, row.foot + row.slope * xs - row.height / 3, round(row.height / 3))
    is_inked = body.min(0) <= levels.paper - levels.faint
    is_inked[row.left : row.right] = True
    inked = xs[is_inked]
    words = np.split(inked, np.flatnonzero(np.diff(inked) > SPACE * row.height) + 1)
    first, last = next((word[0], word[-1]) for word in words if word[-1] >= row.left)
    return xs[max(0, first - HALO) : last + HALO + 1]


def _widened(mask: np.ndarray, reach: int) -> np.ndarray:
    return dilated(np.ascontiguousarray(mask, np.uint8), reach).view(bool)


def _strokes_from_outside(ink: np.ndarray, in_row: np.ndarray, height: float) -> np.ndarray:
    """The ink that can be reached from outside the row without a sharp turn: letters branch off at an angle."""
    if not (ink & ~in_row).any():
        return np.zeros_like(ink)
    # A thin and ragged stroke is widened, so that it holds straight segments too. Bold letters hold longer ones.
    loose = ink | np.roll(ink, 1, 0) | np.roll(ink, 1, 1) if stroke_width(ink & ~in_row) < THIN else ink
    half = round(max(SEGMENT * height, BOLD_SEGMENT * stroke_width(loose & in_row)))
    along = np.zeros(ink.shape, np.uint16)  # a bit for each direction
    for turn in range(DIRECTIONS):
        along |= _on_segments(loose, np.pi * turn / DIRECTIONS, half) * np.uint16(1 << turn)
    reached, count = along * ~in_row, -1
    while count < (count := int(np.bitwise_count(reached).sum())):
        for _ in range(half):
            reached[1:] |= reached[:-1]
            reached[:-1] |= reached[1:]
            reached[:, 1:] |= reached[:, :-1]
            reached[:, :-1] |= reached[:, 1:]
            reached &= along
        last = DIRECTIONS - 1  # which is next to the first
        reached |= (reached << 1 | reached >> 1 | reached << last | reached >> last) & along
    return (reached != 0) & ink


def _on_segments(mask: np.ndarray, angle: float, half: int) -> np.ndarray:
    """The opening by a straight segment: each pixel that lies on one which fits inside the mask."""
    steps = np.rint(np.arange(-half, half + 1)[:, None] * (np.sin(angle), np.cos(angle))).astype(int) + half
    height, width = mask.shape
    padded = np.zeros((height + 2 * half, width + 2 * half), bool)
    for combine in (np.logical_and, np.logical_or):
        padded[half : half + height, half : half + width] = mask
        mask = reduce(combine, [padded[y : y + height, x : x + width] for y, x in steps.tolist()])
    return mask
