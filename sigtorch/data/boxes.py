"""A signature's box on a page: x, y, width and height, in the pixels of the upright image."""

import math
import re
from collections.abc import Sequence

import numpy as np

from sigtorch.errors import SigtorchError, UnusableImage

Box = tuple[int, int, int, int]

_THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
_MIN_SIDE = 2  # anything less is a share of the page, as some annotation tools write it
_MIN_INSIDE = 0.5  # a box may overhang the page; one that lies mostly outside was drawn on another image


def parse_box(values: str | Sequence[object], where: str) -> Box:
    """From `x,y,width,height` or four numbers. Fractions are rounded outwards. `where` begins an error's message."""
    cells = re.split(r"[,\s]+", values.strip("()[] ")) if isinstance(values, str) else values
    problem = SigtorchError(f"{where}: a box must be x, y, width and height in pixels; got {values!r}")
    for cell in cells:
        if isinstance(cell, str) and _THOUSANDS.fullmatch(cell):
            raise SigtorchError(f"{where}: {cell} may be a fraction or thousands. Write a box in whole pixels.")
    try:
        x, y, width, height = (float(str(cell).replace(",", ".")) for cell in cells)
        left, top, right, bottom = math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height)
    except (ValueError, OverflowError):
        raise problem from None
    if min(width, height) < _MIN_SIDE:
        raise problem
    return left, top, right - left, bottom - top


def crop(grey: np.ndarray, box: Box) -> np.ndarray:
    x, y, width, height = box
    inside = grey[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    if min(width, height) < 1 or inside.size < _MIN_INSIDE * width * height:
        raise UnusableImage(f"the box {x},{y},{width},{height} lies outside the image of {grey.shape[1]}x{len(grey)}")
    return inside.copy()
