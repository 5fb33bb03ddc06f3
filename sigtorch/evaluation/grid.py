"""Evaluate a grid of cells. Cells with one protocol share their splits and their codebooks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.measures import average, forgery_trials, measure, pooled_eer, random_trials
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Holdout, Protocol, Rules, Split, make_split
from sigtorch.evaluation.results import Cell, CellResult, Outcome
from sigtorch.evaluation.scoring import Scores, SplitScorer


@dataclass(frozen=True)
class ReferencePoint:
    """Mean error with one number of references: on skilled forgeries, or on random ones if the data has no others."""

    references: int
    writers: int
    forgeries: str
    eer_pct: float
    eer_user_pct: float


@dataclass(frozen=True)
class Grid:
    population: Population
    tables: Mapping[tuple[str, bool], np.ndarray]  # by name, and whether simulated frames were applied
    rules: Rules
    device: torch.device

    def feasible(self, cells: Sequence[Cell]) -> list[Cell]:
        """Without the cells that ask for more writers than there are, or that repeat an all-writers cell."""
        protocols = dict.fromkeys(cell.protocol for cell in cells)
        able = {protocol: len(self._split(protocol, None, 0).writers) for protocol in protocols}
        chosen = {}
        for cell in cells:
            if (cell.writers or 0) <= able[cell.protocol]:
                method = cell.method.features_name, cell.method.classifier_name
                chosen[method, cell.protocol, cell.writers or able[cell.protocol]] = cell
        if not chosen:
            raise SigtorchError(f"writers={cells[0].writers}, but only {able[cells[0].protocol]} have enough samples")
        return list(chosen.values())

    def evaluate(
        self, cells: Sequence[Cell], observe: Callable[[int, int, Scores], object] = lambda cell, repeat, scores: None
    ) -> list[CellResult]:
        groups = defaultdict(list)
        for index, cell in enumerate(cells):
            groups[cell.protocol, cell.writers].append(index)
        results: dict[int, CellResult] = {}
        for (protocol, writers), indices in groups.items():
            outcomes: dict[int, list[Outcome]] = defaultdict(list)
            seconds: dict[int, float] = defaultdict(float)
            for repeat, split, scorer in self._repeats(protocol, writers):
                for index in indices:
                    start = time.perf_counter()
                    scores = scorer.score(cells[index].method)
                    outcomes[index].append(measure(self.population, scores, seed=self.rules.seed))
                    seconds[index] += time.perf_counter() - start
                    observe(index, repeat, scores)
                if repeat == self.rules.repeats - 1:
                    results |= {i: self._result(cells[i], split, outcomes[i], seconds[i]) for i in indices}
        return [results[index] for index in range(len(cells))]

    def error_with(self, cell: Cell, references: int) -> ReferencePoint | None:
        """The cell again with another number of references; None if too few writers have that many."""
        if np.count_nonzero(self.population.count(self.population.genuine) > references) < 2:
            return None
        protocol, errors = Holdout(name="holdout", references=references), []
        skilled = True
        for _, split, scorer in replace(self, rules=replace(self.rules, unseen=0))._repeats(protocol, cell.writers):
            skilled = skilled and Kind.SKILLED.value in self.population.kind[split.forged]
            if skilled:
                trials = forgery_trials(self.population, split, *scorer.score_claims(cell.method), Kind.SKILLED)
            else:
                trials = random_trials(scorer.score(cell.method))
            errors.append((pooled_eer(trials), 100 * trials.curves.eer().mean()))
        pooled, own = np.mean(errors, axis=0).tolist()
        return ReferencePoint(references, len(split.writers), "skilled" if skilled else "random", pooled, own)

    def _split(self, protocol: Protocol, writers: int | None, repeat: int) -> Split:
        return make_split(self.population, protocol, writers, seed=self.rules.seed, repeat=repeat)

    def _repeats(self, protocol: Protocol, writers: int | None) -> Iterator[tuple[int, Split, SplitScorer]]:
        simulated = self._frames(protocol) == "simulated"
        tables = {
            name: torch.from_numpy(rows) for (name, squeezed), rows in self.tables.items() if squeezed == simulated
        }
        for repeat in range(self.rules.repeats):
            split = self._split(protocol, writers, repeat)
            yield repeat, split, SplitScorer(self.population, split, tables, self.device, self.rules, repeat)

    def _frames(self, protocol: Protocol) -> str:
        return "" if not protocol.uses_frames else "recorded" if self.population.dataset.records_frames else "simulated"

    def _result(self, cell: Cell, split: Split, outcomes: list[Outcome], seconds: float) -> CellResult:
        mean, spread = average(outcomes)
        return CellResult(
            cell=cell,
            dataset=self.population.dataset.name,
            names=self.population.names,
            writers=len(split.writers),
            frames=self._frames(cell.protocol),
            left_out=split.left_out,
            repeats=len(outcomes),
            mean=mean,
            spread=spread,
            seconds=seconds / len(outcomes),
        )
