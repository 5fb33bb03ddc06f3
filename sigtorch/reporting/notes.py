"""What a reader must know about the data before trusting the figures, in sentences."""

from collections.abc import Mapping, Sequence

from sigtorch.evaluation.results import Cue, Study
from sigtorch.reporting.captions import some


def found(name: str, layout: str, counts: Mapping[str, int]) -> str:
    return f"Found in {name} (layout: {layout}): " + "{writers} writers, {genuine} genuine, {forged} forged.".format(
        **counts
    )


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
    data, notes = study.data, list(study.notes)
    for result in study.results:
        notes += result.notes
        if result.writers_seen:
            notes.append(
                f"Warning: {result.features} {result.classifier} was trained on {result.writers_seen} of the test "
                "writers, so its figures are better than new writers would give."
            )
        if result.left_out:
            notes.append(f"Left out of {result.protocol}, with too few samples: writer {some(result.left_out)}.")
    if data.failure_to_acquire_pct > 0:
        notes.append(f"Failure to acquire: {data.failure_to_acquire_pct:.2f}% of the files, which no rate counts.")
    if data.duplicates:
        fate = "kept, so copies can be in both training and test" if data.keeps_copies else "left out"
        notes.append(f"Duplicates: {data.duplicates} extra copies, {fate}.")
    if warning := trivia_warning(data.trivia):
        notes.append(warning)
    elif data.trivia:
        notes.append("Paper level, ink level, canvas size and image mode do not separate genuine from forged.")
    return list(dict.fromkeys(notes))
