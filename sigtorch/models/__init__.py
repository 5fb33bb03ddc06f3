"""Everything that is fitted. Features are (samples, values); writers are numbered from 0 with none missing."""

from collections.abc import Callable
from typing import Protocol

from torch import Tensor


class Model(Protocol):
    """May also have `score_claims(features, writers)`, a cheaper way to one score a row."""

    def score(self, features: Tensor) -> Tensor:
        """(samples, writers); higher means more likely that writer's."""


class Classifier(Protocol):
    """May also have a fixed `threshold` of its own, in place of one found by cross-validation."""

    def fit(self, features: Tensor, writers: Tensor) -> Model: ...


class Coding(Protocol):
    """Scaling or quantisation of one kind of feature, ahead of any classifier."""

    def fit(self, features: Tensor, seed: int) -> Callable[[Tensor], Tensor]: ...
