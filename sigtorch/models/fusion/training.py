"""Fit a fusion's weights, and its metric, on development writers. Nothing is carried over from the shipped ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import parts
from sigtorch.models.development import Development
from sigtorch.models.fusion.cues import Columns, Cues, cues_of, facing, usual_distances
from sigtorch.models.fusion.gallery import ENCODER, Gallery
from sigtorch.models.fusion.logistic import CONSTANT, fit_logistic
from sigtorch.models.fusion.metric import Metric, learn_matrix
from sigtorch.models.fusion.terms import Table, captures, encoder_terms, forger_terms, stranger_terms
from sigtorch.models.fusion.trials import SHARES, Labels, Scans, choose_scans, draw_trials
from sigtorch.models.fusion.weights import Regression, Weights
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
    labels: Labels


def train(development: Development, *, metric: bool = True) -> Weights:
    _require_enough(development)
    return fit_weights(development, *gather(development, choose_scans(development), metric=metric))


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
    gallery, found = Gallery([scans.table], development.backend, metric), []
    for trials in draw_trials(development, scans, writers):
        claims = facing(gallery, trials.claims)
        cues = cues_of(gallery, claims, usual_distances(gallery, claims.references))
        found.append(Evidence(cues, trials.labels))
    return found


def fit_weights(development: Development, evidence: Sequence[Evidence], metric: Metric | None) -> Weights:
    genuine = [
        {n: v[each.labels.genuine] for n, v in each.cues.distances.items()} for each in evidence if each.cues.usual
    ]
    typical = {name: float(np.median(values)) for name, values in _joined(genuine).items()}

    def fit(
        terms: Callable[[Cues], Columns], choose: Callable[[Labels], np.ndarray], ridge: float, frr: float = 0
    ) -> Regression:
        tables = []
        for alone in (True, False):
            group = [each for each in evidence if (each.cues.references == 1) == alone]
            labels = Labels(**_joined([each.labels._asdict() for each in group]))
            used, columns = choose(labels), _joined([terms(each.cues) for each in group])
            chosen = Labels(*(values[used] for values in labels))
            tables.append(
                _fit(development, {name: values[used] for name, values in columns.items()}, chosen, ridge, frr)
            )
        return Regression(one=tables[0], several=tables[1])

    weights = Weights(
        typical=typical,
        forgers=fit(partial(forger_terms, typical=typical), _of_forgers, RIDGE, UNFORGED_FRR),
        strangers=fit(partial(stranger_terms, typical=typical), lambda labels: ~labels.forged, RIDGE),
        metric=metric,
    )
    if ENCODER not in typical:
        return weights

    def of_fresh_writers(labels: Labels) -> np.ndarray:
        return _of_forgers(labels, development.fresh[labels.origins])

    second = fit(
        lambda cues: encoder_terms(cues, typical, weights.against_forgers(cues)),
        of_fresh_writers,
        ENCODER_RIDGE,
        UNFORGED_FRR,
    )
    return replace(weights, encoder=second)


def _of_forgers(labels: Labels, among: np.ndarray | bool = True) -> np.ndarray:
    """Strangers stand in for forgers only if there are none."""
    others = labels.forged if (labels.forged & among).any() else ~labels.genuine
    return (labels.genuine | others) & among


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _fit(development: Development, terms: Columns, labels: Labels, ridge: float, unforged_frr: float) -> Table:
    """Each class weighs a half, and within it each set the same, whatever their sizes."""
    genuine, kinds, origins = labels
    if genuine.all() or not genuine.any():
        raise SigtorchError(f"{development.name} has too few writers to train on: it needs two of one data set")
    groups = np.ravel_multi_index(
        (development.sets[origins], genuine, kinds), (development.sets.max() + 1, 2, len(SHARES))
    )
    shares = SHARES[kinds] / np.bincount(groups)[groups]
    shares /= 2 * np.bincount(genuine, shares)[genuine.astype(int)]
    shares = _without_bias(shares, genuine, captures(terms))
    falling = {name for name in terms if name.endswith("distance")}
    weights = fit_logistic(terms, genuine, shares, ridge / len(np.unique(development.writers[origins])), falling)
    if unforged_frr and not labels.forged.any():
        scores = np.sum([weight * terms[name][genuine] for name, weight in weights.items()], 0)
        weights[CONSTANT] -= max(float(np.quantile(scores, unforged_frr)), 0)
    return weights


def _without_bias(shares: np.ndarray, genuine: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Equal classes within each stratum. Forgers often use another pen, but that must not count against a probe."""
    cells = 2 * strata + genuine
    totals = np.bincount(cells, shares, 2 * strata.max() + 2).reshape(-1, 2)
    return shares * totals.mean(1)[strata] / totals.ravel()[cells]
