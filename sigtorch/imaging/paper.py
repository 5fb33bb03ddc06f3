"""Whatever the scan's background, make it even, light paper: polarity, shadows and scanner edges."""

import numpy as np
from PIL import Image

from sigtorch.kernels.scan import block_levels, window_max

BLOCKS = 24  # along the short side
EVEN = 0.88  # paper is even when its darkest region is at least this light, relative to its lightest
LEVELLED_PAPER = 230  # leaves room above for the paper's own noise
EDGE_COVER = 0.6  # a side of the canvas that is dark over this share is the scanner's lid, not a stroke


def even_paper(grey: np.ndarray) -> np.ndarray:
    """Dark ink on even paper. A scan that is so already comes back untouched."""
    darkest, mean, lightest = block_levels(grey, max(1, min(8, *grey.shape), min(grey.shape) // BLOCKS))
    # Strokes are a minority of their blocks, so they lie further from the block's mean than paper does.
    below, above = (mean - darkest).ravel(), (lightest - mean).ravel()
    if above @ above > below @ below:
        grey, lightest = 255 - grey, 255 - darkest
    paper = window_max(lightest, 2)
    if paper.min() < EVEN * paper.max():
        return _without_dark_edges(_levelled(grey, lightest), LEVELLED_PAPER)
    return _without_dark_edges(grey, int(paper.mean()))


def _levelled(grey: np.ndarray, lightest: np.ndarray) -> np.ndarray:
    """Divide by the local paper level. Eroding further than dilating keeps a shadow's rim from becoming a stroke."""
    paper = -window_max(-window_max(lightest, 1), 2)
    gain = Image.fromarray(LEVELLED_PAPER / np.maximum(paper, 1))
    black = Image.fromarray(paper < 0.15 * paper.max()).resize(grey.shape[::-1])
    levelled = np.asarray(gain.resize(grey.shape[::-1], Image.Resampling.BILINEAR)) * grey
    levelled[np.asarray(black)] = LEVELLED_PAPER
    return levelled.clip(0, 255, out=levelled).astype(np.uint8)


def _without_dark_edges(grey: np.ndarray, paper: int) -> np.ndarray:
    dark = int(0.75 * paper)
    rims = grey[0], grey[:, -1], grey[-1], grey[:, 0]
    sides = [turns for turns, rim in enumerate(rims) if np.count_nonzero(rim < dark) > EDGE_COVER * len(rim)]
    if not sides:
        return grey
    cleaned, fill = grey.copy(), np.median(grey[::4, ::4])
    for turns in sides:
        band = np.rot90(grey, turns)
        depths = (band[: len(band) // 3 + 1] >= dark).argmax(0)
        # The cap spares a stroke that runs into the edge; the margin takes the edge's blur.
        depths = np.minimum(depths, np.quantile(depths, 0.95)).astype(int) + 2 + len(band) // 200
        target = np.rot90(cleaned, turns)[: depths.max()]
        target[np.arange(len(target))[:, None] < depths] = fill
    return cleaned
