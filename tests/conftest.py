import csv
import gc
import json
import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from PIL import Image

if worker := os.environ.get("PYTEST_XDIST_WORKER"):  # Numba's cache takes no lock, so each worker has its own
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / f"numba-{worker}")

import sigtorch
from sigtorch.kernels.backend import Backend
from sigtorch.process import YOUNG_OBJECTS
from sigtorch.reporting.pictures import png
from sigtorch.sweep import main
from tests.scans import write_scans

gc.set_threshold(YOUNG_OBJECTS)  # as the commands do, or importing and compiling wait for the collector
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=["numba", "torch", "triton"])
def backend(request):
    """Each family of kernels: the last two on the GPU if there is one, and otherwise on CPU tensors."""
    if request.param == "triton" and not find_spec("triton"):
        pytest.skip("Triton is not installed")
    device = "cuda:0" if request.param != "numba" and torch.cuda.is_available() else "cpu"
    plain = request.param == "torch"
    return Backend(torch.device(device), request.param, conv_thinning=plain, conv_cells=plain)


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """Six writers of 12 genuine and 4 forged scans, as WRITER/genuine and WRITER/forged. Copy it before changing it."""
    return write_scans(tmp_path_factory.mktemp("scans"), writers=6, genuine=12, forged=4)


@pytest.fixture(scope="session")
def public():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public signature sets are not beside the checkout")
    return folder


@dataclass
class Run:
    out: Path

    def table(self, name):
        with (self.out / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    @property
    def rows(self):
        return self.table("results.csv")

    @property
    def record(self):
        return json.loads((self.out / "run.json").read_bytes())

    @property
    def measures(self):
        names = "dataset", "job", "overrides", "scores_file", "fta_pct"
        return [{key: value for key, value in row.items() if key not in names} for row in self.rows]


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a report's cost, and has its own tests."""
    monkeypatch.setattr("sigtorch.reporting.outputs.render", lambda plot: (png(Image.new("L", (1, 1))), b""))
    monkeypatch.setattr("sigtorch.reporting.outputs.contact_sheet", lambda pictures: Image.new("L", (1, 1)))


@pytest.fixture
def sweep(tmp_path_factory, monkeypatch, request):
    """Run the sweep command in this process. Its figures are blank, unless the test is marked `draws`."""
    if not request.node.get_closest_marker("draws"):
        request.getfixturevalue("undrawn")

    def run(*overrides, out=None):
        out = out or tmp_path_factory.mktemp("run")
        monkeypatch.setattr(sys, "argv", ["sweep", *overrides, f"out={out}"])
        threads = torch.get_num_threads()
        try:
            main()
        finally:
            torch.set_num_threads(threads)
        return Run(out)

    return run


@pytest.fixture
def evaluate(scans):
    """`sigtorch.evaluate` on the drawn scans, from stored ink."""
    return lambda root=scans, **keys: sigtorch.evaluate(root, **{"cache": True} | keys)


@pytest.fixture
def refusal(sweep, capsys):
    """The message of a sweep that must end in an expected error."""

    def run(*overrides, **options):
        with pytest.raises(SystemExit) as stop:
            sweep(*overrides, **options)
        message = capsys.readouterr().err
        assert stop.value.code == 2
        assert "Traceback" not in message
        return message

    return run
