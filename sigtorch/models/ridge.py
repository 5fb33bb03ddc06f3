"""Kernel ridge regression, one writer against the others: a general classifier for embeddings."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.models.algebra import squared_distances


@dataclass(frozen=True)
class RidgeModel:
    references: Tensor
    gamma: float
    weights: Tensor

    def score(self, features: Tensor) -> Tensor:
        return squared_distances(features.double(), self.references).mul_(-self.gamma).exp_() @ self.weights


@dataclass(frozen=True, kw_only=True)
class KernelRidge:
    """A Gaussian kernel that falls to exp(-`sharpness`) at the references' mean squared distance."""

    sharpness: float = 2.0
    ridge: float = 0.05

    def __post_init__(self) -> None:
        if not (self.sharpness > 0 and self.ridge > 0):
            raise SigtorchError("classifier.sharpness and classifier.ridge must be positive")

    def fit(self, features: Tensor, writers: Tensor) -> RidgeModel:
        references = features.double()
        kernel = squared_distances(references, references)
        gamma = self.sharpness / (float(kernel.mean()) or 1.0)
        return RidgeModel(references, gamma, ridge_weights(kernel.mul_(-gamma).exp_(), writers, self.ridge))


def ridge_weights(kernel: Tensor, writers: Tensor, ridge: float) -> Tensor:
    """(references, writers) weights towards one-hot targets. Overwrites `kernel`."""
    kernel.diagonal().add_(ridge)
    return torch.cholesky_solve(torch.nn.functional.one_hot(writers).double(), torch.linalg.cholesky(kernel))
