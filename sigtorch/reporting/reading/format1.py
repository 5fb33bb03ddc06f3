"""Runs of format 1 kept no summaries. What they lack is recovered from their score files, or else their events."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from sigtorch.evaluation.results import FAR_STEPS, CellResult, Study, Summary
from sigtorch.reporting.csv_files import from_text
from sigtorch.reporting.reading.outside import ScoreSet, read_scores
from sigtorch.reporting.reading.trials import Meaning

CURVE_TAGS = {
    f"ROC, genuine accepted % by FAR in 0.01%/{words}": curve
    for curve, words in {
        "random": "random forgeries, pooled",
        "random_averaged": "random forgeries, writer average",
        "skilled": "skilled forgeries",
    }.items()
}
NO_SCORES = (
    "An earlier release wrote this run without scores=true, so it can't be paired with others, "
    "and its curves for random forgeries end at a FAR of 10%."
)
TOO_NARROW = "This run's intervals for a chosen number of writers were too narrow, and are left out."


def completed(study: Study, folder: Path) -> Study:
    results, notes = [], list(study.notes)
    for result in study.results:
        summary = result.summary
        drew_writers = result.writers < study.data.found["writers"] - len(result.left_out)
        if drew_writers:
            summary = replace(summary, intervals={})
        if result.scores_file and Path(result.scores_file).is_file():
            summary = _from_scores(summary, Path(result.scores_file))
        else:
            pairs = {} if drew_writers else _recorded_pairs(folder, study, result)
            summary = replace(summary, curves=_curves(folder, study, result), recorded_pairs=pairs)
            notes += [NO_SCORES, TOO_NARROW] if drew_writers else [NO_SCORES]
        results.append(replace(result, summary=summary))
    return replace(study, results=results, notes=notes)


def _from_scores(recorded: Summary, path: Path) -> Summary:
    """The scores alone don't give the figures that need the run's threshold, or its refit."""
    measured = read_scores(ScoreSet(path.stem, {"": path}), Meaning())[0]
    own = {name: value for name, value in vars(recorded.measures).items() if np.isnan(getattr(measured.measures, name))}
    return replace(
        measured,
        measures=replace(measured.measures, **own),
        spread=recorded.spread,
        counts=recorded.counts,
        intervals=recorded.intervals | measured.intervals,
    )


def _curves(folder: Path, study: Study, result: CellResult) -> dict[str, np.ndarray]:
    marks = {"simulated frames": result.frames == "simulated", "duplicates kept": study.data.keeps_copies}
    admitted = ", ".join(text for text, applies in marks.items() if applies)
    several = len({other.writers for other in study.results}) > 1
    parts = (
        f"{study.data.name} ({admitted})" if admitted else study.data.name,
        result.protocol,
        f"{result.features} {result.classifier}" + (f" {result.writers} writers" if several else ""),
    )
    run = folder.joinpath("tensorboard", *(re.sub(r"[^\w+ ,()-]", "_", part) for part in parts))
    curves: dict[str, np.ndarray] = {}
    for path in run.glob("events.out.tfevents.*"):
        for event in LegacyEventFileLoader(str(path)).Load():
            for value in event.summary.value:
                if value.tag in CURVE_TAGS:
                    curve = curves.setdefault(CURVE_TAGS[value.tag], np.full(len(FAR_STEPS), np.nan))
                    curve[event.step == FAR_STEPS] = 100 - value.simple_value
    return curves


def _recorded_pairs(folder: Path, study: Study, result: CellResult) -> dict[tuple[str, str], tuple[float, float]]:
    """This row less each other row of its run, from comparisons.csv."""
    path, own = folder / "comparisons.csv", f"{result.features} {result.classifier} {result.protocol}"
    if not path.exists():
        return {}
    pairs = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if (from_text(row["dataset"]), int(row["writers"])) == (study.data.name, result.writers) and row["low"]:
                low, high = float(row["low"]), float(row["high"])
                if row["first"] == own:
                    pairs[row["second"], row["measure"]] = low, high
                elif row["second"] == own:
                    pairs[row["first"], row["measure"]] = -high, -low
    return pairs
