"""Ink as weighted dots, straight from its runs: far fewer than its pixels, and easy to move onto any grid."""

import math
from dataclasses import dataclass

import numpy as np

from sigtorch.extraction.inks import StoredInk, run_totals
from sigtorch.kernels.jit import bare_kernel, brief_kernel


@dataclass(frozen=True)
class Dots:
    values: np.ndarray  # (dots, 3): x, y and mass
    radius: float  # the root mean square distance from their centre
    # A 3x3 matrix that takes (x, y, 1) to where the ink is centred and level, with a spread of 1 on each axis.
    standardise: np.ndarray

    @staticmethod
    def of(ink: StoredInk, across: int) -> "Dots":
        """Fine enough that `across` dots would span the ink."""
        lengths, levels = ink.runs()
        room = np.empty((run_totals(lengths)[1], 3), np.float32)  # for a dot a pixel
        values = room[: _dots_of_runs(lengths, levels, ink.shape[1], 1 + ink.shape[1] // across, room)]
        x, y, xx, xy, yy = _moments(values)
        slope = xy / xx
        wide, tall = math.sqrt(xx), math.sqrt(yy - slope * xy)
        standardise = [[1 / wide, 0, -x / wide], [-slope / tall, 1 / tall, (slope * x - y) / tall], [0, 0, 1]]
        return Dots(values, math.sqrt(xx + yy), np.array(standardise))

    def on_grid(self, place: np.ndarray, rows: int, columns: int) -> np.ndarray:
        """Each dot, moved by the matrix `place`, is shared among four cells. One that falls outside joins the edge."""
        grid = np.zeros((rows, columns), np.float32)
        _spread(self.values, place, grid)
        return grid


@bare_kernel
def _dots_of_runs(lengths: np.ndarray, levels: np.ndarray, width: int, longest: int, dots: np.ndarray) -> int:
    """Write and count a dot for each piece of a run of ink, cut at the ends of rows and after `longest` pixels."""
    count = x = y = level = 0
    step = 1 if len(levels) > 1 else 0  # ink of one level stores it once
    for run in range(1, len(lengths), 2):
        x += lengths[run - 1]
        left = lengths[run]
        while left:
            while x >= width:
                x, y = x - width, y + 1
            piece = min(left, longest, width - x)
            mass = moment = 0
            for offset in range(piece):
                weight = levels[level]
                mass, moment, level = mass + weight, moment + weight * offset, level + step
            if mass:
                dots[count, 0], dots[count, 1], dots[count, 2] = x + moment / mass, y, mass
                count += 1
            x, left = x + piece, left - piece
    return count


@brief_kernel
def _moments(dots: np.ndarray) -> tuple[float, float, float, float, float]:
    """The centre's x and y, and the covariances xx, xy and yy. A pixel's own width keeps them positive."""
    mass = x = y = xx = xy = yy = 0.0
    for dot in range(len(dots)):
        u, v, weight = np.float64(dots[dot, 0]), np.float64(dots[dot, 1]), np.float64(dots[dot, 2])
        mass, x, y = mass + weight, x + weight * u, y + weight * v
        xx, xy, yy = xx + weight * u * u, xy + weight * u * v, yy + weight * v * v
    mass = max(mass, 1.0)
    x, y = x / mass, y / mass
    return x, y, xx / mass - x * x + 1 / 12, xy / mass - x * y, yy / mass - y * y + 1 / 12


@brief_kernel
def _spread(dots: np.ndarray, place: np.ndarray, grid: np.ndarray) -> None:
    rows, columns = grid.shape
    for dot in range(len(dots)):
        x = min(max(place[0, 0] * dots[dot, 0] + place[0, 2], 0.0), columns - 1.001)
        y = min(max(place[1, 0] * dots[dot, 0] + place[1, 1] * dots[dot, 1] + place[1, 2], 0.0), rows - 1.001)
        column, row = int(x), int(y)
        right, lower = x - column, (y - row) * dots[dot, 2]
        upper = dots[dot, 2] - lower
        grid[row, column] += upper * (1 - right)
        grid[row, column + 1] += upper * right
        grid[row + 1, column] += lower * (1 - right)
        grid[row + 1, column + 1] += lower * right
