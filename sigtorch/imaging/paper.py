"""Whatever the scan's background, make it even, light paper: polarity, shadows and scanner edges."""

import numpy as np
from PIL import Image

from sigtorch.kernels.jit import kernel
from sigtorch.kernels.scan import block_extremes, dark_runs, divided, window_max

BLOCKS = 24  # along the short side
EVEN = 0.88  # paper is even when its darkest region is at least this light, relative to its lightest
LEVELLED_PAPER = 230  # leaves room above for the paper's own noise
DARK = 0.75  # of the paper's level
EDGE_COVER = 0.6  # a side of the canvas that is dark over this share is the scanner's lid, not a stroke


def even_paper(grey: np.ndarray) -> np.ndarray:
    """Dark ink on even paper. A scan that is so already comes back untouched."""
    inverted, lightest, suspect = _survey(grey)
    if inverted:
        grey = 255 - grey
    if not suspect:
        return grey
    if _is_shadowed(lightest):
        return _without_dark_edges(_levelled(grey), LEVELLED_PAPER)
    return _without_dark_edges(grey, int(lightest.mean()))


@kernel
def _survey(grey: np.ndarray) -> tuple[bool, np.ndarray, bool]:
    """Whether the ink is light on dark; each block's paper level; and whether there may be a shadow or an edge."""
    side = min(grey.shape[0], grey.shape[1])
    extremes = block_extremes(grey, max(min(8, side), side // BLOCKS))
    # Strokes are narrow, and a closing fills narrow things in. It leaves the rim of a shadow or a table as it is.
    darkest, negative = extremes[0], np.invert(extremes[1])
    inverted = _filled_in(negative) > _filled_in(darkest)
    lightest = np.invert(darkest) if inverted else extremes[1]
    dark = DARK * lightest.max()
    suspect = inverted or lightest.min() < EVEN * lightest.max()
    for end in (0, -1):
        suspect |= _covered(grey[end], dark) or _covered(grey[:, end], dark)
    return inverted, lightest, suspect


@kernel
def _filled_in(levels: np.ndarray) -> int:
    closed, total = _closing(levels, 3, 0), 0
    for y in range(levels.shape[0]):
        for x in range(levels.shape[1]):
            total += (np.int64(closed[y, x]) - levels[y, x]) ** 2
    return total


@kernel
def _covered(rim: np.ndarray, dark: float) -> bool:
    count = 0
    for level in rim:
        count += level < dark
    return count > EDGE_COVER * len(rim)


@kernel
def _closing(levels: np.ndarray, reach: int, further: int) -> np.ndarray:
    return np.invert(window_max(np.invert(window_max(levels, reach)), reach + further))


def _is_shadowed(lightest: np.ndarray) -> bool:
    """Whole blocks are dark under a thick pen too. Unlike a stroke, a shadow is soft, or wide, or lines the border."""
    paper = np.quantile(lightest, 0.95)
    near = window_max(lightest, 1) < EVEN * paper
    rim = np.concatenate([near[0], near[-1], near[:, 0], near[:, -1]])
    soft = (lightest < EVEN * paper) & (lightest > 0.72 * paper)
    return bool(soft.mean() > 0.02 or rim.mean() > 0.06 or window_max(lightest, 4).min() < EVEN * paper)


def _levelled(grey: np.ndarray) -> np.ndarray:
    """Divide by the local paper level: a closing just wide enough for the pen, whose width a first try measures."""
    factor = max(1, min(grey.shape) // 300)
    small = np.array(Image.fromarray(grey).reduce(factor))
    widest = max(3, min(small.shape) // 16)
    _, starts, stops, _ = dark_runs(divided(small, _closing(small, widest, 0), 1, LEVELLED_PAPER), 150, 0)
    reach = int(np.clip(1.5 * np.median(stops - starts), 4, widest)) if len(starts) else 4
    # Eroding one step further keeps a hard shadow's rim from becoming a stroke.
    return divided(grey, _closing(small, reach, 1), factor, LEVELLED_PAPER)


def _without_dark_edges(grey: np.ndarray, paper: int) -> np.ndarray:
    dark = DARK * paper
    rims = grey[0], grey[:, -1], grey[-1], grey[:, 0]
    sides = [turns for turns, rim in enumerate(rims) if _covered(rim, dark)]
    if not sides:
        return grey
    cleaned, fill = grey.copy(), np.median(grey[::4, ::4])
    for turns in sides:
        band = np.rot90(grey, turns)
        paper_below = band[: len(band) // 3 + 1] >= dark
        depths, ends = paper_below.argmax(0), paper_below.any(0)
        # The cap spares a stroke that runs into the edge; the margin takes the edge's blur.
        cap = int(np.quantile(depths[ends], 0.95)) if ends.any() else 0
        depths = np.where(ends, np.minimum(depths, cap), cap) + 2 + len(band) // 200
        target = np.rot90(cleaned, turns)[: depths.max()]
        target[np.arange(len(target))[:, None] < depths] = fill
    return cleaned
