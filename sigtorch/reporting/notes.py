"""What a reader must know about the data before trusting the figures, in sentences."""

from collections.abc import Sequence

from sigtorch.data.samples import Dataset, Skipped
from sigtorch.evaluation.study import Study
from sigtorch.evaluation.trivia import Cue
from sigtorch.extraction.screening import Screened


def found(dataset: Dataset) -> str:
    counts = "{writers} writers, {genuine} genuine, {forged} forged".format(**dataset.found)
    return f"Found in {dataset.name} (layout: {dataset.layout}): {counts}."


def skipped(dataset: Dataset, screened: Screened) -> list[Skipped]:
    return [*screened.failed, *screened.conflicts, *dataset.left_out]


def some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def trivia_warning(cues: Sequence[Cue]) -> str | None:
    leaks = ", ".join(f"{cue.name} (AUC {cue.auc:.2f})" for cue in cues if cue.leaks)
    if not leaks:
        return None
    return (
        f"Warning: this data leaks its labels. Genuine and forged scans differ in {leaks}. "
        "A method that sees raw scans can score well without reading the handwriting; "
        "sigtorch removes paper, ink level and margins before any feature."
    )


def caveats(study: Study) -> list[str]:
    notes = []
    if copies := study.screened.duplicates:
        fate = "kept, so copies can be in both training and test" if study.keeps_copies else "left out"
        notes.append(f"Duplicates: {copies} extra copies of the same pixels, {fate}.")
    for protocol, writers in {result.protocol: result.left_out for result in study.results}.items():
        if writers:
            notes.append(f"Left out of {protocol}, with too few samples: writer {some(writers)}.")
    if warning := trivia_warning(study.trivia):
        notes.append(warning)
    elif study.trivia:
        notes.append("Paper level, ink level, canvas size and image mode do not separate genuine from forged.")
    return notes
