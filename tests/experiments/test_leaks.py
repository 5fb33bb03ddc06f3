import shutil

import numpy as np
import pytest
from PIL import Image

from tests.degraded import margins
from tests.scans import scan

SKILLED = "experiment=skilled", "references=5", "reference_curve=[]"


def test_paper_format_and_margins_do_not_make_a_forgery(sweep, evaluate, tmp_path):
    for writer in range(1, 9):
        for index in range(24):
            folder = tmp_path / str(writer) / ("forged" if index % 2 else "genuine")
            folder.mkdir(parents=True, exist_ok=True)
            if index % 2:
                margins(Image.fromarray((scan(writer, index) * 0.8).round().astype(np.uint8)), 60).convert("RGB").save(
                    folder / f"{index}.bmp"
                )
            else:
                Image.fromarray(scan(writer, index)).save(folder / f"{index}.png", compress_level=1)
    run = sweep(*SKILLED, f"data.root={tmp_path}", "repeats=3")
    assert [float(row["eer_skilled_pct"]) for row in run.rows] == pytest.approx([50, 50], abs=8)
    assert {cue["name"] for cue in run.record["trivia"] if cue["leaks"]} >= {
        "paper level",
        "canvas width",
        "image mode",
    }
    (trained,) = evaluate(tmp_path, experiment="pairs", method="strokes", development=0.5).rows
    assert (trained["trained_on"], trained["eer_skilled_pct"]) == (tmp_path.name, pytest.approx(50, abs=10))


@pytest.mark.parametrize("cell", [SKILLED, ("features=global+grid", "protocol=tata")], ids=["skilled", "tata"])
def test_removing_the_forgeries_changes_no_genuine_score_and_no_threshold(sweep, scans, tmp_path, cell):
    shutil.copytree(scans, tmp_path / "set", ignore=shutil.ignore_patterns("forged"))
    full, bare = (sweep(*cell, f"data.root={root}", "repeats=2", "scores=true") for root in (scans, tmp_path / "set"))
    for with_them, without in zip(full.rows, bare.rows, strict=True):
        assert (with_them["threshold"], without["eer_skilled_pct"]) == (without["threshold"], "")
        assert [row for row in full.table(with_them["scores_file"]) if row["kind"] != "skilled"] == bare.table(
            without["scores_file"]
        )


@pytest.mark.parametrize("cell", [SKILLED, ("features=global+grid",)], ids=["skilled", "rbfnn"])
def test_nothing_is_fitted_on_test_samples(sweep, scans, tmp_path, cell):
    def scores(last):
        paths = [path for path in sorted(scans.glob("*/genuine/*")) if int(path.stem) <= last]
        lines = [f"{path},{path.parts[-3]},{'train' if int(path.stem) < 5 else 'test'}" for path in paths]
        (tmp_path / "manifest.csv").write_text("\n".join(["path,writer,split", *lines]))
        run = sweep(*cell, f"data.root={tmp_path}", "protocol=given", "repeats=1", "scores=true")
        return {(row["threshold"], *score.values()) for row in run.rows for score in run.table(row["scores_file"])}

    assert scores(6) < scores(11)
