"""Fannas and Ben Sasi's generalised regression network, in the log domain, where it is never 0/0."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.models.algebra import members, squared_distances

ROWS_AT_ONCE = 1024
SIGMA_FACTORS = tuple(2 ** (step / 2) for step in range(-16, 1))  # of the largest training distance


@dataclass(frozen=True)
class GrnnModel:
    patterns: Tensor
    rows: Tensor
    real: Tensor
    sigma: float

    def score(self, features: Tensor) -> Tensor:
        """log(Y / (1 - Y)) of the paper's outputs Y. It ranks as Y does, but doesn't round to 0 or 1."""
        sums = self.log_sums(squared_distances(features.double(), self.patterns))
        best = sums.argmax(1, keepdim=True)
        outputs = sums.log_softmax(1).scatter(1, best, -torch.inf)
        rest = sums.scatter(1, best, -torch.inf).logsumexp(1, keepdim=True)
        return (outputs - (-outputs.exp()).log1p()).scatter(1, best, sums.gather(1, best) - rest)

    def log_sums(self, distances: Tensor) -> Tensor:
        """The logarithm of each writer's summation neuron."""
        exponents = (distances[:, self.rows] / -(self.sigma**2)).masked_fill_(~self.real, -torch.inf)
        peak = exponents.amax(2, keepdim=True)
        # Terms this small change nothing, and exp is slow on them.
        return (exponents - peak).nan_to_num_(0).clamp_(min=-50).exp_().sum(2).log_() + peak[..., 0]


@dataclass(frozen=True, kw_only=True)
class Grnn:
    """`sigma` is `paper` (d_max / sqrt(m)), `loo` (best leave-one-out likelihood on training samples) or a number."""

    sigma: str | float = "paper"

    def __post_init__(self) -> None:
        if self.sigma not in ("paper", "loo") and not (isinstance(self.sigma, int | float) and self.sigma > 0):
            raise SigtorchError(f"grnn.sigma must be paper, loo or a positive number; got {self.sigma!r}")

    def fit(self, features: Tensor, writers: Tensor) -> GrnnModel:
        patterns, (rows, real) = features.double(), members(writers)
        if not isinstance(self.sigma, str):
            return GrnnModel(patterns, rows, real, self.sigma)
        chunks = patterns.split(ROWS_AT_ONCE)
        farthest = max(float(squared_distances(chunk, patterns).max()) for chunk in chunks) ** 0.5 or 1.0
        if self.sigma == "paper" or real.shape[1] == 1:
            return GrnnModel(patterns, rows, real, farthest / patterns.shape[1] ** 0.5)
        candidates = [GrnnModel(patterns, rows, real, farthest * factor) for factor in SIGMA_FACTORS]
        likelihoods = patterns.new_zeros(len(candidates))
        for held in (real.sum(1)[writers] > 1).nonzero()[:, 0].split(ROWS_AT_ONCE):
            distances = squared_distances(patterns[held], patterns).scatter_(1, held[:, None], torch.inf)
            for index, model in enumerate(candidates):
                likelihoods[index] += model.log_sums(distances).log_softmax(1).gather(1, writers[held, None]).sum()
        return candidates[int(likelihoods.argmax())]
