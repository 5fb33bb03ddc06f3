"""One method on one split: every score that the measures need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.evaluation.fitting import fit, fit_coding, join, score_all, score_claims, training_threshold
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Rules, Split, writer_tickets
from sigtorch.methods import FeatureKind, Method


@dataclass(frozen=True)
class Scores:
    """`matrix` is (probes, writers). Its probes are the split's genuine tests, then any that are only impostors."""

    split: Split
    probes: np.ndarray
    matrix: np.ndarray
    forged: np.ndarray  # of the split's forgeries, each against its victim
    threshold: float = np.nan
    unseen: "Scores | None" = None  # from a refit without some writers, whose tests are its only impostors

    @property
    def genuine(self) -> np.ndarray:
        return self.matrix[np.arange(len(self.split.genuine)), self.split.column[self.split.genuine]]


class CodedSplit:
    """A split's features, each kind coded once however many cells use it. Codings see only the training rows."""

    def __init__(
        self, split: Split, tables: Mapping[str, Tensor], device: torch.device, seed: int, repeat: int
    ) -> None:
        self.split, self._tables, self._device, self._seed, self._repeat = split, tables, device, seed, repeat
        self._coded: dict[tuple[str, type], list[Tensor]] = {}

    def features(self, method: Method) -> list[Tensor]:
        """Of the training samples, the genuine tests and the forgeries."""
        return [join(parts) for parts in zip(*map(self._code, method.features), strict=True)]

    def _code(self, kind: FeatureKind) -> list[Tensor]:
        key = kind.name, type(kind.coding)
        if key in self._coded:
            return self._coded[key]
        rows = self.split.train, self.split.genuine, self.split.forged
        raw = [self._tables[kind.name].index_select(0, torch.from_numpy(part)).to(self._device) for part in rows]
        code = fit_coding(kind, raw[0], seed=self._seed, repeat=self._repeat)
        coded = [code(part) if len(part) else part.flatten(1)[:, :0] for part in raw]
        if kind.coding:  # otherwise these are mere copies, and can be large
            self._coded[key] = coded
        return coded


class SplitScorer:
    def __init__(
        self,
        population: Population,
        split: Split,
        tables: Mapping[str, Tensor],
        device: torch.device,
        rules: Rules,
        repeat: int,
    ) -> None:
        self._rules = rules
        self._whole = CodedSplit(split, tables, device, rules.seed, repeat)
        smaller = _without_some_writers(population, split, rules, repeat)
        self._smaller = smaller and CodedSplit(smaller, tables, device, rules.seed, repeat)

    def score(self, method: Method) -> Scores:
        split, unseen = self._whole.split, self._score_unseen(method)  # first, so two models never share the memory
        train, genuine, forged = self._whole.features(method)
        labels, writers = split.column[split.train], len(split.writers)
        threshold = training_threshold(method.classifier, train, labels, folds=self._rules.folds)
        model = fit(method.classifier, train, labels)
        probes, matrix = split.genuine, score_all(model, genuine, writers)
        if self._rules.impostors == "all":
            probes, matrix = (
                np.concatenate([probes, split.train]),
                np.vstack([matrix, score_all(model, train, writers)]),
            )
        forgeries = score_claims(model, forged, split.column[split.forged], writers)
        return Scores(split, probes, matrix, forgeries, threshold, unseen)

    def score_claims(self, method: Method) -> tuple[np.ndarray, np.ndarray]:
        """Only the genuine tests and the forgeries, each against its own writer."""
        split = self._whole.split
        train, genuine, forged = self._whole.features(method)
        model, writers = fit(method.classifier, train, split.column[split.train]), len(split.writers)
        claims = split.column[np.concatenate([split.genuine, split.forged])]
        scores = score_claims(model, torch.cat([genuine, forged]), claims, writers)
        return scores[: len(genuine)], scores[len(genuine) :]

    def _score_unseen(self, method: Method) -> Scores | None:
        if not self._smaller:
            return None
        split = self._smaller.split
        train, tests, _ = self._smaller.features(method)
        matrix = score_all(fit(method.classifier, train, split.column[split.train]), tests, len(split.writers))
        known = int((split.column[split.genuine] >= 0).sum())
        return Scores(replace(split, genuine=split.genuine[:known]), split.genuine, matrix, np.empty(0, np.float32))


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
