"""Differences between two rows, with a paired interval wherever the rows allow one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isnan, nan

from sigtorch.evaluation.intervals import paired_interval
from sigtorch.reporting.presentation import Entry, altered, kind_of

DECIMALS = 10  # beyond them, two equal rows differ by the order of a sum
OTHER_TRIALS = "not the same trials"
OTHER_WRITERS = "not the same writers"
UNNAMED_TRIALS = "trials aren't named"


@dataclass(frozen=True)
class Comparison:
    """The first row less the second, in points. Where there is no interval, the note says why."""

    first: Entry
    second: Entry
    measure: str
    low: float = nan
    high: float = nan
    note: str = ""

    @property
    def difference(self) -> float:
        return round(self.first.value(self.measure) - self.second.value(self.measure), DECIMALS)


def comparisons(entries: Sequence[Entry], lead: str) -> Iterator[Comparison]:
    """Rows of one run are paired if they have the same writers. Rows of two runs get a line even to say why not."""
    for first, second in combinations(entries, 2):
        if first.method != second.method and first.labels["condition"] != second.labels["condition"]:
            continue
        if altered(first) and altered(second) and first.labels["condition"] != second.labels["condition"]:
            continue
        paired = [each for each in _every_measure(first, second) if not each.note]
        if paired or first.result.source == second.result.source:
            yield from paired
        else:
            yield compare(first, second, lead)


def _every_measure(first: Entry, second: Entry) -> list[Comparison]:
    shared = first.result.summary.intervals.keys() & second.result.summary.intervals.keys()
    return [compare(first, second, measure) for measure in sorted(shared)]


def compare(first: Entry, second: Entry, measure: str) -> Comparison:
    ours, theirs = first.result.summary, second.result.summary
    unpaired = Comparison(first, second, measure)
    if first.study is second.study:
        if first.result.writers != second.result.writers:
            return replace(unpaired, note=OTHER_WRITERS)
        if recorded := ours.recorded_pairs.get((label(second), measure)):
            return Comparison(first, second, measure, *recorded)
    elif obstacle := _obstacle(first, second, measure):
        return replace(unpaired, note=obstacle)
    if measure not in ours.rates or measure not in theirs.rates:
        return replace(unpaired, note="this measure isn't kept by writer")
    (our_writers, our_rate), (their_writers, their_rate) = first.rates[measure], second.rates[measure]
    if our_writers != their_writers:
        return replace(unpaired, note=OTHER_WRITERS)
    low, high = paired_interval(our_rate, their_rate)
    return (
        replace(unpaired, note="too few writers")
        if isnan(low)
        else replace(unpaired, low=round(100 * low, DECIMALS), high=round(100 * high, DECIMALS))
    )


def label(entry: Entry) -> str:
    """A row's name in comparisons.csv."""
    return " ".join(filter(None, (entry.method, entry.labels["protocol"], entry.labels["condition"])))


def _obstacle(first: Entry, second: Entry, measure: str) -> str:
    fingerprints = {first.data.fingerprint, second.data.fingerprint} - {""}
    if len(fingerprints) > 1:
        return "not the same data"
    ours, theirs = first.result.summary.trials, second.result.summary.trials
    if "genuine" not in ours or "genuine" not in theirs:
        return UNNAMED_TRIALS
    kinds = ["genuine"] if measure == "frr_pct" else ["genuine", kind_of(measure)]
    return "" if all(ours.get(kind) == theirs.get(kind) for kind in kinds) else OTHER_TRIALS
