"""One method on one split: every score that the measures need."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.evaluation.fitting import Rows, fit, fit_coding, score_all, score_claims, training_threshold
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Rules, Split, writer_tickets
from sigtorch.evaluation.scores import Claims, Enrolled, Matrix, Roster, Scores, Unseen
from sigtorch.methods import FeatureKind, Method


class CodedSplit:
    """A split's features, each kind coded once however many cells use it. Codings see only the training rows."""

    def __init__(
        self, split: Split, tables: Mapping[str, Tensor], device: torch.device, seed: int, repeat: int
    ) -> None:
        self.split, self._tables, self._device, self._seed, self._repeat = split, tables, device, seed, repeat
        self._coded: dict[tuple[str, type], Tensor] = {}

    def features(self, method: Method, samples: np.ndarray) -> Rows:
        return Rows([self._table(kind) for kind in method.features], samples, self._device)

    def references(self, method: Method) -> tuple[Tensor, np.ndarray]:
        """The training samples' features, and their writers' columns."""
        return self.features(method, self.split.train)[:], self.split.column[self.split.train]

    def _table(self, kind: FeatureKind) -> Tensor:
        """A row for every sample; only those of this split are filled."""
        key, raw = (kind.name, type(kind.coding)), self._tables[kind.name]
        if kind.coding is None:
            return raw.flatten(1)
        if key not in self._coded:
            train = Rows([raw], self.split.train, self._device)[:]
            code = fit_coding(kind, train, seed=self._seed, repeat=self._repeat)
            coded = code(train)
            table = self._coded[key] = coded.new_empty(len(raw), coded.shape[1])
            table[self.split.train] = coded
            for tests in filter(len, (self.split.genuine, self.split.forged)):
                table[tests] = code(Rows([raw], tests, self._device)[:])
        return self._coded[key]


class SplitScorer:
    def __init__(
        self,
        population: Population,
        roster: Roster,
        split: Split,
        tables: Mapping[str, Tensor],
        device: torch.device,
        rules: Rules,
        repeat: int,
    ) -> None:
        self._population, self._roster, self._rules = population, roster, rules
        self._whole = CodedSplit(split, tables, device, rules.seed, repeat)
        smaller = _without_some_writers(population, split, rules, repeat)
        self._smaller = smaller and CodedSplit(smaller, tables, device, rules.seed, repeat)

    def score(self, method: Method) -> Scores:
        split, unseen = self._whole.split, self._score_unseen(method)  # first, so two models never share the memory
        (train, labels), writers = self._whole.references(method), len(split.writers)
        threshold = training_threshold(method.classifier, train, labels, folds=self._rules.folds)
        model = fit(method.classifier, train, labels)
        probes = np.concatenate([split.genuine, split.train]) if self._rules.impostors == "all" else split.genuine
        matrix = score_all(model, self._whole.features(method, probes), writers)
        forgeries = score_claims(model, self._whole.features(method, split.forged), split.column[split.forged], writers)
        signers = self._population.writer[probes]
        random = Matrix(scores=matrix, writers=split.writers, probes=probes, signers=signers, tests=len(split.genuine))
        return replace(
            self._scores(random.genuine.scores, forgeries), random=random, threshold=threshold, unseen=unseen
        )

    def score_claims(self, method: Method) -> Scores:
        """Only the genuine tests and the forgeries, each against its own writer."""
        split, model = self._whole.split, fit(method.classifier, *self._whole.references(method))
        probes = np.concatenate([split.genuine, split.forged])
        scores = score_claims(model, self._whole.features(method, probes), split.column[probes], len(split.writers))
        return self._scores(scores[: len(split.genuine)], scores[len(split.genuine) :])

    def _scores(self, genuine: np.ndarray, forged: np.ndarray) -> Scores:
        split, writer = self._whole.split, self._population.writer

        def forgeries(kind: str) -> Claims:
            chosen = self._population.kind[split.forged] == kind
            return Claims(scores=forged[chosen], writers=writer[split.forged[chosen]], probes=split.forged[chosen])

        return Scores(
            roster=self._roster,
            genuine=Claims(scores=genuine, writers=writer[split.genuine], probes=split.genuine),
            skilled=forgeries("skilled"),
            simple=forgeries("simple"),
            enrolled=Enrolled(split.train, writer[split.train]),
        )

    def _score_unseen(self, method: Method) -> Unseen | None:
        if not self._smaller:
            return None
        split, model = self._smaller.split, fit(method.classifier, *self._smaller.references(method))
        matrix = score_all(model, self._smaller.features(method, split.genuine), len(split.writers))
        known = int((split.column[split.genuine] >= 0).sum())
        return Unseen(matrix[np.arange(known), split.column[split.genuine[:known]]], matrix[known:])


def _without_some_writers(population: Population, split: Split, rules: Rules, repeat: int) -> Split | None:
    """The withheld writers keep their tests, which come last and have no column."""
    count = min(int(rules.unseen * len(split.writers) + 0.5), len(split.writers) - 2)
    stays = writer_tickets(population, "unseen", rules.seed, repeat)[split.writers].argsort().argsort() >= count
    column = np.append(np.where(stays, stays.cumsum() - 1, -1), -1)[split.column]
    withheld = column[split.genuine] < 0
    if withheld.all() or not withheld.any():
        return None
    tests = split.genuine[withheld.argsort(stable=True)]
    return Split(split.writers[stays], column, split.train[column[split.train] >= 0], tests, split.forged[:0], [])
