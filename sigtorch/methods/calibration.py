"""Choosing a threshold from references alone. Measuring at it is another matter, and lies in `evaluation`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sigtorch.curves import Roc
from sigtorch.errors import require_count, require_share
from sigtorch.grouping import places

RIVALS = 1000  # writers that a held-out sample is tried against; more would only cost memory


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The equal-error point of out-of-fold scores, raised until `min_frr` of the held-out references would fail."""

    folds: int = 5
    min_frr: float = 0.0

    def __post_init__(self) -> None:
        require_count("folds", self.folds, 2)
        require_share("min_frr", self.min_frr)

    def threshold(self, writers: np.ndarray, score_held_out: Callable[[np.ndarray], np.ndarray]) -> float:
        """`score_held_out(mask)` fits without the masked references and scores them. NaN if none can be spared."""
        counts = np.bincount(writers)
        fold = np.where(counts[writers] > 1, places(writers, np.arange(len(writers))) % self.folds, -1)
        if fold.max() < 0 or len(counts) < 2:
            return np.nan
        own_scores, rival_scores = [], []
        for held in (fold == number for number in range(fold.max() + 1)):
            scores, own = score_held_out(held), writers[held, None] == np.arange(len(counts))
            own_scores.append(scores[own])
            rival_scores.append(scores[:, :RIVALS][~own[:, :RIVALS]])
        genuine = np.concatenate(own_scores)
        threshold = Roc.of(genuine, np.concatenate(rival_scores)).equal_error_threshold()
        return max(threshold, float(np.quantile(genuine, self.min_frr))) if self.min_frr else threshold
