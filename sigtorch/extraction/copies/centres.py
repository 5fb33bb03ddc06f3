"""The overlay's loops: find the centre lines of blurred strokes, and their gaps from another ink's."""

import math

import numpy as np

from sigtorch.kernels.jit import bare_kernel, helper

OUTLIER = 0.5  # cells; a wider gap counts as this, and pulls ever less
OVERSHOOT = 1.3  # a stroke's balance understates its distance by about this much
ASIDE = 1.5  # cells to either side of a stroke at which its balance is read: about the blur's width
FAINTEST, PAPER = 0.4, 0.05  # shares of the usual stroke's darkness: the least that is followed, and that is found


@bare_kernel
def blur(grid: np.ndarray, line: np.ndarray, blurred: np.ndarray) -> None:
    """By a binomial of seven taps each way, unscaled and leaving out the border. `line` is scratch."""
    rows, columns = grid.shape
    for y in range(3, rows - 3):
        for x in range(columns):
            outer = grid[y - 3, x] + grid[y + 3, x] + np.float32(6) * (grid[y - 2, x] + grid[y + 2, x])
            line[x] = outer + np.float32(15) * (grid[y - 1, x] + grid[y + 1, x]) + np.float32(20) * grid[y, x]
        for x in range(columns - 6):
            outer = line[x] + line[x + 6] + np.float32(6) * (line[x + 1] + line[x + 5])
            blurred[y, x + 3] = outer + np.float32(15) * (line[x + 2] + line[x + 4]) + np.float32(20) * line[x + 3]


@bare_kernel
def centre_lines(darkness: np.ndarray, points: np.ndarray) -> int:
    """Write and count the cells that are darkest across their stroke, as rows of five.

    A row has x, y, the normal's x and y, and the stroke's own balance along the normal.
    """
    count = 0
    for y in range(1, darkness.shape[0] - 1):
        for x in range(1, darkness.shape[1] - 1):
            here = darkness[y, x]
            if here < FAINTEST:
                continue
            left, right, above, below = darkness[y, x - 1], darkness[y, x + 1], darkness[y - 1, x], darkness[y + 1, x]
            bend_x, bend_y = 2 * here - left - right, 2 * here - above - below
            if (left < here >= right) if bend_x > bend_y else (above < here >= below):
                rising = darkness[y + 1, x - 1] + darkness[y - 1, x + 1]
                falling = darkness[y - 1, x - 1] + darkness[y + 1, x + 1]
                angle = math.atan2((rising - falling) / 2, bend_x - bend_y) / 2  # of the steepest curvature
                point = points[count]
                point[0], point[1], point[2], point[3] = x, y, math.cos(angle), math.sin(angle)
                point[4] = _balance(darkness, point[0], point[1], point[2], point[3])[0]
                count += 1
    return count


@helper
def _balance(darkness: np.ndarray, x: float, y: float, normal_x: float, normal_y: float) -> tuple[float, float]:
    """About how far along the normal the stroke's centre lies, whatever its width, and how dark it is there."""
    total = lean = 0.0
    for side in (-ASIDE, ASIDE):
        u, v = x + side * normal_x, y + side * normal_y
        if 0 <= u < darkness.shape[1] - 1 and 0 <= v < darkness.shape[0] - 1:
            column, row = int(u), int(v)
            upper = darkness[row, column] * (column + 1 - u) + darkness[row, column + 1] * (u - column)
            lower = darkness[row + 1, column] * (column + 1 - u) + darkness[row + 1, column + 1] * (u - column)
            value = upper * (row + 1 - v) + lower * (v - row)
            total, lean = total + value, lean + side * value
    return (lean / total if total else 0.0), total / 2


@bare_kernel
def misfit(
    points: np.ndarray, darkness: np.ndarray, move: np.ndarray, terms: np.ndarray, equations: np.ndarray
) -> tuple[float, int]:
    """The sum of the gaps and the count of the unmatched, while it adds to `equations`. `terms` is scratch."""
    gaps, unmatched = 0.0, 0
    for index in range(len(points)):
        x, y, normal_x, normal_y = points[index, 0], points[index, 1], points[index, 2], points[index, 3]
        u, v = move[0, 0] * x + move[0, 1] * y + move[0, 2], move[1, 0] * x + move[1, 1] * y + move[1, 2]
        lean, found = _balance(darkness, u, v, normal_x, normal_y)
        if found < PAPER:
            gaps, unmatched = gaps + OUTLIER, unmatched + 1
            continue
        gap = lean - points[index, 4]
        gaps += min(abs(gap), OUTLIER)
        terms[0], terms[1], terms[2] = normal_x * x, normal_x * y, normal_x
        terms[3], terms[4], terms[5], terms[6] = normal_y * x, normal_y * y, normal_y, OVERSHOOT * gap
        weight = 1 / (1 + (gap / OUTLIER) ** 2)
        for row in range(6):
            for column in range(7):
                equations[row, column] += weight * terms[row] * terms[column]
    return gaps, unmatched


@bare_kernel
def improve(move: np.ndarray, equations: np.ndarray) -> None:
    """Add the solution of `misfit`'s equations to `move`. NumPy's solver takes longer to call than all of a step."""
    for pivot in range(6):
        for row in range(6):
            factor = equations[row, pivot] / equations[pivot, pivot] if row != pivot else 0.0
            for column in range(7):
                equations[row, column] -= factor * equations[pivot, column]
    for unknown in range(6):
        move[unknown // 3, unknown % 3] += equations[unknown, 6] / equations[unknown, unknown]
