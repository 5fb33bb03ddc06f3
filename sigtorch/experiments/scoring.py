"""Methods on one split: every score that the measures need."""

from dataclasses import replace

import numpy as np

from sigtorch.data.samples import Kind
from sigtorch.evaluation.scores import REFUSED, Claims, Enrolled, Matrix, Roster, Scores, Unseen
from sigtorch.experiments.cells import Depth
from sigtorch.experiments.corpus import View
from sigtorch.experiments.population import Population
from sigtorch.experiments.protocols import Rules, Split
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Fitted, Method


class SplitScorer:
    """It gives every method the same `Rows`, so that each kind of feature is coded once."""

    def __init__(
        self, population: Population, roster: Roster, split: Split, view: View, backend: Backend, rules: Rules
    ) -> None:
        self._population, self._roster, self._split = population, roster, split
        self._view, self._backend = view, backend
        self._tests = np.concatenate([split.genuine, split.references]) if rules.impostors == "all" else split.genuine
        self._references, self._probes = view.references(split.references), view.probes(self._tests)
        self._forgeries = view.probes(split.forged)
        self._stays = _writers_who_stay(population, split, rules)
        self._fewer_references = self._references.select(np.flatnonzero(self._stays[split.column[split.references]]))

    def score(self, method: Method, depth: Depth) -> Scores:
        split = self._split
        fitted = method.fit(self._references, split.column[split.references], self._backend, repeat=split.repeat)
        forged = self._claims(split.forged, fitted.score_claims(self._forgeries, split.column[split.forged]))
        skilled, simple = (self._of_kind(forged, kind) for kind in (Kind.SKILLED, Kind.SIMPLE))
        random = self._matrix(fitted) if depth is Depth.EVERYTHING or not skilled else None
        scores = Scores(
            roster=self._roster,
            genuine=random.genuine if random else self._genuine(fitted),
            random=random,
            skilled=skilled,
            simple=simple,
            enrolled=Enrolled(split.references, self._population.writer[split.references]),
            threshold=np.nan if depth is Depth.CLAIMS else fitted.threshold,
            likelihood_ratios=method.likelihood_ratios,
        )
        del fitted  # so that two models never share the memory
        return replace(scores, unseen=self._unseen(method, random)) if random and depth is Depth.EVERYTHING else scores

    def _claims(self, probes: np.ndarray, scores: np.ndarray) -> Claims:
        scores[self._view.refused[probes]] = REFUSED
        return Claims(scores=scores, writers=self._population.writer[probes], probes=probes)

    def _of_kind(self, forged: Claims, kind: Kind) -> Claims:
        chosen = self._population.kind[self._split.forged] == kind.value
        return Claims(scores=forged.scores[chosen], writers=forged.writers[chosen], probes=self._split.forged[chosen])

    def _genuine(self, fitted: Fitted) -> Claims:
        tests = self._split.genuine
        return self._claims(tests, fitted.score_claims(self._view.probes(tests), self._split.column[tests]))

    def _matrix(self, fitted: Fitted) -> Matrix:
        split, scores = self._split, fitted.score_all(self._probes)
        scores[self._view.refused[self._tests]] = REFUSED
        signers = self._population.writer[self._tests]
        return Matrix(
            scores=scores, writers=split.writers, probes=self._tests, signers=signers, tests=len(split.genuine)
        )

    def _unseen(self, method: Method, whole: Matrix) -> Unseen | None:
        """Without some writers, whose tests are then the only impostors."""
        split, stays = self._split, self._stays
        known = stays[split.column[split.genuine]]
        if known.all() or not known.any():
            return None
        columns = stays.cumsum() - 1
        if method.independent:  # the others' scores don't change, so there is nothing to refit
            return Unseen(whole.genuine.scores[known], whole.scores[np.ix_(np.flatnonzero(~known), stays)])
        labels = split.column[split.references]
        fitted = method.fit(self._fewer_references, columns[labels[stays[labels]]], self._backend, repeat=split.repeat)
        scores = fitted.score_all(self._probes)[: len(known)]
        return Unseen(scores[known, columns[split.column[split.genuine[known]]]], scores[~known])


def _writers_who_stay(population: Population, split: Split, rules: Rules) -> np.ndarray:
    """A flag a column."""
    withheld = min(int(rules.unseen * len(split.writers) + 0.5), len(split.writers) - 2)
    tickets = population.writer_tickets("unseen", rules.seed, split.repeat)[split.writers]
    return tickets.argsort().argsort() >= withheld
