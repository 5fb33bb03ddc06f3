"""What a bank takes, and the scores that it gives."""

import io

import numpy as np
import pytest
import torch
from PIL import Image

import sigtorch
from sigtorch import Bank, SigtorchError
from sigtorch.enrolment import scoring
from tests.degraded import FORMS
from tests.enrolment.drawn import METHODS, references, scan
from tests.plugins import NearestMean, Thumbnail
from tests.scans import features_of

PLUGIN = (
    "+features._target_=tests.plugins.Thumbnail",
    "+features.size=12",
    "+classifier._target_=tests.plugins.NearestMean",
)
SETTINGS = {name: (name, []) for name in METHODS} | {
    "settings": ("azzopardi", ["cells.columns=6", "quantisation.codewords=12", "seed=3"]),
    "per writer": (None, ["features=angle8", "classifier=distance"]),
    "plug-in": (None, list(PLUGIN)),
}


def test_verify_and_identify(bank):
    assert bank.verify("2", scan(2, 20))
    assert not bank.verify("1", scan(2, 20))
    assert bank.identify(scan(2, 20)).writer == "2"
    assert [identity.writer for identity in bank.identify_many([scan(writer) for writer in range(5, 12)])] == [None] * 7
    assert bank.verify_many("1", []) == bank.identify_many([]) == []


def test_each_form_of_a_scan_is_matched_to_its_writer(any_bank):
    identities = any_bank.identify_many([form(Image.fromarray(scan(2, 20))) for form in FORMS.values()])
    first = {form: identity.candidates[0].writer for form, identity in zip(FORMS, identities, strict=True)}
    assert first == dict.fromkeys(FORMS, "2")


def test_paths_arrays_and_tensors_score_alike(bank, tmp_path):
    grey, path = scan(2, 20), tmp_path / "a.png"
    Image.fromarray(grey).save(path)
    tensor = torch.tensor(grey)
    forms = [path, str(path), Image.fromarray(grey), grey, grey / 255, np.dstack([grey] * 3), grey.astype(int)]
    forms += [tensor, tensor[None] / 255, tensor.expand(3, -1, -1)]
    assert len({verdict.score for verdict in bank.verify_many("2", forms)}) == 1


def test_a_box_and_a_page_pick_the_signature_out(bank, tmp_path):
    grey = scan(2, 20)
    page = np.full((1500, 1500), 255, np.uint8)
    page[40 : 40 + len(grey), 30 : 30 + grey.shape[1]] = grey
    page[-len(scan(3)) :, : scan(3).shape[1]] = scan(3)
    Image.fromarray(scan(1, 20)).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(page)])
    box, plain = (30, 40, grey.shape[1], len(grey)), bank.verify("2", grey).score
    assert bank.verify("2", tmp_path / "a.tif", box=box, page=2).score == bank.verify("2", page, box=box).score == plain
    assert bank.identify(tmp_path / "a.tif", page=1).writer == "1"
    with pytest.raises(SigtorchError, match="outside the image"):
        bank.verify("2", grey, box=(5000, 0, 300, 200))


def test_a_truncated_pillow_image_is_an_error_and_the_others_are_answered(bank):
    Image.fromarray(scan(2, 20)).save(file := io.BytesIO(), "PNG")
    verdicts = bank.verify_many("2", [Image.open(io.BytesIO(file.getvalue()[:2000])), scan(2, 20)])
    assert [(verdict.accepted, verdict.score is None) for verdict in verdicts] == [(False, True), (True, False)]
    with pytest.raises(SigtorchError, match="image 0: cannot be read"):
        bank.identify(Image.open(io.BytesIO(file.getvalue()[:2000])))


@pytest.mark.parametrize("threshold", [float("nan"), float("inf"), "0", True])
def test_a_threshold_must_be_a_number(bank, threshold):
    with pytest.raises(SigtorchError, match="threshold must be a finite number"):
        bank.verify("1", scan(1, 20), threshold=threshold)


def test_one_reference_is_enough_for_a_method_that_scores_writers_alone():
    alone = Bank.enrol(references(1, count=1))
    assert sum(map(bool, alone.verify_many("1", [scan(1, index) for index in range(20, 24)]))) >= 2
    assert not alone.verify("1", scan(2))
    assert sigtorch.compare(scan(1, 0), scan(1, 20)) == alone.verify("1", scan(1, 20))
    with pytest.raises(SigtorchError, match="RBFNN needs two writers"):
        Bank.enrol(references(1), method="azzopardi")
    with pytest.raises(SigtorchError, match="cannot compare two signatures alone"):
        sigtorch.compare(scan(1, 0), scan(1, 20), method="fannas")


def test_any_features_compare_by_their_distance():
    keys = {"features": Thumbnail(), "classifier": "distance"}
    apart = float(torch.dist(*features_of(Thumbnail(), [scan(1, 0), scan(1, 20)])))
    assert sigtorch.compare(scan(1, 0), scan(1, 20), threshold=-9, **keys).score == pytest.approx(-apart, rel=1e-5)
    with pytest.raises(SigtorchError, match="no threshold of its own"):
        sigtorch.compare(scan(1, 0), scan(1, 20), **keys)


@pytest.mark.parametrize("key", ["references=3", "data.pattern=x", "refrences=3", "width"])
def test_a_setting_that_would_not_count_is_refused(key):
    with pytest.raises(SigtorchError, match=key.partition("=")[0]):
        Bank.enrol(references(1), settings=[key])


def test_a_shortlist_keeps_the_best_writers_and_their_scores(bank, monkeypatch):
    monkeypatch.setattr(scoring, "SHORTLIST", 2)
    for writer in bank.writers:
        (best,) = bank.identify(scan(int(writer), 20), top=1).candidates
        assert (best.writer, best.score) == (writer, bank.verify(writer, scan(int(writer), 20)).score)
    assert len(bank.identify(scan(1, 20), top=9).candidates) == 4


@pytest.mark.parametrize("case", SETTINGS)
def test_a_saved_bank_gives_the_sweeps_scores(sweep, scans, tmp_path, case):
    method, settings = SETTINGS[case]
    chosen = [f"method={method}"] if method else []
    run = sweep(f"data.root={scans}", *chosen, *settings, "protocol=holdout", "references=5", "scores=true")
    name, enrolled = run.rows[0]["scores_file"], {}
    for row in run.table(name.replace(".csv", "_splits.csv")):
        if row["split"] == "train":
            enrolled.setdefault(row["writer"], []).append(scans / row["key"])
    Bank.enrol(enrolled, method=method, settings=settings).save(tmp_path / "bank.sig")
    rows = [row for row in run.table(name) if row["bio_ref_subject_id"] == "002"][::2]
    loaded = Bank.load(tmp_path / "bank.sig", plugins=[Thumbnail, NearestMean])
    scores = [verdict.score for verdict in loaded.verify_many("002", [scans / row["probe_key"] for row in rows])]
    assert scores == pytest.approx([float(row["score"]) for row in rows], rel=1e-5, abs=1e-5)
