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
        self._known = self._stays[split.column[split.genuine]]
        self._known_probes, self._strangers = (view.probes(split.genuine[some]) for some in (self._known, ~self._known))

    def score(self, method: Method, depth: Depth) -> Scores:
        split = self._split
        fitted = method.fit(self._references, split.column[split.references], self._backend, repeat=split.repeat)
        forged = self._claims(split.forged, fitted.score_claims(self._forgeries, split.column[split.forged]))
        skilled, simple = (self._of_kind(forged, kind) for kind in (Kind.SKILLED, Kind.SIMPLE))
        random = self._matrix(fitted) if depth is Depth.EVERYTHING or not skilled else None
        scores = Scores(
            roster=self._roster,
            genuine=self._genuine(fitted, random),
            random=random,
            skilled=skilled,
            simple=simple,
            enrolled=Enrolled(split.references, self._population.writer[split.references]),
            threshold=np.nan if depth is Depth.CLAIMS else fitted.threshold,
            likelihood_ratios=method.likelihood_ratios,
        )
        del fitted  # so that two models never share the memory
        return replace(scores, unseen=self._unseen(method, scores)) if depth is Depth.EVERYTHING else scores

    def _claims(self, probes: np.ndarray, scores: np.ndarray) -> Claims:
        scores[self._view.refused[probes]] = REFUSED
        return Claims(scores=scores, writers=self._population.writer[probes], probes=probes)

    def _of_kind(self, forged: Claims, kind: Kind) -> Claims:
        chosen = self._population.kind[self._split.forged] == kind.value
        return Claims(scores=forged.scores[chosen], writers=forged.writers[chosen], probes=self._split.forged[chosen])

    def _genuine(self, fitted: Fitted, random: Matrix | None) -> Claims:
        """Each is scored in full, as a forgery is. Ranks keep the matrix's scores, which owe nothing to the label."""
        tests = self._split.genuine
        scores = random.genuine.scores.copy() if random else np.empty(len(tests), np.float32)
        lacking = scores < fitted.method.unlisted if random else np.ones(len(tests), bool)
        scores[lacking] = fitted.score_claims(self._view.probes(tests[lacking]), self._split.column[tests[lacking]])
        return self._claims(tests, scores)

    def _matrix(self, fitted: Fitted) -> Matrix:
        split, scores = self._split, fitted.score_all(self._probes)
        scores[self._view.refused[self._tests]] = REFUSED
        signers = self._population.writer[self._tests]
        return Matrix(
            scores=scores, writers=split.writers, probes=self._tests, signers=signers, tests=len(split.genuine)
        )

    def _unseen(self, method: Method, whole: Scores) -> Unseen | None:
        """Without some writers, whose tests are then the only impostors."""
        split, stays, known = self._split, self._stays, self._known
        if known.all() or not known.any() or not isinstance(whole.random, Matrix):
            return None
        if method.independent:  # the others' scores don't change, so there is nothing to refit
            return Unseen(whole.genuine.scores[known], whole.random.scores[np.ix_(np.flatnonzero(~known), stays)])
        columns, labels = stays.cumsum() - 1, split.column[split.references]
        fitted = method.fit(self._fewer_references, columns[labels[stays[labels]]], self._backend, repeat=split.repeat)
        claimed = columns[split.column[split.genuine[known]]]
        return Unseen(fitted.score_claims(self._known_probes, claimed), fitted.score_all(self._strangers))


def _writers_who_stay(population: Population, split: Split, rules: Rules) -> np.ndarray:
    """A flag a column."""
    withheld = min(int(rules.unseen * len(split.writers) + 0.5), len(split.writers) - 2)
    tickets = population.writer_tickets("unseen", rules.seed, split.repeat)[split.writers]
    return tickets.argsort().argsort() >= withheld
