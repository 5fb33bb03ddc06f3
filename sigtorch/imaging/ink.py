"""Find the signature in a scan: even the paper, tell ink from it, take the form away, and crop."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sigtorch.imaging.forms import Form, without_form
from sigtorch.imaging.levels import INK
from sigtorch.imaging.marks import Marks, find_marks
from sigtorch.imaging.paper import even_paper
from sigtorch.imaging.refusals import refuse_all_but_one_signature, refuse_blank, refuse_page
from sigtorch.kernels.scan import AREA

__all__ = ["INK", "Cleaning", "Ink", "find_ink", "removed_marks"]

MAX_AREA = 4_000_000  # larger crops are reduced: no feature looks that closely


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """What is taken away from a scan before its ink is cropped. Neither changes which scans are refused."""

    despeckle: bool = True  # specks and distant blots
    forms: bool = True  # boxes, lines and print


@dataclass(frozen=True)
class Ink:
    """`pixels` is the uint8 crop: 0 is paper, `INK` the threshold, and 255 the scan's mean ink or darker.

    So paper colour, ink colour and margins are gone from it. `paper` and `contrast` say what they were.
    """

    pixels: np.ndarray
    paper: int
    contrast: int
    box: tuple[int, int, int, int]  # x, y, width and height in the scan


def find_ink(grey: np.ndarray, cleaning: Cleaning = Cleaning()) -> Ink:
    """Raises `UnusableImage` unless the uint8 scan holds one signature."""
    marks = find_marks(even_paper(grey))
    if marks is None:
        refuse_blank(grey, Form([], []))
    refuse_page(marks)
    handwriting, form = without_form(marks)
    if handwriting is None or handwriting.bounds is None:
        refuse_blank(grey, form)
    refuse_all_but_one_signature(handwriting, form)

    wanted: Marks | None = handwriting if cleaning.forms else marks
    if wanted and not cleaning.despeckle:
        wanted = find_marks(wanted.grey, despeckle=False)
    if wanted is None or wanted.bounds is None:
        refuse_blank(grey, form)
    top, bottom, left, right = wanted.bounds
    pixels = _within_limit(wanted.paint(wanted.kept, wanted.bounds))
    return Ink(pixels, wanted.levels.paper, 2 * wanted.levels.firm, (left, top, right - left, bottom - top))


def removed_marks(grey: np.ndarray, ink: Ink) -> np.ndarray:
    """A mask of the scan's marks that are no part of its `ink`."""
    marks = find_marks(even_paper(grey))
    if marks is None:
        return np.zeros(grey.shape, bool)
    removed = marks.paint(marks.pieces[:, AREA] > 0, marks.canvas) > 0
    x, y, width, height = ink.box
    removed[y : y + height, x : x + width] &= np.asarray(Image.fromarray(ink.pixels).resize((width, height))) == 0
    return removed


def _within_limit(pixels: np.ndarray) -> np.ndarray:
    if pixels.size <= MAX_AREA:
        return pixels
    return np.array(Image.fromarray(pixels).reduce(math.ceil(math.sqrt(pixels.size / MAX_AREA))))
