"""Genuine trials against one kind of impostor."""

from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from sigtorch.curves import Curves, Roc, Trials, sorted_rows
from sigtorch.evaluation.intervals import Rate
from sigtorch.evaluation.likelihood import cllr
from sigtorch.evaluation.results import FAR_STEPS
from sigtorch.evaluation.scores import Claims, Impostors, Scores

FARS = FAR_STEPS / 10_000
SLOPE_SPAN = 3  # the ROC's slope at the EER is read between FAR = 3 FRR and FRR = 3 FAR: nearer, it is all steps
KEPT_SCORES = 2000  # evenly spaced by rank, enough to draw a histogram


@dataclass(frozen=True)
class OperatingPoint:
    rate: float
    threshold: float


@dataclass(frozen=True)
class Errors:
    """At the method's own threshold."""

    pooled: Rate
    by_writer: np.ndarray  # NaN for a writer without trials


@dataclass(frozen=True)
class PerWriter:
    """With a threshold a writer, chosen on that writer's test scores."""

    eer: Rate
    eers: np.ndarray  # NaN for a writer without trials of both classes
    auc: float
    curve: np.ndarray  # the mean FRR at FARS


@dataclass(frozen=True, kw_only=True)
class Verification:
    """Rates are shares. All thresholds but that of `far` are chosen on these scores."""

    trials: int
    far: Errors | None
    eer: Rate
    eer_threshold: float
    auc: float
    frr_at_far1: OperatingPoint
    frr_at_far01: OperatingPoint
    best_accuracy: OperatingPoint
    cllr: float
    min_cllr: float
    curve: np.ndarray  # FRR at FARS
    per_writer: PerWriter | None
    some_scores: np.ndarray


def verify(scores: Scores, impostors: Impostors) -> Verification:
    writers = len(scores.roster.writers)
    roc, tally = Roc(scores.genuine.sorted(), impostors.sorted()), Tally(impostors, writers)
    cost, least_cost = cllr(roc) if scores.likelihood_ratios else (nan, nan)
    return Verification(
        trials=len(impostors),
        far=None if isnan(scores.threshold) else tally.accepts(scores.threshold),
        eer=_equal_error_rate(roc, Tally(scores.genuine, writers), tally),
        eer_threshold=roc.equal_error_threshold(),
        auc=roc.auc(),
        frr_at_far1=_frr_at(roc, 0.01),
        frr_at_far01=_frr_at(roc, 0.001),
        best_accuracy=OperatingPoint(*roc.best_accuracy()),
        cllr=cost,
        min_cllr=least_cost,
        curve=roc.curve.frr_at(FARS)[0],
        per_writer=per_writer(scores.genuine, impostors, writers),
        some_scores=thinned(roc.impostors),
    )


class Tally:
    """Counts the errors of some trials by writer."""

    def __init__(self, trials: Impostors, writers: int) -> None:
        self._trials, self._writers = trials, writers
        self._claimed, self._signed = trials.accepted(-np.inf, writers)

    def accepts(self, threshold: float) -> Errors:
        return self._errors(*self._trials.accepted(float(threshold), self._writers))

    def rejects(self, threshold: float) -> Errors:
        claimed, signed = self._trials.accepted(float(threshold), self._writers)
        return self._errors(self._claimed - claimed, self._signed - signed)

    def _errors(self, claimed: np.ndarray, signed: np.ndarray) -> Errors:
        by_writer = claimed / np.where(self._claimed > 0, self._claimed, nan)
        return Errors(Rate.of(claimed, self._claimed, (signed, self._signed)), by_writer)


def per_writer(genuine: Claims, impostors: Impostors, writers: int) -> PerWriter | None:
    """None if writers are unknown, or none has trials of both classes."""
    genuine_rows = sorted_rows(genuine.scores, genuine.writers, writers, np.inf)
    eers, parts = np.full(writers, nan), []
    for claimed, rows in impostors.rows():
        trials = Trials(genuine_rows[claimed], rows)
        eers[claimed[trials.tested]] = trials.curves.eer()
        parts.append(trials.curves)
    tested = np.isfinite(eers)
    if writers < 2 or not tested.any():
        return None
    curves = Curves(np.vstack([part.far for part in parts]), np.vstack([part.frr for part in parts]))
    as_precise = 4 / (1 / len(genuine) + 1 / len(impostors))  # as the mean of a FAR and an FRR
    eer = replace(Rate.of(np.nan_to_num(eers), tested), trials=as_precise)
    return PerWriter(eer, eers, float(curves.auc().mean()), curves.frr_at(FARS).mean(0))


def thinned(ascending: np.ndarray) -> np.ndarray:
    count = min(len(ascending), KEPT_SCORES)
    return ascending[((np.arange(count) + 0.5) * len(ascending) / count).astype(int)]


def _frr_at(roc: Roc, far: float) -> OperatingPoint:
    return OperatingPoint(float(roc.curve.frr_at(np.array([far]))[0, 0]), roc.far_threshold(far))


def _equal_error_rate(roc: Roc, genuine: Tally, impostors: Tally) -> Rate:
    """To first order the EER moves as a mean of FAR and FRR at its threshold, weighted by the ROC's slope."""
    (before,), (towards,) = roc.curve.crossing()
    lenient, strict = roc.thresholds[before : before + 2]
    far = _between(impostors.accepts(lenient).pooled, impostors.accepts(strict).pooled, towards)
    frr = _between(genuine.rejects(lenient).pooled, genuine.rejects(strict).pooled, towards)
    high_far, low_far = (roc.curve.far_at_ratio(ratio)[0] for ratio in (1 / SLOPE_SPAN, SLOPE_SPAN))
    far_fall, frr_rise = high_far - low_far, low_far * SLOPE_SPAN - high_far / SLOPE_SPAN
    moving = frr.blend(far, frr_rise / (far_fall + frr_rise) if high_far > 0 else 0.5)
    return replace(moving, value=roc.eer())


def _between(first: Rate, second: Rate, towards: float) -> Rate:
    """The same trials, between two thresholds."""
    return replace(first.blend(second, towards), trials=first.trials)
