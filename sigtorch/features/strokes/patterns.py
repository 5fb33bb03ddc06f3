"""Fine stroke quality at the scan's own resolution: pen width, edge direction and roughness."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.scan import count_patterns

RADII = (1, 2, 4)
SIZE = 512 * len(RADII)


def describe(masks: Sequence[np.ndarray]) -> Tensor:
    """(signatures, SIZE) uint8: 255 times the root frequency of each 3x3 pattern that has ink, at each spacing."""
    counts = np.array([[count_patterns(mask, radius) for radius in RADII] for mask in masks])
    shares = counts / counts.sum(2, keepdims=True).clip(1)
    return torch.from_numpy(np.rint(255 * np.sqrt(shares)).astype(np.uint8)).flatten(1)
