"""Score and measure a grid of cells. Cells with one protocol share their splits and their codings."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.scores import Roster, Scores
from sigtorch.experiments.cells import Alteration, Cell
from sigtorch.experiments.corpus import Corpus, View
from sigtorch.experiments.pairs import PairScorer, PairSplit
from sigtorch.experiments.protocols import Protocol, Rules, Split, TooFewSamples, Trials
from sigtorch.experiments.rounds import Round
from sigtorch.experiments.scoring import SplitScorer
from sigtorch.extraction.work import Request
from sigtorch.methods import Method
from sigtorch.methods.plugins import is_built_in
from sigtorch.threads import workers

SMALL_MATRIX = 1 << 22  # scores; larger splits go one at a time, to bound the memory


@dataclass(frozen=True)
class Scored:
    """One repeat of one cell."""

    cell: Cell
    repeat: int
    scores: Scores
    seconds: float
    left_out: list[str]


@dataclass(frozen=True)
class _Task:
    cells: list[Cell]
    split: Trials
    view: View


@dataclass(frozen=True)
class Grid:
    corpus: Corpus
    roster: Roster
    round: Round
    rules: Rules
    repeats: range
    framed: View | None  # with simulated frames, where a protocol needs them

    def feasible(self, cells: Sequence[Cell]) -> tuple[list[Cell], list[str]]:
        """The cells that the data has enough for, less any that repeat an all-writers cell; and notes on the others."""
        able, notes = {}, []
        for protocol in dict.fromkeys(cell.protocol for cell in cells):
            try:
                able[protocol] = len(self._split(protocol, None, 0).writers)
            except TooFewSamples as error:
                notes.append(str(error))
        if not able:
            raise SigtorchError(notes[0])
        possible = [cell for cell in cells if cell.protocol in able and (cell.writers or 0) <= able[cell.protocol]]
        if not possible:
            raise SigtorchError(f"writers={cells[0].writers}, but only {max(able.values())} have enough samples")
        if missing := {cell.writers or 0 for cell in cells} - {cell.writers or 0 for cell in possible}:
            notes.append(f"No cells with {sorted(missing)} writers: fewer than that have enough samples.")
        distinct = {replace(cell, writers=cell.writers or able[cell.protocol]): cell for cell in possible}
        return list(distinct.values()), notes

    def run[Measured](
        self, cells: Sequence[Cell], measure: Callable[[Scored], Measured]
    ) -> Iterator[tuple[Scored, Measured]]:
        """Each cell's repeats come in order. Only one view of the features is held at a time."""
        by_view = _grouped(cells, lambda cell: (cell.alteration, cell.protocol.uses_frames and bool(self.framed)))
        for (alteration, framed), viewers in by_view.items():
            groups = _grouped(viewers, lambda cell: (cell.protocol, cell.writers))
            splits = [(own, self._split(*key, repeat)) for key, own in groups.items() for repeat in self.repeats]
            view = self._view(viewers, alteration, framed, [split for _, split in splits])
            yield from self._run([_Task(own, split, view) for own, split in splits], measure)

    def _run[Measured](
        self, tasks: list[_Task], measure: Callable[[Scored], Measured]
    ) -> Iterator[tuple[Scored, Measured]]:
        """Whole splits run side by side where they can. The other methods take turns, and spread their own work."""

        def measured(task: _Task) -> Iterator[tuple[Scored, Measured]]:
            return ((scored, measure(scored)) for scored in self._score(task))

        together = [replace(task, cells=[c for c in task.cells if self._is_parallel(c, task.split)]) for task in tasks]
        with workers() as pool:
            for results in pool.map(lambda task: list(measured(task)), [task for task in together if task.cells]):
                yield from results
        for task, done in zip(tasks, together, strict=True):
            if rest := [cell for cell in task.cells if cell not in done.cells]:
                yield from measured(replace(task, cells=rest))

    def _is_parallel(self, cell: Cell, split: Trials) -> bool:
        """Plug-ins draw from global generators, and a classifier `over` tables remembers work between splits."""
        method, on_cpu = cell.method, self.corpus.reading.options.backend.device.type == "cpu"
        parts = [method.classifier, *(kind.coding for kind in method.features if kind.coding)]
        stateless = all(map(is_built_in, parts)) and not hasattr(method.classifier, "over")
        return (
            on_cpu and stateless and isinstance(split, Split) and len(split.genuine) * len(split.writers) < SMALL_MATRIX
        )

    def _score(self, task: _Task) -> Iterator[Scored]:
        population, split, backend = self.round.population, task.split, self.corpus.reading.options.backend
        scorer: PairScorer | SplitScorer
        if isinstance(split, PairSplit):
            scorer = PairScorer(population, self.roster, split, task.view, backend, self.round.coding_rows)
        else:
            assert isinstance(split, Split)
            scorer = SplitScorer(population, self.roster, split, task.view, backend, self.rules)
        for cell in task.cells:
            start = time.perf_counter()
            scores = scorer.score(self.round.methods[cell.method], cell.depth)
            yield Scored(cell, split.repeat, scores, time.perf_counter() - start, split.left_out)

    def _split(self, protocol: Protocol, writers: int | None, repeat: int) -> Trials:
        return protocol.split(self.round.population, writers, seed=self.rules.seed, repeat=repeat)

    def _view(self, cells: list[Cell], alteration: Alteration | None, framed: bool, splits: list[Trials]) -> View:
        if alteration is None:
            return self.framed if framed and self.framed else self.corpus.plain()
        references = np.unique(np.concatenate([split.references for split in splits]))
        probes = np.unique(np.concatenate([split.probes for split in splits]))
        if self.rules.impostors == "all":
            probes = np.union1d(probes, references)
        return self.corpus.altered(requests_of([cell.method for cell in cells]), alteration, references, probes)


def requests_of(methods: Sequence[Method]) -> list[Request]:
    return list({request.name: request for method in methods for request in method.requests}.values())


def _grouped[Key](cells: Sequence[Cell], key: Callable[[Cell], Key]) -> dict[Key, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return groups
