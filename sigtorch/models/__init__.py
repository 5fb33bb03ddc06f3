"""Everything that is fitted. Features are (samples, values); writers are numbered from 0 with none missing."""

from collections.abc import Callable
from typing import Protocol

from torch import Tensor


class Model(Protocol):
    """May also have `score_claims(features, writers)`, a cheaper way to one score a row, and `reasons` for them."""

    def score(self, features: Tensor) -> Tensor:
        """(samples, writers); higher means more likely that writer's."""


class Classifier(Protocol):
    """May also have any of these:

    - `threshold`: its own, in place of one found by cross-validation.
    - `reads`: the extractor whose rows it needs, uncoded.
    - `per_writer`: true if it can score a claim from that writer's references alone.
    - `cohort_writers`: how many other writers, at most, such a score reads too. They are the first among the rows, and
      a model of them has `as_cohort()`, a classifier for further writers.
    - `likelihood_ratios`: true if scores are natural logarithms of them.
    - `unlisted`: below this, a value of `score` only ranks a writer, and `score_claims` has the claim's real score.
    - `train(development)`: itself, after learning from other writers.
    - `seen`: the identities of the scans that its shipped weights were fitted on.
    - `over(table, backend)`: itself, taking (samples, 1) row numbers into `table` as features. A sweep keeps that one
      for all its splits, so it can remember work.
    """

    def fit(self, features: Tensor, writers: Tensor) -> Model: ...


class Coding(Protocol):
    """Scaling or quantisation of one kind of feature, ahead of any classifier. A `fixed` one learns nothing."""

    def fit(self, features: Tensor, seed: int) -> Callable[[Tensor], Tensor]: ...
