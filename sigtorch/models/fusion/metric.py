"""A learnt distance for habits and patterns: the directions in which forgeries stray and genuine signatures don't.

It is KISSME (Koestinger and others, 2012) on differences from each writer's mean, with shrunk covariances.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.transfer import upload

AXES = 96  # principal components that the metric may use; more would need more writers than most users have
SHRINKAGE = 0.5  # of the genuine variance along an average axis, added along all of them
GENUINE_REACH, FORGED_REACH = 1.5, 3.0  # in typical genuine differences: a few wild scans must not set the metric
ONE = 1024  # the matrices are whole multiples of its inverse, and at most 1, so that projections are exact


@dataclass(frozen=True, eq=False)
class Metric:
    """Int16 matrices, (values, axes)."""

    habits: np.ndarray = field(repr=False)
    patterns: np.ndarray = field(repr=False)

    @property
    def sizes(self) -> dict[str, int]:
        return {"learnt habits": self.habits.shape[1], "learnt patterns": self.patterns.shape[1]}

    def project(self, habits: Tensor, patterns: Tensor) -> list[Tensor]:
        pairs = (habits, self.habits), (patterns, self.patterns)
        return [(values @ upload(matrix.astype(np.float32), values.device) / ONE).round_() for values, matrix in pairs]


def learn_matrix(values: Tensor, writers: np.ndarray, genuine: np.ndarray) -> np.ndarray:
    """From host rows, some of them forged. Every writer has a genuine one."""
    values, owners, real = values.double(), torch.from_numpy(writers), torch.from_numpy(genuine)
    counts = torch.bincount(owners[real], minlength=int(writers.max()) + 1).clamp(min=1)
    means = values.new_zeros(len(counts), values.shape[1]).index_add_(0, owners[real], values[real]) / counts[:, None]
    differences = values - means[owners]
    typical = differences[real].norm(dim=1).median().clamp(min=1)
    same = _covariance(differences[real], GENUINE_REACH * typical)
    other = _covariance(differences[~real], FORGED_REACH * typical)
    axes = torch.linalg.eigh(same + other).eigenvectors[:, -AXES:]
    same, other = axes.T @ same @ axes, axes.T @ other @ axes
    floor = (SHRINKAGE * same.diagonal().mean() + 1e-6) * torch.eye(len(same))
    gains, directions = torch.linalg.eigh(torch.linalg.inv(same + floor) - torch.linalg.inv(other + floor))
    weights = (gains.clamp(min=0) / gains.abs().max().clamp(min=1e-12)).sqrt()
    return (ONE * axes @ directions * weights).round().short().numpy()


def _covariance(differences: Tensor, reach: Tensor) -> Tensor:
    clipped = differences / (differences.norm(dim=1, keepdim=True) / reach).clamp(min=1)
    return clipped.T @ clipped / len(clipped)
