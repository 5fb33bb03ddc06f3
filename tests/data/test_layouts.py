import pytest
from PIL import Image

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from tests.scans import scan

PAIR = [("1", "genuine"), ("1", "skilled"), ("2", "genuine")]
TREES = {
    "cedar": ["full_org/original_1_1.png", "full_forg/forgeries_1_1.png", "full_org/original_2_1.png"],
    "cedar, flat": ["original_1_1.png", "forgeries_1_1.PNG", "original_2_1.png"],
    "cedar, by kind": ["genuine/original_1_1.png", "forged/forgeries_1_1.png", "genuine/original_2_1.png"],
    "bhsig, folder trusted": ["1/H-S-2-G-01.tif", "1/H-S-2-F-01.tif", "2/H-S-2-G-02.tif"],
    "utsig": ["Genuine/1/1.tif", "Forgery/Simple/1/1.tif", "Genuine/2/1.tif", "Forgery/Opposite Hand/1/1.tif"],
    "kaggle": ["train/1/1_01.PNG", "test/1_forg/01_0114001.png", "train/2/01_2.png"],
    "kind first": ["real/1/a.png", "fake/1/a.png", "real/2/a.png"],
    "kind folders outrank names": [
        "1/genuine/original_5_1.png",
        "1/forged/original_6_1.png",
        "2/genuine/original_5_2.png",
    ],
    **{
        word: ["1/Real/a.png", f"1/{word}/a.png", "2/genuine/b.png"]
        for word in ("forged", "forgery", "Forgeries", "fake")
    },
}


def tree(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def labels(root):
    return sorted((sample.writer, sample.kind) for sample in load_dataset(root).samples)


@pytest.mark.parametrize("above", ["", "download/set"])
@pytest.mark.parametrize("names", TREES.values(), ids=TREES)
def test_layouts_are_recognised_among_clutter(tmp_path, names, above):
    tree(tmp_path / above, [*names, "Thumbs.db", ".DS_Store", "README.txt", f"__MACOSX/{names[0]}", "1/._a.png"])
    assert labels(tmp_path) == PAIR


def test_sigcomp2009_is_genuine_when_the_signer_is_the_owner(tmp_path):
    assert labels(tree(tmp_path, ["NFI-00201002.png", "NFI-00301002.png"])) == [("002", "genuine"), ("002", "skilled")]


def test_both_halves_of_bhsig_keep_their_writers_apart(tmp_path):
    tree(tmp_path, ["Bengali/001/B-S-1-G-01.tif", "Hindi/001/H-S-1-G-01.tif"])
    assert labels(tmp_path) == [("B-001", "genuine"), ("H-001", "genuine")]


def test_a_folder_a_writer(tmp_path):
    names = ["007", "8", "Val", "Forgács", "John F Kennedy", "توقيع"]
    tree(tmp_path, ["preview.png", *(f"{name}/scan 1.JPG" for name in names)])
    Image.fromarray(scan()).save(tmp_path / "8" / "f", "PNG")
    assert labels(tmp_path) == [(name, "genuine") for name in sorted([*names, "8"])]
    assert [file.file for file in load_dataset(tmp_path).left_out] == ["preview.png"]


@pytest.mark.parametrize(
    "odd",
    [
        ["forgeries/x.png"],
        ["1/forged/x.png"],
        ["1/forgery_1.png"],
        ["1/cf-001-01.png"],
        ["1/1_F_01.png"],
        ["1_fake/x.png"],
        ["1_f/x.png"],
        ["1forg/x.png"],
        ["other set/1/x.png", "other set/2/x.png"],
    ],
    ids=lambda odd: odd[0],
)
def test_what_cannot_be_placed_asks_for_a_manifest(tmp_path, odd):
    with pytest.raises(SigtorchError, match="path,writer,kind"):
        load_dataset(tree(tmp_path, [*(f"{writer}/{n}.png" for writer in "123" for n in range(5)), *odd]))


def test_kinds_without_writers_ask_for_a_manifest(tmp_path):
    with pytest.raises(SigtorchError, match="path,writer,kind"):
        load_dataset(tree(tmp_path, ["train/a.png", "train/b.png", "test/a.png"]))


@pytest.mark.parametrize(
    ("folder", "counts"),
    [
        ("cedar", (12, 288, 288)),
        ("bengali", (100, 2400, 3000)),
        ("layouts/utsig", (3, 9, 18)),
        ("layouts/sigcomp2009", (3, 9, 4)),
        ("layouts/sigcomp2011-kaggle", (3, 12, 12)),
    ],
)
def test_public_sets(public, folder, counts):
    assert tuple(load_dataset(public / folder).found.values()) == counts
