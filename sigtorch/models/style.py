"""How much a signature's style, its stroke patterns and habits, points to one writer rather than the others."""

import torch
from torch import Tensor

from sigtorch.features.strokes import parts
from sigtorch.features.strokes.patterns import RADII
from sigtorch.models.algebra import members
from sigtorch.models.ridge import held_out_scores, ridge_factor, ridge_weights

RIDGE = 0.003  # small: styles differ little, and the kernel is near 1 everywhere
HABIT_SCALE = 1 / 8  # a power of two, so that the products stay exact
SLACK = 0.2  # the share of its writer's usual score that a genuine signature may lack
FAMILIAR, FOREIGN = 1.5, 3.0  # distances to the nearest reference, in units of the references' own


class StyleModel:
    """Kernel ridge regression, each writer against the others."""

    def __init__(self, references: Tensor, writers: Tensor) -> None:
        self._styles = _styles(references)
        distances = _distances(self._styles, self._styles).fill_diagonal_(torch.inf)
        self._spacing = distances.amin(1).mean().clamp(min=1e-6)
        factor = ridge_factor(distances.fill_diagonal_(0).neg_().exp_(), RIDGE)
        del distances  # as large as the inverse that follows
        self._weights = ridge_weights(factor, writers)
        self._expected = _expected(held_out_scores(factor, self._weights, writers), writers).clamp(min=0)

    def shortfall(self, features: Tensor) -> Tensor:
        """(probes, writers): how far each scores below the writer's held-out references, less the slack.

        A probe that is unlike every reference of every writer comes from another scanner. Its style says nothing.
        """
        distances = _distances(_styles(features), self._styles)
        trust = ((FOREIGN - distances.amin(1, keepdim=True) / self._spacing) / (FOREIGN - FAMILIAR)).clamp_(0, 1)
        lack = (self._expected - distances.neg_().exp_() @ self._weights).clamp_(min=0)
        rivals = 1 - 1 / len(self._expected)  # with few, even a forgery lacks little, and slack would let it in
        return trust * (lack - SLACK * rivals * self._expected)


def _expected(held_out: Tensor, writers: Tensor) -> Tensor:
    """Each writer's mean is noisy, so it is pulled half way to that of all who have as many references."""
    rows, real = members(writers)
    counts = real.sum(1)
    means, peers = (held_out[rows] * real).sum(1) / counts, (counts[:, None] == counts).double()
    return (means + peers @ means / peers.sum(1)) / 2


def _styles(features: Tensor) -> tuple[Tensor, Tensor]:
    split = parts(features)
    values = torch.cat([split.patterns.float(), split.habits.float().sub_(128).mul_(HABIT_SCALE)], 1)
    return values, values.square().sum(1).double()


def _distances(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> Tensor:
    """Unlike `squared_distances`, multiplies in float32, which is exact for these values, and reuses the norms."""
    squared = (first[0] @ second[0].T).double().mul_(-2).add_(first[1][:, None]).add_(second[1])
    return squared.div_(255**2 * len(RADII))
