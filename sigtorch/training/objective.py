"""What training asks for: that two genuine signatures match better than a genuine one and a forgery."""

from itertools import combinations

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.kernels.matching import DEPTH, STEP, UNIT
from sigtorch.kernels.transfer import constant
from sigtorch.training.episodes import FORGED, GENUINE

GENUINE_PAIRS = tuple(combinations(range(GENUINE), 2))
FORGED_PAIRS = tuple((genuine, GENUINE + forged) for genuine in range(GENUINE) for forged in range(FORGED))
SOURCE_STRIDE = 3  # every third point looks for a match
SHARPNESS = 10.0  # a forgery should lie a tenth further away, or more
SMALLEST_SQUARE = 1e-4  # the slope of a square root has no bound at 0


def pair_distances(descriptors: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Log distances of each writer's genuine pairs, and of its forged pairs, from the points of a step's scans.

    As in the matcher, each point finds its nearest in the other scan by looks and position together.
    """
    located = torch.cat([F.normalize(descriptors, dim=2), positions * (STEP / UNIT)], 2)
    pairs = constant(GENUINE_PAIRS + FORGED_PAIRS, located.device)
    firsts = torch.arange(0, len(located), GENUINE + FORGED, device=located.device)
    both_ways = firsts[:, None, None] + pairs  # (writers, pairs, 2)
    sources = located[:, ::SOURCE_STRIDE].index_select(0, both_ways.flatten())
    squares = (sources - _nearest(sources, located, both_ways.flip(2).flatten())).square()
    looks, with_position = (part.sum(2).add(SMALLEST_SQUARE).sqrt() for part in (squares[..., :DEPTH], squares))
    distances = (looks + with_position).view(len(firsts), len(pairs), -1).mean(2).log()
    return distances[:, : len(GENUINE_PAIRS)], distances[:, len(GENUINE_PAIRS) :]


def _nearest(sources: Tensor, located: Tensor, targets: Tensor) -> Tensor:
    """The search keeps no gradient: only the points that it finds need one."""
    with torch.no_grad():
        costs = torch.baddbmm(located.square().sum(2)[targets, None], sources, located[targets].mT, alpha=-2)
        found = costs.min(2).indices + targets[:, None] * located.shape[1]
    return located.flatten(0, 1).index_select(0, found.flatten()).view_as(sources)


def ranking_loss(genuine: Tensor, forged: Tensor) -> Tensor:
    """Within each writer, and across writers too, since one threshold has to serve them all."""
    within = genuine[:, :, None] - forged[:, None]
    across = genuine.reshape(-1, 1) - forged.flatten()
    return F.softplus(SHARPNESS * within).mean() + F.softplus(SHARPNESS * across).mean()


def misranked(genuine: Tensor, forged: Tensor) -> Tensor:
    """How often a forged pair is nearer than a genuine pair of any writer: one minus the area under the ROC curve."""
    return (genuine.reshape(-1, 1) >= forged.flatten()).float().mean()
