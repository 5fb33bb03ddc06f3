"""A plan carried out: each data set, from its files to the results of its cells. Nothing is written or printed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from sigtorch.data.samples import Dataset
from sigtorch.evaluation.measures import Outcome, measure, reference_point
from sigtorch.evaluation.results import CellResult, ReferencePoint, Study
from sigtorch.evaluation.scores import Roster
from sigtorch.evaluation.summary import summarise
from sigtorch.experiments.cells import Cell, Depth
from sigtorch.experiments.corpus import Corpus, View
from sigtorch.experiments.describing import data_of, explainer, pictures_of
from sigtorch.experiments.grid import Grid, Scored, requests_of
from sigtorch.experiments.plan import Plan
from sigtorch.experiments.protocols import Holdout
from sigtorch.experiments.rounds import Round, rounds
from sigtorch.experiments.watcher import Watcher
from sigtorch.extraction.warmup import load_kernels
from sigtorch.threads import using_threads


def carry_out(plan: Plan, watcher: Watcher) -> list[Study]:
    with using_threads(plan.threads):
        if plan.datasets[0].embeddings is None:
            with watcher.progress("Loading kernels (the first run compiles them)", 1), watcher.stage("kernels"):
                load_kernels(plan.reading.options.backend, requests_of([cell.method for cell in plan.cells]))
        with watcher.stage("extract"):
            others = [Corpus.read(dataset, [], plan.reading, watcher) for dataset in plan.training_sets]
        plan = replace(plan, learning=replace(plan.learning, others=others))
        return [_study(plan, dataset, watcher) for dataset in plan.datasets]


def _extract(plan: Plan, dataset: Dataset, watcher: Watcher) -> tuple[Corpus, View | None]:
    """The corpus, and its view with simulated frames if any cell needs one."""
    framed = [cell for cell in plan.cells if cell.protocol.uses_frames and not dataset.records_frames]
    as_they_are = requests_of([cell.method for cell in plan.cells if cell not in framed])
    corpus = Corpus.read(dataset, as_they_are, plan.reading, watcher)
    if not framed:
        return corpus, None
    corpus = corpus.with_frames(plan.frames)
    with watcher.progress("Extracting features", len(corpus.screened.kept)) as advance:
        return corpus, corpus.squeezed(requests_of([cell.method for cell in framed]), plan.frames, advance)


@dataclass
class _Tally:
    """What one cell's repeats have given so far."""

    outcomes: list[Outcome] = field(default_factory=list)
    points: list[ReferencePoint] = field(default_factory=list)
    seconds: float = 0
    left_out: set[str] = field(default_factory=set)
    seen: set[int] = field(default_factory=set)
    trained_on: str = ""


def _study(plan: Plan, dataset: Dataset, watcher: Watcher) -> Study:
    before = watcher.seconds["extract"]
    with watcher.stage("extract"):
        corpus, framed = _extract(plan, dataset, watcher)
    prefix = "" if dataset is plan.datasets[0] else "compared_"
    tallies: dict[Cell, _Tally] = defaultdict(_Tally)
    cells: list[Cell] = []
    notes = [*plan.notes, *dataset.notes]
    methods = list(dict.fromkeys(cell.method for cell in plan.cells))
    roster = Roster(corpus.population.names, [sample.key for sample in dataset.samples], corpus.population.framed)
    with watcher.stage("evaluate"):
        for number, current in enumerate(rounds(corpus, methods, plan.learning)):
            repeats = range(number * plan.rules.repeats, (number + 1) * plan.rules.repeats)
            grid = Grid(corpus, roster, current, plan.rules, repeats, framed)
            if number == 0:
                cells, dropped = grid.feasible(plan.cells)
                notes += [*current.notes, *dropped]
            _run(grid, cells, _curve(cells[0], plan.reference_curve, current), tallies, watcher, prefix)
    results = [_result(plan, corpus, cell, tallies[cell]) for cell in cells]
    watcher.rows += [prefix + cell.name for cell in cells]
    return Study(
        data=data_of(corpus),
        pictures=pictures_of(corpus),
        results=results,
        by_references=[_mean_point(tally.points) for tally in tallies.values() if tally.points],
        notes=notes,
        extract_seconds=watcher.seconds["extract"] - before,
    )


def _curve(cell: Cell, counts: Sequence[int], current: Round) -> list[Cell]:
    """The cell again with each number of references that at least two writers can spare."""
    if not isinstance(cell.protocol, Holdout):
        return []
    genuine = current.population.count(current.population.genuine)
    possible = [count for count in dict.fromkeys(counts) if (genuine > count).sum() >= 2]
    return [replace(cell, protocol=replace(cell.protocol, references=count), depth=Depth.CLAIMS) for count in possible]


def _run(
    grid: Grid, cells: list[Cell], curve: list[Cell], tallies: dict[Cell, _Tally], watcher: Watcher, prefix: str
) -> None:
    """A point of the `curve` with the first cell's own references takes that cell's scores."""
    for cell in [*cells, *curve]:
        tallies[cell].trained_on = grid.round.methods[cell.method].trained_on
    seen = {method: grid.round.writers_seen(method) for method in grid.round.methods}
    points = {cells[0] if cell.protocol == cells[0].protocol else cell: cell for cell in curve}
    to_score = list(dict.fromkeys([*cells, *points]))

    def measured(scored: Scored) -> tuple[Outcome | None, ReferencePoint | None]:
        protocol, point = scored.cell.protocol, None
        if scored.cell in points and isinstance(protocol, Holdout):
            point = reference_point(protocol.references, [scored.scores])
        return measure(scored.scores) if scored.cell in cells else None, point

    with watcher.progress("Evaluating cells", len(to_score) * len(grid.repeats)) as advance:
        for scored, (outcome, point) in grid.run(to_score, measured):
            if point:
                tallies[points[scored.cell]].points.append(point)
            if outcome:
                tally, tested = tallies[scored.cell], np.unique(scored.scores.genuine.writers)
                tally.outcomes.append(outcome)
                tally.seconds += scored.seconds
                tally.left_out.update(scored.left_out)
                tally.seen.update(tested[seen[scored.cell.method][tested]].tolist())
                for listener in watcher.listeners:
                    listener(prefix + scored.cell.name, scored.repeat, scored.scores)
            advance(1)


def _mean_point(points: list[ReferencePoint]) -> ReferencePoint:
    """Over the repeats that had the first one's kind of forgeries."""
    alike = [point for point in points if point.forgeries == points[0].forgeries]
    pooled, own = np.mean([(point.eer_pct, point.eer_user_pct) for point in alike], axis=0).tolist()
    return replace(points[0], eer_pct=pooled, eer_user_pct=own)


def _result(plan: Plan, corpus: Corpus, cell: Cell, tally: _Tally) -> CellResult:
    frames = "recorded" if corpus.dataset.records_frames else "simulated"
    unaltered = "plain" if any(other.alteration for other in plan.cells) else ""
    return CellResult(
        features=cell.method.features_name,
        classifier=cell.method.classifier_name,
        protocol=cell.protocol.name,
        summary=summarise(tally.outcomes),
        frames="" if not cell.protocol.uses_frames else frames,
        condition=cell.alteration.name if cell.alteration else unaltered,
        strength=cell.alteration.condition.strength if cell.alteration else nan,
        strength_unit=cell.alteration.condition.unit if cell.alteration else "",
        writers_seen=len(tally.seen),
        trained_on=tally.trained_on,
        left_out=sorted(tally.left_out),
        seconds=tally.seconds / len(tally.outcomes),
        explain=None if cell.alteration else explainer(corpus, cell.method),
    )
