"""The tables that come first: a few measures, laid out to suit what the rows hold."""

import math
from collections.abc import Sequence

from sigtorch.reporting.captions import UNITS, differs, label_columns, listed, setting
from sigtorch.reporting.presentation import HEADINGS, Entry, altered, badness, best, distinct, grouped, known
from sigtorch.reporting.tables.table import Table, number

METHOD = ("source", "dataset", "features", "classifier")
# Said under any table that shows a measure whose column starts with one of these.
LEGEND = {
    ("mer",): "MER is the mean of FRR and random FAR.",
    ("far", "frr_pct", "mer", "genuine"): "Decisions are at the method's own threshold, set without the tests.",
    ("eer",): "An EER's threshold is chosen on the test scores.",
    ("best_accuracy",): "Best accuracy is balanced, and chosen on the test scores.",
    ("cllr",): "Cllr is in bits: 0 is perfect, 1 is no use.",
}


def answers(entries: Sequence[Entry], measures: Sequence[str]) -> list[Table]:
    if any(map(altered, entries)):
        others = [entry for entry in entries if not entry.result.condition]  # of other runs, in a joint report
        conditioned = [entry for entry in entries if entry.result.condition]
        return [*(answers(others, measures) if others else []), *_robustness(conditioned, measures[0])]
    if axis := grid_axis(entries):
        return [_grid(rows, axis, measures[0]) for rows in grouped(entries, "source", "dataset")]
    return [listing(f"Results, by {HEADINGS[measures[0]]}", entries, measures, intervals=measures[:1], marked=True)]


def grid_axis(entries: Sequence[Entry]) -> str | None:
    """The label whose values become columns, if in each run several methods were tried with several of them."""
    runs = grouped(entries, "source", "dataset")
    for axis in ("protocol", "writers"):
        unique = len(distinct(entries, *METHOD, axis)) == len(entries)
        if (
            unique
            and all(len(distinct(rows, *METHOD)) > 1 for rows in runs)
            and len(distinct(entries, *METHOD)) < len(entries)
        ):
            return axis
    return None


def listing(
    title: str, entries: Sequence[Entry], measures: Sequence[str], *, intervals: Sequence[str], marked: bool = False
) -> Table:
    """A row a cell and a column a measure."""
    labels = label_columns(entries)
    rows = [
        [
            entry.method,
            *(entry.labels[label] for label in labels),
            *(figure(entry, name, name in intervals) for name in measures),
        ]
        for entry in entries
    ]
    several_sets = differs(entries, "dataset")
    rivals = grouped(entries, "dataset") if several_sets else [entries]
    winners = [entry for group in rivals for entry in best(group, measures[0])] if marked else []
    return Table(
        title=title,
        setting=setting(entries),
        headings=["method", *labels, *map(heading, measures)],
        rows=rows,
        labels=1 + len(labels),
        spare=len(measures) - 1,
        best={(entries.index(entry), 1 + len(labels)) for entry in winners},
        note=_legend(measures, rows),
    )


def heading(measure: str) -> str:
    return f"{HEADINGS[measure]} %" if measure.endswith("_pct") else HEADINGS[measure]


def figure(entry: Entry, measure: str, with_interval: bool = True) -> str:
    low, high = entry.result.summary.intervals.get(measure, (math.nan, math.nan))
    value = number(entry.value(measure), measure)
    return f"{value} [{number(low)}, {number(high)}]" if with_interval and math.isfinite(low) else value


def _legend(measures: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    notes = [note for starts, note in LEGEND.items() if any(name.startswith(starts) for name in measures)]
    if any(cell.endswith("]") for row in rows for cell in row):
        notes.append("In brackets: 95% intervals over writers.")
    return " ".join(notes)


def _grid(entries: Sequence[Entry], axis: str, measure: str) -> Table:
    """A row a method and a column a value of the axis. More than three columns leave no room for intervals."""
    methods, columns = grouped(entries, *METHOD), grouped(entries, axis)
    labels = ["features", "classifier"] if len(distinct(entries, "classifier")) > 1 else ["features"]
    rows, winners = [], set()
    for row, method in enumerate(methods):
        rows.append([method[0].labels[label] for label in labels])
        for column in columns:
            entry = next((entry for entry in method if entry in column), None)
            if entry in best(column, measure):
                winners.add((row, len(rows[row])))
            rows[row].append(figure(entry, measure, len(columns) <= 3) if entry else "")
    classifier = "" if "classifier" in labels else f", with {entries[0].result.classifier}"
    source = f", in {entries[0].result.source}" if entries[0].result.source else ""
    return Table(
        title=f"Results: {heading(measure)} by features and {axis}{classifier}{source}",
        setting=setting(entries),
        headings=[*labels, *(column[0].labels[axis] + UNITS.get(axis, "") for column in columns)],
        rows=rows,
        labels=len(labels),
        best=winners,
        note=_legend([measure], rows),
    )


def forged_accepted(entries: Sequence[Entry]) -> str:
    """The column of the hardest forgeries' acceptance."""
    return next(iter(known(entries, ["far_skilled_pct", "far_simple_pct"])), "far_pct")


def _robustness(entries: Sequence[Entry], eer: str) -> list[Table]:
    methods = grouped(entries, *METHOD, "protocol", "writers")
    tables = [_conditions(rows, eer, named=len(distinct(entries, "source")) > 1) for rows in methods]
    if len(methods) == 1:
        return tables
    worst = [max(rows, key=lambda entry: badness(entry, eer)) for rows in methods]
    measures = known(worst, [eer, "genuine_accepted_pct", forged_accepted(worst)])
    return [listing("Each method under its worst condition", worst, measures, intervals=[eer], marked=True), *tables]


def _conditions(entries: Sequence[Entry], eer: str, *, named: bool) -> Table:
    plain = next((entry for entry in entries if not altered(entry)), None)
    accepted = known(entries, ["genuine_accepted_pct", forged_accepted(entries)])
    rows, headings = [[entry.labels["condition"]] for entry in entries], ["condition"]
    for name in accepted:
        headings.append("genuine accepted %" if name.startswith("genuine") else "forged accepted %")
        for row, entry in zip(rows, entries, strict=True):
            change = entry.value(name) - plain.value(name) if plain and entry is not plain else math.nan
            row.append(number(entry.value(name)) + ("" if math.isnan(change) else f" ({number(change, signed=True)})"))
    rows = [[*row, figure(entry, eer)] for row, entry in zip(rows, entries, strict=True)]
    source = f", in {entries[0].result.source}" if named else ""
    refused = listed(entry.labels["condition"] for entry in entries if entry.result.summary.counts.refused_tests)
    notes = ["In parentheses: the change from plain probes." if accepted else "", _legend([*accepted, eer], rows)]
    notes.append(f"Probes left without a signature count as rejected: {refused}." if refused else "")
    return Table(
        title=f"Altered probes: {entries[0].method}{source}",
        setting=setting(entries),
        headings=[*headings, heading(eer)],
        rows=rows,
        best={(entries.index(entry), len(headings)) for entry in best(entries, eer)},
        note=" ".join(filter(None, notes)),
    )
