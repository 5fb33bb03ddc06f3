"""95% intervals over the choice of writers.

A writer's trials err together, so the writer is the unit. Each rate keeps every writer's *pull*: how far that writer's
trials move it. Pulls add up over repeats, whichever writers each repeat drew, and subtract between methods. The sum of
their squares is the variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, nan, sqrt

import numpy as np

NORMAL = 1.959964  # the standard normal's 97.5th percentile
LEAST_VARIANCE = 0.5  # of that of independent trials: where a few writers agree better than this, it is by chance
ROUNDING = 1e-12  # a standard error under this is no spread at all


@dataclass(frozen=True)
class Rate:
    """A share of trials, from 0 to 1. The arrays have an entry for each writer of the roster."""

    value: float
    pulls: np.ndarray
    shares: np.ndarray  # of the trials that the writer takes part in
    trials: float  # as many independent ones would be as precise, if writers didn't differ
    uses: float = 1  # how often the repeats use each of them

    @staticmethod
    def of(count: np.ndarray, trials: np.ndarray, signed: tuple[np.ndarray, np.ndarray] | None = None) -> "Rate":
        """From totals by claimed writer. A random forgery rests on its signer too: `signed` has those totals."""
        total = trials.sum()
        value = count.sum() / total
        if signed:
            count, trials = count + signed[0], trials + signed[1]
        return Rate(float(value), (count - value * trials) / total, trials / total, float(total))

    def blend(self, other: "Rate", weight: float) -> "Rate":
        """A weighted mean with a rate of other trials, which gets `weight`."""
        own = 1 - weight
        return Rate(
            own * self.value + weight * other.value,
            own * self.pulls + weight * other.pulls,
            own * self.shares + weight * other.shares,
            1 / (own**2 / self.trials + weight**2 / other.trials),
        )


def mean_rate(repeats: Sequence[Rate]) -> Rate:
    """Over repeats. A repeat's distance from the mean is put down to the writers that it drew."""
    value = float(np.mean([rate.value for rate in repeats]))
    pulls = np.mean([rate.pulls + (rate.value - value) * rate.shares / rate.shares.sum() for rate in repeats], axis=0)
    shares = np.mean([rate.shares for rate in repeats], axis=0)
    # Repeats reuse samples, so only new writers count as new trials.
    trials_a_writer = np.mean([rate.trials / np.count_nonzero(rate.shares) for rate in repeats])
    trials = float(trials_a_writer * np.count_nonzero(shares))
    return Rate(value, pulls, shares, trials, sum(rate.trials for rate in repeats) / trials)


def interval(rate: Rate) -> tuple[float, float]:
    """Wilson's, for as many independent trials as would have this variance. It stays within 0 and 1."""
    error, freedom = _standard_error(rate.pulls, rate.shares)
    if np.isnan(error):
        return nan, nan
    value = min(max(rate.value, 0), 1)
    if error > ROUNDING:
        least = LEAST_VARIANCE * NORMAL**2 / (rate.trials * rate.uses)
        weight = max((_student(freedom) * error) ** 2 / (value * (1 - value)), least)
    else:
        weight = NORMAL**2 / rate.trials  # nobody errs, so only the number of trials can tell
    centre, half = value + weight / 2, sqrt(weight * value * (1 - value) + weight**2 / 4)
    return max(0, (centre - half) / (1 + weight)), min(1, (centre + half) / (1 + weight))


def paired_interval(first: Rate, second: Rate) -> tuple[float, float]:
    """Of the first less the second, where both have the same writers in the same order."""
    difference = first.value - second.value
    if not first.pulls.any() or not second.pulls.any():
        # No errors show no spread, which doesn't prove that there is none. Newcombe's sum of the two intervals.
        (low, high), (other_low, other_high) = interval(first), interval(second)
        below, above = (
            hypot(first.value - low, other_high - second.value),
            hypot(high - first.value, second.value - other_low),
        )
        return difference - below, difference + above
    error, freedom = _standard_error(first.pulls - second.pulls, (first.shares + second.shares) / 2)
    return difference - _student(freedom) * error, difference + _student(freedom) * error


def _standard_error(pulls: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """And its degrees of freedom; NaN with one writer."""
    writers = int(np.count_nonzero(shares))
    if writers < 2:
        return nan, nan
    # A writer's pull is measured from a mean that it has already pulled towards itself.
    variance = (pulls**2 / (1 - shares.clip(max=0.5))).sum()
    return sqrt(variance), writers - 1


def _student(freedom: float) -> float:
    """The 97.5th percentile of Student's t, as a series in 1 / freedom: within 1% from 2 degrees up."""
    return sum(term / freedom**power for power, term in enumerate([NORMAL, 2.372271, 2.822499, 2.555850, 1.589534]))
