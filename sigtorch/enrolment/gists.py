"""A gist is a signature's overall shape in a few hundred bytes: which way its strokes run, and where.

It costs a small part of any method's features and is the same for all methods, so it settles the easy questions of who
resembles whom. The likeness of two gists is their cosine: about 0.85 for one writer, and 0.45 for two.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.extraction.copies.dots import Dots
from sigtorch.extraction.inks import StoredInk

# The numbers here are those that best told writers apart, among the odd-numbered writers of the public sets.
HEIGHT, WIDTH = 32, 64  # of the canvas
REACH = 2.8  # standard deviations of the ink, from the canvas's centre to its edges
ASPECT = 0.25  # the power of its own aspect ratio that a signature keeps: 0 fills the canvas, and 0.5 keeps it all
BLUR = 0.9  # pixels
ROWS, COLUMNS, DIRECTIONS = 8, 12, 4
CELL_BLUR = 0.55  # cells
UNDIRECTED = 0.7  # the share of a cell's mean over directions that is dropped, since any dense writing has it
GIST_SIZE = ROWS * COLUMNS * DIRECTIONS
LENGTH = 400  # of a gist as a vector, which keeps nearly every value within a byte
INKS_AT_ONCE = 16  # whose planes fit in a CPU's cache


def gists_of(inks: Sequence[StoredInk]) -> np.ndarray:
    """(inks, GIST_SIZE) int8."""
    gists = np.empty((len(inks), GIST_SIZE), np.int8)
    for start in range(0, len(inks), INKS_AT_ONCE):
        canvases = np.stack([_canvas(ink) for ink in inks[start : start + INKS_AT_ONCE]])
        gists[start : start + INKS_AT_ONCE] = _describe(torch.from_numpy(canvases)).numpy()
    return gists


def directions(gists: np.ndarray) -> Tensor:
    """The gists as unit vectors."""
    return F.normalize(torch.tensor(gists, dtype=torch.float32), dim=1)


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of every gist of one table to every gist of the other."""
    return (directions(first) @ directions(second).T).numpy()


def _canvas(ink: StoredInk) -> np.ndarray:
    dots = Dots.of(ink, across=2 * WIDTH)
    stretch = (dots.standardise[1, 1] / dots.standardise[0, 0] * HEIGHT / WIDTH) ** ASPECT
    x, y = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
    onto_canvas = np.array([[x / REACH * stretch, 0, x], [0, y / REACH / stretch, y], [0, 0, 1]])
    return dots.on_grid(onto_canvas @ dots.standardise, HEIGHT, WIDTH)


def _bells(count: int, size: int, width: float) -> Tensor:
    """(count, size): Gaussians spread evenly over `size` positions, each `width` times their spacing wide."""
    centres = (torch.arange(count) + 0.5) * size / count - 0.5
    return torch.exp(-0.5 * ((centres[:, None] - torch.arange(size)) / (width * size / count)) ** 2).float()


_BLUR_DOWN, _BLUR_ACROSS = _bells(HEIGHT, HEIGHT, BLUR), _bells(WIDTH, WIDTH, BLUR).T
(_SLOPE_DOWN,), (_SLOPE_ACROSS,) = torch.gradient(_BLUR_DOWN, dim=0), torch.gradient(_BLUR_ACROSS, dim=1)
_POOL_DOWN, _POOL_ACROSS = _bells(ROWS, HEIGHT, CELL_BLUR), _bells(COLUMNS, WIDTH, CELL_BLUR).T


def _describe(canvases: Tensor) -> Tensor:
    roots = canvases.sqrt()
    down, across = _SLOPE_DOWN @ (roots @ _BLUR_ACROSS), _BLUR_DOWN @ (roots @ _SLOPE_ACROSS)
    diagonal = math.sqrt(0.5)
    along = torch.stack([across, diagonal * (across + down), down, diagonal * (down - across)], 1).abs_()
    within_45_degrees = along.sub_(diagonal * (down.square() + across.square()).sqrt_()[:, None]).relu_()
    cells = (_POOL_DOWN @ (within_45_degrees @ _POOL_ACROSS)).sqrt_()
    values = (cells - UNDIRECTED * cells.mean(1, keepdim=True)).flatten(1)
    return (LENGTH * F.normalize(values - values.mean(1, keepdim=True), dim=1)).round_().clamp_(-127, 127)
