"""What isn't one signature is refused, with what to do about it. Each function raises `UnusableImage` or returns."""

from typing import NoReturn

import numpy as np

from sigtorch.errors import UnusableImage
from sigtorch.imaging.forms import Form
from sigtorch.imaging.marks import Marks
from sigtorch.imaging.several import are_several
from sigtorch.kernels.scan import AREA, BOTTOM, LEFT, RIGHT, TOP, run_spread

GIVE_BOX = "give the signature's box, as x,y,width,height in a manifest or with --box"
PAGE = f"a page, not one signature: {GIVE_BOX}"
SEVERAL = f"several signatures or pieces of writing: split a sheet with `sigtorch cut`, or {GIVE_BOX}"

BLACK = 32  # the mean grey level of a scan that was never lit

SMALLEST_MARK = 6, 15  # pixels high and pixels of ink; less is dust
DOT_FILL = 0.7  # of its box; a mark so solid is a dot or a blot
CROWD = 200  # marks; the most broken signatures have about 100
SMALL_MARK, SMALL_SHARE = 0.05, 0.4  # on a page, marks below this share of its side hold this share of the ink
STRAY_MARKS = 100  # left outside the signature once the form has gone
CHART_LINES, CHART_MARKS = 8, 90  # so many of both are a table or a chart, and not squared paper
MOST_LETTERS = 160  # a closing, a name, a title and an address
FAR, MOST_FAR_LETTERS = 0.5, 30  # print this many signature lengths away: a scanner app's footer, and no more
BESIDE_PRINT = 1.7, 0.5  # what is no taller than this many letters, with less than this share of the ink, is print too

SOLID = 0.75  # of a rectangle with the same spread; the boldest signatures fill half of it
LINE_ASPECT = 8  # a solid mark that is longer than this is called a line
MAX_ASPECT = 40
SMALLEST_AREA = 2500  # pixels in the signature's box: 23 by 7 mm at 100 dpi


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
    if _is_littered(marks, form):
        raise UnusableImage(PAGE)
    if form.text:
        _refuse_print(marks, form)
    area, length, breadth = run_spread(marks.runs, marks.kept[marks.labels])
    if len(marks.pieces) > 1 and are_several(marks, marks.kept | _is_mark(marks)):
        raise UnusableImage(SEVERAL)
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


def _is_dust(marks: Marks) -> np.ndarray:
    return (marks.heights < SMALLEST_MARK[0]) | (marks.pieces[:, AREA] < SMALLEST_MARK[1])


def _is_mark(marks: Marks) -> np.ndarray:
    return ~_is_dust(marks) & (marks.pieces[:, AREA] < DOT_FILL * marks.heights * marks.widths)


def _is_littered(marks: Marks, form: Form) -> bool:
    """Print that was not taken away: too crooked, too much of it, or turned on its side."""
    if len(marks.pieces) < min(CHART_MARKS, STRAY_MARKS):
        return False
    if len(form.lines) >= CHART_LINES and np.count_nonzero(~_is_dust(marks)) >= CHART_MARKS:
        return True
    top, bottom, left, right = marks.bounds or marks.canvas
    pieces = marks.pieces[_is_mark(marks)]
    inside = (
        (pieces[:, BOTTOM] > top) & (pieces[:, TOP] < bottom) & (pieces[:, RIGHT] > left) & (pieces[:, LEFT] < right)
    )
    return int(np.count_nonzero(~inside)) >= STRAY_MARKS or len(pieces) >= 2 * CROWD


def _refuse_print(marks: Marks, form: Form) -> None:
    top, bottom, left, right = marks.bounds or marks.canvas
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
