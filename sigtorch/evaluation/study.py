"""One data set, from its files to the results of its cells."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from sigtorch.data.samples import Dataset, array_digest
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.cells import Cell
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.results import Data, Pictures
from sigtorch.evaluation.trivia import check_trivia
from sigtorch.extraction.pipeline import Extracted, Options, Request, extract
from sigtorch.extraction.scans import Facts
from sigtorch.extraction.screening import Screened
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink

EMBEDDINGS = "embeddings"


def describe(population: Population, extracted: Extracted, screened: Screened, *, keeps_copies: bool) -> Data:
    dataset, kept = population.dataset, screened.kept
    entries = sorted(
        (population.names[population.writer[row]], str(population.kind[row]), int(population.identity[row]))
        for row in kept
    )
    facts = [extracted.facts[row] for row in kept]
    return Data(
        name=dataset.name,
        layout=dataset.layout,
        found=dataset.found,
        fingerprint=hashlib.sha256(repr(entries).encode()).hexdigest(),
        skipped=[*screened.failed, *screened.conflicts, *dataset.left_out],
        failure_to_acquire_pct=100 * len(screened.failed) / len(dataset.samples),
        copies=screened.copies,
        duplicates=screened.duplicates,
        keeps_copies=keeps_copies,
        trivia=check_trivia(population.genuine[kept], facts) if dataset.embeddings is None else [],
    )


def pictures_of(population: Population, options: Options) -> Pictures | None:
    if population.dataset.embeddings is not None:
        return None
    samples, genuine = population.dataset.samples, np.flatnonzero(population.genuine)

    def scan(row: int) -> np.ndarray:
        return samples[row].source.decode()[0]

    def ink(row: int) -> np.ndarray:
        return find_ink(scan(row)).pixels

    def skeletons(rows: Sequence[int]) -> list[np.ndarray]:
        strip = Batch([ink(row) for row in rows], options.backend).scaled(width=384).skeletons.strip
        return [strip.image(index).cpu().numpy() for index in range(len(rows))]

    examples = genuine[np.unique(population.writer[genuine], return_index=True)[1]].tolist()
    return Pictures(keys=[sample.key for sample in samples], examples=examples, scan=scan, ink=ink, skeletons=skeletons)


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
