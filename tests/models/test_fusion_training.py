from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from sigtorch.errors import SigtorchError
from sigtorch.extraction.store import default_folder
from sigtorch.extraction.work import Options, Request
from sigtorch.features.strokes import StrokeFeatures, parts
from sigtorch.launching.development import load_development
from sigtorch.models.fusion import Fusion, training, trials
from sigtorch.models.fusion.logistic import fit_logistic
from sigtorch.models.fusion.metric import Examples
from tests.scans import CPU, features_of, scan
from tests.simulated_cuda import gpu

STROKES = StrokeFeatures(upright=False)
UNSEEN = (11, 12, 13)
GENUINE = np.tile([True] * 3 + [False] * 3, len(UNSEEN))


def with_mock_encoder(batch):
    """Stroke patches stand in for learnt ones."""
    rows = STROKES(batch)
    return torch.cat([rows, parts(rows).patches[:, ::5].flatten(1)], 1)


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr(trials, "MOST_ALTERED", 13)
    monkeypatch.setattr(trials, "COUNTS", (1, 2, 5))


@pytest.fixture(scope="module")
def development(scans):
    found = load_development([scans], options=Options(backend=CPU, cache=default_folder()))
    return replace(found, requests=(Request("strokes", STROKES),))


@pytest.fixture(scope="module")
def unseen():
    """Of writers outside the development set: five references each, and then three genuine and three forged probes."""
    references = [scan(writer, index) for writer in UNSEEN for index in range(5)]
    probes = [scan(writer, index, forged=index > 7) for writer in UNSEEN for index in range(5, 11)]
    return features_of(with_mock_encoder, references), features_of(with_mock_encoder, probes)


def scores_of(fusion, unseen):
    writers = torch.arange(len(UNSEEN))
    return (
        fusion.fit(unseen[0], writers.repeat_interleave(5))
        .score_claims(unseen[1], writers.repeat_interleave(6))
        .numpy()
    )


def test_training_with_a_metric_and_an_encoder_tells_forgeries_of_other_writers(development, unseen, monkeypatch):
    monkeypatch.setattr(training, "METRIC_WRITERS", 6)
    fusion = Fusion().train(replace(development, requests=(Request("both", with_mock_encoder),)))
    assert fusion.weights.metric and fusion.weights.encoder.several["encoder distance"] < 0
    assert ((scores_of(fusion, unseen) >= 0) == GENUINE).mean() > 0.85
    assert len(fusion.seen) == 0 < len(Fusion().seen)

    one, writer = (unseen[0][:2], unseen[1][:1]), torch.zeros(2, dtype=torch.long)
    with gpu(tf32=True) as device:
        there = fusion.fit(one[0].to(device), writer.to(device)).score(one[1].to(device)).cpu()
    torch.testing.assert_close(there, fusion.fit(one[0], writer).score(one[1]), rtol=0, atol=1e-9)


def test_without_forgeries_the_threshold_still_keeps_them_out(development, unseen):
    fusion = Fusion().train(development.subset(development.genuine & (development.writers < 3)))
    assert ((scores_of(fusion, unseen) >= 0) == GENUINE).mean() > 0.8


def test_shuffled_forgery_labels_gain_nothing(development, unseen):
    def bits_lost(fusion):
        return np.logaddexp(0, np.where(GENUINE, -1, 1) * scores_of(fusion, unseen)).mean() / np.log(2)

    shuffled = replace(development, genuine=np.random.default_rng(0).permutation(development.genuine))
    assert bits_lost(Fusion().train(shuffled)) > 2 * max(bits_lost(Fusion()), bits_lost(Fusion().train(development)))


def test_one_writer_is_too_few(development):
    with pytest.raises(SigtorchError, match="needs 2 writers"):
        Fusion().train(development.subset(development.writers == 0))


def test_the_regression_is_scikit_learns_and_keeps_distances_falling():
    random = np.random.default_rng(0)
    values, shares = random.normal(1, [1, 5, 0.2], (400, 3)), random.dirichlet(np.ones(400))
    labels = values @ [-1, 0.3, 4] + random.logistic(size=400) > 3
    terms = dict(zip("abc", values.T, strict=True))
    found = fit_logistic(terms, labels, shares, 1e-9, falling={"a", "c"})
    oracle = LogisticRegression(alpha=0, tol=1e-10).fit(values[:, :2], labels, shares)
    assert found == pytest.approx(
        dict(zip(["constant", "a", "b"], [*oracle.intercept_, *oracle.coef_[0]], strict=True)), abs=1e-3
    )


def test_the_metric_finds_the_direction_in_which_forgeries_stray():
    random, writers, genuine = np.random.default_rng(0), np.arange(800) % 20, np.arange(800) // 20 % 2 == 0
    noise = random.normal(0, 10, (800, 30))
    noise[~genuine, 0] *= 6
    noise[~genuine, 1] += 20
    values = torch.from_numpy(noise + random.normal(0, 50, (20, 30))[writers] * (np.arange(30) != 1))
    metric = Examples({"edges": values[:400]}, writers[:400], genuine[:400]).metric(np.arange(20))
    (projected,), leanings = metric.apply({"edges": torch.from_numpy(noise[400:]).float()})
    assert roc_auc_score(~genuine[400:], leanings) > 0.8
    plain, learnt = (roc_auc_score(~genuine[400:], np.linalg.norm(each, axis=1)) for each in (noise[400:], projected))
    assert learnt > plain + 0.03
