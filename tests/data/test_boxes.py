import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from sigtorch.data import sharing
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import FileSource
from sigtorch.errors import SigtorchError, UnusableImage

PAGES = np.random.default_rng(0).integers(0, 256, (2, 60, 80), np.uint8)


@pytest.fixture
def sheet(tmp_path):
    Image.fromarray(PAGES[0]).save(tmp_path / "ann_1.png")
    return tmp_path / "ann_1.png"


def test_a_manifest_cuts_boxes_from_pages(tmp_path, sheet):
    Image.fromarray(PAGES[0]).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(PAGES[1])])
    rows = "a.tif;1;2.0;10;20;30;15\nann_1.png;1;;;;;\na.tif;1;1;;;;\na.tif;1;2;-2;0,5;12;9\n"
    (tmp_path / "manifest.csv").write_text("path;writer;page;x;y;width;height\n" + rows)
    samples = load_dataset(tmp_path).samples
    for sample, pixels in zip(samples, (PAGES[1, 20:35, 10:40], PAGES[1, :10, :10], PAGES[0], PAGES[0]), strict=True):
        assert np.array_equal(sample.source.decode()[0], pixels)
    assert len({sample.key for sample in samples}) == len({sample.source.identity() for sample in samples}) == 4


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("x,y,width,height", "1,2,,4", "line 2: a box must be"),
        ("x,y,width,height", "0.1,0.2,0.3,0.4", "in pixels"),
        ("x,y,width,height", "1,2,inf,4", "in pixels"),
        ("x,y,width,height", "1.346,2,30,40", "fraction or thousands"),
        ("xmin,ymin,xmax,ymax", "1,2,30,40", "needs the columns"),
        ("page", "0", "page must be"),
    ],
)
def test_a_doubtful_box_is_refused(tmp_path, columns, cells, cause):
    (tmp_path / "manifest.csv").write_text(f"path,writer,{columns}\na.png,1,{cells}")
    with pytest.raises(SigtorchError, match=cause):
        load_dataset(tmp_path)


def test_a_box_off_the_page_is_unusable(sheet):
    with pytest.raises(UnusableImage, match="outside the image of 80x60"):
        FileSource(sheet, (70, 0, 40, 20)).decode()


def test_a_sheet_is_decoded_once_until_it_changes(sheet, monkeypatch):
    calls, decode = [], sharing.decode
    monkeypatch.setattr(sharing, "decode", lambda *arguments: calls.append(1) or decode(*arguments))
    sources = [FileSource(sheet, (x, 0, 9, 9)) for x in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(FileSource.decode, sources))
    assert len(calls) == 1
    before = sources[0].identity()
    Image.fromarray(PAGES[1, :30]).save(sheet)
    assert np.array_equal(sources[0].decode()[0], PAGES[1, :9, :9])
    assert sources[0].identity() != before


def coco(sheet, attributes, category="signature", size=(80, 60), **options):
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [10.5, 20, 30, 15], "attributes": one} for one in attributes]
    content = {
        "images": [{"id": 1, "file_name": sheet.name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 1, "name": category}, {"id": 2, "name": "date"}],
        "annotations": [*boxes, {"image_id": 1, "category_id": 2, "bbox": [0, 0, 5, 5]}],
    }
    sheet.with_name("labels.json").write_text(json.dumps(content))
    return load_dataset(sheet.with_name("labels.json"), **options)


def test_coco_gives_a_sample_for_each_signature(sheet):
    samples = coco(sheet, [{"person_id": 4.0, "forged": False}, {"writer": "bo", "forged": True}]).samples
    assert [(sample.writer, sample.kind) for sample in samples] == [("4", "genuine"), ("bo", "skilled")]
    assert np.array_equal(samples[0].source.decode()[0], PAGES[0, 20:35, 10:41])
    [sample] = coco(sheet, [{"rotation": 90}], "forged signature", pattern="{writer}_{#}").samples
    assert (sample.writer, sample.kind, sample.source.box[3] > 30) == ("ann", "skilled", True)


@pytest.mark.parametrize(
    ("attributes", "options", "cause"),
    [
        ([{}], {}, "names no writer"),
        ([{"writer": 1, "forged": True}], {"category": "signature_g"}, "both as genuine and as forged"),
        ([{"writer": 1, "forged": "maybe"}], {}, "cannot tell what forged"),
        ([{"writer": 1, "forged": True}, {"writer": 1}], {}, "has no kind"),
        ([{"writer": 1, "status": "fake"}], {}, "status may mark forgeries"),
        ([{"writer": 1}], {"category": "not genuine signature"}, "category may mark forgeries"),
        ([{"writer": 1}], {"category": "stamp"}, "no category named as a signature"),
        ([{"writer": 1}], {"size": (160, 120)}, "drawn on 160x120"),
        ([["odd"]], {}, "must be COCO JSON"),
    ],
)
def test_coco_never_guesses(sheet, attributes, options, cause):
    with pytest.raises(SigtorchError, match=cause):
        coco(sheet, attributes, **options)


def test_the_published_annotations(public):
    assert tuple(load_dataset(public / "sheets/one-writer/labels.json").found.values()) == (6, 128, 0)
