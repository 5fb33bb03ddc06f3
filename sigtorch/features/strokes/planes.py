"""Signatures on a canvas, and their gradient strength by direction. `harmonics` has the forms that can be turned."""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes.measures import moments
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import gaussian_taps
from sigtorch.kernels.transfer import constant, upload

HEIGHT, WIDTH = 120, 240
SPREAD = 29.4  # the geometric mean of the ink's two standard deviations on the canvas
CELL = 2  # planes are pooled into cells of this many canvas pixels a side
DIRECTIONS = 8
POOLING_PEAK = 32  # the pooling bell's height: as high as leaves its sums exact
LEVEL = 16  # root planes are counted in these, which leaves their whitening exact
COSINE_UNIT, COSINE_45 = 64, 45  # a plane keeps what the gradient's cosine with its direction has above 45 / 64
STEERING_DIVISOR = 16  # leaves room for the pooling
BELL_REACH = 32  # squared sigmas; weights are 0 well before, and the exponential is slow for what underflows


def canvases(masks: Crops, backend: Backend) -> Tensor:
    """(signatures, HEIGHT, WIDTH) uint8 from binarised crops, centred and scaled by their moments.

    Each is stretched only half way to the canvas's shape, so that its own aspect ratio remains a cue.
    """
    ink = moments(masks, backend)
    wide, tall = (ink.covariances.diagonal(dim1=1, dim2=2) + 1).sqrt().T
    step, stretch = (wide * tall).sqrt() / SPREAD, (wide / tall * HEIGHT / WIDTH).sqrt().sqrt()
    return resampled(masks, ink.centres, (step / stretch, step * stretch), (HEIGHT, WIDTH), backend)


def resampled(
    masks: Crops, centres: Tensor, steps: tuple[Tensor, Tensor], shape: tuple[int, int], backend: Backend
) -> Tensor:
    """Canvases around the (x, y) `centres`, whose rows and columns lie `steps` apart in the crops."""
    down, across = gaussian_taps(masks.table[:, 1:].T, shape, centres.T.flip(0), torch.stack(steps))
    grey = Strip.grey(np.full(len(masks), shape[0]), shape[1], backend.device)
    backend.kernels.resize(masks, down, across, grey)
    return grey.stacked()


def bells(centres: Tensor, sigma: Tensor | float, size: int, peak: int) -> Tensor:
    """Whole-number Gaussian weights over `size` positions, a row for each of the float64 `centres`."""
    offsets = (centres[..., None] - constant(tuple(range(size)), centres.device)).div_(sigma)
    return offsets.square_().clamp_(max=BELL_REACH).mul_(-0.5).exp_().mul_(peak).round_()


def gradients(canvas: Tensor) -> tuple[Tensor, Tensor]:
    """Central differences, across and down."""
    padded = F.pad(canvas.float(), (1, 1, 1, 1), mode="replicate")
    return padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]


@full_precision()
def pooled(planes: Tensor) -> Tensor:
    """Planes in cells, blurred by one cell."""
    height, width = planes.shape[-2:]
    return _pooling(height, planes.device) @ (planes @ _pooling(width, planes.device).T)


@cache
def _pooling(size: int, device: torch.device) -> Tensor:
    centres = torch.arange((CELL - 1) / 2, size, CELL, dtype=torch.float64)
    return upload(bells(centres, CELL, size, POOLING_PEAK).float(), device)


@cache
def _steering(device: torch.device) -> Tensor:
    """(DIRECTIONS, 3): weights of the gradient's two components and of its strength, for each direction."""
    angles = torch.arange(DIRECTIONS) * (2 * math.pi / DIRECTIONS)
    weights = torch.stack([COSINE_UNIT * angles.cos(), COSINE_UNIT * angles.sin(), -torch.ones(DIRECTIONS)], 1)
    return upload(weights.round() / STEERING_DIVISOR, device)


@full_precision()
def gradient_planes(canvas: Tensor) -> Tensor:
    """(signatures, DIRECTIONS, rows, columns) in cells: how far the gradient points within 45 degrees of each one."""
    across, down = gradients(canvas)
    strength = (across.square() + down.square()).sqrt_().mul_(COSINE_45).round_()
    planes = (_steering(canvas.device) @ torch.stack([across, down, strength], 1).flatten(2)).relu_().round_()
    return pooled(planes.unflatten(2, canvas.shape[1:]))


def levels(planes: Tensor) -> Tensor:
    """Small whole numbers for patches. The root keeps a heavy stroke from drowning a light one."""
    return planes.sqrt().div_(LEVEL).round_()
