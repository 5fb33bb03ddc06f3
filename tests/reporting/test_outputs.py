import re
import shutil

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

from tests.reference.models import eer
from tests.scans import QUICK


def test_measures_can_be_recomputed_from_the_score_files(sweep, scans):
    run = sweep(f"data.root={scans}", "features=global", "protocol=holdout", "references=4", "scores=true")
    (row,) = run.rows
    comparisons = run.table(row["scores_file"])
    assert list(comparisons[0])[:6] == [
        "repeat",
        "bio_ref_subject_id",
        "probe_subject_id",
        "probe_key",
        "kind",
        "score",
    ]
    assert all((c["bio_ref_subject_id"] == c["probe_subject_id"]) == (c["kind"] == "genuine") for c in comparisons)

    def scores(kind, writer=None):
        return np.float32(
            [c["score"] for c in comparisons if c["kind"] == kind and writer in (None, c["bio_ref_subject_id"])]
        )

    probes = [
        [c for c in comparisons if c["probe_key"] == g["probe_key"]] for g in comparisons if g["kind"] == "genuine"
    ]
    expected = {
        "eer_random_pct": eer(scores("genuine"), scores("random")),
        "eer_skilled_pct": eer(scores("genuine"), scores("skilled")),
        "eer_skilled_user_pct": np.mean(
            [eer(scores("genuine", f"00{w}"), scores("skilled", f"00{w}")) for w in range(1, 7)]
        ),
        "far_pct": np.mean(scores("random") >= float(row["threshold"])),
        "frr_pct": np.mean(scores("genuine") < float(row["threshold"])),
        "far_skilled_pct": np.mean(scores("skilled") >= float(row["threshold"])),
        "rank1_pct": np.mean([max(probe, key=lambda c: float(c["score"]))["kind"] == "genuine" for probe in probes]),
    }
    assert {name: float(row[name]) / 100 for name in expected} == pytest.approx(expected)
    assert 0 < expected["eer_random_pct"] < 0.5
    assert len({c["probe_template_id"] for c in comparisons}) == len({c["probe_key"] for c in comparisons})
    for kind in ("genuine", "random", "skilled"):
        assert np.array_equal(
            np.loadtxt(run.out / row["scores_file"].replace(".csv", f"_{kind}.txt"), np.float32), scores(kind)
        )


@pytest.mark.draws
def test_tensorboard_has_a_run_a_cell_and_the_figures(sweep, scans):
    events = EventMultiplexer().AddRunsFromDirectory(str(sweep(f"data.root={scans}", "features=grid").out))
    events.Reload()
    runs = {name.split("/", 1)[1]: name for name in events.Runs()}
    assert set(runs) == {"figures", "tntn/grid rbfnn", "tata/grid rbfnn", "tnta/grid rbfnn"}
    assert {"roc_tata", "contact_sheet"} <= {tag.split("/")[1] for tag in events.Runs()[runs["figures"]]["images"]}
    first = min(events.Runs()[runs["tata/grid rbfnn"]]["scalars"])
    assert first.startswith("1 ROC: genuine accepted %, random forgeries (simulated frames)")
    roc = events.Scalars(runs["tata/grid rbfnn"], first)
    assert (np.diff([point.step for point in roc]) > 0).all()
    assert (np.diff([point.value for point in roc]) >= 0).all()
    assert roc[-1].value > 90


@pytest.mark.draws
def test_what_shows_signatures_is_the_owners_alone_and_is_never_a_scan(sweep, scans):
    out = sweep(f"data.root={scans}", *QUICK).out
    private = ["report.html", "figures/contact_sheet.png", "tensorboard/figures/events.out.tfevents.0.sigtorch"]
    assert {(out / name).stat().st_mode & 0o077 for name in private} == {0}
    assert {Image.open(path).text["Software"] for path in out.rglob("*.png")} == {"sigtorch"}
    report = (out / "report.html").read_text()
    assert report.index("<table") < report.index("Worst errors") < report.index("<h2>Figures")


@pytest.mark.draws
def test_names_stay_text(sweep, scans, tmp_path):
    shutil.copytree(scans, tmp_path, dirs_exist_ok=True)
    for old, new in {"001": "=1+1", "002": "<script>alert(1)", "003": 'a,"b" $x^{ [red]'}.items():
        (tmp_path / old).rename(tmp_path / new)
    (tmp_path / "<script>alert(1)/genuine/empty.png").touch()
    run = sweep(f"data.root={tmp_path}", *QUICK, "scores=true")
    names = {"'=1+1", "<script>alert(1)", 'a,"b" $x^{ [red]', "004", "005", "006"}
    assert {row["writer"] for row in run.table("writers.csv")} == names
    assert {row["bio_ref_subject_id"] for row in run.table(run.rows[0]["scores_file"])} == names
    report = (run.out / "report.html").read_text()
    assert "<script" not in report
    assert "&lt;script&gt;alert(1)/genuine/empty.png" in report
    assert set(re.findall(r'(?:src|href)="(\w+)', report)) == {"data"}


def test_paired_intervals_hold_the_difference(sweep, scans):
    run = sweep(f"data.root={scans}", "protocol=holdout", "references=4")
    first, second = run.rows[:2]
    pair = next(row for row in run.table("comparisons.csv") if row["measure"] == "eer_random_pct")
    assert float(pair["difference"]) == pytest.approx(float(first["eer_random_pct"]) - float(second["eer_random_pct"]))
    assert float(pair["low"]) <= float(pair["difference"]) <= float(pair["high"])
    assert float(first["eer_random_pct_low"]) < float(first["eer_random_pct"]) < float(first["eer_random_pct_high"])
