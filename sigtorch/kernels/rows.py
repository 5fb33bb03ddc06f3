"""Find the pieces of a scan that stand side by side on one straight line."""

import numpy as np

from sigtorch.kernels.jit import brief_kernel
from sigtorch.kernels.scan import BOTTOM, LEFT, RIGHT, TOP

SIGHT = 5  # gaps; two pieces this far apart fix the slope of a row well enough


def longest_row(
    pieces: np.ndarray, slack: tuple[float, float], steepest: float, widest_gap: float, taller: float
) -> np.ndarray:
    """Indices, from left to right, of the most pieces of like height that do.

    A piece may stand off the line by `slack`: pixels, and a share of its height. `widest_gap` is in lengths of the
    row's first piece, and `taller` is the greatest ratio to its height.
    """
    order = (pieces[:, LEFT] + pieces[:, RIGHT]).argsort()
    best, row = np.empty((2, len(pieces)), np.int64)
    return order[best[: _longest_row(pieces[order], slack, steepest, float(widest_gap), taller, best, row)]]


@brief_kernel
def _longest_row(
    pieces: np.ndarray,
    slack: tuple[float, float],
    steepest: float,
    widest_gap: float,
    taller: float,
    best: np.ndarray,
    row: np.ndarray,
) -> int:
    most = 0
    for first in range(len(pieces)):
        x, y = (pieces[first, LEFT] + pieces[first, RIGHT]) / 2, pieces[first, BOTTOM]
        height = y - pieces[first, TOP]
        gap = widest_gap * max(height, pieces[first, RIGHT] - pieces[first, LEFT])
        for second in range(first + 1, len(pieces)):
            run = (pieces[second, LEFT] + pieces[second, RIGHT]) / 2 - x
            slope = (pieces[second, BOTTOM] - y) / run
            if run > SIGHT * gap:
                break
            if not abs(slope) <= steepest:
                continue
            count, end = 0, pieces[first, RIGHT]
            for other in range(first, len(pieces)):
                left, right, foot = pieces[other, LEFT], pieces[other, RIGHT], pieces[other, BOTTOM]
                if left > end + SIGHT * gap:
                    break
                own = foot - pieces[other, TOP]
                is_alike = own <= taller * height + 1 and height <= taller * own + 1
                stands = abs(foot - y - slope * ((left + right) / 2 - x)) <= slack[0] + slack[1] * own
                if is_alike and stands and left <= end + gap:
                    row[count], end = other, right
                    count += 1
            if count > most:
                most = count
                for index in range(count):
                    best[index] = row[index]
    return most
