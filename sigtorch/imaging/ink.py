"""Find the signature in a scan: threshold, despeckle and crop."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sigtorch.errors import UnusableImage
from sigtorch.imaging.paper import even_paper
from sigtorch.kernels.components import label_runs
from sigtorch.kernels.jit import kernel
from sigtorch.kernels.scan import dark_runs, histogram, paint_runs, piece_boxes

INK = 128  # levels from here up are ink
MIN_CONTRAST = 10  # grey levels between paper and the threshold
MIN_EXTENT = 12  # pixels along the longest stroke
MAX_INK_ASPECT = 40
MAX_AREA = 4_000_000  # larger crops are reduced: no feature looks that closely

Box = tuple[int, int, int, int]  # top, bottom, left, right


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """What is taken away from a scan before its ink is cropped."""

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


def find_ink(grey: np.ndarray, cleaning: Cleaning = Cleaning(), *, despeckle: bool = True) -> Ink:
    found = _find(_read_only(even_paper(_read_only(grey))), despeckle and cleaning.despeckle)
    top, bottom, left, right = found[3]
    ink = Ink(*found[:3], (left, top, right - left, bottom - top))
    if not ink.pixels.size:
        raise UnusableImage("all black" if grey.mean() < 32 else "blank: no stroke stands out from the paper")
    height, width = ink.pixels.shape
    if max(height, width) > MAX_INK_ASPECT * min(height, width):
        raise UnusableImage(f"no signature: the ink is a straight line of {width}x{height} pixels")
    if height * width > MAX_AREA:
        reduced = Image.fromarray(ink.pixels).reduce(math.ceil(math.sqrt(height * width / MAX_AREA)))
        return Ink(np.array(reduced), ink.paper, ink.contrast, ink.box)
    return ink


def _read_only(grey: np.ndarray) -> np.ndarray:
    """Numba would compile again for each layout of array, and for writable ones."""
    grey = np.ascontiguousarray(grey).view()
    grey.flags.writeable = False
    return grey


@kernel
def _find(grey: np.ndarray, despeckle: bool) -> tuple[np.ndarray, int, int, Box]:
    """The fields of `Ink`; no pixels if there is none. One call, since threads queue for the GIL after each."""
    pixels, best_paper, contrast = np.zeros((0, 0), np.uint8), 0, 0
    box = best_box = 0, grey.shape[0], 0, grey.shape[1]
    for attempt in range(2):
        paper, faint, firm = _levels(histogram(grey, *box))
        # Margins may be another white than the paper under the signature, so look again if its box says so.
        if firm < 0 or (attempt and not best_paper != paper > 0.7 * best_paper):
            break
        runs = dark_runs(grey, paper - faint, paper - firm)
        labels = label_runs(runs[0], runs[1], runs[2])
        kept, box = _signature_pieces(piece_boxes(runs, labels), despeckle)
        if box[1] == 0:
            break
        tones = np.array([min(max((paper - level) * INK // firm, 0), 255) for level in range(256)])
        pixels, best_paper, contrast = paint_runs(grey, runs, kept[labels], tones, box), paper, 2 * firm
        best_box = box
    return pixels, best_paper, contrast, best_box


@kernel
def _quantile(counts: np.ndarray, share: float) -> int:
    return int(np.searchsorted(np.cumsum(counts), share * counts.sum()))


@kernel
def _levels(counts: np.ndarray) -> tuple[int, int, int]:
    """The paper's level, and how much darker a pixel must be to join a stroke (faint) and to be ink (firm).

    The criterion is Otsu's in the limit of endless margins, where the amount of paper cannot move it.
    """
    paper = _quantile(counts, 0.5)
    # About one standard deviation. Ink widens the darker side, and white clips the lighter one.
    darker, lighter = paper - _quantile(counts, 0.3), _quantile(counts, 0.7) - paper
    noise = 2 * (darker if paper + lighter == 255 else min(lighter, darker + 1))
    floor = max(MIN_CONTRAST, 4 * noise)
    pixels, total, best, depth = 0, 0.0, 0.0, 0.0
    for darkness in range(paper, floor - 1, -1):
        pixels += counts[paper - darkness]
        total += counts[paper - darkness] * darkness
        if pixels and total * total / pixels > best:
            best, depth = total * total / pixels, total / pixels
    if depth < 1.3 * floor:  # the tail of the noise hugs the floor, and ink doesn't
        return paper, -1, -1
    firm = max(floor, round(depth / 2))
    return paper, max(firm // 2, 3 * floor // 4), firm


@kernel
def _is_ruled(height: int, width: int, area: int) -> bool:
    """Straighter than a hand draws: the remains of a form's box or a scanner's edge."""
    return max(height, width) >= 25 * min(height, width) and area >= 0.45 * height * width


@kernel
def _signature_pieces(pieces: np.ndarray, despeckle: bool) -> tuple[np.ndarray, Box]:
    """Which components belong to the signature, and its box; an empty box if there is none.

    The box starts at the major strokes and grows to nearby minor ones. Dots and ruled lines never widen it.
    """
    tops, bottoms, lefts, rights, areas = pieces[0], pieces[1], pieces[2], pieces[3], pieces[4]
    labels = [label for label in range(len(areas)) if areas[label]]
    kept, extents = np.zeros(len(areas), np.bool_), np.zeros(len(areas), np.int64)
    strokes = []
    for label in labels:
        height, width = bottoms[label] - tops[label], rights[label] - lefts[label]
        extent = extents[label] = 0 if _is_ruled(height, width, areas[label]) else max(height, width)
        if extent >= 4 * MIN_EXTENT or (extent >= MIN_EXTENT and areas[label] < 0.6 * extent**2):
            strokes.append(label)
    total, largest = 0, 0
    for label in strokes:
        total, largest = total + areas[label], max(largest, areas[label])
    if largest <= 0.005 * areas.sum():
        return kept, (0, 0, 0, 0)
    joining = [label for label in strokes if areas[label] >= min(0.04 * total, largest)] if despeckle else labels
    top, bottom, left, right = tops[joining[0]], 0, lefts[joining[0]], 0
    while joining:
        for label in joining:
            top, bottom = min(top, tops[label]), max(bottom, bottoms[label])
            left, right = min(left, lefts[label]), max(right, rights[label])
            kept[label] = True
        size = max(bottom - top, right - left)
        joining = [
            label
            for label in labels
            if not kept[label]
            and areas[label] >= 0.004 * total
            and extents[label] >= 0.03 * size
            and max(tops[label] - bottom, top - bottoms[label], lefts[label] - right, left - rights[label]) < size / 4
        ]
    for label in labels:
        inside = tops[label] >= top and bottoms[label] <= bottom and lefts[label] >= left and rights[label] <= right
        kept[label] |= inside and areas[label] >= max(4, 0.002 * total)
    return kept, (top, bottom, left, right)
