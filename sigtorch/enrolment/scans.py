"""References and probes as a bank holds them, and the reader that makes them from samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.data.samples import Sample, Skipped
from sigtorch.enrolment.gists import gists_of
from sigtorch.extraction.copies import copy_of
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.screening import Screened, original_of, require_few_failures, signings
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Extracted, Options, Request
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Method

Positions = Sequence[int] | np.ndarray


@dataclass(frozen=True, eq=False)
class Scans:
    """A row a signature. A reference from a format 1 file has no ink, and a gist of zeros."""

    names: list[str]
    digests: list[bytes]  # of their grey pixels
    inks: list[StoredInk | None]
    gists: np.ndarray
    features: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.names)

    def select(self, rows: Positions) -> "Scans":
        rows = np.asarray(rows, np.intp)
        return Scans(
            [self.names[row] for row in rows],
            [self.digests[row] for row in rows],
            [self.inks[row] for row in rows],
            self.gists[rows],
            {name: table[rows] for name, table in self.features.items()},
        )

    @staticmethod
    def joined(parts: Sequence["Scans"]) -> "Scans":
        return Scans(
            [name for part in parts for name in part.names],
            [digest for part in parts for digest in part.digests],
            [ink for part in parts for ink in part.inks],
            np.concatenate([part.gists for part in parts]),
            {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features},
        )

    @property
    def training_order(self) -> np.ndarray:
        """By their pixels' hashes, as a sweep trains, so that names and the order of enrolling move no score."""
        return np.array(sorted(range(len(self)), key=self.digests.__getitem__))

    @property
    def inked(self) -> dict[int, StoredInk]:
        return {row: ink for row, ink in enumerate(self.inks) if ink is not None}

    def original_of(self, ink: StoredInk) -> str | None:
        """The name of the one that `ink` is a copy of. Without its own ink, only an exact copy shows."""
        if ink.digest in self.digests:
            return self.names[self.digests.index(ink.digest)]
        inked = self.inked
        found = copy_of(ink, list(inked.values())) if inked else None
        return None if found is None else self.names[list(inked)[found]]


@dataclass(frozen=True)
class Read:
    samples: Sequence[Sample]
    extracted: Extracted
    scans: Scans  # of the usable samples
    rows: dict[int, int]  # each usable sample's row in `scans`

    def failed(self) -> list[Skipped]:
        """Raises if so many are unusable that the user must have meant something else."""
        failed = [Skipped(self.samples[index].key, why) for index, why in sorted(self.extracted.failures.items())]
        require_few_failures(Screened([], failed, [], [], 0), len(self.samples))
        return failed

    def signings(self) -> list[list[int]]:
        """The usable samples, with all that show one signing in one list."""
        return signings(self.samples, self.extracted)

    def original(self, copies: list[int]) -> int:
        return original_of(copies, self.samples, self.extracted)

    def select(self, indices: Sequence[int]) -> Scans:
        return self.scans.select([self.rows[index] for index in indices])


@dataclass(frozen=True)
class Reader:
    """Nothing is cached on disk: a bank's signatures stay in its own file."""

    method: Method
    backend: Backend

    def read(self, samples: Sequence[Sample]) -> Read:
        found = extract(samples, self.method.requests, Options(backend=self.backend), cleaning=self.method.cleaning)
        usable = sorted(found.inks)
        inks = [found.inks[index] for index in usable]
        tables = {name: table[usable] for name, table in found.tables.items()} if found.failures else found.tables
        names = [samples[index].key for index in usable]
        scans = Scans(names, [ink.digest for ink in inks], list(inks), gists_of(inks), tables)
        return Read(samples, found, scans, {index: row for row, index in enumerate(usable)})

    def features(self, inks: Sequence[StoredInk], requests: Sequence[Request]) -> dict[str, np.ndarray]:
        return features_of(inks, requests, Options(backend=self.backend)).tables
