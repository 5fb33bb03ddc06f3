"""Evaluate a grid of cells. Cells with one protocol share their splits and their codebooks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.cells import Cell
from sigtorch.evaluation.measures import Outcome, measure, reference_point
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Holdout, Protocol, Rules, Split, make_split
from sigtorch.evaluation.results import CellResult, ReferencePoint
from sigtorch.evaluation.scores import Roster, Scores
from sigtorch.evaluation.scoring import SplitScorer
from sigtorch.evaluation.summary import summarise


@dataclass(frozen=True)
class Grid:
    population: Population
    tables: Mapping[tuple[str, bool], np.ndarray]  # by name, and whether simulated frames were applied
    rules: Rules
    device: torch.device

    @cached_property
    def roster(self) -> Roster:
        population = self.population
        return Roster(population.names, [sample.key for sample in population.dataset.samples], population.framed)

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
                    outcomes[index].append(measure(scores))
                    seconds[index] += time.perf_counter() - start
                    observe(index, repeat, scores)
                if repeat == self.rules.repeats - 1:
                    results |= {i: self._result(cells[i], split, outcomes[i], seconds[i]) for i in indices}
        return [results[index] for index in range(len(cells))]

    def error_with(self, cell: Cell, references: int) -> ReferencePoint | None:
        """The cell again with another number of references; None if too few writers have that many."""
        if np.count_nonzero(self.population.count(self.population.genuine) > references) < 2:
            return None
        protocol = Holdout(name="holdout", references=references)
        repeats = list(replace(self, rules=replace(self.rules, unseen=0))._repeats(protocol, cell.writers))
        skilled = all(Kind.SKILLED.value in self.population.kind[split.forged] for _, split, _ in repeats)
        score = SplitScorer.score_claims if skilled else SplitScorer.score
        return reference_point(references, (score(repeats.pop(0)[2], cell.method) for _ in range(len(repeats))))

    def _split(self, protocol: Protocol, writers: int | None, repeat: int) -> Split:
        return make_split(self.population, protocol, writers, seed=self.rules.seed, repeat=repeat)

    def _repeats(self, protocol: Protocol, writers: int | None) -> Iterator[tuple[int, Split, SplitScorer]]:
        simulated = self._frames(protocol) == "simulated"
        tables = {
            name: torch.from_numpy(rows) for (name, squeezed), rows in self.tables.items() if squeezed == simulated
        }
        for repeat in range(self.rules.repeats):
            split = self._split(protocol, writers, repeat)
            yield (
                repeat,
                split,
                SplitScorer(self.population, self.roster, split, tables, self.device, self.rules, repeat),
            )

    def _frames(self, protocol: Protocol) -> str:
        return "" if not protocol.uses_frames else "recorded" if self.population.dataset.records_frames else "simulated"

    def _result(self, cell: Cell, split: Split, outcomes: list[Outcome], seconds: float) -> CellResult:
        return CellResult(
            features=cell.method.features_name,
            classifier=cell.method.classifier_name,
            protocol=cell.protocol.name,
            summary=summarise(outcomes),
            frames=self._frames(cell.protocol),
            left_out=split.left_out,
            seconds=seconds / len(outcomes),
        )
