import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sigtorch import Bank, SigtorchError
from tests.degraded import FORMS
from tests.scans import scan

FIXTURES = Path(__file__).parents[1] / "fixtures"
CELLS = {
    "strokes": ("features=strokes", "classifier=matcher"),
    "azzopardi": ("features=global+grid", "classifier=rbfnn"),
    "fannas": ("features=angle2_smooth", "classifier=grnn"),
}


def references(*writers, count=8):
    return {str(writer): [scan(writer, index) for index in range(count)] for writer in writers}


@pytest.fixture(scope="module")
def bank():
    return Bank.enrol(references(1, 2, 3, 4))


@pytest.fixture(scope="module", params=CELLS)
def any_bank(request):
    return Bank.enrol(references(1, 2, 3, 4), method=request.param)


def test_verify_and_identify(bank):
    assert bank.verify("2", scan(2, 20))
    assert not bank.verify("1", scan(2, 20))
    assert bank.identify(scan(2, 20)).writer == "2"
    assert [identity.writer for identity in bank.identify_many([scan(writer) for writer in range(5, 12)])] == [None] * 7


def test_each_form_of_a_scan_is_matched_to_its_writer(any_bank):
    identities = any_bank.identify_many([form(Image.fromarray(scan(2, 20))) for form in FORMS.values()])
    assert dict(zip(FORMS, (identity.candidates[0].writer for identity in identities), strict=True)) == dict.fromkeys(
        FORMS, "2"
    )


def test_paths_arrays_and_tensors_score_alike(bank, tmp_path):
    grey = scan(2, 20)
    Image.fromarray(grey).save(tmp_path / "a.png")
    tensor = torch.from_numpy(grey)
    forms = [
        tmp_path / "a.png",
        str(tmp_path / "a.png"),
        Image.fromarray(grey),
        grey,
        grey / 255,
        np.dstack([grey] * 3),
    ]
    forms += [grey.astype(int), tensor, tensor[None] / 255, tensor.expand(3, -1, -1)]
    assert len({verdict.score for verdict in bank.verify_many("2", forms)}) == 1


def test_one_writer_is_enough_for_the_default_method_only():
    alone = Bank.enrol(references(1, count=3))
    assert alone.verify("1", scan(1, 20))
    assert not alone.verify("1", scan(2))
    with pytest.raises(SigtorchError, match="one with 3 distinct references"):
        Bank.enrol(references(1, count=2))
    with pytest.raises(SigtorchError, match="RBFNN needs two writers"):
        Bank.enrol(references(1), method="azzopardi")


def test_a_saved_model_can_lose_and_gain_a_writer(any_bank, tmp_path):
    any_bank.without("3").save(tmp_path / "bank.sig")
    loaded = Bank.load(tmp_path / "bank.sig")
    assert loaded.writers == {"1": 8, "2": 8, "4": 8}
    assert loaded.adding(references(3, 4)).identify(scan(3, 20)) == any_bank.identify(scan(3, 20))
    with pytest.raises(SigtorchError, match="already enrolled for writer 1"):
        loaded.adding({"9": [scan(1, 0)]})
    with pytest.raises(SigtorchError, match="exists"):
        loaded.save(tmp_path / "bank.sig")


@pytest.mark.parametrize("method", CELLS)
def test_scores_are_the_sweeps(sweep, scans, method):
    run = sweep(f"data.root={scans}", *CELLS[method], "protocol=holdout", "references=5", "scores=true")
    name, enrolled = run.rows[0]["scores_file"], {}
    for row in run.table(name.replace(".csv", "_splits.csv")):
        if row["split"] == "train":
            enrolled.setdefault(row["writer"], []).append(scans / row["key"])
    rows = [row for row in run.table(name) if row["bio_ref_subject_id"] == "002"]
    verdicts = Bank.enrol(enrolled, method=method).verify_many("002", [scans / row["probe_key"] for row in rows])
    assert [verdict.score for verdict in verdicts] == pytest.approx([float(row["score"]) for row in rows], rel=1e-6)


@pytest.mark.parametrize("method", CELLS)
def test_format_1_still_opens_and_scores_as_it_did(method):
    expected = json.loads((FIXTURES / "format1.json").read_text())[method]
    loaded = Bank.load(FIXTURES / f"format1_{method}.sig")
    assert (loaded.writers, loaded.threshold) == ({"1": 3, "2": 3}, expected["threshold"])
    scores = [loaded.verify(writer, FIXTURES / "synthetic_probe.png").score for writer in "12"]
    assert scores == pytest.approx(expected["scores"], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-9],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b.replace(b"0.", b"1.", 1),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    (tmp_path / "bank.sig").write_bytes(damage((FIXTURES / "format1_strokes.sig").read_bytes()))
    with pytest.raises(SigtorchError, match=r"bank\.sig is damaged"):
        Bank.load(tmp_path / "bank.sig")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with safe_open(FIXTURES / "format1_strokes.sig", "numpy") as file:
        save_file(
            load_file(FIXTURES / "format1_strokes.sig"), tmp_path / "bank.sig", file.metadata() | {"version": "3"}
        )
    with pytest.raises(SigtorchError, match="Upgrade sigtorch"):
        Bank.load(tmp_path / "bank.sig")
