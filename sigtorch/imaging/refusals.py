"""What isn't one signature is refused, with what to do about it. Each function raises `UnusableImage` or returns."""

from itertools import compress, pairwise
from typing import NoReturn

import numpy as np

from sigtorch.errors import UnusableImage
from sigtorch.imaging.forms import Form
from sigtorch.imaging.marks import AREA, BOTTOM, LEFT, RIGHT, TOP, Marks
from sigtorch.kernels.scan import run_spread

GIVE_BOX = "give the signature's box, as x,y,width,height in a manifest or with --box"
PAGE = f"a page, not one signature: {GIVE_BOX}"
SEVERAL = f"several signatures or pieces of writing: split a sheet with `sigtorch cut`, or {GIVE_BOX}"

BLACK = 32  # the mean grey level of a scan that was never lit

SMALLEST_MARK = 6, 15  # pixels high and pixels of ink; less is dust
DOT_FILL = 0.7  # of its box; a mark so solid is a dot or a blot
CROWD = 200  # marks; the most broken signatures have about 100
SMALL_MARK, SMALL_SHARE = 0.05, 0.4  # on a page, marks below this share of its side hold this share of the ink
STRAY_MARKS = 100  # left outside the signature once the form has gone
CHART_LINES, CHART_MARKS = 20, 70  # so many of both are a table or a chart, and not squared paper
MOST_LETTERS = 160  # a closing, a name, a title and an address
FAR, MOST_FAR_LETTERS = 0.5, 30  # print this many signature lengths away: a scanner app's footer, and no more
BESIDE_PRINT = 1.7, 0.5  # what is no taller than this many letters, with less than this share of the ink, is print too

SOLID = 0.75  # of a rectangle with the same spread; the boldest signatures fill half of it
LINE_ASPECT = 8  # a solid mark that is longer than this is called a line
MAX_ASPECT = 40
SMALLEST_AREA = 2500  # pixels in the signature's box: 23 by 7 mm at 100 dpi

WRITING = 0.02  # of the largest piece's ink; smaller ones don't bridge a gap
WRITING_ASPECT = 15  # longer pieces are underlines, or what is left of a form
COMPARABLE = 0.25  # of the fullest band's ink and of its depth: less is a flourish or an initial
JOINED = {TOP: 0, LEFT: 0.3}  # of a band's depth; letters this near are one word
WIDE_GAP = {TOP: 0.8, LEFT: 1.5}  # between two signatures, in their own heights or widths
MOST_BANDS = 3  # lines of writing in one signature, or words that stand well apart
WELL_APART = {TOP: 0, LEFT: 0.6}
SCATTERED_PIECES = 6
LARGER = 0.75  # the quantile, by ink, of a larger piece's size
SCATTER = 5  # the narrower side of all writing, in such sizes; signatures stay near 1


def refuse_blank(grey: np.ndarray, form: Form) -> NoReturn:
    if form.text:
        raise UnusableImage("no signature: only printed text")
    if form.lines:
        raise UnusableImage("no signature: only a straight line or an empty box")
    raise UnusableImage("all black" if grey.mean() < BLACK else "blank: no stroke stands out from the paper")


def refuse_page(marks: Marks) -> None:
    """The quick look, which spares taking a whole page apart."""
    if len(marks.pieces) >= CROWD:
        areas = marks.pieces[:, AREA]
        small = _is_mark(marks) & (marks.heights <= SMALL_MARK * max(marks.grey.shape))
        if np.count_nonzero(small) >= CROWD and areas[small].sum() >= SMALL_SHARE * areas.sum():
            raise UnusableImage(PAGE)


def refuse_all_but_one_signature(marks: Marks, form: Form) -> None:
    """`marks` are what is left without the `form`, and have bounds."""
    _refuse_print(marks, form)
    area, length, breadth = run_spread(marks.runs, marks.kept[marks.labels])
    _refuse_several(marks)
    height, width = _shape(marks)
    is_solid = area >= SOLID * length * breadth
    if length > (LINE_ASPECT if is_solid else MAX_ASPECT) * breadth:
        raise UnusableImage(f"no signature: the ink is a straight line of {width}x{height} pixels")
    if height * width < SMALLEST_AREA:
        raise UnusableImage(
            f"too small to judge: the ink is {width}x{height} pixels. Scan it larger, at 200 dpi or more"
        )
    if is_solid:
        raise UnusableImage(f"no signature: the ink is a solid patch of {width}x{height} pixels")


def _shape(marks: Marks) -> tuple[int, int]:
    top, bottom, left, right = marks.bounds or marks.canvas
    return bottom - top, right - left


def _is_mark(marks: Marks) -> np.ndarray:
    areas = marks.pieces[:, AREA]
    is_dust = (marks.heights < SMALLEST_MARK[0]) | (areas < SMALLEST_MARK[1])
    return ~is_dust & (areas < DOT_FILL * marks.heights * marks.widths)


def _refuse_print(marks: Marks, form: Form) -> None:
    top, bottom, left, right = marks.bounds or marks.canvas
    if len(marks.pieces) >= CHART_MARKS:
        pieces = marks.pieces[_is_mark(marks)]
        inside = (pieces[:, BOTTOM] > top) & (pieces[:, TOP] < bottom)
        inside &= (pieces[:, RIGHT] > left) & (pieces[:, LEFT] < right)
        if np.count_nonzero(~inside) >= STRAY_MARKS or len(pieces) >= (
            CHART_MARKS if len(form.lines) >= CHART_LINES else 2 * CROWD
        ):
            raise UnusableImage(PAGE)
    if not form.text:
        return
    far_letters = 0
    for row in form.text:
        y = row.foot + row.slope * (row.left + row.right) / 2
        if max(top - y, y - bottom, left - row.right, row.left - right) > FAR * max(_shape(marks)):
            far_letters += row.letters
    tallest, printed = max(row.height for row in form.text), sum(row.ink for row in form.text)
    if sum(row.letters for row in form.text) > MOST_LETTERS:
        raise UnusableImage(PAGE)
    is_low = marks.heights[marks.kept].max() <= BESIDE_PRINT[0] * tallest
    if is_low and marks.pieces[marks.kept, AREA].sum() < BESIDE_PRINT[1] * printed:
        refuse_blank(marks.grey, form)
    if far_letters > MOST_FAR_LETTERS:
        raise UnusableImage(PAGE)


def _refuse_several(marks: Marks) -> None:
    """Signatures apart leave a band of paper between them; crowded ones spread much wider than any of their strokes."""
    areas, extents = marks.pieces[:, AREA], np.maximum(marks.heights, marks.widths)
    is_writing = extents <= WRITING_ASPECT * np.minimum(marks.heights, marks.widths)
    is_writing &= areas >= WRITING * areas[is_writing].max(initial=0)
    is_writing &= marks.kept | _is_mark(marks)
    pieces = marks.pieces[is_writing].tolist()
    if len(pieces) > 1 and (_are_apart(pieces, TOP, BOTTOM) or _are_apart(pieces, LEFT, RIGHT)):
        raise UnusableImage(SEVERAL)
    if len(pieces) >= SCATTERED_PIECES:
        top, bottom, left, right = marks.bounds_of(is_writing) or marks.canvas
        larger = np.quantile(extents[is_writing], LARGER, weights=areas[is_writing], method="inverted_cdf")
        if min(bottom - top, right - left) > SCATTER * larger:
            raise UnusableImage(SEVERAL)


def _are_apart(pieces: list[list[int]], start: int, stop: int) -> bool:
    """Whether the pieces fall into bands, along one axis, that are too many or too far apart."""
    bands: list[list[int]] = []  # start, stop and ink
    for piece in sorted(pieces, key=lambda piece: piece[start]):
        if bands and piece[start] - bands[-1][1] <= JOINED[start] * (bands[-1][1] - bands[-1][0]):
            bands[-1][1:] = max(bands[-1][1], piece[stop]), bands[-1][2] + piece[AREA]
        else:
            bands.append([piece[start], piece[stop], piece[AREA]])
    depth, ink = max(last - first for first, last, _ in bands), max(band[2] for band in bands)
    full = [band[1] - band[0] >= COMPARABLE * depth and band[2] >= COMPARABLE * ink for band in bands]
    gaps = [(after[0] - before[1]) / depth for before, after in pairwise(compress(bands, full))]
    return sum(gap > WELL_APART[start] for gap in gaps) >= MOST_BANDS or max(gaps, default=0) > WIDE_GAP[start]
