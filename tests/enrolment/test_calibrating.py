import numpy as np
import pytest
from scipy.stats import binomtest, norm

from sigtorch import Bank, SigtorchError
from sigtorch.enrolment.calibrating import Trials, choose_threshold
from tests.enrolment.drawn import references, scan


def trials(random, count=200):
    return Trials([random.normal(3, 1, count)], [random.normal(0, 1, count)], "forgeries")


@pytest.mark.parametrize("target", ["FAR", "FRR"])
def test_new_scans_err_at_about_the_wanted_rate_and_no_more(target):
    random = np.random.default_rng(0)
    thresholds = np.array([choose_threshold(trials(random), target, 5, 0.0)[0] for _ in range(400)])
    true = norm.sf(thresholds) if target == "FAR" else norm.cdf(thresholds - 3)
    assert 0.04 < true.mean() < 0.051


def test_rates_and_intervals_are_scipys():
    scores = trials(np.random.default_rng(1))
    threshold, found = choose_threshold(scores, "FAR", 5, 0.0)
    for errors, ours in (
        (scores.forged[0] >= threshold, (found.far, found.far_low, found.far_high)),
        (scores.genuine[0] < threshold, (found.frr, found.frr_low, found.frr_high)),
    ):
        test = binomtest(int(errors.sum()), len(errors))
        assert ours == pytest.approx(100 * np.array([test.statistic, *test.proportion_ci()]))


def test_errors_that_cluster_in_one_writer_widen_the_interval():
    forged = np.linspace(-5, 5, 200)
    spread, clustered = (
        choose_threshold(Trials([], list(by_writer), "forgeries"), "FAR", 10, 0.0)[1]
        for by_writer in (forged.reshape(20, 10).T, forged.reshape(10, 20))
    )
    assert spread.far == clustered.far
    assert clustered.far_high > 2 * spread.far_high


def test_too_few_scans_can_only_move_the_threshold_to_the_safe_side():
    scores = Trials([np.array([4.0, 6.0])], [np.array([-3.0, 2.0])], "forgeries")
    assert [choose_threshold(scores, "FAR", 1, current)[0] for current in (0.0, 5.0)] == [3.0, 5.0]
    assert [choose_threshold(scores, "FRR", 1, current)[0] for current in (0.0, 5.0)] == [0.0, 3.0]
    assert not choose_threshold(scores, "FAR", 1, 0.0)[1].enough


def test_a_calibrated_threshold_gives_its_rates_and_is_kept(scans, tmp_path):
    folders = sorted(scans.iterdir())[:3]
    bank = Bank.enrol({folder.name: sorted(folder.glob("genuine/*"))[:4] for folder in folders}).calibrated(
        scans, far=25
    )
    found = bank.calibration
    assert (found.far_trials, found.frr_trials, found.impostors, found.enough) == (12, 24, "forgeries", True)
    verdicts = [bool(v) for folder in folders for v in bank.verify_many(folder.name, list(folder.glob("forged/*")))]
    assert found.far == pytest.approx(100 * np.mean(verdicts))
    assert found.far <= 25
    bank.adding(references(9)).without("001").save(tmp_path / "bank.sig")
    loaded = Bank.load(tmp_path / "bank.sig")
    assert (loaded.threshold, loaded.calibration) == (bank.threshold, found)


def test_without_forgeries_other_writers_stand_in(bank):
    found = bank.calibrated(
        {writer: [scan(int(writer), 20), scan(int(writer), 21)] for writer in "123"}, frr=20
    ).calibration
    assert (found.impostors, found.far_trials, found.far) == ("other writers' signatures", 6, 0)


@pytest.mark.parametrize(
    ("given", "rates", "message"),
    [
        (1, {"frr": 10}, "References and their copies do not count"),
        (9, {"frr": 10}, "No writer of the images is enrolled"),
        (1, {"far": 1, "frr": 1}, "either far or frr"),
        (1, {"far": 0}, "above 0 and below 100"),
        (1, {"far": float("nan")}, "finite"),
    ],
)
def test_refusals(bank, given, rates, message):
    with pytest.raises(SigtorchError, match=message):
        bank.calibrated(references(given, count=2), **rates)
