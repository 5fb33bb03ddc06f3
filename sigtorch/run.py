"""A sweep from start to finish, as one plain call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sigtorch.data.samples import Dataset
from sigtorch.evaluation.cells import Cell
from sigtorch.evaluation.grid import Grid
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Holdout, Rules
from sigtorch.evaluation.results import CellResult, Study
from sigtorch.evaluation.scores import Scores
from sigtorch.evaluation.study import Stopwatch, describe, features_for, pictures_of
from sigtorch.extraction.pipeline import Options
from sigtorch.extraction.screening import require_few_failures, screen
from sigtorch.extraction.warmup import load_kernels
from sigtorch.reporting import folder, notes, terminal
from sigtorch.reporting.outputs import show_report
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.runs import write_run
from sigtorch.reporting.score_files import ScoreFiles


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
    presentation = Presentation(
        experiment=plan.experiment,
        measures={
            "fannas": ["rank1_pct"],
            "azzopardi": ["mer_pct", "frr_pct", "far_pct", "eer_random_pct", "eer_skilled_pct"],
        }.get(plan.experiment, []),
        case_studies=plan.experiment == "fannas",
    )
    with folder.claimed(plan.out) as draft:
        for dataset in plan.datasets:
            terminal.say(notes.found(dataset.name, dataset.layout, dataset.found))
        if plan.datasets[0].embeddings is None:
            with terminal.progress("Loading kernels (the first run compiles them)", 1), stopwatch.stage("kernels"):
                load_kernels(plan.options.backend)
        studies = [_study(plan, dataset, draft, stopwatch) for dataset in plan.datasets]
        write_run(
            draft,
            studies,
            presentation,
            backend=plan.options.backend,
            settings=plan.settings,
            seconds=stopwatch.seconds,
        )
    show_report(plan.out, studies, presentation)  # after the files, so that a closed pipe loses nothing
    return studies


def _study(plan: Plan, dataset: Dataset, draft: Path, stopwatch: Stopwatch) -> Study:
    before = stopwatch.seconds.get("extract", 0)
    with terminal.progress("Extracting features", len(dataset.samples)) as advance, stopwatch.stage("extract"):
        extracted = features_for(dataset, plan.cells, plan.options, advance)
        screened = screen(dataset.samples, extracted, keep_copies=plan.keep_copies)
    terminal.show_skipped([*screened.failed, *screened.conflicts, *dataset.left_out])
    require_few_failures(screened, len(dataset.samples), plan.max_failed)

    with stopwatch.stage("evaluate"):
        population = Population.of(dataset, extracted, screened.kept)
        grid = Grid(population, extracted.tables, plan.rules, plan.options.backend.device)
        cells = grid.feasible(plan.cells)
        results = _evaluate(plan, grid, cells, ScoreFiles(draft))
        if missing := {cell.writers for cell in plan.cells if cell.writers} - {result.writers for result in results}:
            terminal.say(f"No cells with {sorted(missing)} writers: fewer than that have enough samples.")
        counts = plan.reference_curve if isinstance(cells[0].protocol, Holdout) else []
        points = []
        with terminal.progress("Varying the references", len(counts)) as advance:
            for count in counts:
                points.append(grid.error_with(cells[0], count))
                advance(1)
    return Study(
        data=describe(population, extracted, screened, keeps_copies=plan.keep_copies),
        pictures=pictures_of(population, plan.options),
        results=results,
        by_references=[point for point in points if point],
        extract_seconds=stopwatch.seconds["extract"] - before,
    )


def _evaluate(plan: Plan, grid: Grid, cells: list[Cell], files: ScoreFiles) -> list[CellResult]:
    prefix = "" if grid.population.dataset is plan.datasets[0] else "compared_"
    names = [
        f"{prefix}{cell.method.features_name}_{cell.method.classifier_name}_{cell.protocol.name}"
        + (f"_{cell.writers}" if cell.writers else "")
        for cell in cells
    ]
    with (
        terminal.progress("Evaluating cells", len(cells) * plan.rules.repeats) as advance,
    ):

        def observe(cell: int, repeat: int, scores: Scores) -> None:
            if plan.write_scores:
                files.add(names[cell], repeat, scores)
            advance(1)

        results = grid.evaluate(cells, observe)
    return [replace(result, scores_file=files.path(name)) for name, result in zip(names, results, strict=True)]
