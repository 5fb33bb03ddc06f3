"""Whatever the scan's background, make it even, light paper: polarity, shadows and scanner edges."""

import math

import numpy as np
from PIL import Image

from sigtorch.kernels.scan import block_extremes, dark_runs, dilated, filled_in, scale_rows

BLOCKS = 24  # along the short side: each is then wider than a pen and narrower than a shadow
SMALLEST_BLOCK = 8  # pixels
STROKE_REACH = 3  # blocks; a closing this wide fills in any stroke

EVEN = 0.88  # paper is even when its darkest region is at least this light, relative to its lightest
LIGHTEST_PAPER = 0.95  # the quantile of the blocks that stands for lit paper, and spares a glint
PENUMBRA = 0.72  # blocks between this and `EVEN` are too pale for ink
SOFT_SHARE = 0.02  # of the blocks; so many pale ones are a soft shadow
RIM_SHARE = 0.06  # of the border; more than strokes that leave the scan would darken
WIDE_REACH = 4  # blocks; no pen darkens a square of this half-side, but in a tight crop
ONE_INK = 1.4  # under a shadow, the darkest strokes lie more than this much deeper than most of what is dark
DARKEST_STROKES = 0.02  # of the dark pixels
SOLID = 0.85  # a card or a sheet fills more of its outline than a signature does

LEVELLED_PAPER = 230  # leaves room above for the paper's own noise
LEVELLED_INK = 150  # on levelled paper, surely a stroke
LEVELLING_SIDE = 300  # pixels; light varies slowly, so it is measured on a copy about this small
PENS_A_SIDE = 16  # the widest pen is this part of the short side
PEN_REACH = 1.5  # pen widths, which covers a crossing of two strokes
LEAST_REACH = 4  # pixels
UNLIT = 0.15  # of the lightest paper; dividing by less would turn noise into ink

DARK = 0.75  # of the paper's level
EDGE_COVER = 0.6  # a side of the canvas that is dark over this share is the scanner's lid, not a stroke
DEEPEST_EDGE = 3  # an edge takes at most this part of the scan
EDGE_DEPTH = 0.95  # the quantile of an edge's depths beyond which a stroke has run into it
EDGE_BLUR = 2, 200  # erased beyond an edge: so many pixels, and this part of the scan


def even_paper(grey: np.ndarray) -> np.ndarray:
    """Dark ink on even paper, read-only. A scan that is so already keeps its pixels."""
    grey = read_only(grey)
    side = min(grey.shape)
    darkest, lightest = block_extremes(grey, max(min(SMALLEST_BLOCK, side), side // BLOCKS))
    # Strokes are narrow, and a closing fills narrow things in. It leaves the rim of a shadow or a table as it is.
    inverted = filled_in(lightest, STROKE_REACH, negative=True) > filled_in(darkest, STROKE_REACH)
    inverted = inverted and not _is_broad_pen(grey, lightest)
    if inverted:
        grey, lightest = read_only(~grey), ~darkest
    brightest = int(lightest.max())
    if not (inverted or lightest.min() < EVEN * brightest or _dark_sides(grey, brightest)):
        return grey
    if _is_shadowed(lightest) and not _is_broad_pen(grey, lightest):
        return read_only(_without_dark_edges(_levelled(grey), LEVELLED_PAPER))
    return read_only(_without_dark_edges(grey, int(lightest.mean())))


def read_only(grey: np.ndarray) -> np.ndarray:
    """Numba would compile again for each layout of array, and for writable ones."""
    grey = np.ascontiguousarray(grey).view()
    grey.flags.writeable = False
    return grey


def _closing(levels: np.ndarray, reach: int, further: int = 0) -> np.ndarray:
    return ~dilated(~dilated(levels, reach), reach + further)


def _is_shadowed(lightest: np.ndarray) -> bool:
    """Whole blocks are dark under a thick pen too. Unlike a stroke, a shadow is soft, or wide, or lines the border."""
    paper = np.quantile(lightest, LIGHTEST_PAPER)
    is_soft = ((lightest < EVEN * paper) & (lightest > PENUMBRA * paper)).mean() > SOFT_SHARE
    is_wide = dilated(lightest, WIDE_REACH).min() < EVEN * paper
    return bool(is_soft or is_wide or _lines_border(lightest, paper))


def _lines_border(lightest: np.ndarray, paper: float) -> bool:
    return np.concatenate(_rims(dilated(lightest, 1) < EVEN * paper)).mean() > RIM_SHARE


def _is_broad_pen(grey: np.ndarray, lightest: np.ndarray) -> bool:
    """In a tight crop, a marker's strokes can be as wide as a shadow or dark paper. But they are ragged, of one shade,
    and have lit paper all round."""
    paper, step = float(np.quantile(lightest, LIGHTEST_PAPER)), max(1, min(grey.shape) // LEVELLING_SIDE)
    small = grey[::step, ::step]
    dark = small < EVEN * paper
    if _lines_border(lightest, paper) or not dark.any():
        return False
    deepest, usual = paper - np.quantile(small[dark], (DARKEST_STROKES, 0.5))
    return bool(deepest < ONE_INK * usual and dark.sum() < SOLID * max(_spanned(dark), _spanned(dark.T)))


def _spanned(mask: np.ndarray) -> int:
    """The pixels from each row's first to its last."""
    rows = mask[mask.any(1)]
    return int((mask.shape[1] - rows.argmax(1) - rows[:, ::-1].argmax(1)).sum())


def _levelled(grey: np.ndarray) -> np.ndarray:
    """Divide by the local paper level: a closing just wide enough for the pen, whose width a first try measures."""
    factor = max(1, min(grey.shape) // LEVELLING_SIDE)
    small = np.array(Image.fromarray(grey).reduce(factor))
    widest = max(LEAST_REACH - 1, min(small.shape) // PENS_A_SIDE)
    first_try = _divided(read_only(small), _closing(small, widest), 1)
    _, starts, stops, _ = dark_runs(read_only(first_try), LEVELLED_INK, 0)
    reach = int(np.clip(PEN_REACH * np.median(stops - starts), LEAST_REACH, widest)) if len(starts) else LEAST_REACH
    # Eroding one step further keeps a hard shadow's rim from becoming a stroke.
    return _divided(grey, _closing(small, reach, further=1), factor)


def _divided(grey: np.ndarray, paper: np.ndarray, factor: int) -> np.ndarray:
    """Grey over `paper`, which is `factor` times smaller, rounded. Where no light falls, plain paper."""
    levels = np.arange(256)
    lit = levels > UNLIT * paper.max()
    gains = np.where(lit, LEVELLED_PAPER / levels.clip(1), 0).astype(np.float32)
    offsets = np.where(lit, 0.5, LEVELLED_PAPER).astype(np.float32)
    out = np.empty_like(grey)
    scale_rows(grey, gains.take(paper).repeat(factor, 1), offsets.take(paper).repeat(factor, 1), factor, out)
    return out


def _rims(image: np.ndarray) -> tuple[np.ndarray, ...]:
    """In the order in which `np.rot90` brings them to the top."""
    return image[0], image[:, -1], image[-1], image[:, 0]


def _dark_sides(grey: np.ndarray, paper: int) -> list[int]:
    dark, rims = math.ceil(DARK * paper), enumerate(_rims(grey))
    return [turns for turns, rim in rims if np.count_nonzero(rim < dark) > EDGE_COVER * len(rim)]


def _without_dark_edges(grey: np.ndarray, paper: int) -> np.ndarray:
    sides = _dark_sides(grey, paper)
    if not sides:
        return grey
    cleaned, fill = grey.copy(), np.median(grey[::4, ::4])
    for turns in sides:
        depths = _edge_depths(np.rot90(grey, turns), paper)
        edge = np.rot90(cleaned, turns)[: depths.max()]
        edge[np.arange(len(edge))[:, None] < depths] = fill
    return cleaned


def _edge_depths(grey: np.ndarray, paper: int) -> np.ndarray:
    """How far the dark edge along the top reaches into each column."""
    is_paper = grey[: len(grey) // DEEPEST_EDGE + 1] >= DARK * paper
    depths, ends = is_paper.argmax(0), is_paper.any(0)
    cap = int(np.quantile(depths[ends], EDGE_DEPTH)) if ends.any() else 0
    return np.where(ends, np.minimum(depths, cap), cap) + EDGE_BLUR[0] + len(grey) // EDGE_BLUR[1]
