"""The pair protocol: two scans a trial, and the question whether one hand wrote both."""

from dataclasses import dataclass, replace

import numpy as np

from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.scores import REFUSED, Claims, Roster, Scores
from sigtorch.experiments.cells import Depth
from sigtorch.experiments.corpus import View
from sigtorch.experiments.population import Population
from sigtorch.experiments.protocols import Protocol, draw_writers
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Method, Rows
from sigtorch.seeding import stream

NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class PairSplit:
    """For each kind of trial, (pairs, 2) samples: the reference, then the probe."""

    repeat: int
    writers: np.ndarray
    pairs: dict[str, np.ndarray]
    left_out: list[str]

    @property
    def references(self) -> np.ndarray:
        return np.concatenate(list(self.pairs.values()))[:, 0]

    @property
    def probes(self) -> np.ndarray:
        return np.concatenate(list(self.pairs.values()))[:, 1]


@dataclass(frozen=True, kw_only=True)
class Pairs(Protocol):
    """A writer's genuine scans against each other and against each forgery; or the pairs that the data set lists."""

    needs = "2 distinct genuine samples"

    def split(self, population: Population, writers: int | None, *, seed: int, repeat: int) -> PairSplit:
        if population.dataset.pairs is not None:
            return _listed(population, repeat)
        able = population.count(population.genuine) >= 2
        chosen, left_out = draw_writers(population, self, able, writers, seed=seed, repeat=repeat)
        rows = population.ordered(chosen[population.writer] & (population.kind != ""))
        by_writer = rows[population.writer[rows].argsort(stable=True)]
        own = [_own_pairs(population, part) for part in np.split(by_writer, population.count(rows).cumsum()[:-1])]
        pairs = {kind.value: np.concatenate([each[kind] for each in own]) for kind in Kind}
        random = np.random.default_rng(stream("random pairs", seed, repeat))
        pairs["random"] = _random_pairs(population, rows[population.genuine[rows]], len(pairs["genuine"]), random)
        return PairSplit(repeat, np.flatnonzero(chosen), pairs, left_out)


def _own_pairs(population: Population, samples: np.ndarray) -> dict[Kind, np.ndarray]:
    genuine = samples[population.kind[samples] == Kind.GENUINE.value]
    pairs = {Kind.GENUINE: genuine[np.stack(np.triu_indices(len(genuine), 1), 1)]}
    for kind in (Kind.SKILLED, Kind.SIMPLE):
        forged = samples[population.kind[samples] == kind.value]
        pairs[kind] = np.stack([genuine.repeat(len(forged)), np.tile(forged, len(genuine))], 1)
    return pairs


def _random_pairs(population: Population, genuine: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """About `count` distinct pairs of two writers' signatures. All of them would grow with the square of the data."""
    pairs = genuine[np.unique(np.sort(random.integers(len(genuine), size=(count, 2))), axis=0)]
    return pairs[population.writer[pairs[:, 0]] != population.writer[pairs[:, 1]]]


def _listed(population: Population, repeat: int) -> PairSplit:
    """Without those that hold a file that takes no part. A forged pair's reference is its genuine scan."""
    listed = population.dataset.pairs
    assert listed is not None
    listed = listed[(population.kind[listed[:, :2]] != "").all(1)]
    pairs, same = listed[:, :2], listed[:, 2] == 1
    pairs = np.where((population.forged[pairs[:, 0]] & ~same)[:, None], pairs[:, ::-1], pairs)
    writers = population.writer[pairs]
    strangers = ~same & population.genuine[pairs].all(1) & (writers[:, 0] != writers[:, 1])
    if same.all() or not same.any():
        usable = f"{same.sum()} of its {len(same)} usable pairs are genuine"
        raise SigtorchError(f"{population.dataset.name} needs both genuine and other pairs; {usable}")
    kinds = {
        "genuine": pairs[same],
        "skilled": pairs[~same & ~strangers],
        "simple": NO_PAIRS,
        "random": pairs[strangers],
    }
    return PairSplit(repeat, np.unique(writers[:, 0]), kinds, [])


@dataclass(frozen=True)
class PairScorer:
    """A pair is a fit on one reference. Every scan is a test, so codings learn from `development` alone."""

    population: Population
    roster: Roster
    split: PairSplit
    view: View
    backend: Backend
    development: Rows | None

    def score(self, method: Method, depth: Depth) -> Scores:
        if self.development is None and not method.per_writer:
            method = replace(
                method, features=tuple(replace(k, coding=None) if k.learns else k for k in method.features)
            )
        references, claimed = np.unique(self.split.references, return_inverse=True)
        alone = np.arange(len(references))
        fitted = method.fit(self.view.references(references), alone, self.backend, coded_on=self.development)
        scores = fitted.score_claims(self.view.probes(self.split.probes), claimed)
        scores[self.view.refused[self.split.probes]] = REFUSED
        ends = np.cumsum([len(pairs) for pairs in self.split.pairs.values()])
        claims = {
            kind: self._claims(kind, part) for kind, part in zip(self.split.pairs, np.split(scores, ends), strict=False)
        }
        return Scores(
            roster=self.roster,
            genuine=claims["genuine"],
            skilled=claims["skilled"],
            simple=claims["simple"],
            random=claims["random"],
            threshold=fitted.threshold,
            likelihood_ratios=method.likelihood_ratios,
        )

    def _claims(self, kind: str, scores: np.ndarray) -> Claims:
        (references, probes), writer = self.split.pairs[kind].T, self.population.writer
        signers = writer[probes] if kind == "random" else None
        return Claims(scores=scores, writers=writer[references], probes=probes, signers=signers, references=references)
