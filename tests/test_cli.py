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
