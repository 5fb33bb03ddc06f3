import stat

import numpy as np
import pytest
from PIL import Image

from sigtorch.cli import main
from sigtorch.imaging.ink import find_ink
from sigtorch.reporting.stages import REMOVED
from tests.imaging.drawn_forms import blank, box, page, printed


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    boxed = Image.fromarray(printed(page(), box(page().shape)))
    boxed.save("boxed.png")
    Image.fromarray(blank(300, 400)).save("two.tif", save_all=True, append_images=[boxed.copy()])

    def run(*arguments):
        try:
            status = main(["inspect", *arguments, "--device", "cpu"])
        except SystemExit as stop:
            status = stop.code
        return status, "".join(capsys.readouterr())

    return run


def test_it_prints_the_box_on_the_page_and_shows_what_was_removed(inspect, tmp_path):
    status, output = inspect("two.tif", "--page", "2", "--box", "20,30,600,400")
    assert status == 0
    assert "Signature at {},{},{},{} ".format(*find_ink(page()).box) in output
    picture = Image.open("two.stages.png")
    assert (abs(np.asarray(picture, int) - REMOVED).max(2) < 30).sum() > 1000
    assert picture.info["Software"] == "sigtorch"
    assert stat.S_IMODE((tmp_path / "two.stages.png").stat().st_mode) == 0o600


def test_a_refused_scan_is_drawn_with_its_reason_over_an_earlier_picture(inspect, tmp_path):
    for page_box in ("0,0,300,200", "0,0,200,200"):
        status, output = inspect("two.tif", "--page", "1", "--box", page_box)
        assert status == 2
        assert "two.tif: blank" in output
    assert (tmp_path / "two.stages.png").exists()


@pytest.mark.parametrize("name", ["bank.sig", "boxed.png", "two.tif"])
def test_it_overwrites_no_model_and_no_scan(inspect, tmp_path, name):
    (tmp_path / "bank.sig").write_bytes(b"a model")
    before = (tmp_path / name).read_bytes()
    status, output = inspect("two.tif", "--page", "1", "--out", name)
    assert status == 2
    assert f"{name} exists" in output
    assert (tmp_path / name).read_bytes() == before
