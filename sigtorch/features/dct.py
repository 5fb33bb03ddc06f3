"""The DCT features that Fannas and Ben Sasi compare theirs with."""

from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.features.blocks import BlockFeatures
from sigtorch.imaging.skeletons import Skeletons


@dataclass(frozen=True, kw_only=True)
class DctFeatures(BlockFeatures):
    """(signatures, rows, columns, coefficients): each block's lowest orthonormal DCT-II terms, in zigzag order."""

    coefficients: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.coefficients not in range(1, self.block**2 + 1):
            raise SigtorchError(f"dct.coefficients must be from 1 to {self.block**2}; got {self.coefficients!r}")

    def measure(self, points: Skeletons) -> Tensor:
        steps = torch.arange(self.block, dtype=torch.float64)
        waves = torch.cos(torch.pi * steps[:, None] * (steps + 0.5) / self.block)
        waves /= waves.norm(dim=1, keepdim=True)
        zigzag = sorted(product(range(self.block), repeat=2), key=lambda f: (sum(f), f[1 - sum(f) % 2]))
        basis = torch.stack([waves[down].outer(waves[across]) for down, across in zigzag[: self.coefficients]])
        return torch.stack(self.block_sums(points, basis), 3).float()
