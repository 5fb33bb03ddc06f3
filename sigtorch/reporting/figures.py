"""Which plots a report has, and what is in them."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from sigtorch.evaluation.results import FAR_STEPS
from sigtorch.reporting.answers import forged_accepted
from sigtorch.reporting.captions import marks, setting, short_names
from sigtorch.reporting.plots import MOST_CURVES, Axis, Plot, Series
from sigtorch.reporting.presentation import Entry, altered, badness, featured, grouped, kind_of, known
from sigtorch.reporting.score_files import safe_name
from sigtorch.reporting.tables import number

FARS = FAR_STEPS / 100
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60)
DET_LIMITS = (0.05, 80)
ROC_SPAN = 3  # a ROC's axes reach this many times the highest EER
MOST_BARS = 20


def study_plots(entries: Sequence[Entry], lead: str) -> list[Plot]:
    """For one data set of one run, the main one first. Of several numbers of writers, the largest is drawn."""
    top, kind = featured(entries, lead), kind_of(lead)
    protocols = {rows[0].result.protocol: _with_most_writers(rows) for rows in grouped(entries, "protocol")}
    main = protocols[top.result.protocol]
    plots = [
        *(
            _roc(f"roc_{safe_name(name)}", protocols[name], kind)
            for name in dict.fromkeys([top.result.protocol, *protocols])
        ),
        *_conditions(entries),
        _det("det", main, "skilled" if all("skilled" in entry.result.summary.curves for entry in main) else kind),
        _scores("scores", top),
        _references(entries[0]),
        _cmc(main),
        _writers(top),
    ]
    return [plot for plot in plots if plot]


def joint_plots(entries: Sequence[Entry], lead: str) -> list[Plot]:
    """Rows of any runs and files on the same axes."""
    plots = []
    for kind in dict.fromkeys([kind_of(lead), "skilled", "random"]):
        plots += [_roc(f"roc_{kind}", entries, kind, pooled=True), _det(f"det_{kind}", entries, kind)]
    plots += [_scores("scores", featured(entries, lead)), *_conditions(entries)]
    return [plot for plot in plots if plot]


def _with_most_writers(entries: Sequence[Entry]) -> list[Entry]:
    most = max(entry.result.writers for entry in entries)
    return [entry for entry in entries if entry.result.writers == most]


def _drawn(entries: Sequence[Entry], measure: str) -> list[Entry]:
    """Each source's best rows; under conditions, the plain probes and then each condition at its worst."""
    places: dict[Entry, tuple[int, bool, float]] = {}
    for rows in grouped(entries, "source"):
        conditions = {entry.result.condition for entry in rows}
        for rivals in ([entry for entry in rows if entry.result.condition == name] for name in conditions):
            harm = {entry: badness(entry, measure) * (-1 if altered(entry) else 1) for entry in rivals}
            for place, entry in enumerate(sorted(rivals, key=harm.__getitem__)):
                places[entry] = place, altered(entry), harm[entry]
    return sorted(entries, key=places.__getitem__)[:MOST_CURVES]


def _error_curves(entries: Sequence[Entry], kind: str, curve: str) -> tuple[list[Series], float, str]:
    """The series, the highest EER among those drawn, and the end of their caption."""
    eer, names = f"eer_{kind}_pct", short_names(entries)
    drawn = _drawn(entries, eer)
    series = [
        Series(
            names[entry], FARS, entry.result.summary.curves[curve], f"EER {number(entry.value(eer))}", entry in drawn
        )
        for entry in entries
    ]
    choice = f" {len(drawn)} of {len(entries)} rows are drawn; the CSV has all." if len(drawn) < len(entries) else ""
    words = f"Each EER is pooled, in %. {setting(entries)}{choice}"
    return series, max(entry.value(eer) for entry in drawn), words


def _roc(name: str, entries: Sequence[Entry], kind: str, *, pooled: bool = False) -> Plot | None:
    """For random forgeries it is the mean of the writers' own curves, as the first paper draws it."""
    if not (entries := [entry for entry in entries if kind in entry.result.summary.curves]):
        return None
    averaged = not pooled and all(
        f"{kind}_averaged" in entry.result.summary.curves and not entry.result.summary.pairs for entry in entries
    )
    series, highest, words = _error_curves(entries, kind, f"{kind}_averaged" if averaged else kind)
    limits = 0, min(100, max(2, ROC_SPAN * highest))
    return Plot(
        name=name,
        caption=f"ROC against {kind} forgeries, {'averaged over writers' if averaged else 'pooled'}. {words}",
        marks=marks(entries),
        x=Axis(f"{kind} forgeries accepted, %", limits),
        y=Axis("genuine rejected, %" + (" (mean of writers)" if averaged else ""), limits),
        series=series,
    )


def _det(name: str, entries: Sequence[Entry], kind: str) -> Plot | None:
    if not (entries := [entry for entry in entries if kind in entry.result.summary.curves]):
        return None
    series, _, words = _error_curves(entries, kind, kind)
    return Plot(
        name=name,
        caption=f"DET against {kind} forgeries, pooled. {words}",
        marks=marks(entries),
        x=Axis(f"{kind} forgeries accepted, %", DET_LIMITS, DET_TICKS, normal=True),
        y=Axis("genuine rejected, %", DET_LIMITS, DET_TICKS, normal=True),
        series=series,
    )


def _scores(name: str, entry: Entry) -> Plot | None:
    histogram, measures = entry.result.summary.histogram, entry.result.measures
    if not histogram:
        return None
    at_eer = measures.threshold_eer_random if isnan(measures.threshold_eer_skilled) else measures.threshold_eer_skilled
    rule = ("equal-error threshold", at_eer) if isnan(measures.threshold) else ("threshold", measures.threshold)
    centres = (histogram.edges[:-1] + histogram.edges[1:]) / 2
    return Plot(
        name=name,
        caption=f"Scores of {entry.method}; the end bins hold all that lie beyond. {setting([entry])}",
        marks=marks([entry]),
        x=Axis("score"),
        y=Axis("% of the kind's trials"),
        series=[Series(kind, centres, shares) for kind, shares in histogram.shares.items()],
        shape="histogram",
        rule=None if isnan(rule[1]) else rule,
    )


def _cmc(entries: Sequence[Entry]) -> Plot | None:
    curves = {entry: cmc for entry in entries if (cmc := entry.result.summary.cmc) is not None}
    if not curves:
        return None
    names, drawn = short_names(entries), _drawn(list(curves), "rank1_pct")
    ranks = np.arange(1, min(map(len, curves.values())) + 1)
    return Plot(
        name="cmc",
        caption=f"CMC: how often the true writer is among the best. {setting(entries)}",
        marks=marks(entries),
        x=Axis("rank", ticks=[1, *ranks[4::5]] if len(ranks) > 10 else ranks.tolist()),
        y=Axis("identified within that rank, %"),
        series=[Series(names[entry], ranks, cmc[: len(ranks)], drawn=entry in drawn) for entry, cmc in curves.items()],
    )


def _writers(entry: Entry) -> Plot | None:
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


def _references(first: Entry) -> Plot | None:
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


def _conditions(entries: Sequence[Entry]) -> Iterator[Plot]:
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
            name=f"robustness_{safe_name(condition)}",
            caption=f"Probes altered by {condition}. {setting(entries)}",
            marks=marks(entries),
            x=Axis(f"{condition}, {unit or 'strength'}"),
            y=Axis(label, (-3, 103)),
            series=series,
            shape="points",
        )
