"""Signatures on a common canvas, and their gradient strength by direction."""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes.warping import moments
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import gaussian_taps
from sigtorch.kernels.transfer import upload

HEIGHT, WIDTH = 120, 240  # the planes have half as many rows and columns
SPREAD = 29.4  # the geometric mean of the ink's two standard deviations on the canvas
DIRECTIONS = 8


def canvases(masks: Crops, backend: Backend) -> Tensor:
    """(signatures, HEIGHT, WIDTH) uint8 from binarised crops, centred and scaled by their moments.

    Each is stretched only half way to the canvas's shape, so that its own aspect ratio remains a cue.
    """
    ink = moments(masks, backend)
    (x, y), (wide, tall) = ink.centres.T, (ink.covariances.diagonal(dim1=1, dim2=2) + 1).sqrt().T
    step, stretch = (wide * tall).sqrt() / SPREAD, (wide / tall * HEIGHT / WIDTH).sqrt().sqrt()
    down = gaussian_taps(masks.table[:, 1], HEIGHT, y, step / stretch)
    across = gaussian_taps(masks.table[:, 2], WIDTH, x, step * stretch)
    grey = Strip.grey(np.full(len(masks), HEIGHT), WIDTH, backend.device)
    backend.kernels.resize(masks, down, across, grey)
    return grey.stacked()


def bells(centres: Tensor, sigma: Tensor | float, size: int, peak: int) -> Tensor:
    """Whole-number Gaussian weights over `size` positions, a row for each of the float64 `centres`."""
    offsets = (centres[..., None] - torch.arange(size, device=centres.device)).div_(sigma)
    return offsets.square_().clamp_(max=32).mul_(-0.5).exp_().mul_(peak).round_()


@cache
def _halving(size: int, device: torch.device) -> Tensor:
    return upload(bells(torch.arange(0.5, size, 2, dtype=torch.float64), 2, size, 32).float(), device)


@cache
def _steering(device: torch.device) -> Tensor:
    """(DIRECTIONS, 3): weights of the gradient's two components and of its strength, for each direction."""
    angles = torch.arange(DIRECTIONS) * (2 * math.pi / DIRECTIONS)
    return upload(torch.stack([64 * angles.cos(), 64 * angles.sin(), -torch.ones(DIRECTIONS)], 1).round() / 16, device)


@full_precision()
def gradient_planes(canvas: Tensor) -> Tensor:
    """(signatures, DIRECTIONS, height / 2, width / 2): how far the gradient points within 45 degrees of each one."""
    height, width = canvas.shape[1:]
    padded = F.pad(canvas.float(), (1, 1, 1, 1), mode="replicate")
    across, down = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    strength = (across.square() + down.square()).sqrt_().mul_(45).round_()
    planes = (_steering(canvas.device) @ torch.stack([across, down, strength], 1).flatten(2)).relu_().round_()
    return _halving(height, canvas.device) @ (planes.unflatten(2, (height, width)) @ _halving(width, canvas.device).T)
