"""A finished run's folder, as studies. Each format that was ever written stays readable."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import nan
from pathlib import Path
from typing import Any

from sigtorch.data.samples import Skipped
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.results import CellResult, Counts, Data, Measures, Study, Summary
from sigtorch.reporting.csv_files import from_text
from sigtorch.reporting.folder import FORMAT, RECORD, RESULTS, SUMMARIES, finished_jobs
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.reading.format1 import completed
from sigtorch.reporting.stored import restored

QUOTES = "'\""


@dataclass(frozen=True)
class Finished:
    studies: list[Study]
    presentation: Presentation


def read_run(folder: Path, source: str) -> Finished:
    try:
        return _read(folder, source)
    except (KeyError, ValueError, TypeError, AttributeError, csv.Error) as error:
        raise SigtorchError(f"{folder} holds a damaged run: {type(error).__name__}: {error}") from None


def jobs_of(folder: Path) -> dict[str, Path]:
    """A multirun's finished jobs, named by the overrides in which they differ."""
    jobs = finished_jobs(folder)
    try:
        overrides = [json.loads((job / RECORD).read_bytes())["settings"]["overrides"] for job in jobs]
    except (KeyError, ValueError, TypeError) as error:
        raise SigtorchError(f"{folder} holds a job with a damaged {RECORD}: {error}") from None
    own = [
        " ".join(_without_folders(item) for item in items if not all(item in other for other in overrides))
        for items in overrides
    ]
    return {
        name if name and own.count(name) == 1 else f"job {job.name}": job for name, job in zip(own, jobs, strict=True)
    }


def _without_folders(override: str) -> str:
    key, _, value = override.partition("=")
    return f"{key}={Path(value.strip(QUOTES)).name or value}"


def _read(folder: Path, source: str) -> Finished:
    record = json.loads((folder / RECORD).read_bytes())
    if record["format"] > FORMAT:
        raise SigtorchError(
            f"{folder} was written by a later sigtorch, in format {record['format']}: upgrade to read it"
        )
    with (folder / RESULTS).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    summaries = list(map(_summary, rows))
    if record["format"] > 1:
        summaries = restored(summaries, (folder / SUMMARIES).read_text(encoding="utf-8"))
    names = list(dict.fromkeys(row["dataset"] for row in rows))
    studies = []
    for name, facts in zip(names, [record, *record["compared"]], strict=True):
        own = [(row, summary) for row, summary in zip(rows, summaries, strict=True) if row["dataset"] == name]
        results = [_result(row, summary, facts, folder, source) for row, summary in own]
        study = Study(data=_data(facts), results=results, notes=facts["notes"])
        studies.append(completed(study, folder) if record["format"] == 1 else study)
    return Finished(studies, Presentation(**record.get("presentation", {})))


def _summary(row: Mapping[str, str]) -> Summary:
    def numbers(kind: type, suffix: str = "") -> dict[str, float]:
        return {field.name: float(text) for field in fields(kind) if (text := row.get(field.name + suffix))}

    lows, highs = numbers(Measures, "_low"), numbers(Measures, "_high")
    return Summary(
        measures=Measures(**numbers(Measures)),
        spread=Measures(**numbers(Measures, "_sd")),
        counts=Counts(**numbers(Counts)),
        repeats=int(row["repeats"]),
        intervals={name: (low, highs[name]) for name, low in lows.items()},
    )


def _result(
    row: Mapping[str, str], summary: Summary, facts: Mapping[str, Any], folder: Path, source: str
) -> CellResult:
    return CellResult(
        features=from_text(row["features"]),
        classifier=from_text(row["classifier"]),
        protocol=from_text(row["protocol"]),
        summary=summary,
        frames=row["frames"],
        condition=row.get("condition", ""),
        strength=float(row.get("strength") or nan),
        strength_unit=row.get("strength_unit", ""),
        writers_seen=int(row.get("writers_seen") or 0),
        trained_on=from_text(row.get("trained_on", "")),
        left_out=facts["writers_left_out"].get(row["protocol"], []),
        scores_file=row["scores_file"] and str(folder / row["scores_file"]),
        source=source,
    )


def _data(facts: Mapping[str, Any]) -> Data:
    """What it says of duplicates and trivia is in the run's notes already."""
    data = Data(name=facts["dataset"], layout=facts["layout"], found=facts["found"], fingerprint=facts["fingerprint"])
    return replace(
        data,
        skipped=[Skipped(**file) for file in facts["skipped"]],
        copies=[Skipped(**file) for file in facts["copies"]],
        failure_to_acquire_pct=facts["failure_to_acquire_pct"],
        keeps_copies=facts["duplicates_kept"],
    )
