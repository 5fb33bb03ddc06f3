"""A sweep that leaves a folder."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from sigtorch.data.samples import Dataset, Skipped
from sigtorch.evaluation.results import Study
from sigtorch.experiments.plan import Plan
from sigtorch.experiments.study import carry_out
from sigtorch.experiments.watcher import Watcher
from sigtorch.reporting import folder, notes, terminal
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.runs import write_run
from sigtorch.reporting.score_files import ScoreFiles
from sigtorch.threads import using_threads


class Terminal(Watcher):
    def found(self, dataset: Dataset) -> None:
        terminal.say(notes.found(dataset.name, dataset.layout, dataset.found))

    def progress(self, description: str, total: int) -> AbstractContextManager[Callable[[int], object]]:
        return terminal.progress(description, total)

    def skipped(self, files: Sequence[Skipped]) -> None:
        terminal.show_skipped(files)


def run(plan: Plan, watcher: Watcher, out: Path, config: DictConfig, overrides: Sequence[str]) -> list[Study]:
    """`config` says what to write, and is recorded with the `overrides` that made it."""
    presentation, backend = presentation_of(config), plan.reading.options.backend
    settings: Any = OmegaConf.to_container(config, resolve=True)
    with folder.claimed(out) as draft, using_threads(plan.threads):
        files = ScoreFiles(draft)
        if config.scores:
            watcher.listeners.append(files.add)
        studies, paths = carry_out(plan, watcher), map(files.path, watcher.rows)
        studies = [replace(s, results=[replace(r, scores_file=next(paths)) for r in s.results]) for s in studies]
        settings["overrides"] = list(overrides)
        write_run(draft, studies, presentation, backend=backend, settings=settings, seconds=watcher.seconds)
    return studies


def presentation_of(config: DictConfig) -> Presentation:
    experiment = config.experiment
    measures, case_studies = list(experiment.get("measures", [])), experiment.get("case_studies", False)
    return Presentation(experiment=experiment.name, measures=measures, case_studies=case_studies)
