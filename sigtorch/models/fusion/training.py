"""Fit a fusion's weights, and its metric, on development writers. Nothing is carried over from the shipped ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import parts
from sigtorch.models.development import Development
from sigtorch.models.fusion.cohort import Cohort
from sigtorch.models.fusion.cues import Columns, Cues, cues_of, facing, joined, usual_distances
from sigtorch.models.fusion.fitter import Evidence, Fitter
from sigtorch.models.fusion.gallery import ENCODER, Gallery
from sigtorch.models.fusion.metric import LEARNT, Examples, Metric
from sigtorch.models.fusion.terms import Table, encoder_terms, forger_terms, stranger_terms
from sigtorch.models.fusion.trials import Labels, Scans, Trials, choose_scans, draw_cohorts, draw_trials
from sigtorch.models.fusion.weights import Weights
from sigtorch.seeding import stream

LEAST_WRITERS, LEAST_GENUINE = 2, 3  # a claim on two references needs three scans, and a stranger another writer
METRIC_WRITERS, FOLDS = 12, 4  # with fewer forged writers, a metric learns those writers and not forgery
RIDGE = 0.05  # over the number of writers, since they and not the trials are the independent evidence
UNFORGED_FRR = 0.05  # where the threshold is put if there are no forgeries to show where it belongs


def train(development: Development, *, portable: bool = False) -> Weights:
    """`portable` weights are for other data than these, so they trust little that holds for these sets alone."""
    _require_enough(development)
    evidence, metric = gather(development, choose_scans(development), portable=portable)
    return fit_weights(development, evidence, metric, portable=portable)


def _require_enough(development: Development) -> None:
    able = int((np.bincount(development.writers[development.genuine]) >= LEAST_GENUINE).sum())
    if able < LEAST_WRITERS:
        raise SigtorchError(
            f"Training needs {LEAST_WRITERS} writers with {LEAST_GENUINE} distinct genuine scans each; "
            f"{development.name} has {able}"
        )


def gather(development: Development, scans: Scans, *, portable: bool) -> tuple[list[Evidence], Metric | None]:
    """Each writer's cues come from a metric that never saw that writer, or the fusion would trust it too much.

    For `portable` weights, it never saw that writer's data set.
    """
    plain = scans.origins[: len(scans.copies)]
    owners, genuine = development.writers[plain], development.genuine[plain]
    writers = np.unique(owners[genuine])
    forged = np.intersect1d(owners[~genuine], writers)
    if len(forged) < METRIC_WRITERS:
        return _evidence(development, scans, writers, None), None

    split = parts(scans.table[: len(plain)])
    learn = Examples({name: getattr(split, name) for name in LEARNT}, owners, genuine).metric
    random = np.random.default_rng(stream("fusion folds", development.seed))
    dealt = np.concatenate([random.permutation(forged), np.setdiff1d(writers, forged)])
    sets = development.sets[np.unique(development.writers, return_index=True)[1]][dealt]
    places = sets if portable else np.arange(len(dealt)) % FOLDS
    folds = [dealt[places == place] for place in np.unique(places)]
    evidence = [_evidence(development, scans, fold, learn(np.setdiff1d(writers, fold))) for fold in folds]
    return [each for fold in evidence for each in fold], learn(writers)


def _evidence(development: Development, scans: Scans, writers: np.ndarray, metric: Metric | None) -> list[Evidence]:
    gallery, found = Gallery([scans.table], development.backend, metric), []
    cohorts = draw_cohorts(development, scans, gallery)
    for trials in draw_trials(development, scans, writers):
        for some, cohort in _by_cohort(development, trials, cohorts):
            claims = facing(gallery, some.claims)
            cues = cues_of(gallery, claims, usual_distances(gallery, claims.references))
            if cohort:
                claimed = development.writers[scans.origins[claims.references[:, 0]]]
                portraits = cohort.portraits(gallery, claims.references, claimed)
                cues = replace(cues, styles=cohort.styles(gallery, claims.probes, cues.turns, portraits, claims.sets))
            found.append(Evidence(cues, some.labels))
    return found


def _by_cohort(
    development: Development, trials: Trials, cohorts: dict[int, list[Cohort]]
) -> Iterator[tuple[Trials, Cohort | None]]:
    """Each draw of several references meets one of its set's cohorts."""
    k, sets = trials.claims.references.shape[1], development.sets[trials.labels.origins]
    for number in np.unique(sets).tolist():
        choices = cohorts.get(number, [None]) if k > 1 else [None]
        places = np.random.default_rng(stream("fusion meetings", development.seed, k)).integers(
            len(choices), size=len(trials.claims.references)
        )
        for place, cohort in enumerate(choices):
            if (chosen := (sets == number) & (places[trials.claims.sets] == place)).any():
                yield Trials(trials.claims.select(chosen), Labels(*(each[chosen] for each in trials.labels))), cohort


def fit_weights(
    development: Development, evidence: Sequence[Evidence], metric: Metric | None, *, portable: bool = False
) -> Weights:
    typical, fitter = _typical(evidence), Fitter(development, evidence, portable)
    forgers = fitter.fit(lambda cues: forger_terms(cues, typical), _with_forgers, RIDGE, UNFORGED_FRR)
    strangers = fitter.fit(lambda cues: stranger_terms(cues, typical), lambda labels: ~labels.forged, RIDGE)
    weights = Weights(typical=typical, forgers=forgers, strangers=strangers, metric=metric)
    if ENCODER not in typical:
        return weights

    def terms(cues: Cues) -> Columns:
        return encoder_terms(cues, typical, weights.against_forgers(cues))

    def of_fresh_writers(labels: Labels) -> np.ndarray:
        return _with_forgers(labels, development.fresh[labels.origins])

    return replace(weights, encoder=fitter.fit(terms, of_fresh_writers, RIDGE, UNFORGED_FRR))


def _typical(evidence: Sequence[Evidence]) -> Table:
    several = [each for each in evidence if each.cues.references > 1]
    genuine, distances = (
        np.concatenate([each.labels.genuine for each in several]),
        joined([each.cues.distances for each in several]),
    )
    return {name: float(np.median(values[genuine])) for name, values in distances.items()}


def _with_forgers(labels: Labels, among: np.ndarray | bool = True) -> np.ndarray:
    """Strangers stand in for forgers only if there are none."""
    others = labels.forged if (labels.forged & among).any() else ~labels.genuine
    return (labels.genuine | others) & among
