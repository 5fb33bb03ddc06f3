"""What a report is about: its rows, the measures that lead, and which row is best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sigtorch.errors import require_choice
from sigtorch.evaluation.intervals import Rate
from sigtorch.evaluation.results import CellResult, Data, Study

HEADINGS = {
    "far_pct": "random FAR",
    "frr_pct": "FRR",
    "mer_pct": "MER",
    "eer_random_pct": "random EER",
    "far_unseen_pct": "unseen FAR",
    "eer_unseen_pct": "unseen EER",
    "rank1_pct": "rank-1",
    "rank5_pct": "rank-5",
    "eer_skilled_pct": "skilled EER",
    "eer_skilled_user_pct": "per-writer skilled EER",
    "far_skilled_pct": "skilled FAR",
    "frr_at_far1_skilled_pct": "FRR at 1% skilled FAR",
    "eer_simple_pct": "simple EER",
    "far_simple_pct": "simple FAR",
    "genuine_accepted_pct": "genuine accepted",
    "auc_skilled_pooled": "skilled AUC",
    "auc_random": "random AUC",
    "best_accuracy_skilled_pct": "best skilled accuracy",
    "best_accuracy_random_pct": "best random accuracy",
    "cllr_skilled": "Cllr",
    "min_cllr_skilled": "least Cllr",
}
HIGHER_IS_BETTER = ("rank", "auc", "best_accuracy", "genuine_accepted")

# What leads where the experiment doesn't say, by kind of forgery.
HOLDOUT = {
    "skilled": [
        "eer_skilled_pct",
        "eer_skilled_user_pct",
        "frr_pct",
        "far_skilled_pct",
        "eer_random_pct",
        "cllr_skilled",
    ],
    "random": ["eer_random_pct", "frr_pct", "far_pct", "rank1_pct"],
    "simple": ["eer_simple_pct", "frr_pct", "far_simple_pct"],
}
PAIRS = HOLDOUT | {
    "skilled": ["eer_skilled_pct", "auc_skilled_pooled", "best_accuracy_skilled_pct", "eer_random_pct", "cllr_skilled"],
    "random": ["eer_random_pct", "auc_random", "best_accuracy_random_pct"],
}


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """What an experiment may say of its report. All else follows from what the rows hold."""

    experiment: str = ""
    measures: Sequence[str] = ()  # the columns that lead; the first decides which row is best
    case_studies: bool = False  # add the second paper's tables

    def __post_init__(self) -> None:
        for name in self.measures:
            require_choice("each of the report's measures", name, *HEADINGS)


@dataclass(frozen=True, eq=False)
class Entry:
    """A row, and the study that it is from."""

    study: Study
    result: CellResult

    @property
    def data(self) -> Data:
        return self.study.data

    @cached_property
    def labels(self) -> dict[str, str]:
        """All that can tell it from other rows. What it doesn't have is empty."""
        result, references = self.result, self.result.summary.counts.references
        strength = "" if math.isnan(result.strength) else f"{result.strength:g}"
        return {
            "dataset": self.data.name,
            "features": result.features,
            "classifier": result.classifier,
            "protocol": result.protocol,
            "condition": f"{result.condition} {strength}".strip(),
            "writers": str(result.writers or ""),
            "references": "" if math.isnan(references) else f"{references:.3g}",
            "source": result.source,
        }

    @cached_property
    def rates(self) -> dict[str, tuple[list[str], Rate]]:
        """By measure: the writers who took part in the order of their names, and the rate over them alone."""
        summary, rates = self.result.summary, {}
        by_name = np.argsort(summary.names)
        for measure, rate in summary.rates.items():
            order = by_name[rate.shares[by_name] > 0]
            names = [summary.names[writer] for writer in order.tolist()]
            rates[measure] = names, replace(rate, pulls=rate.pulls[order], shares=rate.shares[order])
        return rates

    @property
    def method(self) -> str:
        return f"{self.result.features} {self.result.classifier}".strip()

    def value(self, measure: str) -> float:
        return float(getattr(self.result.measures, measure))


def entries_of(studies: Sequence[Study]) -> list[Entry]:
    return [Entry(study, result) for study in studies for result in study.results]


def distinct(entries: Sequence[Entry], *labels: str) -> list[tuple[str, ...]]:
    """The labels' combinations, in order of first appearance."""
    return list(dict.fromkeys(tuple(entry.labels[label] for label in labels) for entry in entries))


def grouped(entries: Sequence[Entry], *labels: str) -> list[list[Entry]]:
    groups: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        groups.setdefault(tuple(entry.labels[label] for label in labels), []).append(entry)
    return list(groups.values())


def known(entries: Sequence[Entry], measures: Sequence[str]) -> list[str]:
    """The measures that at least one row has."""
    return [name for name in measures if any(math.isfinite(entry.value(name)) for entry in entries)]


def headline(entries: Sequence[Entry], presentation: Presentation) -> list[str]:
    """The few measures that matter. The first is one that as many rows as possible have."""

    def missing(measure: str) -> int:
        return sum(math.isnan(entry.value(measure)) for entry in entries)

    if declared := known(entries, presentation.measures):
        first = min(declared, key=missing)
        return list(dict.fromkeys([first, *declared]))
    usual = PAIRS if all(entry.result.summary.pairs for entry in entries) else HOLDOUT
    kind = min(usual, key=lambda kind: missing(usual[kind][0]))
    return known(entries, list(dict.fromkeys([*usual[kind], "eer_skilled_pct"]))) or ["frr_pct"]


def kind_of(measure: str) -> str:
    """The impostors that a measure is about."""
    return next((kind for kind in ("skilled", "simple") if kind in measure), "random")


def badness(entry: Entry, measure: str) -> float:
    value = entry.value(measure)
    return math.inf if math.isnan(value) else -value if measure.startswith(HIGHER_IS_BETTER) else value


def best(entries: Sequence[Entry], measure: str) -> list[Entry]:
    """Those that share the first place. There is none where all are level."""
    ranks = [round(badness(entry, measure), 6) for entry in entries]
    return [entry for entry, rank in zip(entries, ranks, strict=True) if rank == min(ranks) < max(ranks)]


def featured(entries: Sequence[Entry], measure: str) -> Entry:
    """The row that details are shown for: the best of those with plain probes and their run's most writers."""
    candidates = [
        min(rows, key=lambda entry: (altered(entry), -entry.result.writers, badness(entry, measure)))
        for rows in grouped(entries, "source", "dataset")
    ]
    return min(candidates, key=lambda entry: badness(entry, measure))


def altered(entry: Entry) -> bool:
    return not math.isnan(entry.result.strength)
