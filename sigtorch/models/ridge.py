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
        factor = ridge_factor(kernel.mul_(-gamma).exp_(), self.ridge)
        return RidgeModel(references, gamma, ridge_weights(factor, writers))


def ridge_factor(kernel: Tensor, ridge: float) -> Tensor:
    """The Cholesky factor of the regularised kernel. Overwrites `kernel`."""
    kernel.diagonal().add_(ridge)
    return torch.linalg.cholesky(kernel)


def ridge_weights(factor: Tensor, writers: Tensor) -> Tensor:
    """(references, writers) weights towards one-hot targets."""
    return torch.cholesky_solve(torch.nn.functional.one_hot(writers).double(), factor)


def held_out_scores(factor: Tensor, weights: Tensor, writers: Tensor) -> Tensor:
    """Each reference's score for its own writer from a fit without it, in closed form."""
    return 1 - weights.gather(1, writers[:, None])[:, 0] / torch.cholesky_inverse(factor).diagonal()
