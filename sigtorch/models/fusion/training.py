"""Fit a fusion's weights, and its metric, on development writers. Nothing is carried over from the shipped ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import parts
from sigtorch.models.development import Development
from sigtorch.models.fusion.cues import Columns, Cues, cues_of
from sigtorch.models.fusion.gallery import Gallery
from sigtorch.models.fusion.gate import facing, fit_claims
from sigtorch.models.fusion.logistic import CONSTANT, fit_logistic
from sigtorch.models.fusion.metric import Metric, learn_matrix
from sigtorch.models.fusion.terms import terms
from sigtorch.models.fusion.trials import SHARES, STRANGER, Scans, choose_scans, draw_trials
from sigtorch.models.fusion.weights import Regression, Table, Weights, encoder_terms, without_encoder
from sigtorch.seeding import stream

LEAST_WRITERS, LEAST_GENUINE = 2, 3  # a claim on two references needs three scans, and a stranger another writer
METRIC_WRITERS, FOLDS = 12, 4  # with fewer forged writers, a metric learns those writers and not forgery
RIDGE = 0.05  # over the number of writers, since they and not the trials are the independent evidence
ENCODER_RIDGE = 0.2  # its writers are few, and this pulls its weight towards that of the strokes
UNFORGED_FRR = 0.05  # where the threshold is put if there are no forgeries to show where it belongs


@dataclass(frozen=True)
class Evidence:
    """Trials with one number of references, and their cues."""

    cues: Cues
    genuine: np.ndarray
    kinds: np.ndarray
    origins: np.ndarray


def train(development: Development, *, metric: bool = True) -> Weights:
    _require_enough(development)
    scans = choose_scans(development)
    evidence, learnt = gather(development, scans, metric=metric)
    strokes = fit_regression(development, evidence, lambda cues, typical: terms(without_encoder(cues), typical), RIDGE)
    weights = Weights(strokes=strokes, metric=learnt)
    if not parts(scans.table).learnt.shape[1]:
        return weights

    def second_terms(cues: Cues, typical: Table) -> Columns:
        return encoder_terms(cues, weights.log_ratios(cues), typical)

    return replace(weights, encoder=fit_regression(development, evidence, second_terms, ENCODER_RIDGE, fresh=True))


def _require_enough(development: Development) -> None:
    able = int((np.bincount(development.writers[development.genuine]) >= LEAST_GENUINE).sum())
    if able < LEAST_WRITERS:
        raise SigtorchError(
            f"Training needs {LEAST_WRITERS} writers with {LEAST_GENUINE} distinct genuine scans each; "
            f"{development.name} has {able}"
        )


def gather(development: Development, scans: Scans, *, metric: bool) -> tuple[list[Evidence], Metric | None]:
    """Each writer's cues come from a metric that never saw that writer, or the fusion would trust it too much."""
    plain = scans.origins[: len(scans.copies)]
    owners, genuine = development.writers[plain], development.genuine[plain]
    writers = np.unique(owners[genuine])
    forged = np.intersect1d(owners[~genuine], writers)
    if not metric or len(forged) < METRIC_WRITERS:
        return _evidence(development, scans, writers, None), None

    def learn(teachers: np.ndarray) -> Metric:
        rows, split = np.flatnonzero(np.isin(owners, teachers)), parts(scans.table)
        matrices = (
            learn_matrix(v[torch.from_numpy(rows)], owners[rows], genuine[rows]) for v in (split.habits, split.patterns)
        )
        return Metric(*matrices)

    random = np.random.default_rng(stream("fusion folds", development.seed))
    dealt = np.concatenate([random.permutation(forged), np.setdiff1d(writers, forged)])
    folds = [dealt[fold::FOLDS] for fold in range(FOLDS)]
    evidence = [_evidence(development, scans, fold, learn(np.setdiff1d(writers, fold))) for fold in folds]
    return [each for fold in evidence for each in fold], learn(writers)


def _evidence(development: Development, scans: Scans, writers: np.ndarray, metric: Metric | None) -> list[Evidence]:
    """Of all trials, gated or not: a weight must be known beyond the gate, for writers who vary more than these."""
    gallery, found = Gallery([scans.table], development.backend, metric), []
    for trials in draw_trials(development, scans, writers):
        claims = facing(gallery, trials.claims)
        cues = cues_of(gallery, claims, fit_claims(gallery, claims).turns)
        found.append(Evidence(cues, trials.genuine, trials.kinds, trials.origins))
    return found


def fit_regression(
    development: Development,
    evidence: Sequence[Evidence],
    terms_of: Callable[[Cues, Table], Columns],
    ridge: float,
    *,
    fresh: bool = False,
) -> Regression:
    """With `fresh`, on the writers that no extractor was trained on."""
    one, several = ([each for each in evidence if (each.cues.references == 1) == alone] for alone in (True, False))
    typical = {
        name: float(np.median(np.concatenate([each.cues.distances[name][each.genuine] for each in several])))
        for name in several[0].cues.distances
    }

    def fit(group: list[Evidence]) -> Table:
        columns = [terms_of(each.cues, typical) for each in group]
        genuine, kinds, origins = (
            np.concatenate([getattr(each, name) for each in group]) for name in ("genuine", "kinds", "origins")
        )
        used = development.fresh[origins] if fresh else np.ones(len(origins), bool)
        found = {name: np.concatenate([each[name] for each in columns])[used] for name in columns[0]}
        return _fit(development, found, genuine[used], kinds[used], origins[used], ridge)

    return Regression(typical=typical, one=fit(one), several=fit(several))


def _fit(
    development: Development, found: Columns, genuine: np.ndarray, kinds: np.ndarray, origins: np.ndarray, ridge: float
) -> Table:
    if genuine.all() or not genuine.any():
        raise SigtorchError(f"{development.name} has too few writers to train on: add more of each set, or forgeries")
    groups = np.unique(np.column_stack([development.sets[origins], genuine, kinds]), axis=0, return_inverse=True)[1]
    shares = SHARES[kinds] / np.bincount(groups)[groups]
    shares /= 2 * np.bincount(genuine, shares)[genuine.astype(int)]
    falling = {name for name in found if name.endswith("distance")}
    weights = fit_logistic(found, genuine, shares, ridge / len(np.unique(development.writers[origins])), falling)
    if (genuine | (kinds == STRANGER)).all():
        scores = np.sum([weight * found[name][genuine] for name, weight in weights.items()], 0)
        weights[CONSTANT] -= max(float(np.quantile(scores, UNFORGED_FRR)), 0)
    return weights
