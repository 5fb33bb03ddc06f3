"""Whatever the scan's background, make it even, light paper: polarity, shadows and scanner edges."""

import numpy as np
from PIL import Image

from sigtorch.kernels.scan import block_extremes, dark_runs, divided, window_max

BLOCKS = 24  # along the short side
EVEN = 0.88  # paper is even when its darkest region is at least this light, relative to its lightest
LEVELLED_PAPER = 230  # leaves room above for the paper's own noise
EDGE_COVER = 0.6  # a side of the canvas that is dark over this share is the scanner's lid, not a stroke


def even_paper(grey: np.ndarray) -> np.ndarray:
    """Dark ink on even paper. A scan that is so already comes back untouched."""
    darkest, lightest = block_extremes(grey, max(1, min(8, *grey.shape), min(grey.shape) // BLOCKS))
    # Strokes are narrow, and a closing fills narrow things in. It leaves the rim of a shadow or a table as it is.
    dark_detail, light_detail = _closing(darkest, 3) - darkest, _closing(255 - lightest, 3) - (255 - lightest)
    if np.square(light_detail, dtype=int).sum() > np.square(dark_detail, dtype=int).sum():
        grey, lightest = 255 - grey, 255 - darkest
    if lightest.min() < EVEN * lightest.max() and _is_shadowed(lightest):
        return _without_dark_edges(_levelled(grey), LEVELLED_PAPER)
    return _without_dark_edges(grey, int(lightest.mean()))


def _closing(levels: np.ndarray, reach: int, further: int = 0) -> np.ndarray:
    return 255 - window_max(255 - window_max(levels, reach), reach + further)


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
    _, starts, stops, _ = dark_runs(divided(small, _closing(small, widest), 1, LEVELLED_PAPER), 150, 0)
    reach = int(np.clip(1.5 * np.median(stops - starts), 4, widest)) if len(starts) else 4
    # Eroding one step further keeps a hard shadow's rim from becoming a stroke.
    return divided(grey, _closing(small, reach, 1), factor, LEVELLED_PAPER)


def _without_dark_edges(grey: np.ndarray, paper: int) -> np.ndarray:
    dark = int(0.75 * paper)
    rims = grey[0], grey[:, -1], grey[-1], grey[:, 0]
    sides = [turns for turns, rim in enumerate(rims) if np.count_nonzero(rim < dark) > EDGE_COVER * len(rim)]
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
