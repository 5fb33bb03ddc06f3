"""Model files: both formats, damage, plug-ins, privacy, and features that a later release computes otherwise."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sigtorch import Bank, SigtorchError
from sigtorch.enrolment import container
from sigtorch.enrolment.answers import LeftOutWarning
from sigtorch.features.angle import AngleFeatures
from sigtorch.models.fusion import Fusion
from tests.enrolment.drawn import METHODS, references, scan
from tests.plugins import NearestMean, Thumbnail

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLUGINS = Thumbnail, NearestMean


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bank.sig"


def test_a_saved_model_can_lose_and_gain_a_writer(any_bank, path):
    any_bank.without("3").save(path)
    loaded = Bank.load(path, plugins=PLUGINS)
    assert loaded.writers == container.read_writers(path) == {"1": 5, "2": 5, "4": 5}
    with pytest.warns(LeftOutWarning, match="5 scan"):
        assert loaded.adding(references(3, 4)).identify(scan(3, 20)) == any_bank.identify(scan(3, 20))
    with pytest.raises(SigtorchError, match="already enrolled for writer 1"):
        loaded.adding({"9": [scan(1, 0)]})
    with pytest.raises(SigtorchError, match="exists"):
        loaded.save(path)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("method", METHODS)
def test_a_released_format_still_opens_and_scores_as_it_did(version, method):
    expected = json.loads((FIXTURES / f"format{version}.json").read_text())[method]
    loaded = Bank.load(FIXTURES / f"format{version}_{method}.sig")
    assert (loaded.writers, loaded.threshold) == ({"1": 3, "2": 3}, expected["threshold"])
    verdicts = [loaded.verify(writer, FIXTURES / "synthetic_probe.png") for writer in "12"]
    assert [verdict.score for verdict in verdicts] == pytest.approx(expected["scores"], rel=1e-3, abs=1e-3)
    assert list(map(bool, verdicts)) == [score >= expected["threshold"] for score in expected["scores"]]


@pytest.mark.parametrize("method", METHODS)
def test_format_1_can_be_saved_and_added_to(method, path):
    old = Bank.load(FIXTURES / f"format1_{method}.sig")
    assert container.read_writers(FIXTURES / f"format1_{method}.sig") == old.writers
    old.save(path)
    assert Bank.load(path).identify(scan(1, 20)) == old.identify(scan(1, 20))
    grown = old.adding({"1": [scan(1, 9)], **references(3)})
    grown.save(path, overwrite=True)
    loaded = Bank.load(path)
    assert (loaded.writers, loaded.notes) == ({"1": 4, "2": 3, "3": 5}, [])
    assert loaded.identify(scan(3, 20)) == grown.identify(scan(3, 20))
    assert loaded.identify(scan(3, 20)).candidates[0].writer == "3"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-9],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b.replace(b"0.", b"1.", 1),
    ],
)
def test_a_damaged_file_is_named(path, version, damage):
    path.write_bytes(damage((FIXTURES / f"format{version}_strokes.sig").read_bytes()))
    with pytest.raises(SigtorchError, match=r"bank\.sig is damaged"):
        Bank.load(path)


def test_a_large_model_opens_only_the_claimed_writer_and_keeps_damage_visible(bank, path, monkeypatch):
    monkeypatch.setattr(container, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(Fusion, "cohort_writers", 0)  # or it would open those too
    bank.save(path)
    content = bytearray(path.read_bytes())
    content[content.index(load_file(path)["1.details"].tobytes()) + 5000] ^= 1
    path.write_bytes(content)
    Bank.load(path).adding(references(5)).without("3").save(path, overwrite=True)
    loaded = Bank.load(path)
    assert loaded.verify("1", scan(1, 20)) == bank.verify("1", scan(1, 20))
    with pytest.raises(SigtorchError, match=r"bank\.sig is damaged"):
        loaded.verify("2", scan(2, 20))


def test_a_newer_file_asks_for_an_upgrade(bank, path):
    bank.save(path)
    with safe_open(path, "numpy") as file:
        save_file(load_file(path), path.with_name("new.sig"), file.metadata() | {"version": "3"})
    with pytest.raises(SigtorchError, match="Upgrade sigtorch"):
        Bank.load(path.with_name("new.sig"))


def test_features_that_have_changed_are_recomputed_from_the_ink(path, monkeypatch):
    Bank.enrol(references(1, 2, 3), method="fannas").save(path)
    today = AngleFeatures.__call__
    monkeypatch.setattr(AngleFeatures, "__call__", lambda self, batch: today(self, batch).flatten(1)[:, ::3] ** 2)
    expected = Bank.enrol(references(1, 2, 3), method="fannas").identify(scan(2, 20))
    loaded = Bank.load(path)
    assert "recomputed" in loaded.notes[0]
    assert loaded.identify(scan(2, 20)).candidates == expected.candidates
    loaded.save(path, overwrite=True)
    assert (Bank.load(path).notes, Bank.load(path).identify(scan(2, 20)).candidates) == ([], expected.candidates)


def test_a_plug_in_must_be_named_and_must_not_have_changed(path, monkeypatch):
    Bank.enrol(references(1, 2), features=Thumbnail(), classifier=NearestMean()).save(path)
    with pytest.raises(SigtorchError, match="needs the plug-in Thumbnail"):
        Bank.load(path)
    assert Bank.load(path, plugins=["tests.plugins.Thumbnail", NearestMean()]).identify(scan(1, 20)).candidates
    with pytest.raises(SigtorchError, match="Thumbnail gives other features"):
        Bank.load(path, plugins=[Thumbnail(9), NearestMean])
    today = Thumbnail.__call__
    monkeypatch.setattr(Thumbnail, "__call__", lambda self, batch: today(self, batch).flip(1))
    with pytest.raises(SigtorchError, match="Thumbnail gives other features"):
        Bank.load(path, plugins=PLUGINS)


def test_a_model_is_its_owners_alone_and_a_removed_writer_is_gone(path, monkeypatch):
    bank = Bank.enrol({"ann": references(1)["1"], "zebedee": references(2)["2"]})
    bank.save(path)
    path.chmod(0o644)
    theirs = load_file(path)["1.details"].tobytes()[2000:2200]
    with monkeypatch.context() as killed:  # the save stops, and so does its tidying up
        killed.setattr(os, "replace", lambda *paths: None)
        killed.setattr(Path, "unlink", lambda self: None)
        bank.save(path, overwrite=True)
    assert [file.stat().st_mode & 0o777 for file in path.parent.glob(".*")] == [0o600]
    Bank.load(path).without("zebedee").save(path, overwrite=True)
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)
    assert theirs not in path.read_bytes()
    assert b"zebedee" not in path.read_bytes()


def test_commands_import_only_what_they_need(bank, path):
    bank.save(path)
    program = f"""
import sys
from sigtorch.cli import main
main(["writers", "--model", {str(path)!r}])
assert "torch" not in sys.modules
main(["verify", "--model", {str(path)!r}, "--writer", "1", {str(FIXTURES / "synthetic_probe.png")!r}])
assert not {{"hydra", "kornia", "torchvision", "matplotlib", "rich"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=FIXTURES.parents[1])
