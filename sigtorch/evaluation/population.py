"""The labels of the samples that passed screening, as arrays."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sigtorch.data.samples import Dataset, Kind
from sigtorch.extraction.pipeline import Extracted
from sigtorch.seeding import identity, stream


@dataclass(frozen=True)
class Population:
    """Arrays have an entry for each of the data set's samples; `kind` is empty for those that were dropped."""

    dataset: Dataset
    names: list[str]
    writer: np.ndarray  # an index into `names`
    kind: np.ndarray
    framed: np.ndarray
    split: np.ndarray
    identity: np.ndarray  # uint64, from the pixels

    @staticmethod
    def of(dataset: Dataset, extracted: Extracted, kept: list[int]) -> "Population":
        samples = dataset.samples
        names, writers = np.unique([sample.writer for sample in samples], return_inverse=True)
        kinds, identities = np.full(len(samples), "", "U7"), np.zeros(len(samples), np.uint64)
        seen: Counter[bytes] = Counter()
        for index in kept:
            digest = extracted.facts[index].digest
            kinds[index] = samples[index].kind.value
            identities[index] = stream(digest, seen[digest]) if seen[digest] else identity(digest)
            seen[digest] += 1
        framed = np.array([bool(sample.framed) or index in extracted.squeezed for index, sample in enumerate(samples)])
        splits = np.array([sample.split or "" for sample in samples])
        return Population(dataset, names.tolist(), writers, kinds, framed, splits, identities)

    @property
    def genuine(self) -> np.ndarray:
        return self.kind == Kind.GENUINE.value

    @property
    def forged(self) -> np.ndarray:
        return (self.kind != "") & ~self.genuine

    def count(self, among: np.ndarray) -> np.ndarray:
        """How many of the masked samples each writer has."""
        return np.bincount(self.writer[among], minlength=len(self.names))


def places(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each item's position within its group, counting from 0 in ascending `order`."""
    by_group = np.lexsort((order, groups))
    positions = np.empty(len(groups), np.int64)
    positions[by_group] = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    return positions
