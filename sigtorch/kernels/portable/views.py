"""Turned and scaled views of grey strips."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.rules import FRACTION_BITS, inked
from sigtorch.kernels.strip import Strip, pack, unpack

ROWS_AT_ONCE = 8192


def reach(strip: Strip, directions: Tensor) -> Tensor:
    """(images, directions): the most that dx x + dy y is over each packed image's ink, or -inf where it has none.

    `directions` is (2, directions) float64: dx, then dy. Only the first and the last ink of a row can be the farthest.
    """
    ink, (dx, dy) = unpack(strip.data, strip.width).byte(), directions
    first, last = ink.argmax(1, keepdim=True), strip.width - 1 - ink.flip(1).argmax(1, keepdim=True)
    along = torch.maximum(dx * first, dx * last) + dy * strip.ys[:, None]
    along = along.masked_fill(ink.amax(1, keepdim=True) == 0, -torch.inf)
    farthest = along.new_full((len(strip), len(dx)), -torch.inf)
    return farthest.scatter_reduce_(0, strip.owners[:, None].expand_as(along), along, "amax")


def render(source: Strip, thresholds: Tensor, maps: Tensor, target: Strip) -> None:
    """Resample, threshold and pack each grey image's views into `target`.

    `maps` is (images, views, 4) int64. A map (x0, y0, c, s) is in fixed point, and says that view pixel (u, v) samples
    x = x0 + c u - s v, y = y0 + s u + c v.
    """
    device = source.data.device
    table = maps.flatten(0, 1)
    u = torch.arange(target.width, device=device)
    padded = F.pad(source.data, (1, 1)).int()
    for rows in torch.arange(len(target.data), device=device).split(ROWS_AT_ONCE):
        view = target.owners[rows]
        image = view // maps.shape[1]
        x0, y0, c, s = table[view].T[..., None]
        top, height = source.spans[image].T[..., None]
        v = target.ys[rows, None]
        x, y = x0 + c * u - s * v, y0 + s * u + c * v
        corners = [
            padded[
                top + ((y >> FRACTION_BITS) + dy).clamp(min=-1).minimum(height),
                1 + ((x >> FRACTION_BITS) + dx).clamp(-1, source.width),
            ]
            for dy in (0, 1)
            for dx in (0, 1)
        ]
        ink = inked(corners[0], corners[1], corners[2], corners[3], x, y, thresholds[image, None])
        target.data[rows] = pack(ink & (v >= 0) & (v < target.spans[view, 1:]), target.data.shape[1])
