"""The passes that look for straight lines in a scan: sample its strokes, let the samples vote, and fit a curve."""

import numpy as np

from sigtorch.kernels.jit import brief_kernel, kernel

MOST_CROSSINGS = 96  # in one column, on average; no form is ruled more closely
ROW_SIGHT = 5  # gaps; two pieces this far apart fix the slope of a row well enough


@kernel
def crossings(
    grey: np.ndarray, window: tuple[int, int, int, int], step: int, upright: bool, paper: int, faint: int
) -> np.ndarray:
    """(crossings, 4): x, centre, thickness and summed darkness where every `step`th column crosses ink.

    `window` is top, bottom, left, right. With `upright`, all is as for the transposed scan.
    """
    top, bottom, left, right = window
    found = np.empty((((right - left) // step + 1) * min(MOST_CROSSINGS, bottom - top), 4))
    count = 0
    for x in range(left + step // 2, right, step):
        thickness, mass, moment = 0, 0, 0
        for y in range(top, bottom + 1):
            darkness = 0 if y == bottom else paper - (grey[x, y] if upright else grey[y, x])
            if darkness >= faint:
                thickness, mass, moment = thickness + 1, mass + darkness, moment + darkness * y
            elif thickness:
                if count < len(found):
                    found[count, 0], found[count, 1] = x, moment / mass
                    found[count, 2], found[count, 3] = thickness, mass
                    count += 1
                thickness, mass, moment = 0, 0, 0
    return found[:count]


@kernel
def best_line(points: np.ndarray, slopes: np.ndarray, width: float, reach: float) -> tuple[int, float, float]:
    """Hough's vote among points (x, y, ...): the count, slope and y at x = 0 of the fullest band 2 * `width` high.

    No line may meet x = 0 further than `reach` from the origin.
    """
    most, best_slope, best_bin = 0, 0.0, 0
    votes = np.empty(int(2 * reach / width) + 3, np.int32)
    for slope in slopes:
        for index in range(len(votes)):
            votes[index] = 0
        for point in range(len(points)):
            index = int((points[point, 1] - slope * points[point, 0] + reach) * (1 / width))
            votes[np.uint64(index)] += 1
            votes[np.uint64(index + 1)] += 1
        fullest = 0
        for index in range(len(votes)):
            fullest = max(fullest, votes[index])
        if fullest > most:
            most, best_slope, best_bin = fullest, slope, 0
            while votes[best_bin] < most:
                best_bin += 1
    return most, best_slope, best_bin * width - reach


@brief_kernel
def parabola(points: np.ndarray, chosen: np.ndarray) -> tuple[tuple[float, float, float], float, np.ndarray]:
    """The least-squares parabola through the chosen points (x, y, ...), at a tenth of `np.polyfit`'s cost.

    Returns its coefficients, highest first; how far it lies from a straight line (root mean square); and each point's
    distance from it. All are NaN for fewer than three columns.
    """
    count, mean_x, mean_y = 0, 0.0, 0.0
    for index in range(len(points)):
        if chosen[index]:
            count, mean_x, mean_y = count + 1, mean_x + points[index, 0], mean_y + points[index, 1]
    mean_x, mean_y = mean_x / count, mean_y / count
    x2, x3, x4, xy, x2y = 0.0, 0.0, 0.0, 0.0, 0.0
    for index in range(len(points)):
        if chosen[index]:
            x, y = points[index, 0] - mean_x, points[index, 1] - mean_y
            x2, x3, x4, xy, x2y = x2 + x * x, x3 + x * x * x, x4 + x * x * x * x, xy + x * y, x2y + x * x * y
    # What is left of x squared, once the constant and x have explained what they can.
    left = x4 - x2 * x2 / count - x3 * x3 / x2
    a = (x2y - xy * x3 / x2) / left
    b, c = (xy - a * x3) / x2, mean_y - a * x2 / count
    distances = np.empty(len(points))
    for index in range(len(points)):
        x = points[index, 0] - mean_x
        distances[index] = abs(points[index, 1] - (a * x + b) * x - c)
    return (a, b - 2 * a * mean_x, (a * mean_x - b) * mean_x + c), abs(a) * (left / count) ** 0.5, distances


@brief_kernel
def longest_row(feet: np.ndarray, steepest: float, widest_gap: float, taller: float) -> np.ndarray:
    """Indices of the most pieces of like height that stand side by side on one straight line.

    `feet` is (pieces, 5) from left to right: centre x, bottom, height, width, and how far off the line each may stand.
    `widest_gap` is in the first piece's longer side, and `taller` is the greatest ratio to its height.
    """
    best, row = np.empty(len(feet), np.int64), np.empty(len(feet), np.int64)
    most = 0
    for first in range(len(feet)):
        x, y, height = feet[first, 0], feet[first, 1], feet[first, 2]
        gap = widest_gap * max(height, feet[first, 3])
        for second in range(first + 1, len(feet)):
            run = feet[second, 0] - x
            if run > ROW_SIGHT * gap:
                break
            slope = (feet[second, 1] - y) / run
            if not abs(slope) <= steepest:
                continue
            count, end = 0, x
            for other in range(first, len(feet)):
                piece = feet[other]
                if piece[0] - piece[3] / 2 > end + ROW_SIGHT * gap:
                    break
                is_alike = piece[2] <= taller * height + 1 and height <= taller * piece[2] + 1
                stands = abs(piece[1] - y - slope * (piece[0] - x)) <= piece[4]
                if is_alike and stands and piece[0] - piece[3] / 2 <= end + gap:
                    row[count], end = other, piece[0] + piece[3] / 2
                    count += 1
            if count > most:
                most, best, row = count, row, best
    return best[:most]
