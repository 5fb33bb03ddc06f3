import importlib
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from sigtorch.extraction.batching import batches, extract_batch
from sigtorch.extraction.fingerprint import extractor_fingerprint
from sigtorch.extraction.pipeline import Options, Request, extract
from sigtorch.features.grid import GridFeatures
from tests.scans import CPU, ink


class Counting:
    def __init__(self, most=1000):
        self.sizes, self.most = [], most

    def __call__(self, batch):
        if len(batch) > self.most:
            raise torch.OutOfMemoryError
        self.sizes.append(len(batch))
        return GridFeatures()(batch)


def cached(folder, cache, settings=None):
    """The features, and how many were computed."""
    extractor = Counting()
    found = extract(
        load_dataset(folder).samples, [Request("grid", extractor, settings)], Options(backend=CPU, cache=cache)
    )
    return found.tables["grid", False].tolist(), sum(extractor.sizes)


def test_the_cache_follows_content_and_settings(scans, tmp_path):
    folder, cache = shutil.copytree(scans / "001", tmp_path / "001"), tmp_path / "cache"
    first, computed = cached(folder, cache)
    assert computed == 16
    assert cached(folder, cache) == (first, 0)
    assert cached(folder, cache, {"other": 1}) == (first, 16)
    shutil.copy(scans / "002/genuine/00.png", folder / "genuine/00.png")
    assert cached(folder, cache) == (cached(folder, None)[0], 1)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + bytes([b[-1] ^ 1])])
def test_a_damaged_entry_is_never_used(scans, tmp_path, damage):
    first = cached(scans / "001", tmp_path)
    for entry in tmp_path.glob("*/*"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert cached(scans / "001", tmp_path) == first


def test_jobs_can_share_the_cache(scans, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: cached(scans, tmp_path)[0], range(3)))
    assert results == [cached(scans, None)[0]] * 3


def test_an_unwritable_cache_is_no_obstacle(scans, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert cached(scans / "001", tmp_path / "file")[1] == 16
    assert "cannot write" in caplog.text


def test_a_users_code_and_its_helpers_are_in_the_key(tmp_path, monkeypatch):
    (tmp_path / "own_helper.py").write_text("GAIN = 1")
    (tmp_path / "own_features.py").write_text("import own_helper\nclass Mine: pass")
    monkeypatch.syspath_prepend(tmp_path)
    extractor = importlib.import_module("own_features").Mine()
    before = extractor_fingerprint(extractor, {})
    (tmp_path / "own_helper.py").write_text("GAIN = 2")
    assert extractor_fingerprint(extractor, {}) != before
    del sys.modules["own_features"], sys.modules["own_helper"]


def test_batches_halve_when_memory_runs_out():
    inks, extractor = [ink(writer) for writer in range(1, 8)], Counting(most=2)
    rows = extract_batch(inks, {"grid": extractor}, CPU)["grid"]
    assert extractor.sizes == [1, 2, 2, 2]
    assert np.array_equal(rows, extract_batch(inks, {"grid": GridFeatures()}, CPU)["grid"])
    with pytest.raises(SigtorchError, match="too little free memory"):
        extract_batch(inks, {"grid": Counting(most=0)}, CPU)


def test_large_inks_make_small_batches():
    inks = [np.zeros((2000, 2000), np.uint8)] * 10 + [np.zeros((100, 300), np.uint8)] * 40
    found = list(batches(inks, 48, CPU.device))
    assert sorted(index for batch in found for index in batch) == list(range(50))
    assert [len(batch) for batch in found] == [40, 4, 4, 2]
