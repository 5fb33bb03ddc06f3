import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from sigtorch.curves import Roc, Trials, sorted_rows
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
        Trials(sorted_rows(scores[0], writers[0], 5, np.inf), sorted_rows(scores[1], writers[1], 5, -np.inf)),
    )


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_rates_match_scikit_learn_with_and_without_ties(seed, decimals):
    (genuine, impostors), (ours, theirs), trials = draw(seed, decimals)
    curves, (far, frr, _) = Roc.of(genuine, impostors).curve, roc(genuine, impostors)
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
    assert Roc(np.array([1.0, 2.0]), np.array([0.0, 1.0])).rates(1.0) == (0.5, 0)


def test_the_threshold_balances_the_errors():
    assert Roc(np.array([3.0, 4.0]), np.array([0.0, 1.0])).equal_error_threshold() == 2
    (genuine, impostors), _, _ = draw(0, 6)
    threshold = Roc.of(genuine, impostors).equal_error_threshold()
    assert (genuine < threshold).mean() == pytest.approx((impostors >= threshold).mean(), abs=1 / 60)


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_operating_points_come_with_thresholds_that_give_them(decimals):
    (genuine, impostors), _, _ = draw(1, decimals)
    ours, (far, frr, _) = Roc.of(genuine, impostors), roc(genuine, impostors)
    for limit in (0.001, 0.01, 0.29):
        threshold = ours.far_threshold(limit)
        assert (impostors >= threshold).mean() <= limit
        assert (genuine < threshold).mean() == pytest.approx(frr[far <= limit].min())
    accuracy, threshold = ours.best_accuracy()
    assert accuracy == pytest.approx(1 - (far + frr).min() / 2)
    assert accuracy == pytest.approx(((genuine >= threshold).mean() + (impostors < threshold).mean()) / 2)
