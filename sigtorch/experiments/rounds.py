"""Training, and who is left to test. A sweep has one round of that, or one for each fold of development writers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sigtorch.errors import SigtorchError, require_choice
from sigtorch.experiments.corpus import Corpus
from sigtorch.experiments.development import Choice, Source, development_writers, gather
from sigtorch.experiments.population import Population
from sigtorch.extraction.streaming import features_of
from sigtorch.methods import Method, Rows
from sigtorch.methods.method import NOTHING
from sigtorch.models.development import Development

AUTO_SHARE = 0.5
AUTO_WRITERS = 20  # with fewer, half of them would teach less than the built-in weights know


@dataclass(frozen=True, kw_only=True)
class Learning:
    """Where development writers come from, and what becomes of test writers whom a method already knows."""

    choice: Choice = None  # among the tested set's own writers
    others: Sequence[Corpus] = ()  # data sets whose writers all are
    seen: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("data.seen", self.seen, "auto", "drop", "keep")


@dataclass(frozen=True)
class Round:
    population: Population  # of the test writers
    methods: Mapping[Method, Method]  # each as it was declared, and as it is after training
    development: Development | None
    notes: list[str]

    def writers_seen(self, declared: Method) -> np.ndarray:
        """A mask of the test writers that the method was fitted on."""
        method = self.methods[declared]
        return self.population.tested & self.population.writers_of(np.concatenate([method.seen, method.preset_on]))

    @cached_property
    def coding_rows(self) -> Rows | None:
        """The development writers' genuine samples, for codings that may not be fitted on references."""
        requests = {r.name: r for method in self.methods.values() if not method.per_writer for r in method.requests}
        if self.development is None or not requests:
            return None
        genuine = self.development.subset(self.development.genuine)
        return Rows(features_of(genuine.inks, list(requests.values()), genuine.options).tables)


def rounds(corpus: Corpus, methods: Sequence[Method], learning: Learning) -> Iterator[Round]:
    others = [Source(other, other.population.tested) for other in learning.others]
    for aside in development_writers(corpus.population, _choice(corpus, methods, learning), learning.seed):
        sources = others + ([Source(corpus, aside)] if aside.any() else [])
        development = gather(sources, learning.seed) if sources else None
        # A method that comes from a file is evaluated as it is.
        trained = {m: m.train(development) if development and not m.trained_on else m for m in methods}
        known = corpus.population.writers_of(_known(list(trained.values()), development, learning.seen)) & ~aside
        notes = _notes(corpus.population, aside, known)
        if development and not any(method.trainable and not method.trained_on for method in methods):
            notes.append("None of these methods learns from development writers.")
        if (~aside & ~known).sum() < 2:
            raise SigtorchError(f"Fewer than 2 writers of {corpus.dataset.name} are left to test. {' '.join(notes)}")
        yield Round(corpus.population.only(~aside & ~known), trained, development, notes)


def _choice(corpus: Corpus, methods: Sequence[Method], learning: Learning) -> Choice:
    """`auto` sets half of the writers aside, unless the training or the tests are already decided."""
    if learning.choice != "auto":
        return learning.choice
    decided = learning.others or corpus.dataset.pairs is not None or any(method.trained_on for method in methods)
    too_little = len(corpus.population.names) < AUTO_WRITERS or corpus.dataset.embeddings is not None
    return None if decided or too_little else AUTO_SHARE


def _known(methods: Sequence[Method], development: Development | None, policy: str) -> np.ndarray:
    """The scans whose writers no cell may test, so that all cells keep the same splits."""
    if policy == "keep":
        return NOTHING
    known = [method.seen for method in methods] + [development.identities if development else NOTHING]
    return np.concatenate(known + [method.preset_on for method in methods if policy == "drop"])


def _notes(population: Population, aside: np.ndarray, known: np.ndarray) -> list[str]:
    notes, total = [], len(population.names)
    if aside.any():
        notes.append(f"{aside.sum()} of the {total} writers are development writers, and are not tested.")
    if known.any():
        notes.append(
            f"{known.sum()} of the {total} writers are not tested, because a method was fitted on their scans. "
            "data.seen=keep would test them too, and mark the results."
        )
    return notes
