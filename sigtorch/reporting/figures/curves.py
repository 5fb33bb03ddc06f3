"""ROC, DET and CMC: a curve a row."""

from collections.abc import Sequence

import numpy as np

from sigtorch.evaluation.results import FAR_STEPS
from sigtorch.reporting.captions import marks, setting, short_names
from sigtorch.reporting.figures.plot import MOST_CURVES, Axis, Plot, Series
from sigtorch.reporting.presentation import Entry, altered, badness, grouped
from sigtorch.reporting.tables.table import number

FARS = FAR_STEPS / 100
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60)
DET_LIMITS = (0.05, 80)
ROC_SPAN = 3  # a ROC's axes reach this many times the highest EER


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


def roc(name: str, entries: Sequence[Entry], kind: str, *, pooled: bool = False) -> Plot | None:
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


def det(name: str, entries: Sequence[Entry], kind: str) -> Plot | None:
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


def cmc(entries: Sequence[Entry]) -> Plot | None:
    curves = {entry: rates for entry in entries if (rates := entry.result.summary.cmc) is not None}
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
        series=[
            Series(names[entry], ranks, rates[: len(ranks)], drawn=entry in drawn) for entry, rates in curves.items()
        ],
    )
