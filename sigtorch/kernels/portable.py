"""Each kernel in plain torch. This is their definition: the Numba and Triton forms match it bit for bit."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.geometry import Taps
from sigtorch.kernels.rules import FRACTION_BITS, NEIGHBOURS, WEIGHT_BITS, deletable, inked
from sigtorch.kernels.strip import Strip, pack, unpack

ROWS_AT_ONCE = 8192


def neighbour_planes(device: torch.device) -> Tensor:
    """(8, 256) booleans: whether each neighbour is inked, for each neighbourhood code."""
    return (torch.arange(256, device=device) >> torch.arange(8, device=device)[:, None] & 1).bool()


def _code_weights(device: torch.device) -> Tensor:
    weights = torch.zeros(3, 3)
    for bit, (dy, dx) in enumerate(NEIGHBOURS):
        weights[1 + dy, 1 + dx] = 2**bit
    return weights.to(device)


def resize(images: Sequence[np.ndarray], downs: Sequence[Taps], acrosses: Sequence[Taps], target: Strip) -> Tensor:
    """Fill the grey strip with the images, each resampled by its taps. Returns their (images, 256) histograms."""
    device = target.data.device
    sizes = np.array([image.shape for image in images])
    padded = np.zeros((len(images), *sizes.max(0)), np.uint8)
    for slot, image in zip(padded, images, strict=True):
        slot[: image.shape[0], : image.shape[1]] = image
    down, across = _as_matrices(downs, padded.shape[1], device), _as_matrices(acrosses, padded.shape[2], device)
    scaled = down @ torch.from_numpy(padded).to(device).double() @ across.mT
    levels = (scaled / 4**WEIGHT_BITS + 0.5).floor().clamp(0, 255).to(torch.uint8)
    owners = torch.from_numpy(np.repeat(np.arange(len(images)), target.heights)).to(device)
    rows = torch.from_numpy(np.concatenate([np.arange(height) for height in target.heights])).to(device)
    levels = levels[owners, rows]
    target.data[target.spans[owners, 0] + rows] = levels
    return torch.bincount((256 * owners[:, None] + levels).flatten(), minlength=256 * len(images)).view(-1, 256)


def _as_matrices(tables: Sequence[Taps], inputs: int, device: torch.device) -> Tensor:
    outputs, taps = np.max([weights.shape for _, weights in tables], axis=0).tolist()
    padded = np.zeros((len(tables), outputs, 1 + taps), np.int32)
    for slot, (firsts, weights) in zip(padded, tables, strict=True):
        slot[: len(firsts), 0], slot[: len(firsts), 1 : 1 + weights.shape[1]] = firsts, weights
    table = torch.from_numpy(padded).to(device)
    matrices = torch.zeros(len(tables), outputs, inputs + taps, dtype=torch.float64, device=device)
    matrices.scatter_(2, table[..., :1] + torch.arange(taps, device=device), table[..., 1:].double())
    return matrices[..., :inputs]


def render(source: Strip, thresholds: Tensor, maps: np.ndarray, target: Strip) -> None:
    """Resample, threshold and pack each grey image's views into `target`. `maps` is as `rotated_views` gives it."""
    device = source.data.device
    table = torch.from_numpy(maps).flatten(0, 1).to(device)
    u = torch.arange(target.width, device=device)
    padded = F.pad(source.data, (1, 1)).int()
    for rows in torch.arange(len(target.data), device=device).split(ROWS_AT_ONCE):
        view = target.owners[rows]
        image = view // maps.shape[1]
        x0, y0, c, s = table[view].T[..., None]
        top, height = source.spans[image].T[..., None]
        v = (rows - target.spans[view, 0])[:, None]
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


def thin(strip: Strip) -> None:
    """Thin in place by hit-or-miss passes: a convolution makes each neighbourhood's code, and a table tests it."""
    device = strip.data.device
    planes, weights = neighbour_planes(device), _code_weights(device)[None, None]
    survives = ~deletable(*planes), ~deletable(*planes.roll(4, 0))
    # Several images at once keep a GPU busy; on a CPU one at a time stays in cache and stops soonest.
    groups = strip.tops // (1 if device.type == "cpu" else 8 * ROWS_AT_ONCE)
    for words in strip.data.tensor_split(strip.tops[1:][np.diff(groups) > 0].tolist()):
        ink = unpack(words, strip.width)
        while True:
            before = ink
            for table in survives:
                ink = ink & table[F.conv2d(ink[None, None].float(), weights, padding=1)[0, 0].round_().int()]
            if torch.equal(ink, before):
                break
        words.copy_(pack(ink, words.shape[1]))


def columns(strip: Strip) -> tuple[Tensor, Tensor]:
    """Each packed image's (width,) vertical projection, and its number of vertical three-pixel runs."""
    ink = unpack(strip.data, strip.width)
    projections = torch.zeros(len(strip), strip.width, dtype=torch.int32, device=ink.device)
    runs = (ink[:-2] & ink[1:-1] & ink[2:]).sum(1, dtype=torch.int32)
    totals = runs.new_zeros(len(strip)).index_add_(0, strip.owners[1:-1], runs)
    return projections.index_add_(0, strip.owners, ink.int()), totals


def points(strip: Strip) -> Tensor:
    """(3, points) in raster order: strip row, column and neighbourhood code of each inked pixel."""
    ink = unpack(strip.data, strip.width)
    rows, across = ink.nonzero().T
    windows = F.pad(ink, (1, 1, 1, 1)).unfold(0, 3, 1).unfold(1, 3, 1)
    return torch.stack([rows, across, (windows[rows, across] * _code_weights(ink.device)).sum((1, 2)).long()])
