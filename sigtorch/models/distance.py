"""The plainest classifier, for comparing pairs with any features."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from sigtorch.models.algebra import members, squared_distances


@dataclass(frozen=True)
class DistanceModel:
    references: Tensor
    rows: Tensor  # of each writer, padded with a repeat

    def score(self, features: Tensor) -> Tensor:
        return -squared_distances(features.double(), self.references)[:, self.rows].amin(2).sqrt()

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        apart = [(self.references[rows] - features).norm(dim=1) for rows in self.rows[writers].T]
        return -torch.stack(apart).amin(0)


@dataclass(frozen=True)
class Distance:
    """Minus the Euclidean distance to the writer's nearest reference."""

    per_writer: ClassVar[bool] = True

    def fit(self, features: Tensor, writers: Tensor) -> DistanceModel:
        return DistanceModel(features.double(), members(writers)[0])
