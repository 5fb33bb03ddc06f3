import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from sigtorch.evaluation.curves import Trials, by_writer, equal_error_threshold
from sigtorch.evaluation.intervals import eer_draws, interval, resample_weights
from tests.reference.models import eer, roc


def draw(seed, decimals, sizes=(60, 400)):
    random = np.random.default_rng(seed)
    scores = [
        random.normal(mean, 1, size).round(decimals).astype(np.float32)
        for mean, size in zip((1.5, 0), sizes, strict=True)
    ]
    writers = [random.integers(5, size=size) for size in sizes]
    return (
        scores,
        writers,
        Trials(by_writer(scores[0], writers[0], 5, np.inf), by_writer(scores[1], writers[1], 5, -np.inf)),
    )


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_rates_match_scikit_learn_with_and_without_ties(seed, decimals):
    (genuine, impostors), (ours, theirs), trials = draw(seed, decimals)
    curves, (far, frr, _) = trials.pooled.curves, roc(genuine, impostors)
    assert curves.eer()[0] == pytest.approx(eer(genuine, impostors))
    assert curves.auc()[0] == pytest.approx(roc_auc_score([1] * 60 + [0] * 400, np.r_[genuine, impostors]))
    assert curves.frr_at(np.array([0, 0.01, 0.3]))[0] == pytest.approx([frr[far <= x].min() for x in (0, 0.01, 0.3)])
    assert trials.curves.eer() == pytest.approx([eer(genuine[ours == w], impostors[theirs == w]) for w in range(5)])


@pytest.mark.parametrize(
    ("genuine", "impostors", "expected"), [([2, 3], [0, 1], 0), ([0, 1], [2, 3], 1), ([1, 1], [1], 0.5)]
)
def test_extreme_eers(genuine, impostors, expected):
    assert Trials(np.array([genuine], float), np.array([impostors], float)).curves.eer()[0] == expected


def test_a_score_at_the_threshold_is_accepted():
    assert np.ravel(Trials(np.array([[1.0, 2.0]]), np.array([[0.0, 1.0]])).rates(1.0)).tolist() == [0.5, 0]


def test_the_threshold_balances_the_errors():
    assert equal_error_threshold(np.array([3.0, 4.0]), np.array([0.0, 1.0])) == 2
    (genuine, impostors), _, _ = draw(0, 6)
    threshold = equal_error_threshold(genuine, impostors)
    assert (genuine < threshold).mean() == pytest.approx((impostors >= threshold).mean(), abs=1 / 60)


def test_a_bootstrap_draw_is_the_eer_of_its_resampled_writers():
    (genuine, impostors), (ours, theirs), trials = draw(0, 6, (600, 2000))
    weights = resample_weights(np.array([7, 3, 9, 1, 4], np.uint64))
    draws = eer_draws(weights, trials)
    for counts, value in zip(weights[:20].astype(int), draws, strict=False):
        assert value == pytest.approx(eer(genuine.repeat(counts[ours]), impostors.repeat(counts[theirs])), abs=0.005)
    assert interval(draws)[0] < eer(genuine, impostors) < interval(draws)[1]
