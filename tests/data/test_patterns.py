import re

import pytest

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from tests.data.test_layouts import tree

# How a genuine scan and a forgery are named, and a pattern that reads both.
SCHEMES = {
    "phone": ("real/{w}{w}_00{n}.png", "forged/000{w}_00{n}.png", "{kind}/{*}{writer:3}_{*}.png"),
    "signer": ("{w}{w}_{n}.png", "900{w}_{n}.png", "{signer:3}{writer:3}_{*}"),
    "letters": ("{w}_G_{n}.PNG", "{w}_F_{n}.jpg", "{writer}_{kind}_{#}"),
    "own letters": ("u{w}v{n}.png", "u{w}f{n}.png", "u{writer}{kind:v=genuine|f=forged}{#}.png"),
    "own words": ("asli/{w}/{n}.png", "palsu/{w}/{n}.png", "{kind:asli=genuine|palsu=forged}/{writer}/*.png"),
    "twin folders": ("{w}/{n}.png", "{w}_f/{n}.png", "{writer}{kind:=genuine|_f=forged}/{*}"),
    "in a writer's folder": ("{w}/real-{n}.png", "{w}/fake-{n}.png", "{**}/{writer}/{kind}-{*}"),
}


@pytest.mark.parametrize(("genuine", "forged", "pattern"), SCHEMES.values(), ids=SCHEMES)
def test_a_scheme_is_read_by_its_pattern_and_by_the_one_offered(tmp_path, genuine, forged, pattern):
    expected = {
        name.format(w=writer, n=number): (writer, kind)
        for name, kind in ((genuine, "genuine"), (forged, "skilled"))
        for writer in ("001", "002", "013")
        for number in range(4)
    }
    with pytest.raises(SigtorchError) as refusal:
        load_dataset(tree(tmp_path, expected))
    offered = re.search(r"would fit: data\.pattern='(.*?)'", str(refusal.value))[1]
    for text in (pattern, offered):
        assert {s.key: (s.writer, s.kind) for s in load_dataset(tmp_path, pattern=text).samples} == expected


def test_a_flat_folder_of_several_writers_is_offered_a_pattern(tmp_path):
    dataset = load_dataset(tree(tmp_path, [f"{name}_{number}.png" for name in ("ann", "bo") for number in (1, 2)]))
    assert "'{writer}_{*}.png'" in dataset.notes[0]


def test_a_stated_kind_overrules_a_false_alarm(tmp_path):
    dataset = load_dataset(tree(tmp_path, ["Jan Forger/a.png", "bo/b.png"]), pattern="{writer}/{*}{kind:=genuine}")
    assert [(s.writer, s.kind) for s in dataset.samples] == [("Jan Forger", "genuine"), ("bo", "genuine")]


def test_a_kind_can_be_skipped(tmp_path):
    dataset = load_dataset(tree(tmp_path, ["1a.png", "1d.png"]), pattern="{writer}{kind:a=genuine|d=skip}")
    assert ([s.key for s in dataset.samples], [s.file for s in dataset.left_out]) == (["1a.png"], ["1d.png"])


@pytest.mark.parametrize(
    ("names", "pattern", "cause"),
    [
        (["1_x_1.png"], "{writer}_{kind}_{#}", "'x', whose meaning is not known"),
        (["1_forging.png"], "{writer}_{*}{kind}", "is not known"),
        (["real/1_1.png", "forged/1_1.png"], "{writer}_{#}", "looks like a forgery"),
        (["real/001002.png"], "{kind}/{signer:3}{writer:3}", "says otherwise"),
        (["jo_ng_1.png", "jo_li_1.png"], "{writer}_{*}", "two ways"),
        (["a/1_1.png", "b/1_1.png"], "{writer}_{#}", "more than one place"),
        (["a.png"], "{kind}/{writer}", "matches none"),
        (["a.png"], "{*}.png", "must say where"),
        (["a.png"], "{writer}{author}", "unknown field"),
        (["a.png"], "{writer", "brace"),
        (["a.png"], "{writer:x}", "number of characters"),
        (["a.png"], "{writer}{kind:g|f}", "one meaning"),
        (["a.png"], 7, "must be text"),
    ],
)
def test_a_pattern_never_guesses(tmp_path, names, pattern, cause):
    with pytest.raises(SigtorchError, match=cause):
        load_dataset(tree(tmp_path, names), pattern=pattern)
