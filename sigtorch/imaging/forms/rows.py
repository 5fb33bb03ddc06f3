"""Pieces that stand side by side on a straight line, as letters and dots do."""

from collections.abc import Iterator

import numpy as np

from sigtorch.imaging.forms.lines import STEEPEST
from sigtorch.kernels.rows import longest_row
from sigtorch.kernels.scan import BOTTOM, LEFT, RIGHT, TOP

MOST_PIECES = 400  # the search is cubic, and more pieces than these are a page or noise
OFF_LINE = 0.7, 0.045  # pixels, and share of its height, that a letter may stand off its line: round ones overshoot


def rows_of(pieces: np.ndarray, free: np.ndarray, fewest: int, gap: float, taller: float) -> Iterator[np.ndarray]:
    """The indices of each row among the `free` pieces, the longest first. The caller may take more out of `free`."""
    while fewest <= len(indices := np.flatnonzero(free)) <= MOST_PIECES:
        members = indices[longest_row(pieces[indices], OFF_LINE, STEEPEST, gap, taller)]
        if len(members) < fewest:
            return
        yield members
        free[members] = False


def baseline(xs: np.ndarray, ys: np.ndarray) -> tuple[float, float]:
    """The slope, and the y at x = 0, of the least-squares line. It is level if the points share one x."""
    across = xs - xs.mean()
    slope = across @ ys / (across @ across or 1)
    return slope, ys.mean() - slope * xs.mean()


def centres(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (pieces[:, LEFT] + pieces[:, RIGHT] - 1) / 2, (pieces[:, TOP] + pieces[:, BOTTOM] - 1) / 2
