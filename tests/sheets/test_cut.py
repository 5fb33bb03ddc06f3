import csv

import numpy as np
import pytest
from PIL import Image

from sigtorch.cli import main
from sigtorch.data.files import scan_files
from sigtorch.data.load import load_dataset
from tests.sheets.drawn import Drawn


@pytest.fixture(scope="module")
def plain():
    return Image.fromarray(Drawn(rows=3, empty=((3, 2),), height=700).draw()[0])


@pytest.fixture(scope="module")
def register():
    return Image.fromarray(Drawn(rows=5, labels="numbers", height=800).draw()[0])


@pytest.fixture
def cut(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(sheets, *options, out="set"):
        for name, image in sheets.items():
            image.save(name)
        assert main(["cut", *sheets, "--out", out, *options]) == 0
        with open(f"{out}/manifest.csv") as file:
            return list(csv.DictReader(file))

    return run


@pytest.fixture
def refused(cut, capsys):
    def run(*arguments, **options):
        with pytest.raises(SystemExit, match="2"):
            cut(*arguments, **options)
        return capsys.readouterr().err

    return run


def test_sheets_become_a_private_data_set(tmp_path, cut, plain):
    cut({"ann_G1.png": plain, "ann_F1.png": plain, "bo_G1.png": plain}, "--pattern", "{writer}_{kind}{#}")
    dataset = load_dataset("set")
    assert dataset.found == {"writers": 2, "genuine": 10, "forged": 5}
    assert all(sample.framed for sample in dataset.samples)
    assert len(list((tmp_path / "set" / "sheets").iterdir())) == 3
    assert sorted(scan_files(tmp_path / "set")) == sorted(sample.source.path for sample in dataset.samples)
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "set").rglob("*"))


@pytest.mark.parametrize(("angle", "options"), [(90, ()), (270, ()), (180, ("--turn", "180"))])
def test_a_turned_register_gives_a_writer_a_row(cut, register, angle, options):
    rows = cut({"a.png": register.rotate(angle, expand=True)}, *options)
    assert [row["writer"] for row in rows] == [f"a-row0{row}" for row in range(1, 6) for _ in "12"]
    x, y, width, height = map(int, rows[0]["box_on_sheet"].split())
    assert np.array_equal(Image.open(f"set/{rows[0]['path']}"), register.crop((x, y, x + width, y + height)))


def test_a_column_can_be_a_writer_and_a_row_skipped(cut, plain):
    rows = cut({"a.png": plain}, "--writer", "column", "--skip-row", "1")
    assert [(row["writer"], row["row"]) for row in rows] == [
        ("a-column01", "2"),
        ("a-column02", "2"),
        ("a-column01", "3"),
    ]


def test_each_page_is_a_sheet(tmp_path, monkeypatch, plain):
    monkeypatch.chdir(tmp_path)
    plain.save("a.pdf", save_all=True, append_images=[Image.new("L", plain.size, 255), plain])
    main(["cut", "a.pdf", "--out", "set"])
    assert {sample.writer for sample in load_dataset("set").samples} == {"a-page1", "a-page3"}


@pytest.mark.parametrize("name", ["Manifest.csv", "sheets/a.png", "signatures/a/r02c01.png"])
def test_nothing_is_overwritten(tmp_path, refused, plain, name):
    (tmp_path / "set" / name).parent.mkdir(parents=True)
    (tmp_path / "set" / name).write_text("mine")
    assert "never overwritten" in refused({"a.png": plain})
    assert [path.read_text() for path in (tmp_path / "set").rglob("*.*")] == ["mine"]


def test_doubts_are_refused_and_leave_nothing(tmp_path, refused, plain):
    assert "--kind" in refused({"a.png": plain, "a forged.png": plain})
    assert "does not fit" in refused({"a.png": plain}, "--pattern", "{writer}_{#}")
    assert "--turn" in refused({"a.png": Image.fromarray(Drawn(rows=5, height=700).draw()[0].T)}, "--writer", "row")
    assert "No signature" in refused({"a.png": Image.new("L", plain.size, 255)})
    assert not (tmp_path / "set").exists()
