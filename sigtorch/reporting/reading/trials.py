"""A file's trials, gathered into the `Scores` of each repeat."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from math import isnan, nan

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.scores import REFUSED, Claims, Matrix, Roster, Scores
from sigtorch.reporting.reading.formats import IMPOSTOR, Trial


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """What a score file can't say of itself."""

    distances: bool = False  # lower is more genuine
    impostors: str = "random"  # the kind of those whose kind isn't stated
    threshold: float = nan  # in the file's own units
    likelihood_ratios: bool = False


@dataclass(frozen=True)
class Gathered:
    repeats: list[Scores]
    unscored: int  # trials with NaN for a score, which bob too leaves out


def gather(trials: Iterable[Trial], name: str, meaning: Meaning) -> Gathered:
    writers: dict[str, int] = defaultdict(count().__next__)
    samples: dict[str, int] = defaultdict(count().__next__)
    scores: dict[tuple[str, str], array] = defaultdict(lambda: array("d"))  # by repeat and kind
    numbers: dict[tuple[str, str], array] = defaultdict(lambda: array("i"))
    unscored = 0
    for trial in trials:
        if not trial.kind:
            raise SigtorchError(f"{name} has a score, {trial.score:g}, that is not labelled as its first ones are")
        if isnan(trial.score):
            unscored += 1
            continue
        kind = meaning.impostors if trial.kind == IMPOSTOR else trial.kind
        signer = writers[trial.signer] if kind == "random" and trial.signer else -1
        probe, reference = (samples[key] if key else -1 for key in (trial.probe, trial.reference))
        scores[trial.repeat, kind].append(trial.score)
        numbers[trial.repeat, kind].extend((writers[trial.claimed], signer, probe, reference))

    sign, repeats = -1 if meaning.distances else 1, defaultdict[str, dict[str, Claims]](dict)
    for (repeat, kind), values in scores.items():
        repeats[repeat][kind] = _claims(sign * np.array(values), np.array(numbers[repeat, kind]).reshape(-1, 4))
    roster = Roster(list(writers), list(samples))
    for repeat, kinds in repeats.items() or [("", {})]:
        if "genuine" not in kinds or len(kinds) < 2:
            lacking = "impostor" if "genuine" in kinds else "genuine"
            raise SigtorchError(f"{name} has no {lacking} scores" + (f" in repeat {repeat}" if repeat else ""))
    stated = {"threshold": sign * meaning.threshold, "likelihood_ratios": meaning.likelihood_ratios}
    return Gathered([_with_matrix(Scores(roster=roster, **kinds, **stated)) for kinds in repeats.values()], unscored)  # type: ignore[arg-type]


def _claims(scores: np.ndarray, numbers: np.ndarray) -> Claims:
    signers, probes, references = (column if (column >= 0).all() else None for column in numbers.T[1:])
    finite = scores.clip(REFUSED, -REFUSED)
    return Claims(scores=finite, writers=numbers[:, 0], signers=signers, probes=probes, references=references)


def _with_matrix(scores: Scores) -> Scores:
    """Where each probe was tried once against every writer, so that ranks can be measured."""
    genuine, random = scores.genuine, scores.random
    if not isinstance(random, Claims) or genuine.probes is None or random.probes is None or random.signers is None:
        return scores
    probes = np.concatenate([genuine.probes, np.setdiff1d(random.probes, genuine.probes)])
    writers = np.union1d(genuine.writers, random.writers)
    if len(probes) * (len(writers) - 1) > len(random) or len(np.unique(probes)) < len(probes):
        return scores
    rows, signers = np.zeros(len(scores.roster.samples), int), np.zeros(len(probes), int)
    rows[probes] = np.arange(len(probes))
    table = np.full((len(probes), len(writers)), nan)
    for claims, signed_by in ((random, random.signers), (genuine, genuine.writers)):
        table[rows[claims.probes], writers.searchsorted(claims.writers)] = claims.scores
        signers[rows[claims.probes]] = signed_by
    matrix = Matrix(scores=table, writers=writers, probes=probes, signers=signers, tests=len(genuine))
    complete = len(matrix) == len(random) and not np.isnan(matrix.rivals()).any()
    return replace(scores, random=matrix) if complete else scores
