import threading

import numpy as np
import pytest
import torch

from sigtorch.data.samples import ArraySource, Kind, Sample
from sigtorch.errors import SigtorchError
from sigtorch.extraction import spool
from sigtorch.extraction.batches import Task, gather
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Options, Request
from sigtorch.features.grid import GridFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.conditions import Squeeze
from sigtorch.imaging.ink import find_ink
from sigtorch.kernels.backend import Backend
from sigtorch.threads import using_threads
from tests.scans import CPU, ink, scan
from tests.simulated_cuda import simulated

GRID, ON_CPU = [Request("grid", GridFeatures())], Options(backend=CPU)


def stored(pixels):
    return StoredInk.of(pixels, bytes(32), (1, 2, 3, 4))


def samples_of(greys):
    return [Sample(str(number), "1", Kind.GENUINE, ArraySource(grey)) for number, grey in enumerate(greys)]


@pytest.mark.parametrize("seed", range(12))
def test_stored_ink_is_lossless(seed):
    random = np.random.default_rng(seed)
    shape = [(1, 1), (7, 300), (500, 400), (3, 0xFFFF)][seed % 4]
    inked = random.random(shape) < [0.3, 1e-5, 1][seed // 4]  # the last two make runs too long for two bytes
    pixels = (inked * random.integers(1 if seed % 3 else 255, 256, shape)).astype(np.uint8)
    again = StoredInk.from_bytes(stored(pixels).to_bytes())
    assert np.array_equal(again.pixels(), pixels)
    assert again.box == (1, 2, 3, 4)


def test_the_bytes_of_ink_stay_as_model_files_hold_them():
    header = b"ink1" + bytes(32) + np.array([1, 2, 3, 4, 2, 2, 3], "<i4").tobytes()
    assert stored(np.array([[0, 9], [200, 0]], np.uint8)).to_bytes() == header + bytes([1, 0, 2, 0, 1, 0, 9, 200])


def test_damaged_ink_is_refused():
    content = stored(ink()).to_bytes()
    for damaged in (b"", content[:70], content[:-1], content + b"x", content[:64] + b"\xff\xff" + content[66:]):
        with pytest.raises(SigtorchError, match="damaged"):
            StoredInk.from_bytes(damaged).pixels()


@pytest.mark.parametrize("threads", [1, 3])
def test_files_and_stored_ink_give_the_features_of_a_plain_batch(threads, monkeypatch):
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 30_000)
    greys, done = [scan(writer) for writer in range(1, 10)], []
    expected = GridFeatures()(Batch([find_ink(grey).pixels for grey in greys], CPU)).numpy()
    with using_threads(threads):
        found = extract(samples_of([*greys, np.full((99, 99), 255, np.uint8)]), GRID, ON_CPU, advance=done.append)
        again = features_of(list(found.inks.values()), GRID, Options(backend=CPU, batch_size=2))
    assert np.array_equal(found.tables["grid"][:9], expected)
    assert np.array_equal(again.tables["grid"], expected)
    assert (list(found.failures), sum(done)) == ([9], 10)
    assert [isinstance(found.inks[row].content, bytes) for row in (0, 8)] == [True, False]


def test_nothing_gives_nothing():
    assert extract([], GRID, ON_CPU).tables == features_of([], GRID, ON_CPU).tables == {}


def test_a_condition_changes_rows_and_may_lose_some(tmp_path):
    def losing_the_second(inks, seeds, device, cleaning):
        return [None if seed == found[1].seed else ink for ink, seed in zip(inks, seeds, strict=True)]

    options = Options(backend=CPU, cache=tmp_path)
    found = list(extract(samples_of(map(scan, (1, 2, 3))), [], options).inks.values())
    plain, squeezed, lossy = (
        features_of(found, GRID, options, condition=condition)
        for condition in (None, Squeeze(smallest=0.5, seed=0), losing_the_second)
    )
    assert not np.array_equal(plain.tables["grid"], squeezed.tables["grid"])
    assert list(lossy.failures) == [1]
    assert np.array_equal(lossy.tables["grid"][::2], plain.tables["grid"][::2])


def test_batches_halve_when_memory_runs_out():
    inks, sizes = [stored(ink(writer)) for writer in range(1, 8)], []

    def run(most):
        def extractor(batch):
            if len(batch) > most:
                raise torch.OutOfMemoryError
            sizes.append(len(batch))
            return GridFeatures()(batch)

        with using_threads(1):
            return features_of(inks, [Request("grid", extractor)], ON_CPU).tables["grid"]

    assert np.array_equal(run(2), features_of(inks, GRID, ON_CPU).tables["grid"])
    assert sizes == [1, 2, 2, 2]
    with pytest.raises(SigtorchError, match="too little free memory"):
        run(0)


def test_large_inks_make_small_batches():
    large, small = (stored(np.zeros(shape, np.uint8)) for shape in ((2000, 2000), (100, 300)))
    tasks = [Task(row, large if row < 20 else small, ("grid",)) for row in range(48)]
    batches = list(gather(tasks, 48, 256 << 20))
    assert sorted(task.row for batch in batches for task in batch) == list(range(48))
    assert max(sum(task.ink is large for task in batch) for batch in batches) <= 15


@pytest.mark.parametrize("threads", [1, 16])
def test_a_gpu_gets_full_batches_one_at_a_time_and_one_copy_back_each(threads):
    sizes, turn = [], threading.Lock()

    def counting(batch):
        assert turn.acquire(blocking=False)
        sizes.append(len(batch))
        return torch.full((len(batch), 3), 7, dtype=torch.uint8, device=batch.device)

    def finishing(batch):
        turn.release()
        return torch.full((len(batch), 2, 2), 0.5, device=batch.device).mT

    inks = [stored(np.full((8, 16), 255, np.uint8))] * 1100
    with simulated() as log, using_threads(threads):
        requests = [Request("bytes", counting), Request("floats", finishing)]
        tables = features_of(inks, requests, Options(backend=Backend.choose("cuda:1"))).tables
    assert sorted(sizes) == [294, 294, 512]
    assert log.count("download") == 3
    assert (tables["bytes"] == 7).all()
    assert (tables["floats"] == 0.5).all()
