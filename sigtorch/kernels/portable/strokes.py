"""What the stroke features read off binarised crops, in which ink is 255."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.rules import FRACTION_BITS, SPLAT_BITS


def moments(masks: Crops) -> Tensor:
    """(images, 6) int64: the sums of 1, x, y, x x, x y and y y over the ink."""
    image, x, y = _inked_pixels(masks)
    terms = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y], 1)
    return terms.new_zeros(len(masks), 6).index_add_(0, image, terms)


def _inked_pixels(masks: Crops) -> tuple[Tensor, Tensor, Tensor]:
    starts, _, widths = masks.table.T.contiguous()
    places = masks.data.nonzero()[:, 0]
    image = torch.searchsorted(starts, places, right=True) - 1
    within = places - starts[image]
    return image, within % widths[image], within // widths[image]


@full_precision()
def patterns(masks: Crops, radius: int) -> Tensor:
    """(images, 512) int32: how often each pattern of 3x3 samples `radius` apart occurs in and around the ink.

    The top left sample is the lowest bit, and the rest follow in raster order. Blank patterns are not counted.
    """
    counts = masks.data.new_zeros(len(masks), 512, dtype=torch.int32)
    bits = (2 ** torch.arange(9, device=counts.device)).float().view(1, 1, 3, 3)
    for images, stack in masks.stacks():
        codes = F.conv2d((stack[:, None] > 0).float(), bits, padding=2 * radius, dilation=radius).round_().flatten(1)
        counts[images].scatter_add_(1, codes.long(), (codes > 0).int())
    return counts


def splat(masks: Crops, maps: Tensor, height: int, width: int) -> Tensor:
    """(images, height, width) int32. Each point of ink shares 4**SPLAT_BITS among the four pixels around its place.

    A row (x0, y0, a, b, c, d, cuts) of the int64 `maps` cuts each pixel into cuts x cuts points, and puts the point in
    column i and row j of them all at the fixed-point x0 + a i + b j, y0 + c i + d j.
    """
    image, x, y = _inked_pixels(masks)
    points = maps[image, 6] ** 2
    pixel = torch.repeat_interleave(points)
    part, image = torch.arange(len(pixel), device=x.device) - (points.cumsum(0) - points)[pixel], image[pixel]
    x0, y0, a, b, c, d, cuts = maps[image].T
    i, j = x[pixel] * cuts + part % cuts, y[pixel] * cuts + part // cuts
    x, y = (place >> FRACTION_BITS - SPLAT_BITS for place in (x0 + a * i + b * j, y0 + c * i + d * j))
    whole, sums = 1 << SPLAT_BITS, x.new_zeros(len(masks), height + 2, width + 2)  # a rim collects what falls outside
    for row, down in ((y // whole, whole - y % whole), (y // whole + 1, y % whole)):
        for column, across in ((x // whole, whole - x % whole), (x // whole + 1, x % whole)):
            sums.index_put_((image, 1 + row.clamp(-1, height), 1 + column.clamp(-1, width)), down * across, True)
    return sums[:, 1:-1, 1:-1].int()
