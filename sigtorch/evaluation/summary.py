"""From the outcomes of a cell's repeats to one summary: the columns of results.csv, intervals and curves."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import nan

import numpy as np

from sigtorch.evaluation.intervals import Rate, interval, mean_rate
from sigtorch.evaluation.measures import Outcome
from sigtorch.evaluation.results import Counts, Histogram, Measures, Summary
from sigtorch.evaluation.scores import REFUSED
from sigtorch.evaluation.verification import Errors, Verification
from sigtorch.seeding import stream

BINS = 50
OUTLIERS = 0.002  # of each kind's scores, at each end, go in the end bins and don't stretch the histogram
Columns = Iterator[tuple[str, Rate | float]]


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    """Each figure is the mean over the repeats in which it is known."""
    first = outcomes[0]
    columns = _gather([dict(_columns(outcome)) for outcome in outcomes])
    rates = {name: mean_rate(values) for name, values in columns.items() if isinstance(values[0], Rate)}  # type: ignore[arg-type]
    numbers = {name: np.array([_number(name, value) for value in values]) for name, values in columns.items()}
    known = {name: values[np.isfinite(values)] for name, values in numbers.items()}
    counts = Counts(**{name: float(mean) for name, mean in _means([vars(o.counts) for o in outcomes]).items()})
    identified = [outcome.identification for outcome in outcomes if outcome.identification]
    return Summary(
        measures=Measures(**{name: float(values.mean()) for name, values in known.items() if len(values)}),
        spread=Measures(**{name: float(values.std(ddof=1)) for name, values in known.items() if len(values) > 1}),
        counts=counts,
        repeats=len(outcomes),
        pairs=first.pairs,
        intervals={name: _percent(interval(rate)) for name, rate in rates.items()},
        names=list(first.roster.writers),
        rates=rates,
        trials=_trials(outcomes),
        curves=_means([dict(_curves(outcome)) for outcome in outcomes]),
        cmc=100 * np.mean([one.cmc for one in identified], axis=0)[: round(counts.writers)] if identified else None,
        histogram=_histogram(outcomes),
        by_writer=_means([dict(_by_writer(outcome)) for outcome in outcomes]),
        confusions=sum((one.confusions for one in identified), Counter()),
        mistakes=first.mistakes,
    )


def _columns(outcome: Outcome) -> Columns:
    """The fields of `Measures`, as shares. Those given as a `Rate` get an interval."""
    yield "threshold", outcome.threshold
    if outcome.frr:
        yield "frr_pct", outcome.frr.pooled
        yield "genuine_accepted_pct", 1 - outcome.frr.pooled.value
    if random := outcome.against.get("random"):
        yield from _random_columns(random, outcome.frr)
    if skilled := outcome.against.get("skilled"):
        yield from _skilled_columns(skilled)
    if simple := outcome.against.get("simple"):
        yield "eer_simple_pct", simple.eer
        yield "far_simple_pct", simple.far.pooled.value if simple.far else nan
    if outcome.unseen:
        yield "far_unseen_pct", outcome.unseen.far
        yield "eer_unseen_pct", outcome.unseen.eer
    if outcome.identification:
        yield "rank1_pct", outcome.identification.rank1
        yield "rank5_pct", outcome.identification.cmc[4]


def _pooled_columns(kind: str, result: Verification) -> Columns:
    yield f"eer_{kind}_pct", result.eer
    yield f"threshold_eer_{kind}", result.eer_threshold
    yield f"best_accuracy_{kind}_pct", result.best_accuracy.rate
    yield f"threshold_best_accuracy_{kind}", result.best_accuracy.threshold
    yield f"cllr_{kind}", result.cllr
    yield f"min_cllr_{kind}", result.min_cllr


def _random_columns(result: Verification, frr: Errors | None) -> Columns:
    yield from _pooled_columns("random", result)
    yield "auc_random", result.auc
    if result.far and frr:
        yield "far_pct", result.far.pooled.value
        yield "ter_pct", frr.pooled.value + result.far.pooled.value
        yield "mer_pct", frr.pooled.blend(result.far.pooled, 0.5)


def _skilled_columns(result: Verification) -> Columns:
    yield from _pooled_columns("skilled", result)
    yield "auc_skilled_pooled", result.auc
    for far, point in {"far1": result.frr_at_far1, "far01": result.frr_at_far01}.items():
        yield f"frr_at_{far}_skilled_pct", point.rate
        yield f"threshold_{far}_skilled", point.threshold
    if result.far:
        yield "far_skilled_pct", result.far.pooled
    if result.per_writer:
        yield "eer_skilled_user_pct", result.per_writer.eer
        yield "auc_skilled", result.per_writer.auc


def _number(column: str, value: Rate | float) -> float:
    number = value.value if isinstance(value, Rate) else value
    return 100 * number if column.endswith("_pct") else number


def _percent(ends: tuple[float, float]) -> tuple[float, float]:
    return 100 * float(ends[0]), 100 * float(ends[1])


def _curves(outcome: Outcome) -> Iterator[tuple[str, np.ndarray]]:
    for kind, result in outcome.against.items():
        yield kind, 100 * result.curve
        if kind == "random" and result.per_writer:
            yield "random_averaged", 100 * result.per_writer.curve


def _by_writer(outcome: Outcome) -> Iterator[tuple[str, np.ndarray]]:
    """The columns of writers.csv."""
    random, skilled = outcome.against.get("random"), outcome.against.get("skilled")
    if random and random.far:
        yield "far_pct", 100 * random.far.by_writer
    if outcome.frr:
        yield "frr_pct", 100 * outcome.frr.by_writer
    if skilled and skilled.far:
        yield "far_skilled_pct", 100 * skilled.far.by_writer
    if skilled and skilled.per_writer:
        yield "eer_skilled_pct", 100 * skilled.per_writer.eers


def _trials(outcomes: Sequence[Outcome]) -> dict[str, str]:
    digests = _gather([outcome.digests for outcome in outcomes])
    return {kind: f"{stream(sorted(map(str, each))):016x}" for kind, each in digests.items() if None not in each}


def _histogram(outcomes: Sequence[Outcome]) -> Histogram | None:
    kept = [{"genuine": o.some_genuine} | {kind: one.some_scores for kind, one in o.against.items()} for o in outcomes]
    joined = {kind: np.concatenate(parts).astype(float) for kind, parts in _gather(kept).items()}
    scores = {kind: values[values > REFUSED] for kind, values in joined.items() if values.max() > REFUSED}
    if not scores:
        return None
    ends = np.array([np.quantile(values, (OUTLIERS, 1 - OUTLIERS)) for values in scores.values()])
    low, high = ends.min(), ends.max()
    edges = np.linspace(low, high if high > low else low + 1, BINS + 1)
    shares = {kind: np.histogram(values.clip(low, high), edges)[0] / len(values) for kind, values in scores.items()}
    return Histogram(edges, {kind: 100 * share for kind, share in shares.items()})


def _gather[Value](repeats: Sequence[Mapping[str, Value]]) -> dict[str, list[Value]]:
    names = dict.fromkeys(name for repeat in repeats for name in repeat)
    return {name: [repeat[name] for repeat in repeats if name in repeat] for name in names}


def _means(repeats: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    means = {}
    for name, values in _gather(repeats).items():
        known = np.isfinite(values).sum(0)
        means[name] = np.nansum(values, 0) / np.where(known > 0, known, nan)
    return means
