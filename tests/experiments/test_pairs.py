import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from sigtorch import SigtorchError
from sigtorch.data.decode import read_grey
from tests.plugins import Thumbnail
from tests.reference.models import eer
from tests.scans import features_of


def trials(result, row=0):
    return pd.DataFrame(result.scores[row])


def test_every_pair_is_scored_once_by_its_distance(evaluate, scans):
    result = evaluate(experiment="pairs", features=Thumbnail())
    (row,), pairs = result.rows, trials(result)
    assert (row["classifier"], row["genuine_tests"], row["skilled_tests"]) == ("distance", 6 * 66, 6 * 12 * 4)
    assert len({frozenset(pair) for pair in zip(pairs.reference, pairs.probe, strict=True)}) == len(pairs)
    assert ((pairs.reference.str[:3] != pairs.probe.str[:3]) == (pairs.kind == "random")).all()
    assert (pairs.probe.str.contains("forged") == (pairs.kind == "skilled")).all()
    for pair in pairs.sample(5, random_state=0).itertuples():
        first, second = features_of(Thumbnail(), [read_grey(scans / key) for key in (pair.reference, pair.probe)])
        assert pair.score == pytest.approx(-float((first - second).norm()), rel=1e-5)
    genuine, skilled = (pairs.score[pairs.kind == kind] for kind in ("genuine", "skilled"))
    assert row["eer_skilled_pct"] == pytest.approx(100 * eer(genuine, skilled))
    labels = [1] * len(genuine) + [0] * len(skilled)
    assert row["auc_skilled_pooled"] == pytest.approx(roc_auc_score(labels, np.r_[genuine, skilled]))


@pytest.mark.parametrize("development", [None, [1, 2]])
def test_no_coding_is_fitted_on_the_tested_scans(evaluate, development):
    def scores(**keys):
        pairs = trials(evaluate(experiment="pairs", features="global", development=development, **keys))
        return set(pairs[pairs.kind != "random"][["reference", "probe", "score"]].itertuples(index=False))

    assert scores(writers=2) < scores()


def test_a_list_of_pairs_is_a_data_set(evaluate, scans, tmp_path):
    lines = []
    for folder in sorted(scans.iterdir()):
        lines += [f"{folder}/genuine/00.png {folder}/genuine/0{index}.png 1" for index in (1, 2, 3)]
        lines += [f"{folder}/forged/12.png {folder}/genuine/00.png 0"]
    (tmp_path / "pairs.txt").write_text("\n".join([*lines, f"{scans}/001/genuine/00.png {scans}/002/genuine/00.png 0"]))
    result = evaluate(tmp_path / "pairs.txt", experiment="pairs", features="angle8")
    assert [result.rows[0][f"{kind}_tests"] for kind in ("genuine", "skilled", "random")] == [18, 6, 1]
    assert not trials(result).reference.str.contains("forged").any()
    with pytest.raises(SigtorchError, match="experiment=pairs"):
        evaluate(tmp_path / "pairs.txt")


def test_a_classifier_of_several_writers_is_refused(evaluate):
    with pytest.raises(SigtorchError, match="classifier=distance"):
        evaluate(experiment="pairs", features="grid", classifier="rbfnn")
