"""Fannas and Ben Sasi's angle features."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.features.blocks import BlockFeatures
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.transfer import upload


@dataclass(frozen=True, kw_only=True)
class AngleFeatures(BlockFeatures):
    """(signatures, rows, columns): the mean angle in radians of a block's ink from its bottom-left corner, or 0.

    `smoothing` is the sigma, in blocks, of a Gaussian over that map, with zeros beyond its border.
    """

    smoothing: float = 0.0

    def measure(self, points: Skeletons) -> Tensor:
        centres = torch.arange(self.block, dtype=torch.float64) + 0.5
        angles = torch.atan2(centres.flip(0)[:, None], centres)
        totals, counts = self.block_sums(points, torch.stack([angles, torch.ones_like(angles)]))
        means = totals / counts.clamp(min=1)
        if self.smoothing:
            down, across = (upload(self._blur(size), means.device) for size in means.shape[1:])
            means = down @ means @ across
        return means.float()

    def _blur(self, size: int) -> Tensor:
        positions = torch.arange(size, dtype=torch.float64)
        distance = (positions[:, None] - positions).abs() / self.smoothing
        weights = torch.exp(-(distance**2) / 2) * (distance <= 4)
        return weights / (2 * weights[0].sum() - 1)
