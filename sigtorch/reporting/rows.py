"""Results as rows: for results.csv, and for the files of detail beside it."""

import math
from collections.abc import Iterator

from sigtorch.evaluation.results import CellResult, Study
from sigtorch.reporting.comparisons import Comparison, label
from sigtorch.reporting.csv_files import Row
from sigtorch.reporting.presentation import Entry

CONFUSIONS_KEPT = 10


def cell_columns(study: Study, result: CellResult) -> Row:
    row: Row = {"source": result.source} if result.source else {}
    row |= {"dataset": study.data.name, "features": result.features, "protocol": result.protocol}
    row |= {"classifier": result.classifier, "writers": _count(result.summary.counts.writers), "frames": result.frames}
    return row | {"condition": result.condition, "strength": result.strength}


def result_row(study: Study, result: CellResult) -> Row:
    """Numbers are Python's own, and NaN where they don't apply."""
    summary, data = result.summary, study.data
    row = cell_columns(study, result) | {name: _count(value) for name, value in vars(summary.counts).items()}
    row |= vars(summary.measures) | {f"{name}_sd": value for name, value in vars(summary.spread).items()}
    for name, (low, high) in summary.intervals.items():
        row[f"{name}_low"], row[f"{name}_high"] = float(low), float(high)
    row |= {"repeats": summary.repeats, "writers_left_out": len(result.left_out)}
    row |= {"writers_seen": result.writers_seen, "trained_on": result.trained_on, "strength_unit": result.strength_unit}
    duplicates = "" if not data.found else "kept" if data.keeps_copies else "dropped"
    return row | {"fta_pct": data.failure_to_acquire_pct, "duplicates": duplicates, "scores_file": result.scores_file}


def _count(value: float) -> float:
    """A mean of counts is an integer wherever it can be."""
    return int(value) if float(value).is_integer() else value


def comparison_row(comparison: Comparison) -> Row:
    first, second = comparison.first, comparison.second
    row: Row = {"dataset": first.data.name, "writers": _count(first.result.summary.counts.writers)}
    if first.result.source:
        row |= {"first_source": first.result.source, "second_source": second.result.source}
    row |= {"first": label(first), "second": label(second), "measure": comparison.measure}
    row |= {"difference": comparison.difference, "low": comparison.low, "high": comparison.high}
    return row | {"note": comparison.note}


def writer_rows(entry: Entry) -> Iterator[Row]:
    summary, cell = entry.result.summary, cell_columns(entry.study, entry.result)
    for index, name in enumerate(summary.names):
        rates = {measure: float(values[index]) for measure, values in summary.by_writer.items()}
        if name and not all(map(math.isnan, rates.values())):
            yield cell | {"writer": name} | rates


def confusion_rows(entry: Entry) -> Iterator[Row]:
    summary, cell = entry.result.summary, cell_columns(entry.study, entry.result)
    for (writer, rival), count in summary.confusions.most_common(CONFUSIONS_KEPT):
        yield cell | {"writer": summary.names[writer], "taken_for": summary.names[rival], "times": count}
