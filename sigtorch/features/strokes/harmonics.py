"""A canvas and planes on which a tilt of the scan is a plain rotation, and so can be undone after they are described.

The canvas is not stretched. The planes are the first terms of a Fourier series over the gradient's direction: unlike
bins of direction, they turn exactly, by any angle.
"""

import math

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes.measures import Moments
from sigtorch.features.strokes.planes import LEVEL, gradients, pooled, resampled
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops

HEIGHT, WIDTH = 96, 192
SPREAD = 19  # the ink's size on the canvas. A larger one is no more accurate, and shows more of the pen
LONGEST = 50  # the most that its longer standard deviation may be, so that a long signature still fits
ORDERS = (0, 1, 1, 2, 2)  # of each plane: the strength, then cosine and sine of the direction and of twice that
FAINT = 1024  # a pooled strength under a thousandth of a firm stroke's, which must not be amplified


def canvas_steps(ink: Moments) -> Tensor:
    """How many of each crop's pixels make one of the canvas."""
    along, across = ink.axes
    return torch.maximum((along * across).sqrt() / SPREAD, along / LONGEST)


def canvases(masks: Crops, ink: Moments, steps: Tensor, backend: Backend) -> Tensor:
    return resampled(masks, ink.centres, (steps, steps), (HEIGHT, WIDTH), backend)


def gradient_harmonics(canvas: Tensor) -> Tensor:
    """(signatures, len(ORDERS), rows, columns) in cells. Angles run from the x axis towards y, which points down."""
    across, down = gradients(canvas)
    xx, yy = across.square(), down.square()
    strength = (xx + yy).sqrt_().round_()
    divisor = strength.clamp(min=1)
    doubled = (xx - yy).div_(divisor).round_(), (across * down).mul_(2).div_(divisor).round_()
    return pooled(torch.stack([strength, across, down, *doubled], 1))


def compressed(planes: Tensor, dim: int) -> Tensor:
    """All planes over the root of the strength, which keeps a heavy stroke from drowning a light one."""
    return planes / (planes.narrow(dim, 0, 1) + FAINT).sqrt_()


def levels(planes: Tensor) -> Tensor:
    """Small whole numbers for patches."""
    return compressed(planes, 1).div_(LEVEL).round_()


def rotation(degrees: float) -> np.ndarray:
    """Turns rows of (x, y) clockwise, as seen on a screen, when it multiplies them from the right."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def mixing(degrees: float) -> np.ndarray:
    """What that turn does to a row of the planes' values."""
    matrix = np.eye(len(ORDERS))
    matrix[1:3, 1:3], matrix[3:, 3:] = rotation(degrees), rotation(2 * degrees)
    return matrix
