"""A sweep from start to finish, as one plain call."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sigtorch.data.samples import Dataset
from sigtorch.evaluation.grid import Grid
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Holdout, Rules
from sigtorch.evaluation.results import Cell, CellResult
from sigtorch.evaluation.scoring import Scores
from sigtorch.evaluation.study import Stopwatch, Study, features_for
from sigtorch.evaluation.trivia import check_trivia
from sigtorch.extraction.pipeline import Options
from sigtorch.extraction.screening import require_few_failures, screen
from sigtorch.extraction.warmup import load_kernels
from sigtorch.reporting import folder, notes, terminal
from sigtorch.reporting.csv_files import write_csv
from sigtorch.reporting.outputs import show_results, write_outputs
from sigtorch.reporting.record import run_record
from sigtorch.reporting.rows import result_row
from sigtorch.reporting.score_files import ScoreFiles
from sigtorch.storage import write_whole


@dataclass(frozen=True, kw_only=True)
class Plan:
    experiment: str
    datasets: list[Dataset]
    cells: list[Cell]
    out: Path
    options: Options
    rules: Rules
    keep_copies: bool
    max_failed: float
    write_scores: bool
    reference_curve: list[int]  # numbers of references at which the first cell is evaluated again
    settings: Mapping[str, object] = field(default_factory=dict)  # only recorded


def run(plan: Plan) -> list[Study]:
    stopwatch = Stopwatch()
    with folder.claimed(plan.out):
        for dataset in plan.datasets:
            terminal.say(notes.found(dataset))
        if plan.datasets[0].embeddings is None:
            with terminal.progress("Loading kernels (the first run compiles them)", 1), stopwatch.stage("kernels"):
                load_kernels(plan.options.backend)
        studies = [_study(plan, dataset, stopwatch) for dataset in plan.datasets]
        with stopwatch.stage("report"):
            write_outputs(plan.out, studies, plan.experiment, plan.options)
        record = run_record(studies, plan.options.backend, plan.settings, stopwatch.seconds)
        write_whole(plan.out / "run.json", json.dumps(record, indent=2, ensure_ascii=False))
        write_csv(
            plan.out / folder.RESULTS, [result_row(study, result) for study in studies for result in study.results]
        )
    show_results(studies, plan.experiment)  # after the files, so that a closed pipe loses nothing
    terminal.say(f"\nReport:  {plan.out / 'report.html'}\n{folder.where_to_look(plan.out)}")
    return studies


def _study(plan: Plan, dataset: Dataset, stopwatch: Stopwatch) -> Study:
    before = stopwatch.seconds.get("extract", 0)
    with terminal.progress("Extracting features", len(dataset.samples)) as advance, stopwatch.stage("extract"):
        extracted = features_for(dataset, plan.cells, plan.options, advance)
        screened = screen(dataset.samples, extracted, keep_copies=plan.keep_copies)
    terminal.show_skipped(notes.skipped(dataset, screened))
    require_few_failures(screened, len(dataset.samples), plan.max_failed)

    with stopwatch.stage("evaluate"):
        population = Population.of(dataset, extracted, screened.kept)
        grid = Grid(population, extracted.tables, plan.rules, plan.options.backend.device)
        cells = grid.feasible(plan.cells)
        results = _evaluate(plan, grid, cells)
        if missing := {cell.writers for cell in plan.cells if cell.writers} - {result.writers for result in results}:
            terminal.say(f"No cells with {sorted(missing)} writers: fewer than that have enough samples.")
        counts = plan.reference_curve if isinstance(cells[0].protocol, Holdout) else []
        points = []
        with terminal.progress("Varying the references", len(counts)) as advance:
            for count in counts:
                points.append(grid.error_with(cells[0], count))
                advance(1)
    return Study(
        population=population,
        screened=screened,
        keeps_copies=plan.keep_copies,
        trivia=check_trivia(population, extracted.facts) if dataset.embeddings is None else [],
        results=results,
        by_references=[point for point in points if point],
        extract_seconds=stopwatch.seconds["extract"] - before,
    )


def _evaluate(plan: Plan, grid: Grid, cells: list[Cell]) -> list[CellResult]:
    prefix = "" if grid.population.dataset is plan.datasets[0] else "compared_"
    with (
        ScoreFiles(plan.out, grid.population, cells, prefix) as files,
        terminal.progress("Evaluating cells", len(cells) * plan.rules.repeats) as advance,
    ):

        def observe(cell: int, repeat: int, scores: Scores) -> None:
            if plan.write_scores:
                files.add(cell, repeat, scores)
            advance(1)

        results = grid.evaluate(cells, observe)
    return [replace(result, scores_file=files.name(index) * plan.write_scores) for index, result in enumerate(results)]
