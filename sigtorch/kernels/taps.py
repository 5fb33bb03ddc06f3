"""How one axis of each image is resampled. Each family of kernels turns this into whole-number weights."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.transfer import constant, upload

CUBIC_REACH, GAUSSIAN_REACH = 2.0, 3.5  # in spreads, to either side


class Taps(NamedTuple):
    """Output i is centred on the input position origin + step * (i + shift), and reads `count` inputs around it.

    Each input weighs the curve's value at its distance in spreads, over `total`. Where `total` is 0, the weights
    are scaled to add up to 1.
    """

    table: Tensor  # (images, 7) float64 on the device: source length, outputs, count, origin, step, spread, total
    shift: float
    gaussian: bool  # or else the curve is `rules.cubic`
    most_outputs: int
    most_taps: int

    @property
    def reach(self) -> float:
        return GAUSSIAN_REACH if self.gaussian else CUBIC_REACH


def cubic_taps(sources: np.ndarray, targets: np.ndarray, device: torch.device) -> Taps:
    """Bicubic from each source length to its target length, and antialiased when shrinking."""
    steps = sources / targets
    spreads = steps.clip(1)
    counts = np.minimum(sources, np.ceil(2 * CUBIC_REACH * spreads))
    table = np.stack(np.broadcast_arrays(sources, targets, counts, -0.5, steps, spreads, 0), 1)
    return Taps(upload(table, device), 0.5, False, int(targets.max()), int(counts.max()))


def gaussian_taps(sources: Tensor, shape: tuple[int, int], middles: Tensor, steps: Tensor) -> list[Taps]:
    """Outputs `steps` apart around the input positions `middles`, blurred by most of a step. Outside is paper.

    The tensors are (2, images), and like the result they go down and then across.
    """
    least = constant((0.4,), steps.device, steps.dtype)  # pixels: the least blur that still blends neighbouring inputs
    sources, sigmas = sources.double(), torch.hypot(0.8 * steps, least)
    counts, totals = (2 * GAUSSIAN_REACH * sigmas).ceil().minimum(sources), sigmas * math.sqrt(2 * math.pi)
    outputs = constant(shape, steps.device, steps.dtype)[:, None].expand_as(steps)
    tables = torch.stack([sources, outputs, counts, middles, steps, sigmas, totals], 2)
    axes = zip(tables, shape, counts.amax(1).tolist(), strict=True)
    return [Taps(table, -(size - 1) / 2, True, size, int(most)) for table, size, most in axes]
