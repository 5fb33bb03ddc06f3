"""`sigtorch.evaluate`, and users' own parts in it."""

import hydra
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import LinearSVC, OneClassSVM

import sigtorch
from sigtorch import SigtorchError
from tests.plugins import NearestMean, Perceptron, Thumbnail
from tests.reference.models import eer


def test_rows_and_scores_are_the_sweeps(sweep, evaluate, scans):
    run = sweep(f"data.root={scans}", "features=global+grid", "protocol=holdout", "references=5", "scores=true")
    result = evaluate(features="global+grid", references=5)
    written = pd.read_csv(run.out / "results.csv")
    assert list(result.rows[0]) == list(written)
    numbers = written.dropna(axis=1).select_dtypes("number")
    np.testing.assert_allclose(pd.DataFrame(result.rows)[list(numbers)], numbers, rtol=1e-7)
    trials = pd.read_csv(run.out / written.scores_file[0], dtype={"bio_ref_subject_id": str, "score": np.float32})
    theirs = zip(trials.bio_ref_subject_id, trials.probe_key, trials.kind, trials.score, strict=True)
    assert set(theirs) == set(pd.DataFrame(result.scores[0]).drop(columns="repeat").itertuples(index=False))
    curves = pd.DataFrame(result.curves[0])
    assert curves.far_pct.is_monotonic_increasing
    assert curves.frr_skilled_pct.is_monotonic_decreasing


def test_it_writes_and_prints_nothing_unless_asked(scans, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    with hydra.initialize(version_base=None):  # the caller's own Hydra
        first = sigtorch.evaluate(scans, features="angle8", references=5)
        assert hydra.compose(overrides=["+a=1"]).a == 1
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == (threads, state.tolist())
    again = sigtorch.evaluate(scans, features="angle8", references=5, out=tmp_path / "run")
    assert pd.DataFrame(again.rows).equals(pd.DataFrame(first.rows))
    assert (tmp_path / "run/report.html").exists()


def test_mine_beside_yours_on_the_same_splits(evaluate, tmp_path):
    keys = {"experiment": "skilled", "references": 5, "repeats": 2, "reference_curve": []}
    result = evaluate(features=Thumbnail(), classifier=NearestMean(), beside=True, out=tmp_path, **keys)
    assert [row["features"] for row in result.rows] == ["strokes", "global+grid", "Thumbnail"]
    assert len({(*scores["probe"], *scores["writer"]) for scores in result.scores}) == 1
    compared = pd.read_csv(tmp_path / "comparisons.csv")
    assert compared[compared.second.str.contains("NearestMean")].low.notna().any()


def test_two_objects_of_one_class_keep_their_own_features(evaluate):
    both = evaluate(features=[Thumbnail(4), Thumbnail(8)], classifier="distance", references=5)
    small, large = (evaluate(features=Thumbnail(size), classifier="distance", references=1) for size in (4, 8))
    assert both.rows[0]["features"] == "Thumbnail1+Thumbnail2"
    assert not np.array_equal(small.scores[0]["score"], large.scores[0]["score"])


@pytest.mark.parametrize("writers", [2, "all"])
@pytest.mark.parametrize("classifier", [LinearSVC(), RandomForestClassifier(10)], ids=repr)
def test_scikit_learn_needs_no_wrapper(evaluate, classifier, writers):
    runs = [evaluate(features=Thumbnail(), classifier=classifier, references=6, writers=writers) for _ in range(2)]
    assert runs[0].rows[0]["rank1_pct"] > 75
    assert np.array_equal(runs[0].scores[0]["score"], runs[1].scores[0]["score"])
    assert not hasattr(classifier, "classes_")


def test_a_network_that_trains_repeats_and_is_scored_in_evaluation_mode(evaluate):
    def scores(**keys):
        found = evaluate(features=Thumbnail(), classifier=Perceptron(), references=5, **keys).scores[0]
        return dict(zip(zip(found["probe"], found["writer"], strict=True), found["score"], strict=True))

    first, fewer = scores(), scores(tests=2)
    assert scores() == first
    assert fewer == pytest.approx({trial: first[trial] for trial in fewer}, abs=1e-5)


class Crashes:
    def fit(self, features, writers):
        return features @ features


class ReturnsNothing:
    def fit(self, features, writers):
        pass


class Transposed(NearestMean):
    def score(self, features):
        return super().score(features).T


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"classifier": Crashes()}, r"classifier Crashes: RuntimeError: .*test_evaluate.py, line \d+\)$"),
        ({"classifier": ReturnsNothing()}, "fit must return a model"),
        ({"classifier": Transposed()}, r"Transposed must give finite scores of shape \(24, 6\); got \(6, 24\)"),
        ({"classifier": OneClassSVM()}, "must be a classifier with decision_function"),
        ({"classifier": NearestMean}, "an object with a fit method"),
        ({"features": Thumbnail}, "must be callable"),
        ({"features": "gird"}, "features/gird"),
        ({"refrences": 3}, "Did you mean references"),
        ({"data": {"duplicate": "keep"}}, "Did you mean data.duplicates"),
    ],
)
def test_a_mistake_is_a_short_message(evaluate, keys, message):
    with pytest.raises(SigtorchError, match=message):
        evaluate(**{"features": "angle8", "references": 5} | keys)


def test_the_threshold_and_unseen_impostors_are_what_refits_by_hand_give(tmp_path):
    """On embeddings, with a classifier that records what it is fitted on."""
    random, writers = np.random.default_rng(0), np.repeat(range(8), 10)
    features = np.float32(random.normal(size=(8, 4))[writers] + random.normal(size=(80, 4)))
    np.savez(tmp_path / "own.npz", features=features, y=writers, yforg=0 * writers)
    fitted = []

    class Recording(NearestMean):
        def fit(self, rows, labels):
            fitted.append({int((features == row).all(1).argmax()) for row in rows.numpy()})
            return super().fit(rows, labels)

    def trials(references, probes):
        known = np.unique(writers[list(references)])
        means = np.stack([features[[r for r in references if writers[r] == writer]].mean(0) for writer in known])
        scores = -np.linalg.norm(features[probes, None] - means, axis=2)
        own = writers[probes, None] == known
        return scores[own], scores[~own]

    (row,) = sigtorch.evaluate(tmp_path / "own.npz", classifier=Recording(), references=5).rows
    references, *folds, fewer = fitted
    assert sorted(sample for fold in folds for sample in references - fold) == sorted(references)
    genuine, impostors = map(np.concatenate, zip(*(trials(f, list(references - f)) for f in folds), strict=True))
    assert (genuine < row["threshold"]).mean() == pytest.approx((impostors >= row["threshold"]).mean(), abs=1 / 40)

    tests = np.setdiff1d(range(80), list(references))
    known = np.isin(writers[tests], writers[list(fewer)])
    genuine, strangers = trials(fewer, tests[known])[0], trials(fewer, tests[~known])[1]
    assert (len(fewer), len(strangers)) == (6 * 5, 2 * 5 * 6)
    assert row["far_unseen_pct"] == pytest.approx(100 * (strangers >= row["threshold"]).mean())
    assert row["eer_unseen_pct"] == pytest.approx(100 * eer(genuine, strangers))
