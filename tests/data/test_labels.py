import uuid

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from sigtorch.data.load import load_dataset, load_writer
from sigtorch.data.names import find_writer, one_spelling
from sigtorch.errors import SigtorchError
from tests.data.test_layouts import PAIR, labels, tree

PLAIN = [f"{writer}/{number}.png" for writer in "123" for number in range(3)]
MARKED = [
    ["forged/1/1.png"],
    ["Forgery/Skilled/1/1.tif"],
    ["fakes/session 1/1/1.png"],
    ["1/B-S-1-F-01.tif"],
    ["1/0116_0115f00.bmp"],
    ["1/cf-129-01.jpg"],
    ["1/NFI-00301002.png"],
    ["1/u01f03.png"],
    ["1/annForged.png"],
    ["1/Fälschung.png"],
    ["1/ann_f.png", "1/ann_g.png"],
    ["1_f/1.png"],
    ["F/1.png", "G/1.png"],
    ["1/002001_0.png", "1/001001_0.png", "1/001001_1.png"],
]


def manifest(root, rows, header="path,writer"):
    (root / "list.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return root / "list.csv"


@pytest.mark.parametrize("odd", MARKED, ids=lambda odd: odd[0])
def test_one_rule_refuses_a_marked_file_in_a_folder_and_in_a_manifest(tmp_path, odd):
    for root in (tree(tmp_path, PLAIN + odd), manifest(tmp_path, [f"{name},1" for name in PLAIN + odd])):
        with pytest.raises(SigtorchError, match=f"{odd[0]}.* looks like a forgery"):
            load_dataset(root)


def test_innocent_names_are_no_marks(tmp_path):
    random = np.random.default_rng(0)
    names = [f"ann/{uuid.UUID(bytes=random.bytes(16))}.png" for _ in range(200)]
    names += [f"bo/scan_{letter}.png" for letter in "abcdefg"] + ["cy f/cy_f_01.png", "cy f/cy_f_02.png"]
    root = tree(tmp_path / "forgery-detection", names)
    for source in (root, manifest(tmp_path, [f"{root / name},1" for name in names])):
        assert load_dataset(source).found["genuine"] == len(names)


@pytest.mark.parametrize(
    ("column", "values"),
    [("status", ("ok", "forged")), ("note", ("", "a fake")), ("k", "GF"), ("authentic", "10"), ("signer", "12")],
)
def test_another_column_that_may_mark_forgeries_is_refused_by_name(tmp_path, column, values):
    with pytest.raises(SigtorchError, match=f"rename the column '{column}'"):
        load_dataset(
            manifest(tmp_path, [f"{n}.png,1,{value}" for n, value in enumerate(values)], f"path,writer,{column}")
        )


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [
        (["0115/0115v00.bmp", "0115/0116_0115f00.bmp", "0116/0116v00.bmp"], "0115", "0116"),
        (["0115v00.bmp", "0115f00.bmp", "0116v00.bmp"], "0115", "0116"),
        (["129/c-129-01.jpg", "129/cf-129-01.jpg", "130/c-130-01.jpg"], "129", "130"),
    ],
)
def test_mcyt_and_gpds_are_read_as_downloaded(tmp_path, names, first, second):
    assert labels(tree(tmp_path, names)) == [(first, "genuine"), (first, "skilled"), (second, "genuine")]


def test_a_forgerys_name_in_a_genuine_folder_is_refused(tmp_path):
    with pytest.raises(SigtorchError, match="looks like a forgery"):
        load_dataset(tree(tmp_path, ["genuine/1/a.png", "genuine/1/fake.png", "genuine/2/a.png"]))


@pytest.mark.parametrize("name", ["Manifest.csv", "MANIFEST.CSV", "inner/manifest.tsv"])
def test_a_folders_manifest_is_used_in_any_case(tmp_path, name):
    tree(tmp_path, [name])
    (tmp_path / name).write_text("path,writer,kind\na.png,1,genuine\nb.png,1,forged\nc.png,2,genuine")
    assert labels(tmp_path) == PAIR


@pytest.mark.parametrize("name", ["labels.csv", "manifest (1).csv", "1/manifest.csv"])
def test_a_list_of_labels_among_the_scans_is_not_overlooked(tmp_path, name):
    (tree(tmp_path, PLAIN) / "sizes.csv").write_text("file,bytes,colour\n1/0.png,9,false")
    assert load_dataset(tmp_path).found["genuine"] == len(PLAIN)
    (tmp_path / name).write_text("file,status\n1/0.png,forged")
    with pytest.raises(SigtorchError, match="seems to label the scans"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("later", ["", 'd.png,2,a nib of 5"', "x" * 200_000])
def test_an_unclosed_quote_is_an_error_with_its_line(tmp_path, later):
    rows = ['a.png,1,"two\nlines, closed"', 'b.png,1,"smudged', "c.png,2,", later]
    with pytest.raises(SigtorchError, match="line 4: a quote"):
        load_dataset(manifest(tmp_path, rows, "path,writer,notes"))
    assert len(load_dataset(manifest(tmp_path, rows[::2], "path,writer,notes")).samples) == 2


@pytest.mark.parametrize(
    "names", [("7", "7.0"), ("Alice", "alice"), ("Jos\u00e9", "Jose\u0301"), ("Ann Lee", "Ann\u00a0 Lee\u200b")]
)
def test_one_persons_spellings_are_merged(tmp_path, names):
    rows = [f"{number}.png,{name}" for number, name in enumerate([names[0], *names])]
    assert labels(manifest(tmp_path, rows)) == [(names[0], "genuine")] * 3
    assert find_writer(names[1], ["bo", names[0]]) == names[0]


@pytest.mark.parametrize("names", [("007", "7"), ("ann_lee", "Ann Lee"), ("w01", "w1"), ("aB3", "Ab3")])
def test_doubtful_spellings_are_named(tmp_path, names):
    with pytest.raises(SigtorchError, match="may be one person"):
        load_dataset(tree(tmp_path, [f"{name}/a.png" for name in names]))
    with pytest.raises(SigtorchError, match="may be one person"):
        find_writer(names[1], names[:1])


def test_different_people_stay_apart(tmp_path):
    names = ["1-11", "11-1", "7", "70", "7.5", "Hùng", "Hưng", "राम", "रमा"]
    assert one_spelling(names) == dict(zip(names, names, strict=True))
    assert "accents" in load_dataset(tree(tmp_path, ["José/a.png", "Jose/a.png"])).notes[0]


def test_forgeries_find_their_victim_without_its_zeros(tmp_path):
    assert labels(tree(tmp_path, ["real/1/a.png", "fake/001/a.png", "fake/001/b.png", "real/2/a.png"]))[:2] == PAIR[:2]


def test_a_name_that_is_not_utf8_can_be_reported(tmp_path):
    [sample] = load_dataset(tree(tmp_path, ["Jos\udce9/\udcff.png"])).samples
    assert (sample.key, sample.writer, sample.source.path.exists()) == (r"Jos\xe9/\xff.png", r"Jos\xe9", True)


def test_val_is_a_person_except_beside_train(tmp_path):
    assert labels(tree(tmp_path / "a", ["Val/1.png"])) == [("Val", "genuine")]
    with pytest.raises(SigtorchError, match="no clear writer"):
        load_dataset(tree(tmp_path / "b", ["val/1.png", "train/1.png"]))


@pytest.mark.parametrize("folder", ["Reference", "test", "genuine", "Val"])
@pytest.mark.parametrize("forgery", ["forged 1.png", "fakes/1.png", "1_f_2.png"])
def test_one_persons_folder_is_read_under_any_name(tmp_path, folder, forgery):
    dataset = load_writer(tree(tmp_path / folder, ["1.png", "2.png", forgery]), "x")
    assert [(sample.key, sample.writer) for sample in dataset.samples] == [("1.png", "x"), ("2.png", "x")]
    assert [skipped.file for skipped in dataset.left_out] == [forgery]


@pytest.mark.parametrize(("folder", "names"), [("forged", ["1.png"]), ("all", ["ann/1.png", "bo/1.png"])])
def test_forgeries_or_several_people_are_no_ones_folder(tmp_path, folder, names):
    with pytest.raises(SigtorchError, match="must hold one writer's genuine scans"):
        load_writer(tree(tmp_path / folder, names), "x")


def test_pictures_that_sigtorch_drew_are_never_samples(tmp_path):
    tree(tmp_path, ["ann/1.png", "ann/1.stages.png"])
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", "sigtorch")
    Image.new("L", (9, 9)).save(tmp_path / "ann" / "2.png", pnginfo=text)
    assert [sample.key for sample in load_dataset(tmp_path).samples] == ["ann/1.png"]
