"""The tables that follow the answer: differences, every measure, and confusions."""

from collections.abc import Iterator, Sequence
from math import isnan

from sigtorch.reporting.captions import setting, short_names
from sigtorch.reporting.comparisons import Comparison, compare
from sigtorch.reporting.presentation import HEADINGS, Entry, altered, badness, featured, grouped, known
from sigtorch.reporting.tables.answers import grid_axis, listing
from sigtorch.reporting.tables.table import Table, number

GROUPS = {
    "Skilled forgeries": [
        *("eer_skilled_pct", "eer_skilled_user_pct", "far_skilled_pct", "frr_at_far1_skilled_pct"),
        *("auc_skilled_pooled", "cllr_skilled", "min_cllr_skilled"),
    ],
    "Simple forgeries": ["eer_simple_pct", "far_simple_pct"],
    "Random forgeries": ["eer_random_pct", "mer_pct", "frr_pct", "far_pct", "far_unseen_pct", "eer_unseen_pct"],
    "Identification": ["rank1_pct", "rank5_pct"],
}
CONFUSIONS_SHOWN = 5


def differences(entries: Sequence[Entry], measures: Sequence[str]) -> list[Table]:
    """Two rows on each measure, or more against the best on the first. Of a grid, only its best takes part."""
    lead = measures[0]
    if grid_axis(entries) or any(map(altered, entries)):
        entries = [featured(rows, lead) for rows in grouped(entries, "source")]
    if len(entries) < 2:
        return []
    names = short_names(entries)
    if len(entries) == 2 and (paired := _paired(entries[0], entries[1], measures)):
        title, first = f"Differences in points: {names[entries[0]]} less {names[entries[1]]}", "measure"
        rows = [[HEADINGS[each.measure], *_verdict(each)] for each in paired]
    else:
        title, first = f"Differences in {HEADINGS[lead]}, in points", "rows"
        rows = [
            [f"{names[each.first]} less {names[each.second]}", *_verdict(each)] for each in _against_best(entries, lead)
        ]
    note = "In brackets: paired 95% intervals over writers. A difference is clear if its interval leaves out zero."
    headings = [first, "verdict", "difference"]
    return [Table(title=title, setting=setting(entries), headings=headings, rows=rows, labels=2, note=note)]


def _paired(first: Entry, second: Entry, measures: Sequence[str]) -> list[Comparison]:
    return [each for each in (compare(first, second, measure) for measure in measures) if not each.note]


def _against_best(entries: Sequence[Entry], lead: str) -> Iterator[Comparison]:
    """Each row against the best one that it can be paired with, or else the best of all."""
    ranked = sorted(entries, key=lambda entry: badness(entry, lead))
    for place, entry in enumerate(ranked[1:], 1):
        better = (compare(entry, other, lead) for other in ranked[:place])
        yield next((each for each in better if not each.note), compare(entry, ranked[0], lead))


def _verdict(comparison: Comparison) -> list[str]:
    difference, low, high = (number(x, signed=True) for x in (comparison.difference, comparison.low, comparison.high))
    if isnan(comparison.low):
        return [f"unpaired: {comparison.note}", difference]
    verdict = "clearly higher" if comparison.low > 0 else "clearly lower" if comparison.high < 0 else "not clear"
    verdict = "the same" if comparison.low == comparison.high == 0 else verdict
    return [verdict, f"{difference} [{low}, {high}]"]


def all_measures(entries: Sequence[Entry]) -> list[Table]:
    groups = {title: known(entries, measures) for title, measures in GROUPS.items() if known(entries, measures[:1])}
    return [listing(title, entries, measures, intervals=measures[:2]) for title, measures in groups.items()]


def confusions(entry: Entry) -> list[Table]:
    summary = entry.result.summary
    rows = [
        [summary.names[writer], summary.names[rival], str(count)]
        for (writer, rival), count in summary.confusions.most_common(CONFUSIONS_SHOWN)
    ]
    title, headings = f"Writers most often confused: {entry.method}", ["writer", "taken for", "times"]
    return [Table(title=title, setting=setting([entry]), headings=headings, rows=rows, labels=2)] if rows else []
