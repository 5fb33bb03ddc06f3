import shutil

import numpy as np
import pytest
from PIL import Image

from tests.scans import QUICK, scan

DEMO = "data.synthetic.writers=4", "features=grid"


@pytest.mark.parametrize(
    ("protocol", "counts"), [("tntn", (16, 0, 9, 0)), ("tata", (16, 9, 9, 6)), ("tnta", (15, 0, 10, 15))]
)
def test_the_papers_counts(sweep, protocol, counts):
    run = sweep(*DEMO, f"protocol={protocol}", "scores=true")
    rows = [
        r
        for r in run.table(f"scores/grid_rbfnn_{protocol}_splits.csv")
        if (r["writer"], r["kind"]) == ("001", "genuine")
    ]
    found = [
        sum((r["split"], r["framed"]) == (side, framed) for r in rows) for side in ("train", "test") for framed in "01"
    ]
    assert tuple(found) == counts
    assert len({row["key"] for row in rows}) == len(rows)
    assert (run.rows[0]["frames"], int(run.rows[0]["random_tests"])) == ("recorded", 4 * 3 * sum(counts[2:]))


def test_the_papers_impostors_include_training_samples(sweep):
    (row,) = sweep(*DEMO, "protocol=tata", "impostors=all").rows
    assert (row["genuine_tests"], row["random_tests"]) == ("60", str(4 * 3 * 40))


def test_simulated_frames_are_one_partition_and_are_named(sweep, scans, capsys):
    run = sweep(f"data.root={scans}", "features=grid", "scores=true", "repeats=2")
    framed = [
        {
            row["key"]
            for row in run.table(f"scores/grid_rbfnn_{name}_splits.csv")
            if (row["repeat"], row["framed"]) == (repeat, "1")
        }
        for name in ("tata", "tnta")
        for repeat in "01"
    ]
    assert len(framed[0]) == 6 * (5 + 2)
    assert all(keys == framed[0] for keys in framed)
    assert {row["frames"] for row in run.rows} == {"simulated"}
    for text in (
        capsys.readouterr().out,
        *((run.out / f).read_text() for f in ("results.md", "results.tex", "report.html")),
    ):
        assert "simulated frames" in text


def test_names_of_files_and_writers_change_nothing(sweep, scans, tmp_path):
    for number, path in enumerate(sorted(scans.rglob("*.png"))):
        target = tmp_path / f"w{9 - int(path.parts[-3])}" / path.parent.name / f"{999 - number}.png"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    assert sweep(f"data.root={tmp_path}", *QUICK).measures == sweep(f"data.root={scans}", *QUICK).measures


def test_seeds_and_repeats_draw_other_splits(sweep, scans):
    runs = [sweep(f"data.root={scans}", *QUICK, f"seed={seed}", "repeats=2").rows[0] for seed in (0, 1)]
    assert runs[0]["threshold"] != runs[1]["threshold"]
    assert float(runs[0]["threshold_sd"]) > 0


def test_shuffled_labels_give_chance(sweep, tmp_path):
    for number, writer in enumerate(np.random.default_rng(0).permutation(240) % 10):
        (tmp_path / str(writer)).mkdir(exist_ok=True)
        Image.fromarray(scan(number // 24 + 1, number)).save(tmp_path / str(writer) / f"{number}.bmp")
    assert 40 < float(sweep(f"data.root={tmp_path}", *QUICK, "repeats=3").rows[0]["eer_random_pct"]) < 60


def test_a_writer_with_too_few_samples_is_left_out_and_named(sweep, scans, tmp_path, capsys):
    shutil.copytree(scans, tmp_path / "set")
    for path in sorted((tmp_path / "set/003/genuine").iterdir())[6:]:
        path.unlink()
    run = sweep(f"data.root={tmp_path}", *QUICK)
    assert (run.rows[0]["writers"], run.record["writers_left_out"]) == ("5", {"holdout": ["003"]})
    assert "too few samples: writer 003" in capsys.readouterr().out


def test_given_follows_the_manifest_and_reports_simple_forgeries_apart(sweep, scans, tmp_path):
    lines = ["path,writer,kind,split"]
    for path in sorted(scans.rglob("*.png")):
        number = int(path.stem)
        kind = "genuine" if number < 12 else "simple" if number == 12 else "skilled"
        lines.append(f"{path},{path.parts[-3]},{kind},{'train' if number in (0, 1, 2, 15) else 'test'}")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    run = sweep(f"data.root={tmp_path}", "features=grid", "protocol=given", "scores=true")
    trained = {row["key"][-6:] for row in run.table("scores/grid_rbfnn_given_splits.csv") if row["split"] == "train"}
    assert trained == {"00.png", "01.png", "02.png"}
    assert [run.rows[0][f"{kind}_tests"] for kind in ("genuine", "skilled", "simple")] == ["54", "12", "6"]
    assert run.rows[0]["eer_simple_pct"]


def test_a_set_signed_all_in_boxes_runs_the_protocol_that_it_can(evaluate, scans, tmp_path):
    lines = [f"{path},{path.parts[-3]},yes" for path in sorted(scans.glob("*/genuine/*"))]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,writer,framed", *lines]))
    result = evaluate(tmp_path, features="grid")
    assert [(row["protocol"], row["frames"]) for row in result.rows] == [("tata", "recorded")]
    assert sum("Too few samples for protocol tn" in note for note in result.notes) == 2
