import pytest

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from tests.data.test_layouts import tree

KAGGLE = [
    ("1/a.png", "1/b.png", 1),
    ("1/a.png", "1_forg/c.png", 0),
    ("2/a.png", "2/b.png", 1),
    ("2/a.png", "1/b.png", 0),
]
UNNAMED = [("a.png", "b.png", 1), ("a.png", "x.png", 0), ("c.png", "d.png", 1), ("c.png", "b.png", 0)]
FORMS = {
    "spaces": ("", "{0}  {1} {same}"),
    "tabs": ("", "{0}\t{1}\t{same}"),
    "1 is forged": ("", "{0},{1},{forged}"),
    "header": ("img1;img2;label\n", "{0};{1};{forged}.0"),
    "pandas": (",first,second,is_same\n", "{index},{0},{1},{same}"),
    "label first": ("", "{same} {0} {1}"),
    "probe first": ("questioned,reference,label\n", "{1},{0},{same}"),
    "words": ("", "{0},{1},{word}"),
}


def read(root, pairs, header="", line="{0} {1} {same}", under=""):
    tree(root / under, {name for pair in pairs for name in pair[:2]})
    lines = [
        line.format(*pair, same=pair[2], forged=1 - pair[2], word=("forged", "genuine")[pair[2]], index=index)
        for index, pair in enumerate(pairs)
    ]
    (root / "train_data.csv").write_text(header + "\n".join(lines))
    dataset = load_dataset(root / "train_data.csv")
    assert [(dataset.samples[a].key, dataset.samples[b].key, label) for a, b, label in dataset.pairs] == pairs
    return dataset


@pytest.mark.parametrize("form", FORMS)
def test_paths_give_writers_and_what_a_label_means(tmp_path, form):
    dataset = read(tmp_path, KAGGLE, *FORMS[form])
    assert [sample.writer + sample.kind[0] for sample in dataset.samples] == ["1g", "1g", "1s", "2g", "2g"]
    assert form == "words" or "1 means" in dataset.notes[0]


def test_images_are_found_in_the_folder_that_the_list_is_named_for(tmp_path):
    tree(tmp_path / "test", [name for pair in KAGGLE for name in pair[:2]])
    assert read(tmp_path, KAGGLE, under="train").samples[0].source.path == tmp_path / "train/1/a.png"


def test_links_give_writers_where_paths_do_not(tmp_path):
    a, b, x, c, d = read(tmp_path, UNNAMED, "first second forged\n", "{0} {1} {forged}").samples
    assert a.writer == b.writer == x.writer != c.writer == d.writer
    assert [sample.kind for sample in (a, x, c)] == ["genuine", "skilled", "genuine"]


def test_only_one_meaning_is_possible_where_pairs_close_a_triangle(tmp_path):
    dataset = read(tmp_path, [*UNNAMED, ("b.png", "x.png", 0)], line="{0} {1} {forged}")
    assert "1 means forged" in dataset.notes[0]


@pytest.mark.parametrize(
    ("pairs", "header", "line", "cause"),
    [
        (UNNAMED, "", "{0} {1} {same}", "cannot tell whether 1 means"),
        (UNNAMED, "a,b,label (0 = forged)\n", "{0},{1},{same}", "cannot tell whether 1 means"),
        (KAGGLE, "a,b,genuine\n", "{0},{1},{forged}", "cannot tell whether 1 means"),
        (KAGGLE, "", "{0} {1} {index}", "line 3: the label must be 1 or 0"),
        (KAGGLE, "", "{0} {1} 1", "both kinds"),
        (KAGGLE, "", "{0} {1}", "one label"),
        (KAGGLE, "1/a.png 1/b.png 1\n1/a.png\n", "{0} {1} {same}", "line 2: expected two scans"),
        (KAGGLE, "", "gone/{0} gone/{1} {same}", "does not exist"),
    ],
)
def test_a_label_is_never_guessed(tmp_path, pairs, header, line, cause):
    with pytest.raises(SigtorchError, match=cause):
        read(tmp_path, pairs, header, line)
