"""Learnt stroke descriptors: the early stages of a ResNet-18, read at points spread evenly over the ink.

The network is a function of a dict of weights, which `sigtorch.training` fits. Using it needs no torchvision.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes import patches
from sigtorch.features.strokes.planes import CELL, canvases
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.matching import UNIT, ZERO
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import constant, upload

POINTS = 320  # the matcher needs a multiple of 64
# The first block of three stages, and how many canvas pixels apart its outputs lie. The others would double the time.
BLOCKS = {"layer1.0": 4, "layer2.0": 8, "layer3.0": 16}
INK_LEVEL = -4 / 255  # from paper to ink is about as far as from white to black in ImageNet's units
CANVASES_AT_ONCE = {"cpu": 1, "cuda": 64}

Weights = Mapping[str, Tensor]


@dataclass(frozen=True, eq=False)
class Encoder:
    """(signatures, POINTS * (DEPTH + 2)) uint8, laid out as the stroke patches are.

    A point has a descriptor of length UNIT, plus ZERO, then its row and column. Points run from left to right.
    """

    weights: dict[str, np.ndarray] = field(repr=False)

    @full_precision()
    def __call__(self, batch: Batch) -> Tensor:
        weights = {name: upload(values, batch.device) for name, values in self.weights.items()}
        # A convolution's rounding depends on the size of its batch, so every batch is padded to one size.
        size, rows = CANVASES_AT_ONCE[batch.device.type], []
        for canvas in F.pad(canvases_of(batch), (0, 0, 0, 0, 0, -len(batch) % size)).float().split(size):
            cells = points(canvas)
            descriptors = F.normalize(describe(weights, canvas, cells), dim=2).mul_(UNIT).round_().add_(ZERO)
            rows.append(torch.cat([descriptors, cells], 2).to(torch.uint8).flatten(1))
        return torch.cat(rows)[: len(batch)]


def canvases_of(batch: Batch) -> Tensor:
    """The ink is binarised first: its grey levels say as much about the scanner as about the hand."""
    return canvases(batch.crops.binarised(), batch.backend)


def points(canvas: Tensor) -> Tensor:
    """(signatures, POINTS, 2) rows and columns of cells, chosen as those of the stroke patches are."""
    return patches.points(canvas, POINTS).float()


def describe(weights: Weights, canvas: Tensor, cells: Tensor) -> Tensor:
    """(signatures, POINTS, DEPTH) float32 of any length: the sum of each block's projection at the cells."""
    image = (INK_LEVEL * canvas)[..., None].permute(0, 3, 1, 2)  # channels last, which the convolutions then keep
    planes = F.max_pool2d(_convolve(weights, "conv1", image, stride=2), 3, stride=2, padding=1).relu_()
    pixels, total = CELL * cells + (CELL - 1) / 2, weights["centre"]
    for block, pitch in BLOCKS.items():
        planes = _residual(weights, block, planes)
        projected = F.linear(planes.permute(0, 2, 3, 1), weights[f"{block}.projection"])
        total = total + _interpolate(projected.float(), pixels / pitch)
    return total


def _residual(weights: Weights, block: str, planes: Tensor) -> Tensor:
    halves = f"{block}.downsample.0.weight" in weights
    inner = _convolve(weights, f"{block}.conv1", planes, stride=2 if halves else 1).relu_()
    shortcut = _convolve(weights, f"{block}.downsample.0", planes, stride=2) if halves else planes
    return _convolve(weights, f"{block}.conv2", inner).add_(shortcut).relu_()


def _convolve(weights: Weights, layer: str, planes: Tensor, *, stride: int = 1) -> Tensor:
    """`scale` and `bias` are batch norm with its statistics frozen. Scaling the kernel saves a pass over the planes."""
    kernel = weights[f"{layer}.weight"] * weights[f"{layer}.scale"][:, None, None, None]
    return F.conv2d(planes, kernel, weights[f"{layer}.bias"], stride, kernel.shape[-1] // 2)


def _interpolate(planes: Tensor, positions: Tensor) -> Tensor:
    """Bilinear samples of (signatures, height, width, depth). `grid_sample` is slow on a CPU with channels last."""
    count, height, width, depth = planes.shape
    last = constant((height - 1.0, width - 1.0), planes.device)
    corners = positions.floor().minimum(last - 1)
    down, across = (positions.minimum(last) - corners).unbind(2)
    shares = torch.stack([(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across], 2)
    rows, columns = corners.long().unbind(2)
    first = (torch.arange(count, device=planes.device)[:, None] * height + rows) * width + columns
    around = first[..., None] + constant((0, 1, width, width + 1), planes.device)
    sums = F.embedding_bag(
        around.view(-1, 4), planes.reshape(-1, depth), per_sample_weights=shares.view(-1, 4), mode="sum"
    )
    return sums.view(count, -1, depth)
