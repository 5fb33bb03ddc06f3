"""Error rates from scores, for all writers at once. Higher is more genuine; a score at the threshold passes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from sigtorch.evaluation.population import places


@dataclass(frozen=True)
class Curves:
    """(curves, points) operating points as the threshold rises, from accepting everything to accepting nothing."""

    far: np.ndarray
    frr: np.ndarray

    @staticmethod
    def through(far: np.ndarray, frr: np.ndarray) -> "Curves":
        zero = np.zeros((len(far), 1), far.dtype)
        return Curves(np.hstack([zero + 1, far, zero]), np.hstack([zero, frr, zero + 1]))

    def eer(self) -> np.ndarray:
        """Where the straight lines between operating points cross FAR = FRR."""
        after = (self.frr >= self.far).argmax(1)
        rows = np.arange(len(after))
        far0, far1, frr0, frr1 = (rates[rows, at] for rates in (self.far, self.frr) for at in (after - 1, after))
        return far0 + (far1 - far0) * (far0 - frr0) / (far0 - frr0 + frr1 - far1)

    def auc(self) -> np.ndarray:
        return np.trapezoid(self.frr - 1, self.far)

    def frr_at(self, limits: np.ndarray) -> np.ndarray:
        """(curves, limits): the lowest FRR of any threshold whose FAR is within each limit."""
        return np.take_along_axis(self.frr, _count_below(-self.far, -limits), 1)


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
    def pooled(self) -> "Trials":
        return Trials(np.sort(self.genuine[np.isfinite(self.genuine)])[None], np.sort(self.impostors, axis=None)[None])

    def errors(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(writers, thresholds) counts of false accepts and of false rejects."""
        thresholds = thresholds.astype(self.genuine.dtype)
        return self.impostors.shape[1] - _count_below(self.impostors, thresholds), _count_below(
            self.genuine, thresholds
        )

    def rates(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """Each writer's FAR and FRR; NaN where there are no trials, or no threshold."""
        errors = self.errors(np.array([threshold]))
        far, frr = (
            np.where((size > 0) & np.isfinite(threshold), count[:, 0] / size.clip(1), np.nan)
            for count, size in zip(errors, self.sizes, strict=True)
        )
        return far, frr

    @cached_property
    def tested(self) -> np.ndarray:
        return np.all(self.sizes, axis=0)

    @cached_property
    def curves(self) -> Curves:
        """The exact curve of each `tested` writer. It has corners only at and just above genuine scores."""
        errors = self.errors(corners(self.genuine))
        far, frr = (
            count[self.tested] / size[self.tested, None] for count, size in zip(errors, self.sizes, strict=True)
        )
        return Curves.through(far, frr)


def corners(genuine: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([genuine, np.nextafter(genuine, np.inf)], axis=-1), axis=-1)


def by_writer(scores: np.ndarray, writers: np.ndarray, count: int, padding: float) -> np.ndarray:
    """Gather scores into sorted rows for `Trials`."""
    slots = places(writers, scores)
    rows = np.full((count, slots.max(initial=0) + 1), padding, scores.dtype)
    rows[writers, slots] = scores
    return np.sort(rows)


def equal_error_threshold(genuine: np.ndarray, impostors: np.ndarray) -> float:
    """Half-way across the gap between scores in which FRR first reaches FAR."""
    genuine, impostors = np.sort(genuine), np.sort(impostors)

    def reached(threshold: float) -> bool:
        return bool(
            genuine.searchsorted(threshold) / len(genuine) >= 1 - impostors.searchsorted(threshold) / len(impostors)
        )

    cuts = [(scores, bisect_left(scores, True, key=reached)) for scores in (genuine, impostors)]
    below = max(scores[cut - 1] for scores, cut in cuts if cut)
    above = min((scores[cut] for scores, cut in cuts if cut < len(scores)), default=below)
    return float(max((below + above) / 2, np.nextafter(below, np.inf)))


def _count_below(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    queries = torch.from_numpy(values).expand(len(rows), -1).contiguous()
    return torch.searchsorted(torch.from_numpy(rows), queries).numpy()
