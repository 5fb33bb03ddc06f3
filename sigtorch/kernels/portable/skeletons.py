"""What is read off packed skeletons."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.neighbourhoods import CODE_WEIGHTS
from sigtorch.kernels.rules import NEIGHBOURS
from sigtorch.kernels.strip import Strip, unpack
from sigtorch.kernels.transfer import constant


def points(strip: Strip) -> Tensor:
    """(3, points) in raster order: strip row, column and neighbourhood code of each inked pixel."""
    ink = unpack(strip.data, strip.width)
    rows, xs = ink.nonzero().T
    windows = F.pad(ink, (1, 1, 1, 1)).unfold(0, 3, 1).unfold(1, 3, 1)
    return torch.stack([rows, xs, (windows[rows, xs] * constant(CODE_WEIGHTS, ink.device)).sum((1, 2))])


def first_points(rows: Tensor, xs: Tensor, chosen: Tensor, width: int) -> Tensor:
    """For points in raster order, whether each is the first of an 8-connected group of `chosen` points."""
    pitch, own = width + 1, torch.arange(len(rows), device=rows.device)  # the spare column keeps rows apart
    places = rows * pitch + xs
    wanted = places + constant(tuple(dy * pitch + dx for dy, dx in NEIGHBOURS), rows.device)[:, None]
    found = torch.searchsorted(places, wanted).clamp(max=len(rows) - 1)
    neighbours = found.where((places[found] == wanted) & chosen[found] & chosen, own)
    labels = own
    while True:
        # Each group adopts the lowest label that it touches, and labels then follow labels, which halves long chains.
        lowered = labels.scatter_reduce(0, labels, labels[neighbours].amin(0), "amin")
        lowered = lowered[lowered]
        if torch.equal(lowered, labels):
            return chosen & (labels == own)
        labels = lowered


def columns(strip: Strip, tallest: int) -> tuple[Tensor, Tensor]:
    """For each packed image: its vertical three-pixel runs, and the ink in its `tallest` fullest columns."""
    ink = unpack(strip.data, strip.width).int()
    runs = ink.new_zeros(len(strip)).index_add_(0, strip.owners[1:-1], ink.unfold(0, 3, 1).amin(2).sum(1).int())
    projections = ink.new_zeros(len(strip), strip.width).index_add_(0, strip.owners, ink)
    return runs.long(), projections.topk(tallest).values.sum(1)
