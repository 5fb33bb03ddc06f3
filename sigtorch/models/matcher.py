"""The hand-set classifier for skilled forgeries: a holistic gate, then patches, patterns and style for what passes.

Models of format 1 use it. Its numbers were chosen on the odd-numbered writers of CEDAR and BHSig260.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.errors import SigtorchError, require_count, require_number, require_share
from sigtorch.features.strokes import StrokeFeatures, parts, patterns
from sigtorch.features.strokes.layout import is_upright
from sigtorch.kernels.matching import blend_distances
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload
from sigtorch.models.pairs import Memory
from sigtorch.models.ridge import ridge_factor, ridge_weights
from sigtorch.models.stroke_distance import backward_distance, discounted_distance, match_both_ways
from sigtorch.models.style import StyleModel


class Typical(NamedTuple):
    """A genuine signature's typical value, which moves in proportion to one over the number of references."""

    with_many: float
    excess_with_one: float

    def at(self, references: int) -> float:
        return self.with_many + self.excess_with_one / references


SHAPE, TEXTURE = Typical(1.02, 0.33), Typical(0.127, 0.07)  # dividing by these puts genuine log distances near 0
ALLOWANCE = Typical(0.24, -0.07)  # the log distance at which errors of the two kinds were about equal
OWN_WEIGHT, OWN_DOUBT = 0.5, 0.5  # half of the references' own spread is forgiven, and less if few references show it
LEAST_SPREAD = -0.4  # references that are near copies must not make a writer unreachable
PATTERN_CAP = 0.8  # another pen or scanner costs a bounded amount
PATTERN_RIDGE, LEAST_DISTANCE = 0.02, 1e-3  # about a genuine pair's squared distance; a floor for the logarithm
SHORTLIST, MAX_GAP = 3, 0.2  # the gate: a claim's holistic rank, and how far it may trail the best writer
GAP_WEIGHT = 2.0  # a claim that trails by the whole gap loses about as much as a forgery
FLOOR = -1.0  # the local score of a claim that fails the gate
GATE_RIDGE, GATE_SHARPNESS = 0.03, 2  # of the regression on outlines, whose kernel is exp(-squared distance)
CLAIMS_AT_ONCE = 128
NAME_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that a pair's key depends on its order


@dataclass(frozen=True, kw_only=True)
class Matcher:
    """Scores are scaled by each writer's own references, so one threshold serves all writers and data sets."""

    reads: ClassVar = StrokeFeatures(upright=True)

    pattern_weight: float = 0.17
    style_weight: float = 0.5
    threshold: float = 0.0
    remember_pairs: int = 0  # across fits; worthwhile where the same signatures meet again, as in a sweep

    def __post_init__(self) -> None:
        require_share("matcher.pattern_weight", self.pattern_weight)
        require_share("matcher.style_weight", self.style_weight)
        require_number("matcher.threshold", self.threshold)
        require_count("classifier.remember_pairs", self.remember_pairs, 0)

    @cached_property
    def memories(self) -> dict[torch.device, Memory]:
        return {}

    def fit(self, features: Tensor, writers: Tensor) -> "MatcherModel":
        if not is_upright(features):
            raise SigtorchError("classifier=matcher needs the stroke features alone, with upright=true")
        return MatcherModel(self, features, writers)


class MatcherModel:
    @full_precision()
    def __init__(self, matcher: Matcher, references: Tensor, writers: Tensor) -> None:
        self._matcher, self._references = matcher, references
        self._memories = matcher.memories if matcher.remember_pairs else None
        self._rows = writers.argsort(stable=True).split(torch.bincount(writers).tolist())
        self._outlines = _outlines(references)
        self._weights = ridge_weights(ridge_factor(_kernel(self._outlines, self._outlines), GATE_RIDGE), writers)
        self._style = StyleModel(references, writers)
        self._allowances: dict[int, float] = {}

    def score(self, features: Tensor) -> Tensor:
        return self._score(features, None)

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        return self._score(features, F.one_hot(writers, len(self._rows)).bool()).gather(1, writers[:, None])[:, 0]

    @full_precision()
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
                local[chunk, writer] = upload(self._local(writer, features.index_select(0, chunk)), gap.device)
        local -= self._matcher.style_weight * self._style.shortfall(features)
        return local.clamp_(min=FLOOR) - GAP_WEIGHT * gap

    def _local(self, writer: int, probes: Tensor) -> np.ndarray:
        own = self._references.index_select(0, self._rows[writer])
        if writer not in self._allowances:
            self._allowances[writer] = self._allowance(own)
        claims, references = len(own) + np.arange(len(probes)), np.tile(np.arange(len(own)), (len(probes), 1))
        return self._allowances[writer] - self._log_distance(torch.cat([own, probes]), claims, references)

    def _allowance(self, own: Tensor) -> float:
        """The distance that scores 0. A writer whose references differ from each other is allowed more."""
        k = len(own)
        if k == 1:
            return ALLOWANCE.at(k)
        others = np.nonzero(~np.eye(k, dtype=bool))[1].reshape(k, k - 1)
        spread = max(self._log_distance(own, np.arange(k), others).mean(), LEAST_SPREAD)
        return ALLOWANCE.at(k) + OWN_WEIGHT * (k - 1) / (k - 1 + OWN_DOUBT) * spread

    def _log_distance(self, rows: Tensor, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
        """About 0 for a typical genuine signature. `probes` and the (claims, k) `references` index the rows."""
        k = references.shape[1]
        shape = self._shape_distance(rows, probes, references) / SHAPE.at(k)
        texture = _pattern_distance(rows, probes, references) / TEXTURE.at(k)
        return np.log(shape) + self._matcher.pattern_weight * np.log(texture).clip(-PATTERN_CAP, PATTERN_CAP)

    def _shape_distance(self, rows: Tensor, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
        patches, names, memory = parts(rows).patches, _names(rows), Memory(self._matcher.remember_pairs)
        if self._memories is not None:
            memory = self._memories.setdefault(rows.device, memory)
        keys = (names[probes, None] + names[references] * NAME_MIXER).view(np.int64)

        def matched(new: np.ndarray) -> tuple[Tensor, Tensor]:
            claims, places = np.divmod(np.intersect1d(keys, new, return_indices=True)[1], keys.shape[1])
            return match_both_ways(patches, probes[claims], references[claims, places])

        slots = memory.slots(keys, matched)
        matches, behind = memory.columns
        forward = blend_distances(patches, probes, references, matches, slots).cpu().numpy()
        backward = backward_distance(behind[upload(slots, rows.device)].cpu().numpy())
        return (forward + backward).clip(LEAST_DISTANCE)


@dataclass(frozen=True)
class WithoutPatches:
    """The coding of stroke features for any other classifier: patches only make sense when matched."""

    fixed: ClassVar[bool] = True  # it learns nothing from the references

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        def code(rows: Tensor) -> Tensor:
            split = parts(rows)
            return torch.cat([split.habits, split.outline, split.patterns], 1) / 255

        return code


def _pattern_distance(rows: Tensor, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    values = parts(rows).patterns.float()
    products = (values @ values.T).double().cpu().numpy() / (patterns.LENGTH**2 * len(patterns.RADII))
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    among, towards = squared[references[..., None], references[:, None]], squared[probes[:, None], references]
    ridges = np.full(len(probes), PATTERN_RIDGE)
    return discounted_distance(among, towards, np.arange(len(probes)), ridges).clip(LEAST_DISTANCE)


def _names(rows: Tensor) -> np.ndarray:
    """A signature is known by a hash of its outline and patterns, which are a fraction of its row."""
    summaries = torch.cat([parts(rows).outline, parts(rows).patterns], 1).cpu().numpy()
    return np.frombuffer(b"".join(hashlib.sha256(summary).digest()[:8] for summary in summaries), np.uint64)


def _outlines(features: Tensor) -> tuple[Tensor, Tensor]:
    values = parts(features).outline.float()
    return values, values.square().sum(1).double().sqrt().clamp(min=1)


def _kernel(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> Tensor:
    cosines = (first[0] @ second[0].T).double().div_(first[1][:, None]).div_(second[1])
    return cosines.sub_(1).mul_(GATE_SHARPNESS).exp_()
