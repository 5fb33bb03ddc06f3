"""Signatures on a common canvas, and their gradient strength by direction."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.geometry import gaussian_taps
from sigtorch.kernels.strip import Strip

HEIGHT, WIDTH = 120, 240  # the planes have half as many rows and columns
SPREAD = 29.4  # the geometric mean of the ink's two standard deviations on the canvas
DIRECTIONS = 8


def canvases(masks: Sequence[np.ndarray], backend: Backend) -> Tensor:
    """(signatures, HEIGHT, WIDTH) uint8 from 0/1 masks, centred and scaled by their moments.

    Each is stretched only half way to the canvas's shape, so that its own aspect ratio remains a cue.
    """
    downs, acrosses = [], []
    for mask in masks:
        (y, tall), (x, wide) = (_moments(mask.sum(axis, dtype=np.uint16)) for axis in (1, 0))
        step, stretch = math.sqrt(wide * tall) / SPREAD, (wide / tall * HEIGHT / WIDTH) ** 0.25
        downs.append(gaussian_taps(len(mask), HEIGHT, y, step / stretch))
        acrosses.append(gaussian_taps(mask.shape[1], WIDTH, x, step * stretch))
    grey = Strip.grey(np.full(len(masks), HEIGHT), WIDTH, backend.device)
    backend.kernels.resize([mask * np.uint8(255) for mask in masks], downs, acrosses, grey)
    return grey.stacked()


def _moments(projection: np.ndarray) -> tuple[float, float]:
    positions, total = np.arange(len(projection)), max(int(projection.sum()), 1)
    mean = int(projection @ positions) / total
    return mean, math.sqrt(int(projection @ positions**2) / total - mean**2 + 1)


def bells(centres: Tensor, sigma: Tensor | float, size: int, peak: int) -> Tensor:
    """Whole-number Gaussian weights over `size` positions, a row for each of the float64 `centres`."""
    offsets = (centres[..., None] - torch.arange(size, device=centres.device)).div_(sigma)
    return offsets.square_().clamp_(max=32).mul_(-0.5).exp_().mul_(peak).round_()


@cache
def _halving(size: int, device: torch.device) -> Tensor:
    return bells(torch.arange(0.5, size, 2, dtype=torch.float64), 2, size, 32).float().to(device)


def gradient_planes(canvas: Tensor) -> Tensor:
    """(signatures, DIRECTIONS, HEIGHT / 2, WIDTH / 2): how far the gradient points within 45 degrees of each one."""
    from kornia.filters import spatial_gradient  # a quarter of a second that only this method should pay

    across, down = spatial_gradient(canvas[:, None].float(), mode="diff", normalized=False)[:, 0].round_().unbind(1)
    strength = (across.square() + down.square()).sqrt_().mul_(45).round_()
    angles = torch.arange(DIRECTIONS) * (2 * math.pi / DIRECTIONS)
    weights = torch.stack([64 * angles.cos(), 64 * angles.sin(), -torch.ones(DIRECTIONS)], 1).round() / 16
    planes = (weights.to(canvas.device) @ torch.stack([across, down, strength], 1).flatten(2)).relu_().round_()
    return _halving(HEIGHT, canvas.device) @ (planes.unflatten(2, (HEIGHT, WIDTH)) @ _halving(WIDTH, canvas.device).T)
