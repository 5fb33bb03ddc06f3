import shutil

import pytest

from sigtorch.cli import main
from sigtorch.methods.files import load_method


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, "".join(capsys.readouterr())

    return run


def test_a_trained_method_is_private_and_replaced_only_on_request(command, scans, tmp_path):
    train, out = ("train", scans, "--out", "mine.sig", "--writers", "5"), tmp_path / "mine.sig"
    status, said = command(*train)
    assert (status, "5 writers: 60 genuine and 20 forged" in said) == (0, True)
    assert len(load_method(out).seen) == 80
    assert out.stat().st_mode & 0o077 == 0
    before = out.read_bytes()
    assert command(*train) == (2, "error: --out mine.sig exists. Add --overwrite to replace it.\n")
    assert "does not exist" in command("train", "nowhere", "--out", "mine.sig", "--overwrite")[1]
    assert out.read_bytes() == before


def test_an_encoder_serves_without_its_pretrained_weights(command, scans, settings, tmp_path):
    weights = shutil.copy(settings.weights, tmp_path / "start.safetensors")
    options = "--encoder", "--weights", weights, "--steps", 2, "--batch-writers", 1
    assert command("train", scans, "--out", "mine.sig", *options)[0] == 0
    weights.unlink()
    shutil.rmtree(tmp_path / "mine.sig.training")
    assert load_method(tmp_path / "mine.sig").features_name == "strokes+encoder"
    first, second, other = (scans / name for name in ("001/genuine/00.png", "001/genuine/01.png", "002/genuine/00.png"))
    assert [command("compare", first, probe, "--method", "mine.sig")[0] for probe in (second, other)] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "bank.sig", "--overwrite"], "is not a trained method"),
        (["--out", ".", "--overwrite"], "is not a trained method"),
        (["--out", "bank.sig/mine.sig"], "cannot be written"),
        (["--steps", "5"], "--steps needs --encoder"),
        (["--encoder", "--steps", "0"], "steps must be a whole number"),
        (["--encoder", "--learning-rate", "nan"], "learning_rate must be a finite number"),
        (["--encoder", "--weights", "missing.pt"], "missing.pt cannot be loaded"),
        (["--writers", "1.5"], "expected a count, a share"),
        (["--pattern", "", "--pattern", ""], "2 times for 1 data set"),
        (["--threads", "0"], "--threads must be"),
    ],
)
def test_refusals_leave_nothing_behind(command, scans, tmp_path, arguments, message):
    (tmp_path / "bank.sig").write_text("precious")
    status, said = command("train", scans, "--out", "mine.sig", *arguments)
    assert (status, message in said, "Traceback" in said) == (2, True, False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"bank.sig": "precious"}
