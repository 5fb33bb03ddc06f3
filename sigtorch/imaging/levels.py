"""Tell ink from paper by a scan's grey levels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sigtorch.kernels.jit import brief_kernel

INK = 128  # tones from here up are ink

MIN_CONTRAST = 10  # grey levels between paper and the threshold
NOISE_QUANTILES = 0.3, 0.7  # half a standard deviation to each side of the paper, and clear of the ink
NOISE_FLOOR = 4  # standard deviations that ink must lie below the paper
CLEAR_OF_FLOOR = 1.3  # the tail of the noise hugs that floor, and ink's mean lies at least this much deeper


class Levels(NamedTuple):
    """The paper's grey level, and how much darker a pixel must be to join a stroke (faint) and to be ink (firm)."""

    paper: int
    faint: int
    firm: int

    @lru_cache(maxsize=4096)  # noqa: B019 (a tuple of three numbers)
    def tones(self) -> np.ndarray:
        """For each grey level: 0 at the paper's, `INK` at the threshold, and 255 from the mean ink's on."""
        return np.minimum(np.maximum(self.paper - np.arange(256), 0) * INK // self.firm, 255).astype(np.uint8)


def find_levels(counts: np.ndarray) -> Levels | None:
    """From a histogram; None if nothing stands out from the paper's noise."""
    running = counts.cumsum()
    shares = NOISE_QUANTILES[0], 0.5, NOISE_QUANTILES[1]
    low, paper, high = running.searchsorted([share * int(running[-1]) for share in shares]).tolist()
    # Ink widens the darker side, and white clips the lighter one.
    noise = 2 * (paper - low if high == 255 else min(high - paper, paper - low + 1))
    floor = max(MIN_CONTRAST, NOISE_FLOOR * noise)
    depth = _ink_depth(counts, paper, floor)
    if depth < CLEAR_OF_FLOOR * floor:
        return None
    firm = max(floor, round(depth / 2))
    return Levels(paper, max(firm // 2, (NOISE_FLOOR - 1) * floor // NOISE_FLOOR), firm)


@brief_kernel
def _ink_depth(counts: np.ndarray, paper: int, floor: int) -> float:
    """The ink's mean darkness, by Otsu's criterion in the limit of endless margins: no amount of paper moves it."""
    pixels, total, best, depth = 0, 0.0, 0.0, 0.0
    for level in range(paper - floor + 1):
        pixels += counts[level]
        total += counts[level] * (paper - level)
        if pixels and total * total / pixels > best:
            best, depth = total * total / pixels, total / pixels
    return depth
