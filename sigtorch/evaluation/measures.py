"""From one repeat's scores to its measures: a typed result for each kind of trial."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from sigtorch.curves import Roc
from sigtorch.evaluation.identification import Identification, identify
from sigtorch.evaluation.results import Counts, Mistake, ReferencePoint
from sigtorch.evaluation.scores import REFUSED, Claims, Matrix, Roster, Scores
from sigtorch.evaluation.verification import Errors, Tally, Verification, per_writer, thinned, verify

WORST = 3  # mistakes kept of each kind


@dataclass(frozen=True)
class OpenSet:
    """Against writers whom the method has never seen."""

    far: float
    eer: float


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One repeat, without its scores. Rates are shares, and what wasn't tried is None."""

    roster: Roster
    counts: Counts
    pairs: bool
    threshold: float
    frr: Errors | None
    against: dict[str, Verification]  # by kind of impostor, the hardest first
    unseen: OpenSet | None
    identification: Identification | None
    mistakes: dict[str, list[Mistake]]  # by kind of probe
    digests: dict[str, int | None]  # which trials were made, by kind
    some_genuine: np.ndarray


def measure(scores: Scores) -> Outcome:
    writers, threshold = len(scores.roster.writers), scores.threshold
    against = {kind: verify(scores, impostors) for kind, impostors in scores.impostors.items()}
    identification = identify(scores.random, writers) if scores.random and isinstance(scores.random, Matrix) else None
    listed = {kind: trials for kind, trials in scores.impostors.items() if isinstance(trials, Claims)}
    suspects = {"genuine": scores.genuine} | listed | ({"random": identification.rivals} if identification else {})
    # A method without a threshold still has worst errors: those at the equal-error point.
    cut = next((result.eer_threshold for result in against.values()), nan) if isnan(threshold) else threshold
    every_kind = {"genuine": scores.genuine} | scores.impostors
    return Outcome(
        roster=scores.roster,
        counts=_counts(scores),
        pairs=scores.pairs,
        threshold=threshold,
        frr=None if isnan(threshold) else Tally(scores.genuine, writers).rejects(threshold),
        against=against,
        unseen=_open_set(scores),
        identification=identification,
        mistakes={kind: _worst(scores, claims, cut, kind == "genuine") for kind, claims in suspects.items()},
        digests={kind: trials.digest(scores.roster) for kind, trials in every_kind.items()},
        some_genuine=thinned(scores.genuine.sorted()),
    )


def reference_point(references: int, repeats: Iterable[Scores]) -> ReferencePoint:
    """Only the two EERs, against the hardest kind of impostor that every repeat has."""
    eers: list[dict[str, tuple[float, float]]] = []
    for scores in repeats:
        eers.append({})
        for kind, impostors in scores.impostors.items():
            own = per_writer(scores.genuine, impostors, len(scores.roster.writers))
            eers[-1][kind] = Roc(scores.genuine.sorted(), impostors.sorted()).eer(), own.eer.value if own else nan
    kind = next(kind for kind in eers[0] if all(kind in repeat for repeat in eers))
    pooled, own_eer = (100 * np.mean([repeat[kind] for repeat in eers], axis=0)).tolist()
    return ReferencePoint(references, _writers(scores), kind, pooled, own_eer)


def _writers(scores: Scores) -> int:
    claimed = scores.random if isinstance(scores.random, Matrix) else scores.enrolled or scores.genuine
    return len(np.unique(claimed.writers))


def _counts(scores: Scores) -> Counts:
    writers = _writers(scores)
    probes = [claims.scores for claims in (scores.genuine, scores.skilled, scores.simple) if claims]
    counts = Counts(
        writers=writers if any(scores.roster.writers) else nan,
        genuine_tests=len(scores.genuine),
        random_tests=len(scores.random or ()),
        skilled_tests=len(scores.skilled or ()),
        simple_tests=len(scores.simple or ()),
        refused_tests=sum(int((values <= REFUSED).sum()) for values in probes),
    )
    if scores.enrolled:
        return replace(counts, references=len(scores.enrolled.samples) / writers)
    return replace(counts, references=1) if scores.pairs else counts


def _open_set(scores: Scores) -> OpenSet | None:
    if not scores.unseen:
        return None
    roc = Roc.of(scores.unseen.genuine, scores.unseen.strangers)
    return OpenSet(nan if isnan(scores.threshold) else float(roc.rates(scores.threshold)[0]), roc.eer())


def _worst(scores: Scores, claims: Claims, threshold: float, genuine: bool) -> list[Mistake]:
    if claims.probes is None:
        return []
    wrong = np.flatnonzero(claims.scores < threshold if genuine else claims.scores >= threshold)
    wrong = wrong[np.argsort(claims.scores[wrong] if genuine else -claims.scores[wrong], stable=True)]
    # One bad probe spoils all of its pairs, and is shown once.
    firsts = np.sort(np.unique(claims.probes[wrong], return_index=True)[1])
    return [
        Mistake(
            sample=int(claims.probes[trial]),
            claimed=int(claims.writers[trial]),
            score=float(claims.scores[trial]),
            threshold=threshold,
            references=_references(scores, claims, trial),
        )
        for trial in wrong[firsts[:WORST]]
    ]


def _references(scores: Scores, claims: Claims, trial: int) -> list[int]:
    if claims.references is not None:
        return [int(claims.references[trial])]
    enrolled = scores.enrolled
    return enrolled.samples[enrolled.writers == claims.writers[trial]].tolist() if enrolled else []
