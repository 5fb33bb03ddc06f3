"""Nothing wrong gets through: strangers, misfiled scans, one person under two names, and copies."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sigtorch import Bank, SigtorchError
from sigtorch.enrolment.answers import LeftOutWarning
from tests.copied import COPIES, recompressed
from tests.enrolment.drawn import references, scan


def not_signatures():
    box, line, text, ring = (Image.new("L", (600, 240), 255) for _ in range(4))
    ImageDraw.Draw(box).rectangle((100, 60, 500, 180), fill=0)
    ImageDraw.Draw(line).line((50, 200, 550, 40), fill=0, width=4)
    ImageDraw.Draw(text).text((40, 80), "John Smith", fill=0, font_size=90)
    ImageDraw.Draw(ring).ellipse((200, 20, 400, 220), outline=0, width=3)
    return [box, line, text, ring]


def left_out(signatures, into=None, **options):
    with pytest.warns(LeftOutWarning):
        bank = into.adding(signatures, **options) if into else Bank.enrol(signatures, **options)
    return bank, {file.file: file.reason for file in bank.skipped}


def test_no_method_accepts_or_names_what_is_far_from_the_references(any_method):
    bank = Bank.enrol(references(1, 2), method=any_method)
    others = [*not_signatures(), *(scan(writer) for writer in (5, 6, 10, 12, 14))]
    verdicts = [verdict for writer in "12" for verdict in bank.verify_many(writer, others, threshold=-1e9)]
    assert not any(verdicts)
    assert all(verdict.error or verdict.reason.startswith("another shape") for verdict in verdicts)
    assert {identity.writer for identity in bank.identify_many(others, threshold=-1e9)} == {None}
    assert all(bank.verify_many("1", [scan(1, index) for index in range(20, 24)], threshold=-1e9))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_strangers_scan_is_named_and_left_out_unless_the_user_insists(count):
    plain = references(1, count=count)
    misfiled = {"1": [scan(7), *plain["1"]]}
    bank, reasons = left_out(misfiled)
    assert list(reasons) == ["image 0 of 1"]
    assert "someone else" in reasons["image 0 of 1"]
    assert bank.verify("1", scan(1, 20)) == Bank.enrol(plain).verify("1", scan(1, 20))
    insisted = Bank.enrol(misfiled, insist=True)
    assert insisted.writers == {"1": count + 1}
    assert "image 0 of 1 is enrolled as you insist" in insisted.notes[0]


def test_of_two_unlike_scans_neither_is_trusted_unless_one_is_known(bank):
    with pytest.raises(SigtorchError, match="no two of writer 5's scans are alike"):
        Bank.enrol({"5": [scan(5), scan(7)]})
    assert list(left_out({"5": [scan(7)]}, into=Bank.enrol({"5": [scan(5)]}))[1]) == ["image 0 of 5"]
    grown, reasons = left_out({"5": [scan(2, 20), scan(5)]}, into=bank)
    assert "looks like writer 2's" in reasons["image 0 of 5"]
    assert grown.writers["5"] == 1


def test_a_second_style_stays_unless_it_is_another_writers(bank):
    styles = Bank.enrol({"1": references(1, count=3)["1"] + references(7, count=2)["7"]})
    assert styles.writers == {"1": 5}
    assert "second style" in styles.notes[0]
    grown, reasons = left_out({"1": [scan(2, 20), scan(2, 21)]}, into=bank)
    assert grown.writers == bank.writers
    assert all("looks like writer 2's" in reason for reason in reasons.values())


def test_a_file_in_two_folders_stays_with_the_writer_that_it_resembles():
    given = references(1, 2, count=3)
    bank, reasons = left_out(given | {"2": [*given["2"], scan(1, 0)]})
    assert (bank.writers, list(reasons)) == ({"1": 3, "2": 3}, ["image 3 of 2"])


def test_one_person_under_two_names_is_verified_as_before(any_bank):
    again = any_bank.adding({"joint": [scan(2, index) for index in range(5, 9)]})
    assert "Writers 2 and joint look like the same person" in again.notes[0]
    probes = [scan(2, 20), scan(2, 21), scan(2, 20, forged=True), scan(1, 20)]
    assert all(again.verify_many(writer, probes) == any_bank.verify_many(writer, probes) for writer in "12")
    assert again.identify(scan(2, 20), top=2).candidates[1].writer in ("2", "joint")
    assert again.verify("joint", scan(2, 0)).copy_of == "image 0 of 2"
    alone = again.without("2").verify_many("joint", probes, threshold=again.threshold)
    assert again.verify_many("joint", probes) == alone


def test_copies_count_once_and_the_original_stays(tmp_path):
    (tmp_path / "ann").mkdir()
    image = Image.fromarray(scan(1, 0))
    for name, quality in (("a.jpg", 50), ("b.png", None), ("c.jpg", 80)):
        image.save(tmp_path / "ann" / name, **({"quality": quality} if quality else {}))
    bank, reasons = left_out(tmp_path / "ann")
    assert bank.writers == {"ann": 1}
    assert [reason.split(",")[0].endswith("b.png") for reason in reasons.values()] == [True, True]
    later = recompressed(image, np.random.default_rng(0))
    assert left_out({"Ann": [later, scan(1, 1)]}, into=bank)[0].writers == {"ann": 2}


def test_a_copy_of_a_reference_is_not_accepted_and_is_named(any_bank):
    image, random = Image.fromarray(scan(2, 3)), np.random.default_rng(0)
    for verdict in any_bank.verify_many("2", [image, *(copy(image, random) for copy in COPIES.values())]):
        assert (verdict.accepted, verdict.copy_of) == (False, "image 3 of 2")
        assert verdict.reason.startswith("a copy of the reference image 3 of 2")
    assert any_bank.identify(image).copy_of == "image 3 of 2"


def test_every_decision_has_a_reason(bank):
    own, forged, other = bank.verify_many("1", [scan(1, 20), scan(1, 20, forged=True), scan(2, 20)])
    assert own.accepted
    assert len({own.reason, forged.reason, other.reason} - {None}) >= 2
    assert "shape" in other.reason
    assert "too few references" in Bank.enrol(references(1, count=1)).verify("1", scan(1, 20), threshold=99).reason
