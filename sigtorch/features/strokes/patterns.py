"""Fine stroke quality at the scan's own resolution: pen width, edge direction and roughness."""

import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops

RADII = (1, 2, 4)
SIZE = 512 * len(RADII)


def describe(masks: Crops, backend: Backend) -> Tensor:
    """(signatures, SIZE) uint8: 255 times the root frequency of each 3x3 pattern that has ink, at each spacing."""
    counts = torch.stack([backend.kernels.patterns(masks, radius) for radius in RADII], 1).double()
    shares = counts / counts.sum(2, keepdim=True).clamp_(min=1)
    return shares.sqrt_().mul_(255).round_().to(torch.uint8).flatten(1)
