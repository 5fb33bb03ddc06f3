"""One data set, read: its ink, its labels, and its features as they are, framed or altered."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sigtorch.data.samples import Dataset, array_digest
from sigtorch.errors import SigtorchError
from sigtorch.experiments.cells import Alteration
from sigtorch.experiments.population import Population
from sigtorch.experiments.watcher import Watcher
from sigtorch.extraction.scans import Facts
from sigtorch.extraction.screening import Screened, require_few_failures, screen
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Extracted, Features, Options, Request
from sigtorch.imaging.conditions import Condition, Squeeze
from sigtorch.imaging.frames import Frames
from sigtorch.imaging.ink import Cleaning
from sigtorch.methods.rows import Memo, Rows

EMBEDDINGS = "embeddings"  # the features that a data set brings with it, in place of images
Advance = Callable[[int], object]


def _silently(count: int) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How every data set of a run is read."""

    options: Options
    cleaning: Cleaning
    keep_copies: bool = False
    max_failed: float = 0.2


@dataclass(frozen=True)
class View:
    """Feature tables, and each sample's row in them: as a reference, and as a probe."""

    tables: Mapping[str, np.ndarray]
    as_reference: np.ndarray
    as_probe: np.ndarray
    refused: np.ndarray  # a flag a sample: once altered, no signature is found in it
    shared: Memo = field(default_factory=Memo)

    @staticmethod
    def by_sample(tables: Mapping[str, np.ndarray], count: int) -> "View":
        return View(tables, np.arange(count), np.arange(count), np.zeros(count, bool))

    def references(self, samples: np.ndarray) -> Rows:
        return Rows(self.tables, self.as_reference[samples], self.shared)

    def probes(self, samples: np.ndarray) -> Rows:
        return Rows(self.tables, self.as_probe[samples], self.shared)


@dataclass(frozen=True)
class Corpus:
    reading: Reading
    extracted: Extracted
    screened: Screened
    population: Population

    @staticmethod
    def read(dataset: Dataset, requests: Sequence[Request], reading: Reading, watcher: Watcher) -> "Corpus":
        """Its ink, and in the same pass these features of the scans as they are."""
        watcher.found(dataset)
        if dataset.embeddings is None:
            with watcher.progress(f"Reading {dataset.name}", len(dataset.samples)) as advance:
                extracted = extract(
                    dataset.samples, requests, reading.options, cleaning=reading.cleaning, advance=advance
                )
        elif [request.name for request in requests] == [EMBEDDINGS]:
            facts = {index: Facts(array_digest(row)) for index, row in enumerate(dataset.embeddings)}
            extracted = Extracted(facts=facts, tables={EMBEDDINGS: dataset.embeddings})
        else:
            raise SigtorchError(f"{dataset.name} holds embeddings, not images: use protocol=holdout and no features")
        screened = screen(dataset.samples, extracted, keep_copies=reading.keep_copies)
        watcher.skipped([*screened.failed, *screened.conflicts, *dataset.left_out])
        require_few_failures(screened, len(dataset.samples), reading.max_failed)
        digests = {index: facts.digest for index, facts in extracted.facts.items()}
        return Corpus(reading, extracted, screened, Population.of(dataset, digests, screened.kept))

    @property
    def dataset(self) -> Dataset:
        return self.population.dataset

    def plain(self) -> View:
        return View.by_sample(self.extracted.tables, len(self.dataset.samples))

    def with_frames(self, frames: Frames) -> "Corpus":
        """With a share of each writer's samples of each kind marked as framed."""
        groups = defaultdict(list)
        for index in self.screened.kept:
            groups[self.population.writer[index], self.population.kind[index]].append(index)
        framed, facts = self.population.framed.copy(), self.extracted.facts
        for group in groups.values():
            chosen = frames.choose({facts[index].digest for index in group})
            framed[group] = [facts[index].digest in chosen for index in group]
        return replace(self, population=replace(self.population, framed=framed))

    def squeezed(self, requests: Sequence[Request], frames: Frames, advance: Advance = _silently) -> View:
        """The samples marked as framed are squeezed, and the others are as they are."""
        count, kept = len(self.dataset.samples), np.array(self.screened.kept)
        tables: dict[str, np.ndarray] = {}
        for framed, condition in ((False, None), (True, Squeeze(frames.smallest, frames.seed))):
            rows = kept[self.population.framed[kept] == framed]
            for name, values in self._features(rows, requests, condition, advance).tables.items():
                if name not in tables:
                    tables[name] = np.zeros((count, *values.shape[1:]), values.dtype)
                tables[name][rows] = values
        return View.by_sample(tables, count)

    def altered(
        self, requests: Sequence[Request], alteration: Alteration, references: np.ndarray, probes: np.ndarray
    ) -> View:
        """Of these samples alone. A reference that the alteration would destroy stays as it is."""
        count, plain = len(self.dataset.samples), self.extracted.tables
        changed = np.union1d(probes, references) if alteration.both_sides else probes
        features = self._features(changed, requests, alteration.condition, _silently)
        as_reference, as_probe, refused = np.full(count, -1), np.full(count, -1), np.zeros(count, bool)
        as_reference[references] = np.arange(len(references))
        as_probe[changed] = len(references) + np.arange(len(changed))
        refused[changed[list(features.failures)]] = True
        as_probe[refused] = 0  # any real row will do, since its scores are thrown away
        if alteration.both_sides:
            as_reference = np.where(refused, as_reference, as_probe)
        tables = {
            name: np.concatenate([plain[name][references], features.tables.get(name, plain[name][:0])])
            for name in (request.name for request in requests)
        }
        return View(tables, as_reference, as_probe, refused)

    def _features(
        self, rows: np.ndarray, requests: Sequence[Request], condition: Condition | None, advance: Advance
    ) -> Features:
        if self.dataset.embeddings is not None:
            raise SigtorchError(f"{self.dataset.name} holds embeddings, which cannot be framed or altered")
        inks, reading = [self.extracted.inks[row] for row in rows.tolist()], self.reading
        return features_of(
            inks, requests, reading.options, condition=condition, cleaning=reading.cleaning, advance=advance
        )
