"""Azzopardi and Camilleri's radial basis function network."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.models.algebra import members, squared_distances, squared_norms

RIDGE = 1e-6  # keeps the QR solve defined when two writers' Gaussians coincide; too small to move any other fit


@dataclass(frozen=True)
class RbfnnModel:
    centres: Tensor
    variances: Tensor
    weights: Tensor  # (1 + writers, writers), the bias first

    def score(self, features: Tensor) -> Tensor:
        return _activations(squared_distances(features.double(), self.centres), self.variances) @ self.weights


@dataclass(frozen=True)
class Rbfnn:
    """One Gaussian a writer and a bias, fitted to one-hot targets by one least-squares solve."""

    def fit(self, features: Tensor, writers: Tensor) -> RbfnnModel:
        features, (rows, real) = features.double(), members(writers)
        shares = real.double() / real.sum(1, keepdim=True)
        centres = F.embedding_bag(rows, features, mode="sum", per_sample_weights=shares)
        distances = squared_distances(features, centres)
        variances = _positive((distances.gather(1, writers[:, None])[rows, 0] * shares).sum(1), centres)
        count = len(centres)
        ridge = RIDGE * torch.eye(count + 1, dtype=features.dtype, device=features.device)
        design = torch.cat([_activations(distances, variances), ridge])
        targets = design.new_zeros(len(design), count).scatter_(1, writers[:, None], 1.0)
        return RbfnnModel(centres, variances, torch.linalg.lstsq(design, targets, driver="gels").solution)


def _activations(distances: Tensor, variances: Tensor) -> Tensor:
    return F.pad((distances / (-2 * variances)).exp_(), (1, 0), value=1)


def _positive(variances: Tensor, centres: Tensor) -> Tensor:
    """A writer with no spread borrows the others' median, or failing that the spread of the centres."""
    spread = variances > 1e-12 * squared_norms(centres)
    if spread.all():
        return variances
    between = squared_norms(centres - centres.mean(0)).mean()
    return variances.where(spread, variances[spread].median() if spread.any() else between.where(between > 0, 1))
