"""One repeat's trials, as plain arrays: what protocols and outside score files fill, and all that measures see.

A higher score is more genuine. Writers and samples are numbers, which a `Roster` names.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np

from sigtorch.curves import sorted_rows
from sigtorch.seeding import stream

REFUSED = float(np.finfo(np.float32).min)  # the score of a probe in which no signature was found
BLOCK = 1 << 22  # scores that are copied out of a matrix at a time


@dataclass(frozen=True)
class Roster:
    """Where writers are unknown, every trial belongs to one nameless writer, and nothing is measured by writer."""

    writers: Sequence[str]
    samples: Sequence[str]  # keys, usually relative paths
    framed: np.ndarray | None = None  # a flag a sample

    @cached_property
    def hashes(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the writers' and the samples' names, so that trials can be recognised however they were numbered."""
        writers = np.array([stream("writer", str(name)) for name in self.writers], np.uint64)
        return writers, np.array([stream("sample", str(key)) for key in self.samples], np.uint64)


@dataclass(frozen=True, kw_only=True)
class Claims:
    """Trials of one kind, with an entry a trial in each array."""

    scores: np.ndarray
    writers: np.ndarray  # who is claimed
    probes: np.ndarray | None = None  # the samples that were tried
    signers: np.ndarray | None = None  # random forgeries only: the writer who really signed
    references: np.ndarray | None = None  # pairs only: the one sample that the probe was compared with

    def __len__(self) -> int:
        return len(self.scores)

    def sorted(self) -> np.ndarray:
        return np.sort(self.scores)

    def rows(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Claimed writers, and a sorted row of scores for each, padded with -inf."""
        writers, rows = np.unique(self.writers, return_inverse=True)
        yield writers, sorted_rows(self.scores, rows, len(writers), -np.inf)

    def accepted(self, threshold: float, writers: int) -> tuple[np.ndarray, np.ndarray]:
        """How many trials pass, by claimed writer and by signer."""
        passed = self.scores >= threshold
        signers = self.writers[:0] if self.signers is None else self.signers[passed]
        return np.bincount(self.writers[passed], minlength=writers), np.bincount(signers, minlength=writers)

    def digest(self, roster: Roster) -> int | None:
        """The same for the same trials in any order; None if they have no names."""
        if self.probes is None:
            return None
        writers, samples = roster.hashes
        claimed = writers[self.writers] if self.references is None else samples[self.references]
        return int((claimed * samples[self.probes]).sum())


@dataclass(frozen=True, kw_only=True)
class Matrix:
    """Every probe against every enrolled writer. As trials, these are the random forgeries: all but a probe's own.

    It may fill much of the memory, so only `sorted` copies it whole.
    """

    scores: np.ndarray  # (probes, writers)
    writers: np.ndarray  # of each column
    probes: np.ndarray  # the sample of each row: the genuine tests, then any that are only impostors
    signers: np.ndarray  # the writer of each row
    tests: int  # how many rows are genuine tests

    @cached_property
    def own(self) -> np.ndarray:
        """Each probe's own column, or -1 if its signer isn't enrolled."""
        columns = np.full(max(self.writers.max(), self.signers.max()) + 1, -1)
        columns[self.writers] = np.arange(len(self.writers))
        return columns[self.signers]

    @cached_property
    def genuine(self) -> Claims:
        tests = np.arange(self.tests)
        return Claims(
            scores=self.scores[tests, self.own[tests]], writers=self.signers[tests], probes=self.probes[tests]
        )

    def __len__(self) -> int:
        return self.scores.size - int((self.own >= 0).sum())

    def rivals(self, rows: slice = slice(None), columns: slice = slice(None)) -> np.ndarray:
        """A copy of a block, with -inf in place of the probes' own scores."""
        block = self.scores[rows, columns].copy()
        own = self.own[rows] - (columns.start or 0)
        inside = np.flatnonzero((own >= 0) & (own < block.shape[1]))
        block[inside, own[inside]] = -np.inf
        return block

    def sorted(self) -> np.ndarray:
        scores = self.rivals().ravel()
        scores.sort()
        return scores[len(scores) - len(self) :]

    def rows(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for columns in blocks(len(self.writers), len(self.probes)):
            rows = np.ascontiguousarray(self.rivals(columns=columns).T)
            rows.sort()
            yield self.writers[columns], rows

    def accepted(self, threshold: float, writers: int) -> tuple[np.ndarray, np.ndarray]:
        passed, enrolled = self.scores >= threshold, np.flatnonzero(self.own >= 0)
        passed[enrolled, self.own[enrolled]] = False
        by_column, by_row = passed.sum(0, dtype=np.int32), passed.sum(1, dtype=np.int32)
        return np.bincount(self.writers, by_column, writers), np.bincount(self.signers, by_row, writers)

    def digest(self, roster: Roster) -> int:
        writers, samples = roster.hashes
        others = writers[self.writers].sum() - writers[self.signers] * (self.own >= 0)
        return int((others * samples[self.probes]).sum())


Impostors = Claims | Matrix


@dataclass(frozen=True)
class Enrolled:
    """The samples that a method was fitted on, and the writer of each."""

    samples: np.ndarray
    writers: np.ndarray


@dataclass(frozen=True)
class Unseen:
    """Scores from a refit without some writers: the other writers' own, and those of the strangers' tests."""

    genuine: np.ndarray
    strangers: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A kind of trial that wasn't made is None, or empty. Ranks are measured when `random` is a `Matrix`."""

    roster: Roster
    genuine: Claims
    random: Impostors | None = None
    skilled: Claims | None = None
    simple: Claims | None = None
    unseen: Unseen | None = None
    enrolled: Enrolled | None = None  # None for pairs, which name their reference themselves
    threshold: float = nan  # the method's own, set without the tests
    likelihood_ratios: bool = False  # the scores are natural logarithms of them

    @property
    def impostors(self) -> dict[str, Impostors]:
        """The kinds that have trials, the hardest first."""
        kinds = {"skilled": self.skilled, "simple": self.simple, "random": self.random}
        return {kind: trials for kind, trials in kinds.items() if trials}

    @property
    def pairs(self) -> bool:
        return self.genuine.references is not None


def blocks(count: int, scores_each: int) -> Iterator[slice]:
    """Slices of `count` rows or columns, each small enough to copy."""
    step = max(1, BLOCK // scores_each)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
