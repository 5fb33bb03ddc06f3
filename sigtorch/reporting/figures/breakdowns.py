"""A method's results broken down: by score, by writer, by references, and by a condition's strength."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from sigtorch.reporting.captions import marks, setting, short_names
from sigtorch.reporting.figures.plot import MOST_CURVES, Axis, Plot, Series
from sigtorch.reporting.presentation import Entry, altered, grouped, known
from sigtorch.reporting.score_files import safe_name
from sigtorch.reporting.tables.answers import forged_accepted
from sigtorch.reporting.tables.table import number

MOST_BARS = 20


def histograms(entry: Entry) -> Plot | None:
    histogram, measures = entry.result.summary.histogram, entry.result.measures
    if not histogram:
        return None
    at_eer = measures.threshold_eer_random if isnan(measures.threshold_eer_skilled) else measures.threshold_eer_skilled
    rule = ("equal-error threshold", at_eer) if isnan(measures.threshold) else ("threshold", measures.threshold)
    centres = (histogram.edges[:-1] + histogram.edges[1:]) / 2
    return Plot(
        name="scores",
        caption=f"Scores of {entry.method}; the end bins hold all that lie beyond. {setting([entry])}",
        marks=marks([entry]),
        x=Axis("score"),
        y=Axis("% of the kind's trials"),
        series=[Series(kind, centres, shares) for kind, shares in histogram.shares.items()],
        shape="histogram",
        rule=None if isnan(rule[1]) else rule,
    )


def worst_writers(entry: Entry) -> Plot | None:
    summary = entry.result.summary
    accepts = ("far_skilled_pct", "skilled") if "far_skilled_pct" in summary.by_writer else ("far_pct", "random")
    columns = {"frr_pct": "genuine rejected", accepts[0]: f"{accepts[1]} accepted"}
    if "frr_pct" not in summary.by_writer:
        columns = {"eer_skilled_pct": "the writer's own skilled EER"}
    rates = {name: summary.by_writer[column] for column, name in columns.items() if column in summary.by_writer}
    if not rates or len(summary.names) < 2:
        return None
    tested = np.flatnonzero(np.isfinite(list(rates.values())).any(0))
    worst = tested[np.argsort(-np.nansum(list(rates.values()), axis=0)[tested], stable=True)[:MOST_BARS]]
    positions = list(range(len(worst)))
    return Plot(
        name="writers",
        caption=f"The {len(worst)} writers with the most errors under {entry.method}. {setting([entry])}",
        marks=marks([entry]),
        x=Axis("writer", (-0.7, len(worst) - 0.3), positions, [summary.names[writer] for writer in worst]),
        y=Axis("errors, %"),
        series=[Series(name, positions, values[worst]) for name, values in rates.items()],
        shape="bars",
    )


def by_references(first: Entry) -> Plot | None:
    if not (points := first.study.by_references):
        return None
    counts = [point.references for point in points]
    return Plot(
        name="references",
        caption=f"Error against the number of references, for {first.method} on {first.data.name}.",
        marks=marks([first]),
        x=Axis("references a writer", ticks=counts if len(counts) <= 12 else None),
        y=Axis(f"{points[0].forgeries} EER, %"),
        series=[
            Series("one threshold", counts, [point.eer_pct for point in points]),
            Series("a threshold a writer", counts, [point.eer_user_pct for point in points]),
        ],
        shape="points",
    )


def by_strength(entries: Sequence[Entry]) -> Iterator[Plot]:
    """A plot a condition: acceptance against its strength, or the EER for methods without a threshold."""
    methods = grouped(entries, "source", "dataset", "features", "classifier", "protocol", "writers")
    names = short_names([rows[0] for rows in methods])
    columns = {"genuine_accepted_pct": "genuine", forged_accepted(entries): "forged"}
    label = "accepted, %"
    if not known(entries, list(columns)):
        columns, label = dict.fromkeys(known(entries, ["eer_skilled_pct", "eer_random_pct"])[:1], "EER"), "EER, %"
    for condition in dict.fromkeys(entry.result.condition for entry in entries if altered(entry)):
        series: list[Series] = []
        for rows in methods:
            chosen = sorted((e for e in rows if e.result.condition == condition), key=lambda e: e.result.strength)
            plain = next((entry for entry in rows if not altered(entry)), None)
            for column in known(chosen, list(columns)):
                name = columns[column] + (f", {names[rows[0]]}" if len(methods) > 1 else "")
                strengths, values = [e.result.strength for e in chosen], [e.value(column) for e in chosen]
                remark = f"plain {number(plain.value(column))}" if plain else ""
                series.append(Series(name, strengths, values, remark, len(series) < MOST_CURVES))
        unit = next(entry.result.strength_unit for entry in entries if entry.result.condition == condition)
        yield Plot(
            name=f"robustness_{safe_name(condition).replace(' ', '_')}",
            caption=f"Probes altered by {condition}. {setting(entries)}",
            marks=marks(entries),
            x=Axis(f"{condition}, {unit or 'strength'}"),
            y=Axis(label, (-3, 103)),
            series=series,
            shape="points",
        )
