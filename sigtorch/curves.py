"""Error rates from scores, as shares. Higher is more genuine; a score at the threshold passes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch


@dataclass(frozen=True)
class Curves:
    """(curves, points) operating points as the threshold rises, from accepting everything to accepting nothing."""

    far: np.ndarray
    frr: np.ndarray

    @staticmethod
    def through(far: np.ndarray, frr: np.ndarray) -> "Curves":
        zero = np.zeros((len(far), 1), far.dtype)
        return Curves(np.hstack([zero + 1, far, zero]), np.hstack([zero, frr, zero + 1]))

    def crossing(self, ratio: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """Where the lines between points cross FRR = ratio x FAR: the point before, and how far towards the next."""
        gaps, rows = ratio * self.far - self.frr, np.arange(len(self.far))
        before = (gaps <= 0).argmax(1) - 1
        return before, gaps[rows, before] / (gaps[rows, before] - gaps[rows, before + 1])

    def far_at_ratio(self, ratio: float) -> np.ndarray:
        (before, towards), rows = self.crossing(ratio), np.arange(len(self.far))
        return self.far[rows, before] + towards * (self.far[rows, before + 1] - self.far[rows, before])

    def eer(self) -> np.ndarray:
        return self.far_at_ratio(1)

    def auc(self) -> np.ndarray:
        return np.trapezoid(self.frr - 1, self.far)

    def frr_at(self, limits: np.ndarray) -> np.ndarray:
        """(curves, limits): the lowest FRR of any threshold whose FAR is within each limit."""
        return np.take_along_axis(self.frr, _count_below(-self.far, -limits), 1)


@dataclass(frozen=True)
class Roc:
    """One threshold for all trials. Both arrays are ascending, and neither is empty."""

    genuine: np.ndarray
    impostors: np.ndarray

    @staticmethod
    def of(genuine: np.ndarray, impostors: np.ndarray) -> "Roc":
        return Roc(np.sort(genuine, axis=None), np.sort(impostors, axis=None))

    @cached_property
    def thresholds(self) -> np.ndarray:
        """Of the curve's points."""
        return np.pad(corners(self.genuine), 1, constant_values=(-np.inf, np.inf))

    @cached_property
    def curve(self) -> Curves:
        far, frr = self.rates(self.thresholds)
        return Curves(far[None], frr[None])

    def rates(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR."""
        cuts = np.asarray(thresholds, self.genuine.dtype)  # or NumPy would widen a copy of all the scores
        accepted = len(self.impostors) - self.impostors.searchsorted(cuts)
        return accepted / len(self.impostors), self.genuine.searchsorted(cuts) / len(self.genuine)

    def eer(self) -> float:
        return float(self.curve.eer()[0])

    def auc(self) -> float:
        return float(self.curve.auc()[0])

    def equal_error_threshold(self) -> float:
        """Half-way across the gap between scores in which FRR first reaches FAR."""

        def reached(threshold: float) -> bool:
            rejected = self.genuine.searchsorted(threshold) / len(self.genuine)
            return bool(rejected >= 1 - self.impostors.searchsorted(threshold) / len(self.impostors))

        cuts = [(scores, bisect_left(scores, True, key=reached)) for scores in (self.genuine, self.impostors)]
        return self._threshold_above(max(scores[cut - 1] for scores, cut in cuts if cut))

    def far_threshold(self, limit: float) -> float:
        """A threshold with the lowest FRR of those whose FAR is within the limit, which is under 1."""
        allowed = int(round(limit * len(self.impostors), 6))
        return self._threshold_above(self.impostors[-allowed - 1])

    def best_accuracy(self) -> tuple[float, float]:
        """The highest mean of the two classes' accuracies, and a threshold that gives it."""
        far, frr = self.rates(self.genuine)
        best = (far + frr).argmin()
        below = self.impostors[: self.impostors.searchsorted(self.genuine[best])]
        threshold = self._threshold_above(below[-1]) if len(below) else float(self.genuine[best])
        return float(1 - (far[best] + frr[best]) / 2), threshold

    def _threshold_above(self, score: np.floating) -> float:
        """Half-way to the next score of either class, so that rounding the threshold changes no decision."""
        higher = [scores[scores.searchsorted(score, "right") :] for scores in (self.genuine, self.impostors)]
        following = min((scores[0] for scores in higher if len(scores)), default=score)
        return float(max(score / 2 + following / 2, np.nextafter(score, np.inf)))


@dataclass(frozen=True)
class Trials:
    """Each row is one writer's scores, ascending. Padding never errs: +inf among genuine, -inf among impostors."""

    genuine: np.ndarray
    impostors: np.ndarray

    @cached_property
    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each writer's number of impostor and of genuine trials."""
        return np.isfinite(self.impostors).sum(1), np.isfinite(self.genuine).sum(1)

    @cached_property
    def tested(self) -> np.ndarray:
        return np.all(self.sizes, axis=0)

    @cached_property
    def curves(self) -> Curves:
        """The exact curve of each `tested` writer."""
        thresholds, tested = corners(self.genuine), self.tested
        accepted = self.impostors.shape[1] - _count_below(self.impostors, thresholds)
        rejected = _count_below(self.genuine, thresholds)
        impostors, genuine = (size[tested, None] for size in self.sizes)
        return Curves.through(accepted[tested] / impostors, rejected[tested] / genuine)


def corners(genuine: np.ndarray) -> np.ndarray:
    """The only thresholds at which a curve can turn: at and just above genuine scores."""
    return np.sort(np.concatenate([genuine, np.nextafter(genuine, np.inf)], axis=-1), axis=-1)


def sorted_rows(scores: np.ndarray, rows: np.ndarray, count: int, padding: float) -> np.ndarray:
    """Gather each score into its row, for `Trials`."""
    sizes = np.bincount(rows, minlength=count)
    table = np.full((count, sizes.max(initial=1)), padding, scores.dtype)
    table[np.arange(table.shape[1]) < sizes[:, None]] = scores[rows.argsort()]
    table.sort()
    return table


def _count_below(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    queries = torch.from_numpy(values).expand(len(rows), -1).contiguous()
    return torch.searchsorted(torch.from_numpy(rows), queries).numpy()
