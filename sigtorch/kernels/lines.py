"""The passes that look for straight lines in a scan: sample its strokes, let the samples vote, and fit a curve."""

import numpy as np

from sigtorch.kernels.jit import bare_kernel, brief_kernel
from sigtorch.kernels.scan import Bounds

X, CENTRE, THICKNESS, MASS = range(4)  # the columns of a table of crossings
MOST_CROSSINGS = 96  # in one column, on average; no form is ruled more closely
Curve = tuple[float, float, float]


def crossings(grey: np.ndarray, window: Bounds, step: int, upright: bool, paper: int, faint: int) -> np.ndarray:
    """(crossings, 4): x, centre, thickness and summed darkness where every `step`th column of the window crosses ink.

    With `upright`, all is as for the transposed scan, the window too.
    """
    top, bottom, left, right = window
    found = np.empty((((right - left) // step + 1) * min(MOST_CROSSINGS, bottom - top), 4))
    strides = (grey.shape[1], 1) if upright else (1, grey.shape[1])
    return found[: _crossings(grey.ravel(), strides, window, step, paper, paper - faint, found)]


@bare_kernel
def _crossings(
    grey: np.ndarray, strides: tuple[int, int], window: Bounds, step: int, paper: int, limit: int, found: np.ndarray
) -> int:
    top, bottom, left, right = window
    count = 0
    for x in range(left + step // 2, right, step):
        y = top
        while y < bottom:
            if grey[np.uint64(x * strides[0] + y * strides[1])] <= limit and count < len(found):
                first, mass, moment = y, 0, 0
                while y < bottom and grey[np.uint64(x * strides[0] + y * strides[1])] <= limit:
                    darkness = paper - grey[np.uint64(x * strides[0] + y * strides[1])]
                    mass, moment, y = mass + darkness, moment + darkness * y, y + 1
                found[count, X], found[count, CENTRE] = x, moment / mass
                found[count, THICKNESS], found[count, MASS] = y - first, mass
                count += 1
            y += 1
    return count


def best_line(points: np.ndarray, slopes: np.ndarray, width: float, reach: float) -> tuple[int, float, float]:
    """Hough's vote among crossings: the count, slope and y at x = 0 of the fullest band that is 2 * `width` high.

    No line may meet x = 0 further than `reach` from the origin.
    """
    xs, ys = (points[:, X] / width).astype(np.float32), ((points[:, CENTRE] + reach) / width).astype(np.float32)
    votes = np.empty(int(2 * reach / width) + 3, np.int32)
    most, slope, place = _best_line(xs, ys, slopes, np.empty(len(xs), np.int32), votes)
    return most, slope, place * width - reach


@bare_kernel
def _best_line(
    xs: np.ndarray, ys: np.ndarray, slopes: np.ndarray, bins: np.ndarray, votes: np.ndarray
) -> tuple[int, float, int]:
    most, best_slope, best_bin = 0, 0.0, 0
    for turn in range(len(slopes)):
        slope, fullest = slopes[turn], np.int32(0)
        for index in range(len(votes)):
            votes[index] = 0
        for point in range(len(xs)):
            bins[point] = ys[point] - np.float32(slope) * xs[point]
        for point in range(len(xs)):
            votes[np.uint32(bins[point])] += 1
        for index in range(len(votes) - 1):
            fullest = max(fullest, np.int32(votes[index] + votes[index + 1]))
        if fullest > most:
            most, best_slope, best_bin = int(fullest), slope, 0
            while votes[best_bin] + votes[best_bin + 1] < most:
                best_bin += 1
    return most, best_slope, best_bin + 1


def parabola(points: np.ndarray, chosen: np.ndarray) -> tuple[Curve, float, np.ndarray]:
    """The least-squares parabola through the chosen crossings, at a tenth of `np.polyfit`'s cost.

    Returns its coefficients, highest first; how far it lies from a straight line (root mean square); and each point's
    distance from it. All are NaN for fewer than three columns.
    """
    distances = np.empty(len(points))
    curve, bend = _parabola(points, chosen, distances)
    return curve, bend, distances


@brief_kernel
def _parabola(points: np.ndarray, chosen: np.ndarray, distances: np.ndarray) -> tuple[Curve, float]:
    count, mean_x, mean_y = 0, 0.0, 0.0
    for index in range(len(points)):
        if chosen[index]:
            count, mean_x, mean_y = count + 1, mean_x + points[index, X], mean_y + points[index, CENTRE]
    mean_x, mean_y = mean_x / count, mean_y / count
    x2, x3, x4, xy, x2y = 0.0, 0.0, 0.0, 0.0, 0.0
    for index in range(len(points)):
        if chosen[index]:
            x, y = points[index, X] - mean_x, points[index, CENTRE] - mean_y
            x2, x3, x4, xy, x2y = x2 + x * x, x3 + x * x * x, x4 + x * x * x * x, xy + x * y, x2y + x * x * y
    # What is left of x squared, once the constant and x have explained what they can.
    left = x4 - x2 * x2 / count - x3 * x3 / x2
    a = (x2y - xy * x3 / x2) / left
    b, c = (xy - a * x3) / x2, mean_y - a * x2 / count
    for index in range(len(points)):
        x = points[index, X] - mean_x
        distances[index] = abs(points[index, CENTRE] - (a * x + b) * x - c)
    return (a, b - 2 * a * mean_x, (a * mean_x - b) * mean_x + c), abs(a) * (left / count) ** 0.5
