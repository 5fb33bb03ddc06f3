"""Resampling one axis: which inputs each output reads, and with what whole-number weights."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.rules import WEIGHT_BITS


class Taps(NamedTuple):
    """All int32 on the device. Each image's tables are padded to the largest; weights beyond its count are 0."""

    firsts: Tensor  # (images, outputs): the first input that each output reads
    weights: Tensor  # (images, taps, outputs)
    counts: Tensor  # (images,): how many inputs each of its outputs reads


def cubic_axes(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(3, images) int32: source length, target length and taps. The cubic spans 4 pixels, widened when shrinking."""
    counts = np.minimum(sources, np.ceil(4 * np.maximum(sources / targets, 1)))
    return np.stack([sources, targets, counts]).astype(np.int32)


def gaussian_taps(sources: Tensor, outputs: int, middles: Tensor, steps: Tensor) -> Taps:
    """Outputs `steps` apart around the input positions `middles`, blurred by most of a step. Outside is paper."""
    reach, least = 3.5, 0.4  # in sigmas, and in pixels: the least blur that still blends neighbouring inputs
    sigmas = ((0.8 * steps).square() + least**2).sqrt()[:, None]
    counts = (2 * reach * sigmas).ceil().minimum(sources[:, None])
    offsets = torch.arange(-(outputs - 1) / 2, outputs / 2, dtype=steps.dtype, device=steps.device)
    centres = middles[:, None] + steps[:, None] * offsets
    firsts = ((centres - reach * sigmas).floor() + 1).clamp(min=0).minimum(sources[:, None] - counts)
    taps = torch.arange(int(counts.max()), device=steps.device)[:, None]
    sigmas, counts = sigmas[..., None], counts[..., None]
    bells = ((firsts - centres)[:, None] + taps).div_(sigmas).square_().mul_(-0.5).clamp_(min=-60).exp_()
    weights = rounded_weights(bells.mul_(taps < counts), sigmas * math.sqrt(2 * math.pi))
    return Taps(firsts.int(), weights, counts.flatten().int())


def rounded_weights(real: Tensor, totals: Tensor) -> Tensor:
    """(images, taps, outputs) shares of `totals`. Rounding the running sum makes them add up exactly."""
    given = (real * ((1 << WEIGHT_BITS) / totals)).cumsum_(1).add_(0.5).floor_().int()
    return given.diff(dim=1, prepend=torch.zeros_like(given[:, :1]))
