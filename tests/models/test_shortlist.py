import numpy as np
import pytest

from sigtorch.models.fusion import shortlist
from sigtorch.models.fusion.shortlist import UNLISTED, shortlisted_scores


def listed(true_scores, references=12, reach=0.5):
    """For one probe, whose outline is nearest to the first writer's, and so on."""
    true_scores = np.array(true_scores, float)
    squares, reaches = np.arange(len(true_scores), dtype=np.float32)[None], np.full(len(true_scores), reach)
    (found,) = shortlisted_scores(squares, reaches, references, lambda _, columns: true_scores[columns])
    matched = found > UNLISTED
    assert (found[matched] == true_scores[matched]).all() and (np.diff(found[~matched]) < 0).all()
    return np.flatnonzero(matched).tolist()


def test_a_clear_answer_takes_one_match_and_a_stranger_a_few():
    assert listed([5] + [-11] * 99) == [0]
    assert listed([-11] * 100) == [0, 1, 2, 3]


def test_the_list_goes_on_for_as_long_as_rivals_come_close():
    scores = np.full(100, -11.0)
    scores[[0, 1, 6, 16, 36]] = 5, -3, -2, -1, 1
    assert 36 in listed(scores, reach=1.5) and 99 not in listed(scores, reach=1.5)


def test_the_work_for_a_probe_does_not_grow_with_the_writers():
    assert listed([5] + [-11] * 99, reach=1e9) == listed([5] + [-11] * 9999, reach=1e9)
    assert len(listed([1] * 9999, reach=1e9)) == shortlist.LONGEST_LIST


def test_a_sweep_scores_every_genuine_claim_in_full_and_ranks_without_the_label(evaluate, monkeypatch):
    keys = {"method": "strokes", "references": 3}
    exact = evaluate(**keys)
    monkeypatch.setattr(shortlist, "LONGEST_LIST", 1)
    monkeypatch.setattr(shortlist, "REACH_POWER", 100)  # so the most variable writer is every probe's only match
    short = evaluate(**keys, fusion={"shortlist_above": 0})
    for kind in ("genuine", "skilled"):
        found, wanted = (run.scores[0]["score"][run.scores[0]["kind"] == kind] for run in (short, exact))
        assert found == pytest.approx(wanted, abs=1e-6)
    assert short.rows[0]["eer_unseen_pct"] <= exact.rows[0]["eer_unseen_pct"]
    assert short.rows[0]["rank1_pct"] < 90 < exact.rows[0]["rank1_pct"]
