import numpy as np
import pytest

from sigtorch import SigtorchError
from sigtorch.imaging.conditions import Tilt
from tests.plugins import NearestMean, Thumbnail

KEYS = {"experiment": "robustness", "features": Thumbnail(), "classifier": NearestMean(), "tests": 3, "forgeries": 2}


def test_only_the_probes_change_unless_both_sides_are_asked_for(evaluate):
    result = evaluate(conditions=["tilt:15", "tilt:15:both"], **KEYS)
    plain, tilted, both = result.rows
    assert [row["condition"] for row in result.rows] == ["plain", "tilt", "tilt on both sides"]
    assert len({tuple(scores["probe"]) for scores in result.scores}) == 1
    assert (plain["genuine_tests"], plain["skilled_tests"], tilted["strength"]) == (18, 12, 15)
    assert plain["threshold"] == tilted["threshold"] != both["threshold"]
    assert tilted["genuine_accepted_pct"] < min(plain["genuine_accepted_pct"], both["genuine_accepted_pct"])


def test_a_probe_with_no_signature_left_is_rejected(evaluate, monkeypatch):
    monkeypatch.setattr(Tilt, "__call__", lambda self, inks, *_: [None] * len(inks))
    _, lost = evaluate(conditions=["tilt:5"], cache=False, **KEYS).rows
    assert (lost["frr_pct"], lost["far_skilled_pct"], lost["refused_tests"]) == (100, 0, 30)


def test_a_simulated_frame_changes_the_framed_scans_alone(evaluate):
    def scores(smallest):
        return evaluate(
            features="angle8", classifier="distance", protocol="tnta", frames={"smallest": smallest}
        ).scores[0]

    squeezed, kept = scores(0.7), scores(1)
    changed = set(squeezed["probe"][~np.isclose(squeezed["score"], kept["score"])])
    assert 6 * 5 < len(changed) <= 6 * (5 + 2)


@pytest.mark.parametrize("conditions", [["smudge"], ["tilt:much"], ["tilt:400"]])
def test_an_unknown_condition_is_named(evaluate, conditions):
    with pytest.raises(SigtorchError, match=r"condition|tilt"):
        evaluate(conditions=conditions, **KEYS)
