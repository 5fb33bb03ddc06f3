"""A sheet at working size, as paper and ink. Lengths in this package are shares of its longer side."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

WORKING_SIDE = 2000  # pixels; 170 dpi on A4, where a ballpoint's stroke is still two pixels wide
EIGHT_WAYS = np.ones((3, 3), bool)

_COARSE = 4  # light varies slowly, so paper is measured on a copy this many times smaller
_WIDEST_STROKE = 0.012
_LIT = 0.9  # the quantile of the paper's level that stands for lit paper
_TABLE = 0.4  # of that level; anything darker is what the sheet lies on
_FAINT = 0.07  # of the paper's level: pencil is darker than this, and show-through mostly isn't
_NOISE_FLOOR = 4  # standard deviations of the paper
_FIRM = 2  # a stroke is somewhere this many times darker than the threshold
_BLUR = 0.25  # of the darkest ink close by; anything paler is that ink's blur or JPEG's ringing


@dataclass(frozen=True)
class Page:
    grey: np.ndarray  # the whole scan
    paper: np.ndarray  # the paper's level, at working size like all that follows
    darkness: np.ndarray  # as a share of that level
    ink: np.ndarray
    sheet: np.ndarray  # where there is paper and not a table

    @property
    def side(self) -> int:
        return max(self.ink.shape)

    @property
    def scale(self) -> np.ndarray:
        """Pixels of the scan for each working pixel, down and across."""
        return np.divide(self.grey.shape, self.ink.shape)


def read_page(grey: np.ndarray) -> Page:
    """Ink is whatever is darker than the paper around it, so shadows and mixed pens need no one threshold."""
    image = Image.fromarray(grey)
    shrink = max(1, max(image.size) / WORKING_SIDE)
    small = image.resize((math.ceil(image.width / shrink), math.ceil(image.height / shrink)), Image.Resampling.BOX)
    levels = np.asarray(small)
    paper = _paper(small)
    sheet = paper > _TABLE * np.quantile(paper[::_COARSE, ::_COARSE], _LIT)
    darkness = np.where(sheet, 1 - levels / np.maximum(paper, 1, dtype=np.float32), np.float32(0))
    sample = darkness[::_COARSE, ::_COARSE][sheet[::_COARSE, ::_COARSE]]
    low, middle, high = np.quantile(sample, (0.16, 0.5, 0.84)) if sample.size else (0, 0, 0)
    faint = middle + max(_FAINT, _NOISE_FLOOR * min(middle - low, high - middle))
    ink = darkness > np.maximum(faint, _BLUR * ndimage.maximum_filter(darkness, 5))
    pieces, count = ndimage.label(ink, EIGHT_WAYS)
    is_firm = np.bincount(pieces[ink & (darkness > _FIRM * faint - middle)], minlength=count + 1) > 0
    return Page(grey, paper, darkness, is_firm[pieces], sheet)


def _paper(image: Image.Image) -> np.ndarray:
    """A closing fills strokes in, and leaves the rim of a shadow or a table where it is."""
    reach = math.ceil(_WIDEST_STROKE * max(image.size) / _COARSE)
    closed = ndimage.grey_closing(np.asarray(image.reduce(_COARSE)), 2 * reach + 1)
    # One step further, or the dark side of a sharp rim would count as a stroke.
    closed = ndimage.grey_erosion(closed, 3)
    return np.asarray(Image.fromarray(closed).resize(image.size, Image.Resampling.BILINEAR))
