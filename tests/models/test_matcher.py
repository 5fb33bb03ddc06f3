import numpy as np
import pytest
import torch
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.models import stroke_distance
from sigtorch.models.matcher import Matcher
from sigtorch.models.ridge import held_out_scores, ridge_factor, ridge_weights
from sigtorch.models.style import StyleModel
from tests.scans import features_of, scan

UPRIGHT = StrokeFeatures(upright=True)
WRITERS = torch.tensor([0, 0, 0, 0, 1, 1, 2])


@pytest.fixture(scope="module")
def references():
    return features_of(UPRIGHT, [scan(writer + 1, index) for index, writer in enumerate(WRITERS.tolist())])


@pytest.fixture(scope="module")
def probes():
    return features_of(UPRIGHT, [scan(writer, 20) for writer in (1, 2, 3, 4)])


def test_any_number_of_references_identifies_its_writer(references, probes):
    scores = Matcher().fit(references, WRITERS).score(probes)
    assert scores[:3].argmax(1).tolist() == [0, 1, 2]
    assert scores[3].max() < Matcher.threshold < scores[0, 0]


def test_a_claim_scores_as_in_the_matrix_whatever_the_other_probes(references, probes):
    model, claims = Matcher().fit(references, WRITERS), torch.tensor([0, 1, 0, 2])
    alone = torch.cat(
        [model.score_claims(probe[None], claim[None]) for probe, claim in zip(probes, claims, strict=True)]
    )
    torch.testing.assert_close(alone, model.score(probes)[range(4), claims], rtol=0, atol=1e-12)


def test_remembered_pairs_are_not_matched_again_and_change_nothing(references, probes, monkeypatch):
    expected = Matcher().fit(references, WRITERS).score(probes)
    assert torch.equal(Matcher(remember_pairs=25).fit(references, WRITERS).score(probes), expected)
    matcher = Matcher(remember_pairs=1000)
    matcher.fit(references, WRITERS).score(probes)
    monkeypatch.setattr(stroke_distance, "match", None)
    assert torch.equal(matcher.fit(references, WRITERS).score(probes), expected)


def test_held_out_scores_are_scikit_learns_refits():
    rows, writers = np.random.default_rng(0).normal(size=(12, 5)), np.arange(12) % 3
    factor = ridge_factor(torch.from_numpy(rbf_kernel(rows, gamma=0.2)), 0.01)
    labels, ridge = torch.from_numpy(writers), KernelRidge(kernel="rbf", gamma=0.2, alpha=0.01)
    refits = cross_val_predict(ridge, rows, np.eye(3)[writers], cv=LeaveOneOut())
    assert held_out_scores(factor, ridge_weights(factor, labels), labels) == pytest.approx(refits[range(12), writers])


def test_style_counts_against_other_writers_only(references, probes):
    shortfall = StyleModel(references, WRITERS).shortfall(probes)
    assert shortfall[0, 0] < 0.1 < 0.3 < shortfall[1, 0]
    assert shortfall[2, 2] == pytest.approx(0, abs=1e-9)  # one reference sets no expectation


def test_style_is_ignored_for_a_scan_unlike_every_reference():
    known = features_of(UPRIGHT, [scan(1 + index % 2, index) for index in range(12)])
    enlarged = features_of(UPRIGHT, [scan(1, 20).repeat(4, 0).repeat(4, 1)])
    assert not StyleModel(known, torch.arange(12) % 2).shortfall(enlarged).any()


def test_style_never_raises_a_lone_writers_scores(references, probes):
    with_style, without = (Matcher(style_weight=w).fit(references[:4], WRITERS[:4]).score(probes) for w in (0.5, 0))
    assert (with_style <= without).all()


def test_features_that_can_be_turned_are_refused():
    with pytest.raises(SigtorchError, match="upright=true"):
        Matcher().fit(features_of(StrokeFeatures(upright=False), [scan()]), WRITERS[:1])
