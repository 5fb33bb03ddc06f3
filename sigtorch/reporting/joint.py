"""One report from several finished runs and outside score files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.results import Study
from sigtorch.reporting.folder import RECORD, RESULTS
from sigtorch.reporting.outputs import write_report
from sigtorch.reporting.presentation import Presentation, entries_of
from sigtorch.reporting.reading.finished import Finished, jobs_of, read_run
from sigtorch.reporting.reading.outside import ScoreSet, outside_study
from sigtorch.reporting.reading.trials import Meaning


def write_joint_report(out: Path, runs: Mapping[str, Path]) -> tuple[list[Study], Presentation]:
    """Of runs by name: all of the report but results.csv."""
    studies, presentation = joined([read_run(folder, name) for name, folder in runs.items()], [])
    write_report(out, studies, presentation)
    return studies, presentation


def read_all(folders: Sequence[Path], files: Sequence[tuple[ScoreSet, Meaning]]) -> tuple[list[Study], Presentation]:
    names = _names([*folders, *(scores.path for scores, _ in files)])
    runs = [run for folder, name in zip(folders, names, strict=False) for run in _runs(folder, name, len(names) == 1)]
    outside = [outside_study(*file, name) for file, name in zip(files, names[len(folders) :], strict=True)]
    return joined(runs, outside)


def joined(runs: Sequence[Finished], outside: Sequence[Study]) -> tuple[list[Study], Presentation]:
    """The measures that lead are the runs' own if they all agree. Outside files may lack them."""
    studies = [study for run in runs for study in run.studies]
    declared = {tuple(run.presentation.measures) for run in runs}
    measures = declared.pop() if len(declared) == 1 and not outside else ()
    return [*studies, *(_recognised(study, studies) for study in outside)], Presentation(measures=measures)


def _runs(folder: Path, name: str, alone: bool) -> list[Finished]:
    if (folder / RECORD).exists() and (folder / RESULTS).exists():
        return [read_run(folder, name)]
    if jobs := jobs_of(folder):
        return [read_run(job, label if alone else f"{name} {label}") for label, job in jobs.items()]
    raise SigtorchError(f"{folder} holds no finished run: it needs {RESULTS} and {RECORD}. Give score files by name.")


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    parts = [path.absolute().parts if path.name not in ("", "..") else path.resolve().parts for path in paths]
    names: list[str] = []
    for own in parts:
        length = next(
            n for n in range(1, len(own) + 1) if all(own[-n:] != other[-n:] or other == own for other in parts)
        )
        name = Path(*own[-length:]).as_posix()
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _recognised(outside: Study, runs: Sequence[Study]) -> Study:
    """A file with the very trials of a run is of that run's data and protocol, and must admit the same."""
    (result,) = outside.results
    trials = result.summary.trials.get("genuine")
    for entry in entries_of(runs):
        if trials and trials == entry.result.summary.trials.get("genuine"):
            data = replace(outside.data, name=entry.data.name, keeps_copies=entry.data.keeps_copies)
            result = replace(result, protocol=entry.result.protocol, frames=entry.result.frames)
            return replace(outside, data=data, results=[result])
    return outside
