"""A small model of cursive handwriting: letters as control points, a spline through them, and a pen."""

import numpy as np

from sigtorch.kernels.jit import bare_kernel, helper

# Pen paths as x, y pairs in tenths of the x-height, y upwards from the baseline.
_SMALL = {
    "a": "0,2 6,10 1,8 0,1 4,2 7,9 7,1 10,2",
    "b": "0,2 6,17 4,24 1,12 2,1 6,2 6,8 9,7",
    "c": "0,3 6,9 3,10 1,4 4,0 8,2",
    "d": "0,2 6,9 1,7 1,0 6,5 8,23 7,3 10,1",
    "e": "0,2 5,6 4,10 1,6 3,0 7,2",
    "g": "0,3 6,10 1,8 1,1 6,8 6,-8 2,-14 1,-8 9,2",
    "h": "0,2 6,18 4,24 2,12 1,0 5,8 8,7 8,1 11,2",
    "i": "0,1 3,10 3,1 6,2",
    "l": "0,2 6,16 5,25 2,15 3,1 7,2",
    "m": "0,3 3,9 3,0 7,9 8,0 12,9 13,1 16,2",
    "n": "0,3 3,9 3,0 7,9 9,1 12,2",
    "o": "0,4 4,10 0,6 3,0 7,4 5,10 9,8",
    "p": "0,2 3,10 2,-13 3,5 7,9 8,3 4,0 11,2",
    "r": "0,1 3,11 4,8 7,9 7,1 10,2",
    "s": "0,1 4,11 7,3 3,0 9,2",
    "t": "0,2 4,20 3,2 7,1 1,13 9,13",
    "u": "0,2 2,9 3,0 7,9 8,1 11,2",
    "y": "0,4 2,9 3,1 7,9 6,-9 2,-14 2,-7 10,2",
}
_CAPITALS = {
    "A": "-2,0 4,12 11,30 14,2 4,10 18,9",
    "B": "4,28 1,0 4,26 14,28 8,16 16,8 8,0 3,4 19,3",
    "C": "8,18 17,26 11,30 1,16 5,1 17,4",
    "D": "8,26 4,2 -2,3 10,0 19,14 11,30 -2,22",
    "G": "15,27 6,28 0,12 8,5 15,14 13,-8 5,-13 6,-4 19,3",
    "J": "10,4 1,16 8,31 11,10 7,-12 0,-10 16,4",
    "L": "2,17 13,24 11,31 7,14 2,0 -2,3 10,0 19,2",
    "M": "-2,0 5,28 9,6 17,29 18,2 22,3",
    "P": "6,26 3,-3 4,22 12,30 17,22 6,13",
    "R": "2,0 5,27 15,27 13,17 5,14 13,3 19,2",
    "S": "-2,2 13,22 11,31 5,22 13,8 7,0 0,6 18,4",
    "W": "-1,27 3,1 10,18 15,1 22,30",
}


def _paths(letters: dict[str, str]) -> list[np.ndarray]:
    return [np.array([point.split(",") for point in path.split()], float) / 10 for path in letters.values()]


SMALL, CAPITALS = _paths(_SMALL), _paths(_CAPITALS)


def invent_signature(random: np.random.Generator) -> list[np.ndarray]:
    """One writer's habit: a few strokes, each as (points, 2) control points."""
    strokes: list[np.ndarray] = []
    x = 0.0
    stretch, fade = random.uniform(0.8, 1.4), random.uniform(0.88, 1.0)
    for letters in (random.integers(0, 4), random.integers(3, 7)):
        word = [CAPITALS[random.integers(len(CAPITALS))] * random.uniform(0.9, 1.4, 2) + (x, 0)]
        for position in range(letters):
            letter = SMALL[random.integers(len(SMALL))] * (stretch, fade**position * random.uniform(0.85, 1.2))
            word.append((letter + np.array([word[-1][-3:, 0].max(), 0]))[position > 0 :])
        strokes += [word[0], np.concatenate(word[1:])] if letters else word
        x = strokes[-1][:, 0].max() + random.uniform(0.5, 1.2)
    if random.random() < 0.5:
        flourish = np.array([[x + 0.5, 0.6], [0.8 * x, -0.9], [random.uniform(0, 0.4) * x, -1.2], [0.7 * x, -1.7]])
        strokes[-1] = np.concatenate([strokes[-1], flourish + random.normal(0, 0.25, (4, 2))])
    slant, rise = random.uniform(-0.15, 0.6), random.uniform(-0.04, 0.2)
    return [(stroke + random.normal(0, 0.07, stroke.shape)) @ np.array([[1, rise], [slant, 1]]) for stroke in strokes]


def vary(strokes: list[np.ndarray], random: np.random.Generator, amount: float) -> list[np.ndarray]:
    """The same signature written again: a drift along it, a shift at each pen lift, and another slant and size."""
    affine = np.eye(2) + amount * random.normal(0, 1, (2, 2)) * [[0.05, 0.025], [0.07, 0.06]]
    points = np.concatenate(strokes)
    steps = random.normal(0, 0.035 * amount, points.shape) * (1, 0.5)
    starts = np.cumsum([len(stroke) for stroke in strokes[:-1]])
    steps[starts] *= 4
    return np.split((points + steps.cumsum(0) + random.normal(0, 0.05 * amount, points.shape)) @ affine, starts)


@helper
def _spline(a: float, b: float, c: float, d: float, t: float) -> tuple[float, float]:
    """One coordinate of a Catmull-Rom spline from `b` to `c`, and its rate of change."""
    linear, square, cube = (c - a) / 2, a - 2.5 * b + 2 * c - d / 2, 1.5 * (b - c) + (d - a) / 2
    return b + t * (linear + t * (square + t * cube)), linear + t * (2 * square + 3 * t * cube)


@bare_kernel
def draw_stroke(darkness: np.ndarray, points: np.ndarray, radius: float, pressure: float) -> None:
    """Stamp a round, antialiased pen along a spline through the (x, y) pixel `points`."""
    last, reach = len(points) - 1, int(radius + 1.5)
    for index in range(last):
        a, b, c, d = points[max(index - 1, 0)], points[index], points[index + 1], points[min(index + 2, last)]
        steps = int(1.2 * np.hypot(c[0] - b[0], c[1] - b[1])) + 3
        for step in range(steps):
            t = step / steps
            x, _ = _spline(a[0], b[0], c[0], d[0], t)
            y, descent = _spline(a[1], b[1], c[1], d[1], t)
            # Downstrokes press harder, and the pen lifts gradually.
            press = 0.92 + 0.08 * np.sign(descent)
            width = radius * press * min(1.0, 0.6 + 0.4 * (last - index - t))
            for row in range(max(0, int(y) - reach + 1), min(len(darkness), int(y) + reach + 1)):
                for column in range(max(0, int(x) - reach + 1), min(darkness.shape[1], int(x) + reach + 1)):
                    cover = min(1.0, width + 0.5 - np.sqrt((row - y) ** 2 + (column - x) ** 2))
                    darkness[row, column] = max(darkness[row, column], int(cover * press * pressure))
