import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest

from sigtorch import SigtorchError
from sigtorch.extraction.work import Options
from sigtorch.launching.development import load_development
from sigtorch.launching.methods import make_method
from tests.plugins import NearestMean
from tests.scans import CPU

KEYS = {"features": "angle8", "references": 5}


@dataclass
class Learner(NearestMean):
    """Its threshold tells how many forgeries it was trained on."""

    threshold: float = 0

    def train(self, development):
        table, usable = development.features(np.flatnonzero(~development.genuine))
        return replace(self, threshold=len(table[usable]))


def writers_tested(result, repeat=0):
    scores = result.scores[0]
    return sorted(int(writer) for writer in set(scores["writer"][scores["repeat"] == repeat]))


@pytest.mark.parametrize(
    ("choice", "expected"), [("odd", [2, 4, 6]), ("even", [1, 3, 5]), (4, [4, 6]), ([2, "003"], [1, 4, 5, 6])]
)
def test_development_writers_train_and_are_not_tested(evaluate, choice, expected):
    result = evaluate(development=choice, classifier=Learner(), **KEYS)
    assert writers_tested(result) == expected
    assert {int(probe[:3]) for probe in result.scores[0]["probe"]} == set(expected)
    assert (result.rows[0]["threshold"], result.rows[0]["writers_left_out"]) == (4 * (6 - len(expected)), 0)


def test_a_share_follows_the_seed_and_folds_test_each_writer_once(evaluate):
    shares = [writers_tested(evaluate(development=0.5, seed=seed, **KEYS)) for seed in range(3)]
    assert [len(share) for share in shares] == [3, 3, 3]
    assert shares[0] != shares[1] or shares[0] != shares[2]
    folds = evaluate(development="3folds", classifier=Learner(), **KEYS)
    assert sorted(writer for fold in range(3) for writer in writers_tested(folds, fold)) == [1, 2, 3, 4, 5, 6]
    assert (folds.rows[0]["repeats"], folds.rows[0]["threshold"]) == (3, 16)


@pytest.fixture
def renamed(scans, tmp_path):
    """Two of the writers, under other names."""
    for old, new in (("001", "ann"), ("004", "bo")):
        shutil.copytree(scans / old, tmp_path / new)
    return tmp_path


def test_writers_of_the_training_set_are_known_by_their_scans(evaluate, renamed):
    result = evaluate(data={"train": renamed}, classifier=Learner(), **KEYS)
    assert (writers_tested(result), result.rows[0]["trained_on"]) == ([2, 3, 5, 6], renamed.name)
    assert any("2 of the 6 writers are not tested" in note for note in result.notes)
    (kept,) = evaluate(data={"train": renamed, "seen": "keep"}, classifier=Learner(), **KEYS).rows
    assert (kept["writers"], kept["writers_seen"]) == (6, 2)


def test_a_trained_method_remembers_whom_it_saw(evaluate, renamed):
    development = load_development([renamed], options=Options(backend=CPU))
    method = make_method(features="angle8", classifier=Learner()).train(development)
    assert writers_tested(evaluate(method=method, references=5)) == [2, 3, 5, 6]
    with pytest.raises(SigtorchError, match="Fewer than 2 writers"):
        evaluate(renamed, method=method, references=5)


@pytest.mark.parametrize("choice", [1.5, 0, "all", "9folds", [77], 5])
def test_an_impossible_choice_is_named(evaluate, choice):
    with pytest.raises(SigtorchError, match="development"):
        evaluate(development=choice, **KEYS)
