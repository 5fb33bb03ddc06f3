"""The moments of binarised crops, and any affine map of them onto a canvas. Points and vectors are (x, y)."""

from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.rules import ONE, SPLAT_BITS
from sigtorch.kernels.transfer import constant

POINT_SPACING = 0.6  # in canvas pixels: points any farther apart would show as a pattern
MOST_CUTS = 16  # along a pixel's side, which bounds the work on a tiny crop


class Moments(NamedTuple):
    """Float64, on the device."""

    areas: Tensor  # (signatures,) in pixels, and at least 1
    centres: Tensor  # (signatures, 2)
    covariances: Tensor  # (signatures, 2, 2)


def moments(masks: Crops, backend: Backend) -> Moments:
    sums = backend.kernels.moments(masks).double()
    areas = sums[:, 0].clamp(min=1)
    means = sums / areas[:, None]
    centres, products = means[:, 1:3], means[:, 3:].unfold(1, 2, 1)  # xx, xy, yy as a symmetric matrix
    return Moments(areas, centres, products - centres[:, :, None] * centres[:, None])


def warp(masks: Crops, matrices: Tensor, centres: Tensor, height: int, width: int, backend: Backend) -> Tensor:
    """(signatures, height, width) uint8: how much of each canvas pixel the ink covers, lightly blurred.

    An ink point goes to `matrices @ (point - centres)` from the canvas's middle. The cost follows the amount of ink.
    """
    cuts = (matrices.square().sum(1).amax(1).sqrt() / POINT_SPACING).ceil().clamp(1, MOST_CUTS)[:, None]
    steps, first_point = matrices / cuts[..., None], 0.5 / cuts - 0.5 - centres
    middle = constant(((width + 1) / 2, (height + 1) / 2), matrices.device, torch.float64)  # with a rim for the blur
    origins = (matrices * first_point[:, None]).sum(2) + middle
    maps = torch.cat([(torch.cat([origins, steps.flatten(1)], 1) * ONE).round(), cuts], 1).long()
    sums = backend.kernels.splat(masks, maps, height + 2, width + 2).float()
    for axis in (1, 2, 1, 2):  # twice [1, 1] is [1, 2, 1]
        sums = sums.narrow(axis, 0, sums.shape[axis] - 1) + sums.narrow(axis, 1, sums.shape[axis] - 1)
    areas = (steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0]).abs()
    levels = (areas * (255 / 16 / 4**SPLAT_BITS)).float()
    return sums.mul_(levels[:, None, None]).round_().clamp_(max=255).to(torch.uint8)
