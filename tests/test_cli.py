import json
import shutil

import pytest
from PIL import Image

from sigtorch.cli import main
from tests.scans import scan


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for writer in (1, 2, 9):
        Image.fromarray(scan(writer, 20)).save(f"{writer}.png")

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_verify_and_identify(command, scans):
    assert command("enrol", scans, "--model", "bank.sig")[1].startswith("bank.sig: 6 writer(s), 72 references")
    verify = "verify", "--model", "bank.sig", "--writer"
    assert command(*verify, "001", "1.png")[0] == 0
    status, out, _ = command(*verify, "001", "1.png", "2.png", "--json")
    assert (status, [(v["file"], v["accepted"]) for v in json.loads(out)]) == (1, [("1.png", True), ("2.png", False)])
    assert all((v["score"] >= v["threshold"]) == v["accepted"] for v in json.loads(out))
    status, out, err = command(*verify, "001", "1.png", "missing.png")
    assert (status, "1.png: accept" in out, "missing.png: cannot be read" in err) == (2, True, True)
    assert command(*verify, "1", "1.png")[::2] == (
        2,
        "error: Writer 1 is not enrolled. The model has: 001, 002, 003, 004, 005, 006\n",
    )
    assert [
        i["writer"] for i in json.loads(command("identify", "--model", "bank.sig", "2.png", "9.png", "--json")[1])
    ] == ["002", None]
    assert "9.png: unknown" in command("identify", "--model", "bank.sig", "9.png")[1]


def test_editing_a_model(command, scans, tmp_path):
    shutil.copytree(scans / "001", tmp_path / "alice")
    assert command("enrol", "alice", "--model", "bank.sig")[0] == 0
    shutil.rmtree(tmp_path / "alice")
    before = (tmp_path / "bank.sig").read_bytes()
    assert command("enrol", scans, "--model", "bank.sig")[0] == 2
    assert command("remove", "--model", "bank.sig", "--writer", "alice")[0] == 2
    assert (tmp_path / "bank.sig").read_bytes() == before
    assert command("enrol", scans / "002", "--writer", "bob", "--model", "bank.sig", "--add")[0] == 0
    assert command("writers", "--model", "bank.sig")[1] == "alice\t12 references\nbob\t12 references\n"
    assert command("remove", "--model", "bank.sig", "--writer", "alice")[0] == 0
    assert command("writers", "--model", "bank.sig")[1] == "bob\t12 references\n"


def test_inspect(command):
    assert command("inspect", "1.png")[0] == 0
    assert Image.open("1.stages.png").width > 1000
    assert command("inspect", "1.png", "--out", "1.png")[0] == command("inspect", "missing.png")[0] == 2


def test_a_single_scan_can_be_enrolled(command):
    assert "--writer" in command("enrol", "1.png", "--model", "bank.sig")[2]
    assert "1 writer(s), 1 references" in command("enrol", "1.png", "--model", "bank.sig", "--writer", "ann")[1]


def test_compare(command):
    Image.fromarray(scan(1, 21)).save("again.png")
    status, out, _ = command("compare", "1.png", "again.png", "--threshold=-2")
    assert (status, out.startswith("again.png: accept")) == (0, True)
    status, out, _ = command("compare", "1.png", "2.png", "--json")
    assert (status, [(v["file"], v["accepted"], bool(v["reason"])) for v in json.loads(out)]) == (
        1,
        [("2.png", False, True)],
    )
    status, out, _ = command("compare", "1.png", "1.png")
    assert (status, "a copy of the reference 1.png" in out) == (1, True)
    for wrong in (["missing.png", "1.png"], ["1.png", "missing.png"], ["1.png", "2.png", "--threshold", "nan"]):
        status, out, err = command("compare", *wrong)
        assert (status, out, err.count("\n")) == (2, "", 1)


def test_a_picture_is_private_and_replaces_only_a_picture(command, tmp_path):
    before = (tmp_path / "9.png").read_bytes()
    assert command("compare", "1.png", "2.png", "--picture", "9.png")[0] == 2
    assert (tmp_path / "9.png").read_bytes() == before
    assert [command("compare", "1.png", "2.png", "--picture", "why.png")[0] for _ in range(2)] == [1, 1]
    assert (tmp_path / "why.png").stat().st_mode & 0o777 == 0o600
    assert Image.open("why.png").mode == "RGB"


def test_enrolling_says_what_it_left_out_and_calibrating_what_it_found(command, scans, tmp_path):
    (tmp_path / "flat").mkdir()
    for name, source in enumerate([*sorted(scans.glob("001/genuine/*"))[:3], tmp_path / "9.png"]):
        shutil.copy(source, tmp_path / "flat" / f"s{name}x001.png")
    status, out, err = command("enrol", "flat", "--pattern", "s{*}x{writer}.png", "--model", "bank.sig")
    assert (status, "3 references" in out, err.startswith("Skipped s3x001.png: it looks like")) == (0, True, True)
    status, out, err = command("calibrate", scans, "--model", "bank.sig", "--far", 1)
    assert (status, "on 4 forgeries" in out, "on 9 genuine" in out, "Too few scans" in out) == (0, True, True, True)
    assert "3 scan(s) are references" in err


def test_a_plug_in_is_named_on_the_command_line(command, scans):
    own = "--set", "+features._target_=tests.plugins.Thumbnail", "--set", "classifier=ridge"
    assert "Thumbnail with ridge" in command("enrol", scans, "--model", "bank.sig", *own)[1]
    status, _, err = command("identify", "--model", "bank.sig", "1.png")
    assert (status, "--plugin tests.plugins.Thumbnail" in err) == (2, True)
    assert "best: 001" in command("identify", "--model", "bank.sig", "1.png", "--plugin", "tests.plugins.Thumbnail")[1]
