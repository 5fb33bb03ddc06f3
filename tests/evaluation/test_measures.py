import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score, top_k_accuracy_score

from sigtorch.curves import Roc
from sigtorch.evaluation import scores as scores_module
from sigtorch.evaluation.likelihood import cllr
from sigtorch.evaluation.measures import measure, reference_point
from sigtorch.evaluation.scores import REFUSED, Claims
from sigtorch.evaluation.summary import summarise
from tests.evaluation.simulated_scores import THRESHOLD, World
from tests.reference.models import eer


def drawn(writers=9, **options):
    return World(writers).draw(np.random.default_rng(0), **options)[0]


def as_list(matrix):
    rows, columns = np.nonzero(matrix.signers[:, None] != matrix.writers)
    return Claims(
        scores=matrix.scores[rows, columns],
        writers=matrix.writers[columns],
        probes=matrix.probes[rows],
        signers=matrix.signers[rows],
    )


def test_columns_match_scikit_learn():
    (scores,) = drawn()
    measures = summarise([measure(scores)]).measures
    genuine, skilled, random = scores.genuine.scores, scores.skilled.scores, as_list(scores.random).scores
    expected = {
        "eer_random_pct": 100 * eer(genuine, random),
        "eer_skilled_pct": 100 * eer(genuine, skilled),
        "far_pct": 100 * np.mean(random >= THRESHOLD),
        "genuine_accepted_pct": 100 * np.mean(genuine >= THRESHOLD),
        "auc_skilled_pooled": roc_auc_score(np.repeat([1, 0], 72), np.r_[genuine, skilled]),
        "rank5_pct": 100 * top_k_accuracy_score(scores.random.own, scores.random.scores, k=5),
    }
    assert {name: getattr(measures, name) for name in expected} == pytest.approx(expected)


def test_a_matrix_in_blocks_measures_as_the_list_of_its_trials(monkeypatch):
    monkeypatch.setattr(scores_module, "BLOCK", 150)
    (scores,) = drawn(chosen=7)
    dense, listed = (summarise([measure(each)]) for each in (scores, replace(scores, random=as_list(scores.random))))
    without_ranks = replace(dense.measures, rank1_pct=np.nan, rank5_pct=np.nan)
    assert vars(listed.measures) == pytest.approx(vars(without_ranks), nan_ok=True)
    assert listed.intervals["eer_random_pct"] == pytest.approx(dense.intervals["eer_random_pct"])
    assert listed.curves["random_averaged"] == pytest.approx(dense.curves["random_averaged"])
    assert listed.trials == dense.trials != summarise([measure(drawn(chosen=6)[0])]).trials


def test_a_matrix_is_copied_only_once(monkeypatch):
    monkeypatch.setattr(scores_module, "BLOCK", 10_000)
    (scores,) = drawn(300)
    assert scores.roster.hashes
    tracemalloc.start()
    measure(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.8 * scores.random.scores.nbytes


@pytest.mark.parametrize("decimals", [0, 6])
def test_cllr_matches_its_definition_and_isotonic_regression(decimals):
    genuine, impostors = (
        np.random.default_rng(n).normal(mean, 2, n).round(decimals) for mean, n in ((2, 90), (-1, 300))
    )

    def cost(ours, theirs):
        return (np.logaddexp(0, -ours).mean() + np.logaddexp(0, theirs).mean()) / 2 / np.log(2)

    labels, weights = np.repeat([1, 0], [90, 300]), np.repeat([1 / 90, 1 / 300], [90, 300])
    chances = IsotonicRegression().fit_transform(np.r_[genuine, impostors], labels, sample_weight=weights)
    best = np.log(chances + 1e-30) - np.log(1 - chances + 1e-30)
    assert cllr(Roc.of(genuine, impostors)) == pytest.approx((cost(genuine, impostors), cost(best[:90], best[90:])))


def test_cllr_is_given_only_for_likelihood_ratios():
    (scores,) = drawn()
    plain, ratios = (summarise([measure(replace(scores, likelihood_ratios=flag))]).measures for flag in (False, True))
    assert np.isnan(plain.cllr_skilled)
    assert 0 < ratios.min_cllr_skilled < ratios.cllr_skilled


def test_a_refused_probe_is_rejected_and_spoils_nothing_else():
    (scores,) = drawn()
    values = np.where(np.arange(72) < 18, np.float32(REFUSED), np.float32(9))
    altered = replace(scores, genuine=replace(scores.genuine, scores=values), random=None, likelihood_ratios=True)
    summary = summarise([measure(altered)])
    assert (summary.measures.genuine_accepted_pct, summary.counts.refused_tests) == (75, 18)
    assert summary.measures.cllr_skilled < 2
    assert summary.histogram.edges[0] > -9


def test_the_reference_curve_has_the_rows_own_figures():
    repeats = drawn(repeats=3)
    point, measures = reference_point(5, repeats), summarise(list(map(measure, repeats))).measures
    assert (point.eer_pct, point.eer_user_pct) == pytest.approx(
        (measures.eer_skilled_pct, measures.eer_skilled_user_pct)
    )
    assert reference_point(5, [replace(scores, skilled=None) for scores in repeats]).forgeries == "random"
