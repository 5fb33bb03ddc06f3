from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sigtorch.data.load import load_dataset
from sigtorch.data.samples import ArraySource, FileSource, Kind, Sample
from sigtorch.data.synthetic import synthetic_dataset
from sigtorch.extraction.copies import candidates, copy_of
from sigtorch.extraction.copies.overlay import same_strokes
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.screening import screen
from sigtorch.extraction.streaming import extract
from sigtorch.extraction.work import Options
from tests.copied import COPIES
from tests.scans import CPU, scan


def sample(key, grey, writer="1", kind=Kind.GENUINE, split=None):
    return Sample(key, writer, kind, ArraySource(np.asarray(grey)), split=split)


def inks_of(greys):
    return list(extract([sample("", grey) for grey in greys], [], Options(backend=CPU)).inks.values())


def screened(samples):
    return screen(samples, extract(samples, [], Options(backend=CPU)))


def copied(grey, how="rescanned", seed=0):
    return COPIES[how](Image.fromarray(grey), np.random.default_rng(seed))


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_is_traced_to_its_original_and_a_second_signature_to_none(how):
    for writer in (2, 4):
        greys = [scan(writer, index) for index in range(5)]
        references = inks_of(greys[:4])
        probes = inks_of(copied(grey, how, seed) for seed, grey in enumerate(greys))
        assert [copy_of(probe, references) for probe in probes] == [0, 1, 2, 3, None]
    assert (copy_of(references[2], references), copy_of(references[2], [])) == (2, None)


@pytest.mark.parametrize("seed", range(4))
def test_a_tracing_is_no_copy(seed):
    """It strays from the line by about one pixel, a third of the pen's width."""
    grey, random = scan(2 + 2 * seed), np.random.default_rng(seed)
    tremor = ndimage.gaussian_filter(random.normal(size=(2, *grey.shape)), (0, 15, 15))
    traced = ndimage.map_coordinates(grey, np.indices(grey.shape) + tremor / tremor.std(), order=1, mode="nearest")
    original, tracing = inks_of([grey, traced])
    assert copy_of(tracing, [original]) is None


def test_odd_ink_is_no_trouble():
    shapes = np.zeros((9, 9)), np.ones((1, 1)), np.ones((1, 300)), np.ones((300, 2)), np.eye(200), np.ones((50, 90))
    inks = [StoredInk.of((255 * shape).astype(np.uint8), bytes([n] * 32), (0,) * 4) for n, shape in enumerate(shapes)]
    for first, second in combinations([*inks, *inks_of([scan()])], 2):
        assert same_strokes(first, second) == same_strokes(second, first)
    assert copy_of(*inks_of([scan()]), inks) is None


def test_the_original_stays_whatever_the_names_and_order(tmp_path):
    image = Image.fromarray(scan())
    image.save(tmp_path / "m.png")
    image.save(tmp_path / "a.jpg", quality=95)
    image.resize([side * 2 for side in image.size]).save(tmp_path / "b.png")
    image.resize([side * 2 // 3 for side in image.size]).save(tmp_path / "y.png")
    copied(scan()).save(tmp_path / "z.png")
    samples = [Sample(path.name, "1", Kind.GENUINE, FileSource(path)) for path in sorted(tmp_path.iterdir())]
    for order in (samples, samples[::-1]):
        found = screened([*order, sample("second", scan(1, 1))])
        assert (found.kept, found.duplicates, found.near_copies) == ([2, 5], 4, 4)
        assert all(copy.reason.startswith("a copy of m.png") for copy in found.copies)


def test_a_copy_that_is_marked_for_training_stays():
    assert screened([sample("a", scan(), split="test"), sample("b", copied(scan()), split="train")]).kept == [1]


def test_copies_under_two_labels_are_conflicts_and_demo_signatures_are_no_copies(monkeypatch):
    monkeypatch.setattr(candidates, "LEAF", 32)
    demo = synthetic_dataset(writers=3).samples
    planted = [
        sample("misfiled", copied(demo[0].source.decode()[0], "shared"), "003"),
        sample("pasted", copied(demo[1].source.decode()[0], "pasted"), "001", Kind.SKILLED),
    ]
    found = screened(demo + planted)
    assert {file.file for file in found.conflicts} == {demo[0].key, demo[1].key, "misfiled", "pasted"}
    assert found.kept == list(range(2, len(demo)))


def test_the_index_finds_close_pairs_among_many_writers():
    random = np.random.default_rng(0)
    originals = random.integers(4, 90, (2000, 128))
    sketches = np.concatenate([originals, originals + random.integers(-1, 2, originals.shape)]).astype(np.uint8)
    pairs = candidates.candidate_pairs(sketches, [str(row) for row in range(4000)])
    assert all(second == first + 2000 for first, second in pairs)
    assert len(pairs) >= 1990


def test_real_copies_are_caught_and_real_second_signatures_are_not(public):
    samples = [sample for sample in load_dataset(public / "cedar").samples if int(sample.writer) in (2, 4)]
    assert screened(samples).near_copies == 0
    planted = [
        sample("copy", copied(one.source.decode()[0], how), one.writer, one.kind)
        for one, how in zip(samples[::5], list(COPIES) * 4, strict=True)
    ]
    assert screened(samples + planted).near_copies >= 19


def test_a_rerun_takes_its_verdicts_from_the_store(tmp_path, monkeypatch):
    samples = [sample("a", scan()), sample("b", copied(scan())), sample("c", scan(1, 1))]
    extracted = extract(samples, [], Options(backend=CPU, cache=tmp_path))
    first = screen(samples, extracted)
    monkeypatch.setattr("sigtorch.extraction.copies.same_strokes", None)
    assert screen(samples, extracted) == first
    assert first.kept == [0, 2]
