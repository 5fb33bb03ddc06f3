"""Fine stroke quality at the scan's own resolution: pen width, roughness and how often strokes meet."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.transfer import upload

RADII = (1, 2, 4)
CODES, CENTRE, RING = 512, 4, (0, 1, 2, 5, 8, 7, 6, 3)  # a pattern's bits; the ring's run round it from a corner
MOST_ARCS = 3  # rings with more pieces of ink are too rare to tell apart
BLUR = (1, 2, 1)  # over the ring's amount of ink, which a stroke's direction alone makes odd or even
KINDS = 2, MOST_ARCS, len(RING) + len(BLUR)
SIZE, GRAIN_SIZE = math.prod(KINDS) * len(RADII), CODES * len(RADII)
LENGTH = 255  # of each radius's vector


def count(masks: Crops, backend: Backend) -> Tensor:
    """(signatures, radii, CODES) float64: how often each 3x3 pattern that has ink occurs, at each spacing."""
    return torch.stack([backend.kernels.patterns(masks, radius) for radius in RADII], 1).double()


def root_shares(counts: Tensor) -> Tensor:
    """Of all the patterns, these are the grain: GRAIN_SIZE bytes that a tilt does change."""
    shares = counts / counts.sum(2, keepdim=True).clamp_(min=1)
    return shares.sqrt_().mul_(LENGTH).round_().to(torch.uint8).flatten(1)


def describe(counts: Tensor) -> Tensor:
    """(signatures, SIZE) uint8, by what no tilt changes: the centre, the ring's arcs of ink, and their amount."""
    return root_shares(counts @ _tables(counts.device)[0])


def edge_lengths(counts: Tensor) -> Tensor:
    """(signatures,) in pixels and at least 1, by Crofton's formula from the edges crossed in four directions."""
    straight, diagonal = (counts[:, RADII.index(1)] @ _tables(counts.device)[1]).T
    return (math.pi / 8 * (straight + math.sqrt(0.5) * diagonal)).clamp_(min=1)


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """For each pattern: its weight in each kind, and how many straight and diagonal edges its centre has."""
    codes = np.arange(CODES)
    centre, ring = codes >> CENTRE & 1, codes[:, None] >> RING & 1
    arcs = (ring > np.roll(ring, 1, 1)).sum(1).clip(1, MOST_ARCS)
    kinds = np.zeros((CODES, *KINDS))
    for offset, weight in enumerate(BLUR):
        kinds[codes, centre, arcs - 1, ring.sum(1) + offset] = weight
    edges = centre[:, None] * (1.0 - ring)
    crossed = np.column_stack([edges[:, 1::2].sum(1), edges[:, ::2].sum(1)])
    return upload(kinds.reshape(CODES, -1), device), upload(crossed, device)
