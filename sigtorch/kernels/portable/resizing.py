"""Crops to grey strips of one width, and those to ink."""

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.rules import WEIGHT_BITS, cubic
from sigtorch.kernels.strip import Strip, pack
from sigtorch.kernels.taps import Taps, cubic_axes, rounded_weights
from sigtorch.kernels.transfer import upload


def cubic_taps(sources: np.ndarray, targets: np.ndarray, device: torch.device) -> Taps:
    """Bicubic from each source length to its target length, and antialiased when shrinking."""
    axes = cubic_axes(sources, targets)
    source, target, count = upload(axes, device).double()[..., None, None]
    outputs = torch.arange(int(targets.max()), device=device).minimum(target - 1)
    taps = torch.arange(int(axes[2].max()), device=device)[:, None]
    centres, spread = (outputs + 0.5) * (source / target) - 0.5, (source / target).clamp(min=1)
    firsts = ((centres - 2 * spread).floor() + 1).clamp(min=0).minimum(source - count)
    real = cubic(((firsts + taps - centres).abs() / spread).clamp(max=2)) * (taps < count)
    totals = real.cumsum(1)[:, -1:]  # added in order, as the other forms do
    return Taps(firsts[:, 0].int(), rounded_weights(real, totals), count.flatten().int())


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    """Fill the grey strip with the crops, each resampled by its taps. Returns their (images, 256) histograms."""
    histograms = target.data.new_zeros(len(crops), 256, dtype=torch.int64)
    for images, stack in crops.stacks():
        height = int(target.heights[images].max())
        sums = _resample_rows(stack, down.firsts[images, :height], down.weights[images, :, :height])
        sums = _resample_rows(sums.mT, across.firsts[images], across.weights[images]).mT
        levels = (sums + (1 << 2 * WEIGHT_BITS - 1) >> 2 * WEIGHT_BITS).clamp(0, 255)
        tops, heights = target.spans[images].T[..., None]
        rows = torch.arange(height, device=stack.device)
        inside = (rows < heights)[..., None].expand_as(levels)
        target.data[tops + rows.minimum(heights)] = (levels * inside).to(torch.uint8)  # padding blanks the gap
        histograms[images].scatter_add_(1, levels.flatten(1).long(), inside.flatten(1).long())
    return histograms


def _resample_rows(stack: Tensor, firsts: Tensor, weights: Tensor) -> Tensor:
    images = torch.arange(len(stack), device=stack.device)[:, None]
    sums = weights.new_zeros(*firsts.shape, stack.shape[2])
    for tap, weight in enumerate(weights.unbind(1)):
        sums += weight[..., None] * stack[images, (firsts + tap).clamp(max=stack.shape[1] - 1)]
    return sums


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    """Pack the levels above each image's threshold into `target`."""
    target.data.copy_(pack(source.data > thresholds[source.owners, None].to(torch.uint8), target.data.shape[1]))
