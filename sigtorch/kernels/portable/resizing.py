"""Crops to grey strips of one width, and those to ink."""

import torch
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.rules import WEIGHT_BITS, cubic
from sigtorch.kernels.strip import Strip, pack
from sigtorch.kernels.taps import Taps


def weights(taps: Taps) -> tuple[Tensor, Tensor]:
    """Int32: the first input that each of (images, outputs) reads, and (images, taps, outputs) weights from there."""
    source, target, count, origin, step, spread, total = taps.table.T[..., None, None]
    outputs = torch.arange(taps.most_outputs, device=source.device).minimum(target - 1)
    offsets = torch.arange(taps.most_taps, device=source.device)[:, None]
    centres = origin + step * (outputs + taps.shift)
    firsts = ((centres - taps.reach * spread).floor() + 1).clamp(min=0).minimum(source - count)
    distances = (firsts + offsets - centres).abs() / spread
    real = (-0.5 * distances.square()).exp() if taps.gaussian else cubic(distances.clamp(max=2))
    real *= offsets < count
    # Sums are taken in order, as in the other forms. Rounding the running sum makes the weights add up exactly.
    total = total.where(total > 0, real.cumsum(1)[:, -1:])
    given = ((real * ((1 << WEIGHT_BITS) / total)).cumsum(1) + 0.5).floor().int()
    return firsts[:, 0].int(), given.diff(dim=1, prepend=torch.zeros_like(given[:, :1]))


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    """Fill the grey strip with the crops, each resampled by its taps. Returns their (images, 256) histograms."""
    histograms = target.data.new_zeros(len(crops), 256, dtype=torch.int64)
    (tops, downs), (lefts, acrosses) = weights(down), weights(across)
    for images, stack in crops.stacks():
        height = int(target.heights[images].max())
        sums = _resample_rows(stack, tops[images, :height], downs[images, :, :height])
        sums = _resample_rows(sums.mT, lefts[images], acrosses[images]).mT
        levels = (sums + (1 << 2 * WEIGHT_BITS - 1) >> 2 * WEIGHT_BITS).clamp(0, 255)
        starts, heights = target.spans[images].T[..., None]
        rows = torch.arange(height, device=stack.device)
        inside = (rows < heights)[..., None].expand_as(levels)
        target.data[starts + rows.minimum(heights)] = (levels * inside).to(torch.uint8)  # padding blanks the gap
        histograms[images].scatter_add_(1, levels.flatten(1).long(), inside.flatten(1).long())
    return histograms


def _resample_rows(stack: Tensor, firsts: Tensor, factors: Tensor) -> Tensor:
    images = torch.arange(len(stack), device=stack.device)[:, None]
    sums = factors.new_zeros(*firsts.shape, stack.shape[2])
    for tap, weight in enumerate(factors.unbind(1)):
        sums += weight[..., None] * stack[images, (firsts + tap).clamp(max=stack.shape[1] - 1)]
    return sums


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    """Pack the levels above each image's threshold into `target`."""
    target.data.copy_(pack(source.data > thresholds[source.owners, None].to(torch.uint8), target.data.shape[1]))
