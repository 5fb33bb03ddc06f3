"""The classifier for skilled forgeries: a holistic gate, then patch matching and style for the claims that pass it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.errors import require_count, require_share
from sigtorch.features.strokes import StrokeFeatures, parts
from sigtorch.models.pairs import PairMemory
from sigtorch.models.ridge import ridge_factor, ridge_weights
from sigtorch.models.stroke_distance import log_distance
from sigtorch.models.style import StyleModel

SHORTLIST, MAX_GAP = 3, 0.2  # the gate: a claim's holistic rank, and how far it may trail the best writer
GAP_WEIGHT = 2.0
FLOOR = -1.0  # the local score of a claim that fails the gate
OWN_WEIGHT = 0.5  # how much of the references' own spread is forgiven
RIDGE = 0.03
CLAIMS_AT_ONCE = 128


@dataclass(frozen=True, kw_only=True)
class Matcher:
    """Scores are scaled by each writer's own references, so one threshold serves all writers and data sets."""

    reads: ClassVar = StrokeFeatures

    pattern_weight: float = 0.17
    style_weight: float = 0.5
    threshold: float = 0.0
    remember_pairs: int = 0  # across fits; worthwhile where the same signatures meet again, as in a sweep

    def __post_init__(self) -> None:
        require_share("matcher.pattern_weight", self.pattern_weight)
        require_share("matcher.style_weight", self.style_weight)
        require_count("classifier.remember_pairs", self.remember_pairs, 0)

    @cached_property
    def memory(self) -> PairMemory:
        return PairMemory(self.remember_pairs)

    def fit(self, features: Tensor, writers: Tensor) -> "MatcherModel":
        return MatcherModel(self, features, writers)


class MatcherModel:
    def __init__(self, matcher: Matcher, references: Tensor, writers: Tensor) -> None:
        self._matcher, self._references = matcher, references
        self._rows = writers.argsort(stable=True).split(torch.bincount(writers).tolist())
        self._outlines = _outlines(references)
        self._weights = ridge_weights(ridge_factor(_kernel(self._outlines, self._outlines), RIDGE), writers)
        self._style = StyleModel(references, writers)
        self._allowances: dict[int, Tensor] = {}

    def score(self, features: Tensor) -> Tensor:
        return self._score(features, None)

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        return self._score(features, F.one_hot(writers, len(self._rows)).bool()).gather(1, writers[:, None])[:, 0]

    def _score(self, features: Tensor, wanted: Tensor | None) -> Tensor:
        holistic = _kernel(_outlines(features), self._outlines) @ self._weights
        best = holistic.topk(min(SHORTLIST, len(self._rows))).values
        gap = best[:, :1] - holistic  # how much more the probe looks like someone else
        passed = (holistic >= best[:, -1:]) & (gap <= MAX_GAP)
        writers, probes = (passed if wanted is None else passed & wanted).T.nonzero().T
        claimed, counts = writers.unique_consecutive(return_counts=True)
        local = torch.full_like(gap, -torch.inf)
        for writer, claims in zip(claimed.tolist(), probes.split(counts.tolist()), strict=True):
            for chunk in claims.split(CLAIMS_AT_ONCE):
                local[chunk, writer] = self._local(writer, features.index_select(0, chunk))
        local -= self._matcher.style_weight * self._style.shortfall(features)
        return local.clamp_(min=FLOOR) - GAP_WEIGHT * gap

    def _local(self, writer: int, probes: Tensor) -> Tensor:
        own = self._references.index_select(0, self._rows[writer])
        if writer not in self._allowances:
            self._allowances[writer] = self._allowance(own)
        claims, references = len(own) + np.arange(len(probes)), np.tile(np.arange(len(own)), (len(probes), 1))
        return self._allowances[writer] - self._distance(torch.cat([own, probes]), claims, references)

    def _allowance(self, own: Tensor) -> Tensor:
        """The distance that scores 0. A writer whose references differ from each other is allowed more."""
        k = len(own)
        allowance = self._weights.new_tensor(0.24 - 0.07 / k)
        if k == 1:
            return allowance
        others = np.nonzero(~np.eye(k, dtype=bool))[1].reshape(k, k - 1)
        spread = self._distance(own, np.arange(k), others).mean().clamp(min=-0.4)
        return allowance + OWN_WEIGHT * (k - 1) / (k - 0.5) * spread

    def _distance(self, rows: Tensor, probes: np.ndarray, references: np.ndarray) -> Tensor:
        return log_distance(rows, probes, references, self._matcher.memory, self._matcher.pattern_weight)


@dataclass(frozen=True)
class WithoutPatches:
    """The coding of stroke features for any other classifier: patches only make sense when matched."""

    fixed: ClassVar[bool] = True  # it learns nothing from the references

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        return lambda rows: torch.cat(parts(rows)[1:], 1) / 255


def _outlines(features: Tensor) -> tuple[Tensor, Tensor]:
    values = parts(features).outline.float()
    return values, values.square().sum(1).double().sqrt().clamp(min=1)


def _kernel(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> Tensor:
    return (first[0] @ second[0].T).double().div_(first[1][:, None]).div_(second[1]).sub_(1).mul_(2).exp_()
