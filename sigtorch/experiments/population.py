"""The labels of the samples that passed screening, as arrays."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sigtorch.data.samples import Dataset, Kind
from sigtorch.seeding import identity, lottery, stream


@dataclass(frozen=True)
class Population:
    """Arrays have an entry for each of the data set's samples; `kind` is empty for those that take no part."""

    dataset: Dataset
    names: list[str]
    writer: np.ndarray  # an index into `names`
    kind: np.ndarray
    framed: np.ndarray
    split: np.ndarray
    identity: np.ndarray  # uint64, from the pixels; 0 for a file that could not be read
    tested: np.ndarray  # a flag a writer; the others are development writers, or known to a method

    @staticmethod
    def of(dataset: Dataset, digests: Mapping[int, bytes], kept: list[int]) -> "Population":
        samples = dataset.samples
        names, writers = np.unique([sample.writer for sample in samples], return_inverse=True)
        kinds, identities = np.full(len(samples), "", "U7"), np.zeros(len(samples), np.uint64)
        identities[list(digests)] = [identity(digest) for digest in digests.values()]
        copies: Counter[bytes] = Counter()
        for index in kept:
            digest, kinds[index] = digests[index], samples[index].kind.value
            if copies[digest]:
                identities[index] = stream(digest, copies[digest])
            copies[digest] += 1
        framed = np.array([bool(sample.framed) for sample in samples])
        splits = np.array([sample.split or "" for sample in samples])
        everyone = np.ones(len(names), bool)
        return Population(dataset, names.tolist(), writers, kinds, framed, splits, identities, everyone)

    def only(self, writers: np.ndarray) -> "Population":
        """With the samples of the masked writers alone."""
        return replace(self, kind=np.where(writers[self.writer], self.kind, ""), tested=self.tested & writers)

    @property
    def genuine(self) -> np.ndarray:
        return self.kind == Kind.GENUINE.value

    @property
    def forged(self) -> np.ndarray:
        return (self.kind != "") & ~self.genuine

    def count(self, among: np.ndarray) -> np.ndarray:
        """How many of the masked samples each writer has."""
        return np.bincount(self.writer[among], minlength=len(self.names))

    def ordered(self, among: np.ndarray) -> np.ndarray:
        """The masked samples in the order of their pixels' hashes, which no renaming changes."""
        rows = np.flatnonzero(among)
        return rows[self.identity[rows].argsort(stable=True)]

    def writers_of(self, identities: np.ndarray) -> np.ndarray:
        """A mask of the writers who have any of these scans."""
        return self.count(np.isin(self.identity, identities)) > 0

    def writer_tickets(self, *purpose: object) -> np.ndarray:
        """Sorting by these shuffles the writers."""
        identities = np.zeros(len(self.names), np.uint64)
        np.maximum.at(identities, self.writer[self.genuine], self.identity[self.genuine])
        return lottery(identities, *purpose)
