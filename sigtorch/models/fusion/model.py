"""A fusion with its references. Fitting only groups them, and a claim reads that writer's and the cohort's alone."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.models.fusion.cohort import LEAST_WRITERS, Cohort
from sigtorch.models.fusion.cues import Cues
from sigtorch.models.fusion.explaining import reasons
from sigtorch.models.fusion.gallery import Gallery
from sigtorch.models.fusion.gate import Outlines, outlines_of, squared_distances
from sigtorch.models.fusion.lanes import Lanes
from sigtorch.models.fusion.profiles import Profiles, References
from sigtorch.models.fusion.shortlist import shortlisted_scores

if TYPE_CHECKING:
    from sigtorch.models.fusion import Fusion


class FusionModel:
    """Subclasses say how features become rows of a gallery. A `cohort` of other writers takes the place of its own."""

    def __init__(self, fusion: "Fusion", rows: np.ndarray, writers: Tensor, cohort: Cohort | None) -> None:
        self._fusion, self._weights, self._cohort = fusion, fusion.weights, cohort
        self._references = References(rows, writers.cpu().numpy())
        self._outlines: dict[int, Outlines] = {}  # by number of references
        self._profiles: dict[int, Profiles] = defaultdict(  # by lane
            partial(Profiles, self._references, borrowed=cohort is not None)
        )

    def score(self, features: Tensor) -> Tensor:
        """A shortlist of writers gets the scores of `score_claims`. The rest rank below them all, by their outlines."""
        (lanes, probes), counts = self._with_probes(features), self._references.counts

        def in_full(rows: np.ndarray, writers: np.ndarray) -> np.ndarray:
            return self._scores(lanes, probes[rows], writers)

        if counts.sum() <= self._fusion.shortlist_above:
            scores = in_full(*np.indices((len(probes), len(counts))).reshape(2, -1)).reshape(-1, len(counts))
        else:
            squares, reaches = self._outline_distances(lanes.galleries[0], probes)
            scores = shortlisted_scores(squares, reaches, int(np.median(counts)), in_full)
        return torch.from_numpy(scores).to(features.device)

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        return torch.from_numpy(self._scores(*self._with_probes(features), writers.cpu().numpy())).to(features.device)

    def reasons(self, features: Tensor, writers: Tensor) -> list[str]:
        """For each claim, in a few words, what decided it."""
        words = np.empty(len(features), object)
        explain = partial(reasons, self._weights, threshold=self._fusion.threshold)
        self._fill(words, explain, *self._with_probes(features), writers.cpu().numpy())
        return words.tolist()

    def _with_probes(self, features: Tensor) -> tuple[Lanes, np.ndarray]:
        raise NotImplementedError

    def _cohort_in(self, gallery: Gallery) -> Cohort | None:
        if self._cohort is None and len(self._references.counts) >= LEAST_WRITERS and self._weights.forgers.among:
            self._cohort = Cohort(gallery, self._references.rows, self._references.writers)
        return self._cohort

    def _outline_distances(self, gallery: Gallery, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(probes, writers) squared distances, and each writer's reach."""
        counts = self._references.counts
        squares, reaches = np.empty((len(probes), len(counts)), np.float32), np.empty(len(counts))
        for k in np.unique(counts).tolist():
            writers = np.flatnonzero(counts == k)
            if k not in self._outlines:
                self._outlines[k] = outlines_of(gallery, self._references.of(writers))
            means, reaches[writers] = self._outlines[k]
            squares[:, writers] = squared_distances(gallery, probes, means)
        return squares, reaches

    def _scores(self, lanes: Lanes, probes: np.ndarray, writers: np.ndarray) -> np.ndarray:
        scores = np.empty(len(probes))
        self._fill(scores, self._weights.scores, lanes, probes, writers)
        return scores

    def _fill(
        self,
        answers: np.ndarray,
        answer: Callable[[Cues], np.ndarray | list[str]],
        lanes: Lanes,
        probes: np.ndarray,
        writers: np.ndarray,
    ) -> None:
        several = (self._references.counts[writers] > 1).any()
        cohort = self._cohort_in(lanes.galleries[0]) if several else None

        def work(lane: int, claims: np.ndarray) -> None:
            profiles, gallery = self._profiles[lane], lanes.galleries[lane]
            for chosen, cues in profiles.cues(gallery, cohort, probes[claims], writers[claims]):
                answers[claims[chosen]] = answer(cues)

        lanes.run(work, lanes.deal(self._references.rows, self._references.writers)[writers])


class OverRows(FusionModel):
    def __init__(self, fusion: "Fusion", lanes: Lanes, rows: Tensor, writers: Tensor) -> None:
        super().__init__(fusion, rows[:, 0].numpy(), writers, None)
        self._lanes = lanes

    def _with_probes(self, features: Tensor) -> tuple[Lanes, np.ndarray]:
        return self._lanes, features[:, 0].numpy()


class OverFeatures(FusionModel):
    def __init__(self, fusion: "Fusion", features: Tensor, writers: Tensor, cohort: Cohort | None = None) -> None:
        super().__init__(fusion, np.arange(len(features)), writers, cohort)
        self._features, self._backend = features, Backend.choose(str(features.device))

    def _with_probes(self, features: Tensor) -> tuple[Lanes, np.ndarray]:
        gallery = Gallery([self._features, features], self._backend, self._weights.metric)
        return Lanes(gallery), len(self._features) + np.arange(len(features))

    def as_cohort(self) -> "Among":
        """A classifier that fits further writers as if they were enrolled after these."""
        return Among(self._fusion, self._cohort_in(Gallery([self._features], self._backend)))


@dataclass(frozen=True, eq=False)
class Among:
    fusion: "Fusion"
    cohort: Cohort | None

    def fit(self, features: Tensor, writers: Tensor) -> FusionModel:
        return OverFeatures(self.fusion, features, writers, self.cohort)
