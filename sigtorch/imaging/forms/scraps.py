"""What a crop leaves along a scan's border: slivers of lines, the tips of print, and a neighbour's strokes."""

import numpy as np

from sigtorch.imaging.marks import Marks
from sigtorch.kernels.scan import AREA, BOTTOM, TOP, Bounds

TIP = 0.2  # of the signature's height
FEWEST_TIPS = 3  # a signature that was cropped to its ink touches each border once or twice
RIM = 0.035  # of the scan's longer side
SLIVER_ASPECT = 2.5
INTRUDER = 0.2  # of the kept ink, at most
CLEAR = 0.04  # of the ink's longer side, between a scrap and the signature
CROPPED_SIDES = 3  # a signature that reaches so many borders was cropped to its ink, its dashes included


def find_scraps(marks: Marks) -> np.ndarray:
    """For each piece, whether it is one."""
    nothing, rim = np.zeros(len(marks.pieces), bool), RIM * max(marks.grey.shape)
    if marks.bounds is None or np.count_nonzero(marks.kept) < 2 or min(_margins(marks, marks.bounds)) > rim:
        return nothing
    tips = _tips(marks, marks.bounds)
    scraps = tips | _strays(marks, marks.kept & ~tips, rim)
    return scraps if (scraps & marks.kept).any() else nothing


def _margins(marks: Marks, bounds: Bounds) -> tuple[int, int, int, int]:
    top, bottom, left, right = bounds
    return top, len(marks.grey) - bottom, left, marks.grey.shape[1] - right


def _tips(marks: Marks, bounds: Bounds) -> np.ndarray:
    is_low = (marks.heights <= TIP * (bounds[1] - bounds[0])) & (marks.pieces[:, AREA] > 0)
    tips = np.zeros_like(is_low)
    for is_cut in (marks.pieces[:, TOP] == 0, marks.pieces[:, BOTTOM] == len(marks.grey)):
        if np.count_nonzero(is_cut & is_low) >= FEWEST_TIPS:
            tips |= is_cut & is_low
    return tips


def _strays(marks: Marks, kept: np.ndarray, rim: float) -> np.ndarray:
    """Slivers along any border, and small strokes that enter from above or below, if they are clear of the rest."""
    (tops, bottoms, lefts, rights, areas), (height, width) = marks.pieces.T, marks.grey.shape
    level = (marks.widths >= SLIVER_ASPECT * marks.heights) & ((bottoms <= rim) | (tops >= height - rim))
    level |= ((tops == 0) | (bottoms == height)) & (areas <= INTRUDER * (areas @ kept))
    upright = (marks.heights >= SLIVER_ASPECT * marks.widths) & ((rights <= rim) | (lefts >= width - rim))
    strays = kept & (level | upright)
    rest = marks.bounds_of(kept & ~strays) if strays.any() else None
    if rest is None or sum(margin <= rim / 2 for margin in _margins(marks, rest)) >= CROPPED_SIDES:
        return np.zeros_like(strays)
    top, bottom, left, right = rest
    gaps = np.where(level, np.maximum(tops - bottom, top - bottoms), np.maximum(lefts - right, left - rights))
    return strays & (gaps >= CLEAR * marks.size)
