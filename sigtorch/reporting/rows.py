"""Results as rows: for results.csv, and for the files of detail beside it."""

import math
from collections.abc import Iterator
from itertools import combinations

from sigtorch.evaluation.intervals import interval
from sigtorch.evaluation.results import CellResult
from sigtorch.evaluation.study import Study
from sigtorch.reporting.csv_files import Row


def cell_columns(result: CellResult) -> Row:
    names = ("dataset", "features", "protocol", "classifier", "writers", "frames")
    return {name: getattr(result, name) for name in names}


def result_row(study: Study, result: CellResult) -> Row:
    row = cell_columns(result) | result.mean.counts | vars(result.mean.measures)
    row |= {f"{name}_sd": value for name, value in vars(result.spread).items()}
    for name in result.mean.draws:
        row[f"{name}_low"], row[f"{name}_high"] = interval(result.mean.draws[name])
    row |= {"repeats": result.repeats, "writers_left_out": len(result.left_out)}
    row |= {"fta_pct": study.failure_to_acquire_pct, "duplicates": "kept" if study.keeps_copies else "dropped"}
    return row | {"scores_file": result.scores_file}


def comparison_rows(study: Study) -> Iterator[Row]:
    """Paired differences, first less second, between cells that have the same writers."""
    for first, second in combinations(study.results, 2):
        if (first.writers, first.left_out) != (second.writers, second.left_out):
            continue
        for measure in sorted(first.mean.draws.keys() & second.mean.draws.keys()):
            low, high = interval(first.mean.draws[measure] - second.mean.draws[measure])
            yield {
                "dataset": first.dataset,
                "writers": first.writers,
                "first": first.label,
                "second": second.label,
                "measure": measure,
                "difference": getattr(first.mean.measures, measure) - getattr(second.mean.measures, measure),
                "low": low,
                "high": high,
            }


def writer_rows(result: CellResult) -> Iterator[Row]:
    for index, name in enumerate(result.names):
        rates = {measure: float(values[index]) for measure, values in result.mean.by_writer.items()}
        if not all(map(math.isnan, rates.values())):
            yield cell_columns(result) | {"writer": name} | rates


def confusion_rows(result: CellResult, most: int = 10) -> Iterator[Row]:
    for (writer, rival), count in result.mean.confusions.most_common(most):
        yield cell_columns(result) | {"writer": result.names[writer], "taken_for": result.names[rival], "times": count}
