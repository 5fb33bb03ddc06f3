"""What a crop leaves of a form along a scan's border: slivers of lines, and the tips of a line of print."""

import numpy as np

from sigtorch.imaging.marks import Marks
from sigtorch.kernels.scan import AREA, BOTTOM, LEFT, RIGHT, TOP

TIP = 0.2  # of the signature's height
FEWEST_TIPS = 3  # a signature that was cropped to its ink touches each border once or twice
RIM = 0.035  # of the scan's longer side
SLIVER_ASPECT = 2.5
CROPPED_SIDES = 3
CLEAR = 0.04  # of that side, between a sliver and the signature


def find_scraps(marks: Marks) -> np.ndarray:
    """For each piece, whether it is one."""
    pieces, (height, width) = marks.pieces, marks.grey.shape
    scraps = np.zeros(len(pieces), bool)
    if marks.bounds is None:
        return scraps
    top, bottom, left, right = marks.bounds
    rim = RIM * max(height, width)
    if min(top, left, height - bottom, width - right) > rim:
        return scraps
    is_low = (marks.heights <= TIP * (bottom - top)) & (pieces[:, AREA] > 0)
    for is_cut in (pieces[:, TOP] == 0, pieces[:, BOTTOM] == height):
        if np.count_nonzero(is_cut & is_low) >= FEWEST_TIPS:
            scraps |= is_cut & is_low
    is_flat, is_tall = marks.widths >= SLIVER_ASPECT * marks.heights, marks.heights >= SLIVER_ASPECT * marks.widths
    slivers = is_flat & ((pieces[:, BOTTOM] <= rim) | (pieces[:, TOP] >= height - rim))
    slivers |= is_tall & ((pieces[:, RIGHT] <= rim) | (pieces[:, LEFT] >= width - rim))
    slivers &= marks.kept
    if slivers.any() and (rest := marks.bounds_of(marks.kept & ~slivers & ~scraps)):
        top, bottom, left, right = rest
        # Where the rest fills the scan, the scan was cropped to the signature, this dash included.
        slivers &= sum(margin <= rim / 2 for margin in (top, left, height - bottom, width - right)) < CROPPED_SIDES
        gaps = pieces[:, TOP] - bottom, top - pieces[:, BOTTOM], pieces[:, LEFT] - right, left - pieces[:, RIGHT]
        across = np.where(is_flat, np.maximum(*gaps[:2]), np.maximum(*gaps[2:]))
        scraps |= slivers & (across >= CLEAR * marks.size)
    return scraps if (scraps & marks.kept).any() else np.zeros_like(scraps)
