"""The default classifier: distances between stroke features, fused by fitted weights into a log-likelihood ratio."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from torch import Tensor

from sigtorch.errors import require_count, require_number
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.kernels.backend import Backend
from sigtorch.models.fusion.cohort import MOST_WRITERS
from sigtorch.models.fusion.gallery import Gallery
from sigtorch.models.fusion.lanes import Lanes
from sigtorch.models.fusion.model import FusionModel, OverFeatures, OverRows
from sigtorch.models.fusion.shortlist import UNLISTED
from sigtorch.models.fusion.weights import SHIPPED_SEEN, Weights, shipped

if TYPE_CHECKING:
    from sigtorch.models.development import Development


@dataclass(frozen=True, kw_only=True, eq=False)
class Fusion:
    """A claim's score depends on the probe, that writer's references, and a cohort's. Above 0 it favours the writer."""

    reads: ClassVar = StrokeFeatures()
    per_writer: ClassVar[bool] = True
    cohort_writers: ClassVar[int] = MOST_WRITERS
    likelihood_ratios: ClassVar[bool] = True
    unlisted: ClassVar[float] = UNLISTED

    threshold: float = 0.0
    shortlist_above: int = 200  # references in all. Up to here, matching every writer takes milliseconds a probe
    weights: Weights = field(default_factory=shipped)  # a model file keeps them, so no later release moves its scores

    def __post_init__(self) -> None:
        require_number("fusion.threshold", self.threshold)
        require_count("fusion.shortlist_above", self.shortlist_above, 0)

    @property
    def seen(self) -> np.ndarray:
        """The identities of the genuine scans that the shipped weights were fitted on, if they are in use."""
        return np.load(SHIPPED_SEEN) if self.weights.forgers == shipped().forgers else np.empty(0, np.uint64)

    def fit(self, features: Tensor, writers: Tensor) -> FusionModel:
        return OverFeatures(self, features, writers)

    def over(self, table: Tensor, backend: Backend) -> "FusionOver":
        return FusionOver(self, Lanes(Gallery([table], backend, self.weights.metric)))

    def train(self, development: "Development") -> "Fusion":
        from sigtorch.models.fusion.training import train  # it brings extraction and the conditions with it

        return replace(self, weights=train(development))


@dataclass(frozen=True, eq=False)
class FusionOver:
    """Its features are row numbers in one gallery, whose lanes remember the pairs that all its fits have compared."""

    fusion: Fusion
    lanes: Lanes

    def fit(self, features: Tensor, writers: Tensor) -> FusionModel:
        return OverRows(self.fusion, self.lanes, features, writers)
