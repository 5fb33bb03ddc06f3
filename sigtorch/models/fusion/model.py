"""A fusion with its references. Fitting only groups them, and a claim reads that writer's and the cohort's alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes.outline import LENGTH
from sigtorch.kernels.backend import Backend
from sigtorch.models.fusion.cohort import ABSENT, LEAST_WRITERS, Cohort, Portraits, Styles
from sigtorch.models.fusion.cues import Columns, Cues, cues_of, facing, usual_distances
from sigtorch.models.fusion.explaining import reasons
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.models.fusion.gate import Outlines, outlines_of, squared_distances
from sigtorch.models.fusion.weights import SUREST
from sigtorch.models.pairs import Memory

if TYPE_CHECKING:
    from sigtorch.models.fusion import Fusion

# A probe that no writer within reach accepts is tried on the nearest others too, up to this many references.
SHORTLIST_REFERENCES, SHORTEST_LIST = 48, 3
CLAIMS_AT_ONCE = 8192  # few enough that the gallery still remembers their views when their styles are scored
PORTRAITS_KEPT = 8192  # 7 kB each


class FusionModel:
    """Subclasses say how features become rows of a gallery. A `cohort` of other writers takes the place of its own."""

    def __init__(self, fusion: "Fusion", references: np.ndarray, writers: Tensor, cohort: Cohort | None) -> None:
        self._fusion, self._weights = fusion, fusion.weights
        owners = writers.cpu().numpy()
        self._counts = np.bincount(owners)
        self._references, self._firsts = references[owners.argsort(stable=True)], self._counts.cumsum() - self._counts
        self._outlines: dict[int, Outlines] = {}  # by number of references
        self._usual: Columns = {}  # a value a writer, once it has been claimed
        self._has_usual = np.zeros(len(self._counts), bool)
        self._given, self._cohort, self._portraits = (references, owners), cohort, Memory(PORTRAITS_KEPT)
        self._borrows = cohort is not None

    def score(self, features: Tensor) -> Tensor:
        """A shortlist of writers gets the scores of `score_claims`. The rest rank below them all, by their outlines."""
        gallery, probes = self._with_probes(features)
        squares, reaches = self._outline_distances(gallery, probes)
        if len(self._references) <= self._fusion.shortlist_above:
            reaches[:] = np.inf
        scores, within = -SUREST - np.sqrt(squares, dtype=float) / LENGTH, squares <= reaches
        rows, writers = within.nonzero()
        scores[rows, writers] = self._scores(gallery, probes[rows], writers)
        unknown = np.flatnonzero(scores.max(1) < 0)
        last = min(max(SHORTLIST_REFERENCES // int(np.median(self._counts)), SHORTEST_LIST), len(reaches)) - 1
        farthest = np.partition(squares[unknown], last)[:, last, None]
        rows, writers = np.nonzero((squares[unknown] <= farthest) & ~within[unknown])
        scores[unknown[rows], writers] = self._scores(gallery, probes[unknown[rows]], writers)
        return torch.from_numpy(scores).to(features.device)

    def score_claims(self, features: Tensor, writers: Tensor) -> Tensor:
        return torch.from_numpy(self._scores(*self._with_probes(features), writers.cpu().numpy())).to(features.device)

    def reasons(self, features: Tensor, writers: Tensor) -> list[str]:
        """For each claim, in a few words, what decided it."""
        words = np.empty(len(features), object)
        for chosen, cues in self._cues(*self._with_probes(features), writers.cpu().numpy()):
            words[chosen] = reasons(self._weights, cues, self._fusion.threshold)
        return words.tolist()

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        raise NotImplementedError

    def _cohort_in(self, gallery: Gallery) -> Cohort | None:
        if self._cohort is None and len(self._counts) >= LEAST_WRITERS and self._weights.forgers.among:
            self._cohort = Cohort(gallery, *self._given)
        return self._cohort

    def _outline_distances(self, gallery: Gallery, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(probes, writers) squared distances, and each writer's reach."""
        squares, reaches = np.empty((len(probes), len(self._counts)), np.float32), np.empty(len(self._counts))
        for k in np.unique(self._counts).tolist():
            writers = np.flatnonzero(self._counts == k)
            if k not in self._outlines:
                self._outlines[k] = outlines_of(gallery, self._sets(writers))
            means, reaches[writers] = self._outlines[k]
            squares[:, writers] = squared_distances(gallery, probes, means)
        return squares, reaches

    def _scores(self, gallery: Gallery, probes: np.ndarray, writers: np.ndarray) -> np.ndarray:
        scores = np.empty(len(probes))
        for chosen, cues in self._cues(gallery, probes, writers):
            scores[chosen] = self._weights.scores(cues)
        return scores

    def _cues(self, gallery: Gallery, probes: np.ndarray, writers: np.ndarray) -> Iterator[tuple[np.ndarray, Cues]]:
        """The claims on writers with equally many references go together, with their positions among all."""
        by_writer = writers.argsort(stable=True)
        for k in np.unique(self._counts[writers]):
            alike = by_writer[self._counts[writers[by_writer]] == k]
            for chosen in np.split(alike, range(CLAIMS_AT_ONCE, len(alike), CLAIMS_AT_ONCE)):
                claimed, sets = np.unique(writers[chosen], return_inverse=True)
                claims = facing(gallery, Claims(probes[chosen], sets, self._sets(claimed)))
                if k == 1:  # as a pair, whose scans may all be tests, and so can't be each other's cohort
                    yield chosen, cues_of(gallery, claims, {})
                else:
                    cues = cues_of(gallery, claims, self._usual_of(gallery, claimed))
                    yield (
                        chosen,
                        replace(cues, styles=self._styles(gallery, claims.probes, cues.turns, writers[chosen])),
                    )

    def _styles(self, gallery: Gallery, probes: np.ndarray, turns: np.ndarray, writers: np.ndarray) -> Styles | None:
        if (cohort := self._cohort_in(gallery)) is None:
            return None

        def portray(new: np.ndarray) -> Portraits:
            return cohort.portraits(gallery, self._sets(new), np.full(len(new), ABSENT) if self._borrows else new)

        rows = self._portraits.slots(writers, portray)
        return cohort.styles(gallery, probes, turns, Portraits(*self._portraits.columns), rows)

    def _usual_of(self, gallery: Gallery, writers: np.ndarray) -> Columns:
        if len(new := writers[~self._has_usual[writers]]):
            for name, values in usual_distances(gallery, self._sets(new)).items():
                self._usual.setdefault(name, np.empty(len(self._counts)))[new] = values
            self._has_usual[new] = True
        return {name: values[writers] for name, values in self._usual.items()}

    def _sets(self, writers: np.ndarray) -> np.ndarray:
        """(writers, k) rows, for writers who all have k references."""
        return self._references[self._firsts[writers, None] + np.arange(self._counts[writers[0]])]


class OverRows(FusionModel):
    def __init__(self, fusion: "Fusion", gallery: Gallery, rows: Tensor, writers: Tensor) -> None:
        super().__init__(fusion, rows[:, 0].numpy(), writers, None)
        self._gallery = gallery

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        return self._gallery, features[:, 0].numpy()


class OverFeatures(FusionModel):
    def __init__(self, fusion: "Fusion", features: Tensor, writers: Tensor, cohort: Cohort | None = None) -> None:
        super().__init__(fusion, np.arange(len(features)), writers, cohort)
        self._features, self._backend = features, Backend.choose(str(features.device))

    def _with_probes(self, features: Tensor) -> tuple[Gallery, np.ndarray]:
        gallery = Gallery([self._features, features], self._backend, self._weights.metric)
        return gallery, len(self._features) + np.arange(len(features))

    def as_cohort(self) -> "Among":
        """A classifier that fits further writers as if they were enrolled after these."""
        return Among(self._fusion, self._cohort_in(Gallery([self._features], self._backend, self._weights.metric)))


@dataclass(frozen=True, eq=False)
class Among:
    fusion: "Fusion"
    cohort: Cohort | None

    def fit(self, features: Tensor, writers: Tensor) -> FusionModel:
        return OverFeatures(self.fusion, features, writers, self.cohort)
