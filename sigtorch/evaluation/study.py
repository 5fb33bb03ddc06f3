"""One data set, from its files to the results of its cells."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sigtorch.data.samples import Dataset, array_digest
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.grid import ReferencePoint
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.results import Cell, CellResult
from sigtorch.evaluation.trivia import Cue
from sigtorch.extraction.pipeline import Extracted, Options, Request, extract
from sigtorch.extraction.scans import Facts
from sigtorch.extraction.screening import Screened

EMBEDDINGS = "embeddings"


@dataclass(frozen=True, kw_only=True)
class Study:
    population: Population
    screened: Screened
    keeps_copies: bool
    trivia: list[Cue]
    results: list[CellResult]
    by_references: list[ReferencePoint]
    extract_seconds: float

    @property
    def dataset(self) -> Dataset:
        return self.population.dataset

    @property
    def failure_to_acquire_pct(self) -> float:
        return 100 * len(self.screened.failed) / len(self.dataset.samples)

    @property
    def fingerprint(self) -> str:
        """Of the pixels and labels that were evaluated, whatever their file names."""
        population = self.population
        entries = sorted(
            (population.names[population.writer[row]], str(population.kind[row]), int(population.identity[row]))
            for row in self.screened.kept
        )
        return hashlib.sha256(repr(entries).encode()).hexdigest()


@dataclass(frozen=True)
class Stopwatch:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start


def features_for(
    dataset: Dataset, cells: Sequence[Cell], options: Options, advance: Callable[[int], object]
) -> Extracted:
    """Everything that the cells need, extracted once."""
    requests = {}
    for cell in cells:
        squeezed = cell.protocol.uses_frames and not dataset.records_frames
        for kind in cell.method.features:
            requests[kind.name, squeezed] = Request(kind.name, kind.extractor, kind.settings, squeezed)
    if dataset.embeddings is None:
        return extract(dataset.samples, list(requests.values()), options, advance)
    if list(requests) != [(EMBEDDINGS, False)]:
        raise SigtorchError(f"{dataset.name} holds embeddings, not images: use protocol=holdout and no other features")
    facts = {index: Facts(array_digest(row)) for index, row in enumerate(dataset.embeddings)}
    return Extracted(facts=facts, tables={(EMBEDDINGS, False): dataset.embeddings})
