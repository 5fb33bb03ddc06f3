import json

import numpy as np
import pytest

from sigtorch.data.decode import read_grey
from sigtorch.sheets.finding import Holds, find_signatures
from sigtorch.sheets.images import cut_out
from sigtorch.sheets.turning import turn_needed
from tests.sheets.drawn import Drawn, faults

SHEETS = {
    "table with an empty cell": Drawn(empty=((2, 1),)),
    "register with a header": Drawn(rows=6, columns=3, labels="numbers", header=True, empty=((3, 1), (3, 2), (3, 3))),
    "printed names": Drawn(rows=5, labels="names", tilt=-3),
    "strokes that leave their cell": Drawn(rows=5, tail=((1, 1), (2, 2), (5, 1)), empty=((2, 1),)),
    "photograph": Drawn(rows=5, labels="numbers", photo=True, tilt=8),
    "separate boxes with captions": Drawn(form="boxes", captions=True, size=0.6, empty=((4, 2),)),
    "dashes": Drawn(form="dashed", tilt=2),
    "no border": Drawn(form="open", tilt=2),
    "blank paper": Drawn(form="blank", size=0.6, empty=((2, 2),), tilt=5),
    "lined paper": Drawn(form="lined", size=0.6),
    "boxes and blank paper": Drawn(form="mixed", rows=6, size=0.6),
}


@pytest.mark.parametrize("drawn", SHEETS.values(), ids=SHEETS)
def test_each_signature_is_found_whole_in_its_row_and_column(drawn):
    grey, owners = drawn.draw()
    sheet = find_signatures(grey)
    assert faults(sheet, drawn, owners) == []
    assert turn_needed(sheet) == 0
    boxed_rows = {"blank": 0, "lined": 0, "mixed": drawn.rows / 2}.get(drawn.form, drawn.rows)
    assert all((spot.corners is not None) == (spot.row <= boxed_rows) for spot in sheet.holding(Holds.SIGNATURE))


def test_a_cut_keeps_the_scans_own_strokes_and_no_rule():
    grey, owners = Drawn(rows=5, tail=((1, 1),)).draw()
    sheet = find_signatures(grey)
    pixels, (x, y, width, height) = cut_out(sheet, sheet.spots[0])
    scanned, own = grey[y : y + height, x : x + width], owners[y : y + height, x : x + width] == 101
    assert ((scanned < 128).mean(1) > 0.9).any(), "a rule runs through the box"
    assert (pixels[own] == scanned[own]).mean() > 0.98
    assert ((pixels < 128) & ~own).sum() < 0.01 * own.sum()


def test_rules_that_glare_has_broken_are_mended():
    drawn = Drawn(size=0.5)
    grey, owners = drawn.draw()
    grey = grey.copy()
    grey[340:390, 330:450] = grey[130:200, 40:110] = 240
    assert faults(find_signatures(grey), drawn, owners) == []


def test_a_signature_that_the_image_cuts_off_is_skipped():
    sheet = find_signatures(Drawn().draw()[0][:, :560])
    assert [len(sheet.holding(holds)) for holds in (Holds.SIGNATURE, Holds.CUT_OFF)] == [4, 4]


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("shape", [(1, 1), (3, 90), (400, 300)])
def test_a_page_of_one_level_holds_nothing(shape, level):
    assert find_signatures(np.full(shape, level, np.uint8)).spots == []


@pytest.mark.parametrize("name", ["000_G2.jpg", "018_G1.jpg"])
def test_boxes_agree_with_the_published_ones(public, name):
    folder = public / "sheets" / "one-writer"
    coco = json.loads((folder / "labels.json").read_text())
    [image] = [image["id"] for image in coco["images"] if image["file_name"] == name]
    published = np.array([box["bbox"] for box in coco["annotations"] if box["image_id"] == image])
    sheet = find_signatures(read_grey(folder / name))
    centres = np.array([spot.points.mean(0) * sheet.page.scale[::-1] for spot in sheet.holding(Holds.SIGNATURE)])
    inside = (abs(centres[:, None] - published[:, :2] - published[:, 2:] / 2) < published[:, 2:] / 2).all(2)
    assert inside.sum(0).tolist() == inside.sum(1).tolist() == [1] * 8
