import shutil

import pytest
from PIL import Image

from tests.scans import QUICK


@pytest.fixture
def folder(scans, tmp_path):
    return shutil.copytree(scans, tmp_path / "set")


def test_copies_count_once_unless_kept(sweep, scans, folder):
    Image.open(folder / "001/genuine/00.png").convert("RGB").save(folder / "001/genuine/again.bmp")
    dropped, kept = (sweep(f"data.root={folder}", *QUICK, f"data.duplicates={fate}") for fate in ("drop", "keep"))
    assert dropped.measures == sweep(f"data.root={scans}", *QUICK).measures
    assert (dropped.record["duplicates"], dropped.record["found"]["genuine"]) == (1, 73)
    assert (kept.rows[0]["genuine_tests"], kept.rows[0]["duplicates"]) == ("37", "kept")
    assert "duplicates kept" in (kept.out / "results.md").read_text()


def test_the_same_pixels_under_two_labels_are_left_out(sweep, folder):
    shutil.copy(folder / "001/genuine/00.png", folder / "002/genuine/x.png")
    shutil.copy(folder / "003/genuine/00.png", folder / "003/forged/x.png")
    run = sweep(f"data.root={folder}", *QUICK)
    listed = {file["file"] for file in run.record["skipped"]}
    assert listed == {"001/genuine/00.png", "002/genuine/x.png", "003/genuine/00.png", "003/forged/x.png"}
    assert (run.rows[0]["genuine_tests"], run.rows[0]["skilled_tests"], run.rows[0]["fta_pct"]) == ("34", "24", "0")


def test_bad_files_are_skipped_named_and_counted(sweep, scans, folder, capsys):
    (folder / "001/genuine/empty.png").touch()
    (folder / "002/genuine/cut.png").write_bytes((folder / "002/genuine/00.png").read_bytes()[:900])
    for name, level in (("white", 255), ("black", 0)):
        Image.new("L", (300, 200), level).save(folder / f"003/forged/{name}.png")
    run = sweep(f"data.root={folder}", *QUICK)
    shown = capsys.readouterr().out
    assert len(run.record["skipped"]) == 4
    assert all(f"{file['file']}: {file['reason']}" in shown for file in run.record["skipped"])
    assert run.rows[0]["fta_pct"] == "4"
    assert run.measures == sweep(f"data.root={scans}", *QUICK).measures


def test_too_many_failures_stop_the_run(refusal, folder):
    for path in folder.glob("*/forged/*"):
        path.write_bytes(b"")
    assert "24 of 96 files are unusable" in refusal(f"data.root={folder}", *QUICK)


def test_a_jpeg_beside_each_png_changes_no_result(sweep, scans, folder):
    for path in list(folder.rglob("*.png")):
        Image.open(path).save(path.with_name(f"0{path.stem}.jpg"), quality=80)
    twinned = sweep(f"data.root={folder}", *QUICK)
    assert twinned.measures == sweep(f"data.root={scans}", *QUICK).measures
    assert twinned.record["duplicates"] == 96
