from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from sigtorch.evaluation.intervals import Rate, interval, mean_rate, paired_interval
from sigtorch.evaluation.measures import measure
from tests.evaluation.interval_coverage import coverage
from tests.evaluation.simulated_scores import World


@pytest.mark.parametrize(
    ("world", "chosen", "repeats"), [(World(16), None, 1), (World(60, tests=5), 10, 3)], ids=["all", "writers=N"]
)
def test_intervals_cover_the_truth(world, chosen, repeats):
    for by_measure in coverage(world, chosen, repeats, simulations=120):
        assert 0.92 <= np.mean(list(by_measure.values())) <= 0.98
        assert min(by_measure.values()) >= 0.88  # so few simulations leave each figure 2 points uncertain


def test_a_rate_of_independent_trials_gets_wilsons_interval():
    errors = np.arange(5000) < 100
    expected = stats.binomtest(100, 5000).proportion_ci(method="wilson")
    assert interval(Rate.of(errors * 1, np.ones(5000))) == pytest.approx(tuple(expected), rel=1e-3)


def test_a_paired_interval_is_students_on_the_writers_differences():
    first, second = np.random.default_rng(0).integers(10, size=(2, 7))
    expected = stats.ttest_rel(first / 10, second / 10).confidence_interval()
    rates = (Rate.of(errors, np.full(7, 10)) for errors in (first, second))
    assert paired_interval(*rates) == pytest.approx(tuple(expected), abs=1e-4)


def test_no_errors_are_no_proof_and_repeats_of_the_same_samples_add_none():
    flawless = Rate.of(np.zeros(10), np.full(10, 10))
    assert interval(flawless) == pytest.approx((0, 0.037), abs=1e-3)
    assert interval(mean_rate([flawless] * 10)) == pytest.approx(interval(flawless))
    assert paired_interval(flawless, flawless) == pytest.approx((-0.037, 0.037), abs=1e-3)


def test_folds_of_writers_give_the_interval_of_all_of_them():
    errors, trials = np.random.default_rng(0).integers(10, size=12), np.full(12, 10)
    folds = [Rate.of(errors * mask, trials * mask) for mask in np.arange(12) % 3 == np.arange(3)[:, None]]
    assert interval(mean_rate(folds)) == pytest.approx(interval(Rate.of(errors, trials)))


def test_a_random_forgery_counts_against_its_signer_too():
    ((scores,),) = World(12).draw(np.random.default_rng(0))
    passing = scores.random.scores + 9 * (scores.random.signers == 0)[:, None].astype(np.float32)
    far = measure(replace(scores, random=replace(scores.random, scores=passing))).against["random"].far.pooled
    assert far.pulls.argmax() == 0
    assert far.pulls[0] > 0.05
