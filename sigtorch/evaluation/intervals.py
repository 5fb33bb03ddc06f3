"""Bootstrap over writers. The same writers always get the same resamples, so cells can be compared in pairs."""

from functools import lru_cache

import numpy as np
import torch

from sigtorch.evaluation.curves import Curves, Trials, corners

DRAWS = 1000
THRESHOLDS = 64


@lru_cache(maxsize=4)
def _resamples(count: int, seed: int) -> np.ndarray:
    picks = np.random.default_rng(seed).integers(count, size=(DRAWS, count)) + count * np.arange(DRAWS)[:, None]
    return np.bincount(picks.ravel(), minlength=DRAWS * count).reshape(DRAWS, count).astype(np.float64)


def resample_weights(tickets: np.ndarray) -> np.ndarray:
    """(draws, writers): how often each writer, known by a ticket, is in each resample."""
    return _resamples(len(tickets), int(tickets.max()))[:, tickets.argsort().argsort()]


def ratio_draws(weights: np.ndarray, totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each resample's sum of (writers, ...) totals over its sum of sizes."""
    sums = (torch.from_numpy(weights) @ torch.from_numpy(np.column_stack([sizes, totals])).double()).numpy()
    return sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)


def eer_draws(weights: np.ndarray, trials: Trials) -> np.ndarray:
    """Each resample's pooled EER, read off at genuine scores that lie closest together where FRR is low."""
    genuine = trials.pooled.genuine[0]
    ranks = np.unique(np.geomspace(1, len(genuine), THRESHOLDS).round().astype(int)) - 1
    errors = trials.errors(corners(genuine[ranks]))
    far, frr = (ratio_draws(weights, count, size) for count, size in zip(errors, trials.sizes, strict=True))
    return Curves.through(far, frr).eer()


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The central 95% of the draws."""
    draws = draws[np.isfinite(draws)]
    low, high = np.percentile(draws, (2.5, 97.5)) if len(draws) else (np.nan, np.nan)
    return float(low), float(high)
