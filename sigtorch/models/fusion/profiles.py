"""The enrolled writers' references, and what is worked out from them when a writer is first claimed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sigtorch.models.fusion.cohort import ABSENT, Cohort, Portraits, Styles
from sigtorch.models.fusion.cues import Columns, Cues, cues_of, facing, usual_distances
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.models.pairs import Memory

CLAIMS_AT_ONCE = 2048  # few enough that a lane still remembers their views when their styles are scored
PORTRAITS_KEPT = 8192  # 7 kB each


class References:
    """Rows of a gallery, by writer."""

    def __init__(self, rows: np.ndarray, writers: np.ndarray) -> None:
        self.rows, self.writers, self.counts = rows, writers, np.bincount(writers)
        self._grouped, self._firsts = rows[writers.argsort(stable=True)], self.counts.cumsum() - self.counts

    def of(self, writers: np.ndarray) -> np.ndarray:
        """(writers, k) rows, for writers who all have k references."""
        return self._grouped[self._firsts[writers, None] + np.arange(self.counts[writers[0]])]


class Profiles:
    """For one lane. The writers are numbered as the cohort's members are, unless it is `borrowed` from another fit."""

    def __init__(self, references: References, *, borrowed: bool) -> None:
        self._references, self._borrowed = references, borrowed
        self._usual: Columns = {}
        self._has_usual, self._portraits = np.zeros(len(references.counts), bool), Memory(PORTRAITS_KEPT)

    def cues(
        self, gallery: Gallery, cohort: Cohort | None, probes: np.ndarray, writers: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Cues]]:
        """The claims on writers with equally many references go together, with their positions among all."""
        by_writer, counts = writers.argsort(stable=True), self._references.counts[writers]
        for k in np.unique(counts):
            alike = by_writer[counts[by_writer] == k]
            for chosen in np.split(alike, range(CLAIMS_AT_ONCE, len(alike), CLAIMS_AT_ONCE)):
                claimed, sets = np.unique(writers[chosen], return_inverse=True)
                claims = facing(gallery, Claims(probes[chosen], sets, self._references.of(claimed)))
                cues = cues_of(gallery, claims, self._usual_of(gallery, claimed) if k > 1 else {})
                if cohort and k > 1:  # a pair's scans may all be tests, and so can't be each other's cohort
                    styles = self._styles(gallery, cohort, claims.probes, cues.turns, writers[chosen])
                    cues = replace(cues, styles=styles)
                yield chosen, cues

    def _usual_of(self, gallery: Gallery, writers: np.ndarray) -> Columns:
        if len(new := writers[~self._has_usual[writers]]):
            for name, values in usual_distances(gallery, self._references.of(new)).items():
                self._usual.setdefault(name, np.empty(len(self._has_usual)))[new] = values
            self._has_usual[new] = True
        return {name: values[writers] for name, values in self._usual.items()}

    def _styles(
        self, gallery: Gallery, cohort: Cohort, probes: np.ndarray, turns: np.ndarray, writers: np.ndarray
    ) -> Styles:
        def portray(new: np.ndarray) -> Portraits:
            members = np.full(len(new), ABSENT) if self._borrowed else new
            return cohort.portraits(gallery, self._references.of(new), members)

        rows = self._portraits.slots(writers, portray)
        return cohort.styles(gallery, probes, turns, Portraits(*self._portraits.columns), rows)
