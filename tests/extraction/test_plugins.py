import importlib
import sys
import threading
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from sigtorch.errors import SigtorchError
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.keys import feature_fingerprint
from sigtorch.extraction.streaming import features_of
from sigtorch.extraction.work import Options, Request
from sigtorch.features.grid import GridFeatures
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.features.texture import TextureFeatures
from sigtorch.kernels.backend import Backend
from sigtorch.threads import using_threads
from tests.scans import CPU, ink
from tests.simulated_cuda import simulated

GAIN = 1


@pytest.fixture(scope="module")
def inks():
    return [StoredInk.of(ink(writer), bytes([writer] * 32), (0, 0, 1, 1)) for writer in range(1, 6)]


def rows(inks, extractor, backend=CPU, **options):
    with using_threads(1):
        return features_of(inks, [Request("mine", extractor)], Options(backend=backend, **options)).tables["mine"]


def key(extractor, settings=None):
    return feature_fingerprint(extractor, settings, None)


def thumbnail(batch, size=4):
    return GAIN * batch.images(size, size).flatten(1)


def closure(size):
    return lambda batch: thumbnail(batch, size)


@dataclass
class Holder:
    held: object

    def __call__(self, batch):
        return self.held["nets"][0](thumbnail(batch))

    def first(self, batch):
        return thumbnail(batch, 1)

    def second(self, batch):
        return thumbnail(batch, 2)


def extractors():
    def linear(weight):
        layer = nn.Linear(1, 1, bias=False)
        nn.init.constant_(layer.weight, weight)
        return layer

    return [
        *(GridFeatures(), GridFeatures(width=200), TextureFeatures(), StrokeFeatures(), thumbnail),
        *(lambda batch: thumbnail(batch) + 1, lambda batch: thumbnail(batch) + 2, closure(2), closure(3)),
        *(partial(thumbnail, size=2), partial(thumbnail, size=3), Holder(0).first, Holder(0).second),
        *map(Holder, (1, 1.0, "1", [1], (1,), [[1], 2], [[1, 2]], {1}, np.ones(2), np.zeros(2), np.sin, np.cos)),
        *map(Holder, (torch.relu, torch.tanh, nn.ReLU(), nn.Tanh(), {"deep": [linear(1)]}, {"deep": [linear(2)]})),
    ]


def test_every_extractor_has_its_own_key_and_keeps_it():
    keys = [key(extractor) for extractor in extractors()]
    assert len(set(keys) - {None}) == len(keys)
    assert keys == [key(extractor) for extractor in extractors()]


def test_two_extractors_with_no_settings_get_their_own_rows(inks, tmp_path):
    for extractor in (GridFeatures(), TextureFeatures(), closure(2), closure(3)):
        assert np.array_equal(rows(inks, extractor, cache=tmp_path), rows(inks, extractor))


def test_globals_and_named_files_are_in_the_key(tmp_path, monkeypatch):
    def keys():
        return {key(thumbnail, {"weights": str(file)}), key(Holder(file)), key(partial(thumbnail, size=str(file)))}

    (file := tmp_path / "weights").write_text("1")
    before = keys()
    file.write_text("2")
    assert keys().isdisjoint(before)
    before = keys()
    monkeypatch.setitem(globals(), "GAIN", 2)
    assert keys().isdisjoint(before)


def test_a_users_code_is_in_the_key_both_as_loaded_and_as_on_disk(tmp_path, monkeypatch):
    (tmp_path / "own_helper.py").write_text("GAIN = 1")
    (tmp_path / "own_late.py").write_text("GAIN = 1")
    (tmp_path / "own_features.py").write_text("import own_helper\ndef mine(b):\n import own_late\n own_helper.GAIN")
    monkeypatch.syspath_prepend(tmp_path)
    extractor = importlib.import_module("own_features").mine
    keys = [key(extractor)]
    for name in ("own_late.py", "own_helper.py"):
        (tmp_path / name).write_text("GAIN = 22")
        keys.append(key(extractor))
    importlib.reload(sys.modules["own_helper"])
    assert len({*keys, key(extractor)}) == 4
    del sys.modules["own_features"], sys.modules["own_helper"]


def test_what_cannot_be_known_again_has_no_key(monkeypatch):
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    notebook = {"__name__": "__main__"}
    exec("class Mine:\n def __call__(self, batch): pass", notebook)
    assert key(notebook["Mine"]()) is None
    assert key(Holder(threading.Lock())) is None
    assert key(Holder(nn.LazyLinear(3))) is None


def test_networks_run_in_evaluation_mode_on_the_batchs_device(inks):
    network = nn.Sequential(nn.Linear(16, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Identity().eval())
    extractor = Holder({"nets": [network]})
    whole = rows(inks, extractor)
    assert np.allclose(whole, rows(inks, extractor, batch_size=1), atol=1e-6)
    assert [module.training for module in network] == [True, True, True, False]
    assert network[1].num_batches_tracked == 0
    with simulated():
        assert np.allclose(whole, rows(inks, extractor, Backend.choose("cuda:1", kernels="torch")), atol=1e-5)


def failing(batch):
    return nn.Linear(3, 3)(thumbnail(batch))


def test_an_exception_names_the_plug_in_and_its_own_line(inks):
    line = failing.__code__.co_firstlineno + 1
    with pytest.raises(SigtorchError, match=rf"features mine: RuntimeError: .*mat1 .*test_plugins.py, line {line}\)"):
        rows(inks, failing)


@pytest.mark.parametrize(
    ("extractor", "problem"),
    [
        (lambda batch: None, "got NoneType"),
        (lambda batch: {"rows": thumbnail(batch)}, "got dict"),
        (lambda batch: [ink[0] for ink in batch.inks], "got list"),
        (lambda batch: thumbnail(batch)[:1], "rows, got shape"),
        (lambda batch: thumbnail(batch)[:, :0], "rows, got shape"),
        (lambda batch: torch.fft.fft(thumbnail(batch)), "complex"),
        (lambda batch: thumbnail(batch) / 0, "NaN or infinity"),
        (lambda batch: thumbnail(batch, len(batch)), "one shape"),
    ],
)
@pytest.mark.filterwarnings("ignore:Creating a tensor from a list")
def test_wrong_output_names_the_plug_in_and_its_line(inks, extractor, problem):
    line = extractor.__code__.co_firstlineno
    with pytest.raises(SigtorchError, match=rf"features mine \(.*test_plugins.py, line {line}\): .*{problem}"):
        rows(inks, extractor, batch_size=3)
