"""A fusion with its references. Fitting only groups them: all work waits for a claim, and is that writer's alone."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.models.fusion.cues import cues_of
from sigtorch.models.fusion.explaining import reasons
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.models.fusion.gate import Fit, Outlines, all_gaps, facing, fit_claims, outlines_of
from sigtorch.models.fusion.weights import Weights

# No fit on some hundreds of writers can tell odds beyond e**12, so scores level off towards this, in the same order.
# The claims that the gate stops lie below it, in the order of their outlines.
SUREST = 12.0
GAP_WEIGHT = 4.0  # for each factor of e in the gap: about what the fitted weights give the outline


class FusionModel:
    """Subclasses say how features become rows of a gallery."""

    def __init__(self, weights: Weights, threshold: float, references: np.ndarray, writers: Tensor) -> None:
        self._weights, self._threshold = weights, threshold
        owners = writers.cpu().numpy()
        self._counts = np.bincount(owners)
        self._references, self._firsts = references[owners.argsort(stable=True)], self._counts.cumsum() - self._counts
        self._outlines: dict[int, Outlines] = {}

    def score(self, features: Tensor) -> Tensor:
        """Only the shortlist that passes the gate is matched."""
        gallery, probes = self._with_probes(features)
        gaps = np.empty((len(probes), len(self._counts)))
        for k in np.unique(self._counts).tolist():
            writers = np.flatnonzero(self._counts == k)
            if k not in self._outlines:
                self._outlines[k] = outlines_of(gallery, self._sets(writers, k))
            gaps[:, writers] = all_gaps(gallery, probes, self._sets(writers, k), self._outlines[k])
        scores, (near, claimed) = _stopped(gaps), np.nonzero(gaps <= 1)
        scores[near, claimed] = self._scores(gallery, probes[near], claimed)
        return torch.from_numpy(scores).to(features.device)

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        return torch.from_numpy(self._scores(*self._with_probes(features), writers.cpu().numpy())).to(features.device)

    def reasons(self, features: Tensor, writers: Tensor) -> list[str]:
        """For each claim, in a few words, what decided it."""
        (gallery, probes), claimed = self._with_probes(features), writers.cpu().numpy()
        accepted, words = self._scores(gallery, probes, claimed) >= self._threshold, np.empty(len(probes), object)
        for chosen, claims, fit in self._by_count(gallery, probes, claimed):
            words[chosen] = reasons(self._weights, cues_of(gallery, claims, fit.turns), fit.gaps > 1, accepted[chosen])
        return words.tolist()

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        raise NotImplementedError

    def _scores(self, gallery: Gallery, probes: np.ndarray, writers: np.ndarray) -> np.ndarray:
        scores = np.empty(len(probes))
        for chosen, claims, fit in self._by_count(gallery, probes, writers):
            scores[chosen], near = _stopped(fit.gaps), fit.gaps <= 1
            if near.any():
                ratios = self._weights.log_ratios(cues_of(gallery, claims.select(near), fit.turns[near]))
                scores[chosen[near]] = ratios / np.hypot(1, ratios / SUREST)
        return scores

    def _by_count(
        self, gallery: Gallery, probes: np.ndarray, writers: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Claims, Fit]]:
        """The claims on writers with equally many references go together, with their positions among all."""
        for k in np.unique(self._counts[writers]).tolist():
            chosen = np.flatnonzero(self._counts[writers] == k)
            claimed, sets = np.unique(writers[chosen], return_inverse=True)
            claims = facing(gallery, Claims(probes[chosen], sets, self._sets(claimed, k)))
            yield chosen, claims, fit_claims(gallery, claims)

    def _sets(self, writers: np.ndarray, k: int) -> np.ndarray:
        return self._references[self._firsts[writers, None] + np.arange(k)]


class OverRows(FusionModel):
    def __init__(self, weights: Weights, threshold: float, gallery: Gallery, rows: Tensor, writers: Tensor) -> None:
        super().__init__(weights, threshold, rows[:, 0].numpy(), writers)
        self._gallery = gallery

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        return self._gallery, features[:, 0].numpy()


class OverFeatures(FusionModel):
    def __init__(self, weights: Weights, threshold: float, features: Tensor, writers: Tensor) -> None:
        super().__init__(weights, threshold, np.arange(len(features)), writers)
        self._features, self._backend = features, Backend.choose(str(features.device))

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        gallery = Gallery([self._features, features], self._backend, self._weights.metric)
        return gallery, len(self._features) + np.arange(len(features))


def _stopped(gaps: np.ndarray) -> np.ndarray:
    return -SUREST - GAP_WEIGHT * np.log(gaps.clip(1))
