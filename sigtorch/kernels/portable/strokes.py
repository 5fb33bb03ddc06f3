"""What the stroke features read off binarised crops, in which ink is 255."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision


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
