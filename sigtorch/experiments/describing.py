"""What a report is told about a data set, and how it gets to see the samples."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
import torch

from sigtorch.evaluation.results import Data, Pictures
from sigtorch.evaluation.trivia import check_trivia
from sigtorch.experiments.corpus import Corpus
from sigtorch.imaging.batch import Batch
from sigtorch.methods import Method
from sigtorch.models.fusion import Fusion
from sigtorch.models.fusion.explaining import StrokeMatch, match_strokes

SKELETON_WIDTH = 384


def data_of(corpus: Corpus) -> Data:
    dataset, population, screened = corpus.dataset, corpus.population, corpus.screened
    entries = sorted(
        (population.names[population.writer[row]], str(population.kind[row]), int(population.identity[row]))
        for row in screened.kept
    )
    facts = [corpus.extracted.facts[row] for row in screened.kept]
    return Data(
        name=dataset.name,
        layout=dataset.layout,
        found=dataset.found,
        fingerprint=hashlib.sha256(repr(entries).encode()).hexdigest(),
        skipped=[*screened.failed, *screened.conflicts, *dataset.left_out],
        failure_to_acquire_pct=100 * len(screened.failed) / len(dataset.samples),
        copies=screened.copies,
        duplicates=screened.duplicates,
        keeps_copies=corpus.reading.keep_copies,
        trivia=check_trivia(population.genuine[screened.kept], facts) if dataset.embeddings is None else [],
    )


def pictures_of(corpus: Corpus) -> Pictures | None:
    if corpus.dataset.embeddings is not None:
        return None
    samples, inks, backend = corpus.dataset.samples, corpus.extracted.inks, corpus.reading.options.backend
    genuine = np.flatnonzero(corpus.population.genuine)

    def skeletons(rows: Sequence[int]) -> list[np.ndarray]:
        strip = Batch([inks[row].pixels() for row in rows], backend).scaled(width=SKELETON_WIDTH).skeletons.strip
        return [strip.image(index).cpu().numpy() for index in range(len(rows))]

    return Pictures(
        keys=[sample.key for sample in samples],
        examples=genuine[np.unique(corpus.population.writer[genuine], return_index=True)[1]].tolist(),
        scan=lambda row: samples[row].source.decode()[0],
        ink=lambda row: inks[row].pixels(),
        skeletons=skeletons,
    )


def explainer(corpus: Corpus, method: Method) -> Callable[[int, Sequence[int]], StrokeMatch] | None:
    """How a probe's strokes match its references', where the method's features can tell."""
    kind = method.features[0]
    if kind.extractor != Fusion.reads or kind.name not in corpus.extracted.tables:
        return None
    table = torch.from_numpy(corpus.extracted.tables[kind.name])
    return lambda probe, references: match_strokes(table[probe], table[list(references)])
