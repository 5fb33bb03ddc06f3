"""The careful check: lay one ink over another, and measure how far the centre lines of their strokes lie apart.

Blur and thresholds change a stroke's width but not its centre line. A hand, even one that traces, moves it.
"""

import math
from dataclasses import dataclass

import numpy as np

from sigtorch.extraction.copies.dots import Dots, spread
from sigtorch.extraction.inks import StoredInk
from sigtorch.kernels.jit import brief_kernel

# The ink's radius in cells: first coarse enough to pull the two together, and then fine enough to tell them apart.
RADII = 14, 40
# The mean gap, in cells. At the fine radius planted copies stay under 0.1, and the closest second signatures of the
# public sets' odd-numbered writers start at 0.17. Nearly all of those fail at the coarse radius too, which saves time.
MAX_GAP = 0.12
MAX_UNMATCHED = 0.3  # share of either ink's strokes that the other may lack, as faint ones are lost in copying
OUTLIER = 0.5  # cells; a wider gap counts as this, and pulls ever less
STEPS = 5  # of Gauss and Newton's method, at each radius
OVERSHOOT = 1.3  # a stroke's balance understates its distance by about this much
MARGIN = 7  # cells of paper around a view: room for the blur, and for looking to either side of a stroke
ASIDE = 1.5  # cells to either side of a stroke at which its balance is read: about the blur's width
FAINTEST, PAPER = 0.4, 0.05  # shares of the usual stroke's darkness: the least that is followed, and that is found


@dataclass(frozen=True)
class _View:
    """Ink, blurred on a grid, with the points of its centre lines."""

    darkness: np.ndarray  # 1 on the usual stroke
    points: np.ndarray  # (points, 5): x, y, the normal's x and y, and the stroke's own balance along the normal
    place: np.ndarray  # the 3x3 matrix from the ink's pixels to the grid

    @staticmethod
    def of(ink: StoredInk, dots: Dots, radius: int) -> "_View":
        scale = min(radius / dots.radius, 8 * radius / max(ink.shape))  # a far speck must not make the grid huge
        place = np.array([[scale, 0, MARGIN], [0, scale, MARGIN], [0, 0, 1]])
        rows, columns = (int(side * scale) + 2 * MARGIN for side in ink.shape)
        darkness = _blurred(spread(dots.values, place, rows, columns))
        darkness *= darkness.sum() / max(np.square(darkness).sum(), 1)
        return _View(darkness, _centre_lines(darkness), place)


def same_strokes(first: StoredInk, second: StoredInk) -> bool:
    """Whether an affine map lays their strokes on one another, as no second signing would."""
    return stroke_gap(first, second) < MAX_GAP


def stroke_gap(first: StoredInk, second: StoredInk) -> float:
    """At the finest radius that was worth a look. The order of the two makes no difference."""
    inks = sorted([first, second], key=lambda ink: ink.digest)
    dots = [Dots.of(ink, across=4 * RADII[-1]) for ink in inks]
    between_inks = np.linalg.solve(dots[1].standardise, dots[0].standardise)
    for radius in RADII:
        one, other = (_View.of(ink, its_dots, radius) for ink, its_dots in zip(inks, dots, strict=True))
        between_views = other.place @ between_inks @ np.linalg.inv(one.place)
        for _ in range(STEPS):
            _, _, equations = _misfit(one.points, other.darkness, between_views)
            between_views[:2] += np.linalg.solve(equations[:, :6], equations[:, 6]).reshape(2, 3)
        gap, unmatched, _ = _misfit(one.points, other.darkness, between_views)
        gap_back, unmatched_back, _ = _misfit(other.points, one.darkness, np.linalg.pinv(between_views))
        # The lesser, since the strokes that only one of them has kept count in its own direction.
        gap = min(gap, gap_back) if max(unmatched, unmatched_back) <= MAX_UNMATCHED else OUTLIER
        if gap >= MAX_GAP:
            break
        between_inks = np.linalg.solve(other.place, between_views @ one.place)
    return gap


@brief_kernel
def _blurred(grid: np.ndarray) -> np.ndarray:
    """By a binomial of seven taps each way, unscaled. The border stays zero."""
    rows, columns = grid.shape
    blurred, line = np.zeros((rows, columns), np.float32), np.zeros(columns, np.float32)
    for y in range(3, rows - 3):
        for x in range(columns):
            outer = grid[y - 3, x] + grid[y + 3, x] + np.float32(6) * (grid[y - 2, x] + grid[y + 2, x])
            line[x] = outer + np.float32(15) * (grid[y - 1, x] + grid[y + 1, x]) + np.float32(20) * grid[y, x]
        for x in range(columns - 6):
            outer = line[x] + line[x + 6] + np.float32(6) * (line[x + 1] + line[x + 5])
            blurred[y, x + 3] = outer + np.float32(15) * (line[x + 2] + line[x + 4]) + np.float32(20) * line[x + 3]
    return blurred


@brief_kernel
def _centre_lines(darkness: np.ndarray) -> np.ndarray:
    """The cells that are darkest across their stroke, as `_View.points`."""
    points, count = np.empty((darkness.size, 5)), 0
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
    return points[:count]


@brief_kernel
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


@brief_kernel
def _misfit(points: np.ndarray, darkness: np.ndarray, move: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The mean gap from the moved points to the other's strokes, and the share that land on paper.

    With them come the (6, 7) normal equations of the change to `move` that would close the gaps.
    """
    equations, terms = np.zeros((6, 7)), np.zeros(7)
    for unknown in range(6):
        equations[unknown, unknown] = 0.1  # damping: a single straight stroke leaves some unknowns free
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
    if not len(points):
        return OUTLIER, 1.0, equations
    return gaps / len(points), unmatched / len(points), equations
