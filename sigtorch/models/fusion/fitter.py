"""From labelled trials to a regression: which trials count, and how much."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.models.development import Development
from sigtorch.models.fusion.cues import Columns, Cues, joined
from sigtorch.models.fusion.logistic import CONSTANT, fit_logistic
from sigtorch.models.fusion.terms import Table, captures
from sigtorch.models.fusion.trials import SHARES, Labels
from sigtorch.models.fusion.weights import Regression

# Forgers in the public sets often use another pen or camera, but elsewhere so do writers. Portable weights keep only
# this share of what such a mismatch says in itself.
PEN_EVIDENCE = 0.4


class Evidence(NamedTuple):
    """Trials with one number of references."""

    cues: Cues
    labels: Labels


@dataclass(frozen=True)
class Fitter:
    development: Development
    evidence: Sequence[Evidence]
    portable: bool

    def fit(
        self,
        terms: Callable[[Cues], Columns],
        choose: Callable[[Labels], np.ndarray],
        ridge: float,
        unforged_frr: float = 0,
    ) -> Regression:
        """On the trials of `choose`'s mask. If none is forged, the threshold rises until that share of genuine fail."""

        def table(group: list[Evidence]) -> Table:
            if not group:
                return {}
            labels = Labels(**joined([each.labels._asdict() for each in group]))
            used, columns = choose(labels), joined([terms(each.cues) for each in group])
            chosen = {name: values[used] for name, values in columns.items()}
            return self._table(chosen, Labels(*(values[used] for values in labels)), ridge, unforged_frr)

        several = [each for each in self.evidence if each.cues.references > 1]
        return Regression(
            one=table([each for each in self.evidence if each.cues.references == 1]),
            several=table([Evidence(replace(cues, styles=None), labels) for cues, labels in several]),
            among=table([each for each in several if each.cues.styles]),
        )

    def _table(self, terms: Columns, labels: Labels, ridge: float, unforged_frr: float) -> Table:
        genuine, writers = labels.genuine, np.unique(self.development.writers[labels.origins])
        if genuine.all() or not genuine.any():
            raise SigtorchError(
                f"{self.development.name} has too few writers to train on: it needs two of one data set"
            )
        falling = {name for name in terms if name.endswith("distance")}
        weights = fit_logistic(terms, genuine, self._shares(terms, labels), ridge / len(writers), falling)
        if unforged_frr and not labels.forged.any():
            scores = np.sum([weight * terms[name][genuine] for name, weight in weights.items()], 0)
            weights[CONSTANT] -= max(float(np.quantile(scores, unforged_frr)), 0)
        return weights

    def _shares(self, terms: Columns, labels: Labels) -> np.ndarray:
        """Each class weighs a half, and within it each set the same, whatever their sizes."""
        groups = (2 * self.development.sets[labels.origins] + labels.genuine) * len(SHARES) + labels.kinds
        shares = _balanced(SHARES[labels.kinds] / np.bincount(groups)[groups], labels.genuine, np.zeros_like(groups))
        if self.portable:
            shares = shares**PEN_EVIDENCE * _balanced(shares, labels.genuine, captures(terms)) ** (1 - PEN_EVIDENCE)
        return shares / shares.sum()


def _balanced(shares: np.ndarray, genuine: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The two classes weigh the same within each stratum."""
    totals = np.bincount(2 * strata + genuine, shares, 2 * strata.max() + 2).reshape(-1, 2)
    return shares * totals.mean(1)[strata] / totals[strata, genuine.astype(int)]
