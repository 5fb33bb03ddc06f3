"""Machines that lack something: a supported card, a C compiler, a writable folder."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from sigtorch.errors import SigtorchError
from sigtorch.extraction.warmup import load_kernels
from sigtorch.extraction.work import Request
from sigtorch.features.grid import GridFeatures
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.kernels import backend as choosing
from sigtorch.kernels import jit
from sigtorch.kernels.backend import Backend
from tests.scans import CPU, ink
from tests.simulated_cuda import simulated
from tests.stand_ins import stand_ins


@pytest.fixture(autouse=True)
def nothing_said_yet():
    choosing._say_once.cache_clear()


def failing(message):
    def fail(*_, **__):
        raise RuntimeError(message)

    return fail


def test_without_a_c_compiler_the_torch_kernels_run_on_the_gpu(monkeypatch, capsys):
    inks = [ink(1), ink(2)]
    with simulated() as log:
        monkeypatch.setitem(stand_ins(), "thin_kernel", failing("Failed to find C compiler.\nPlease specify CC."))
        backend, _ = Backend.choose("auto"), Backend.choose("auto")
        log.clear()
        rows = GridFeatures(width=96)(Batch(inks, backend)).cpu()
    (line,) = capsys.readouterr().err.splitlines()
    assert "plain torch kernels" in line and "C compiler" in line
    assert (backend.device.type, log.count("triton")) == ("cuda", 0)
    assert torch.equal(rows, GridFeatures(width=96)(Batch(inks, CPU)))


def test_an_unsupported_card_is_passed_over_unless_it_was_asked_for(monkeypatch, capsys):
    with simulated() as log:
        monkeypatch.setattr(log, "launch", failing("CUDA error: no kernel image is available\nFor debugging..."))
        assert Backend.choose("auto") == CPU
        with pytest.raises(SigtorchError, match=r"device=cuda:1.*no kernel image"):
            Backend.choose("cuda:1")
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Using the CPU") and "no kernel image" in line


def test_tritons_version_is_found_whatever_its_distribution_is_called(monkeypatch):
    triton = pytest.importorskip("triton")
    monkeypatch.setattr(importlib.metadata.Distribution, "from_name", failing("no such distribution"))
    assert Backend(torch.device("cpu"), "triton").versions["triton"] == triton.__version__


@pytest.mark.parametrize("setting", [{"kernels": "numba"}, {"cells": "unfold"}, {"thinning": None}])
def test_an_unknown_engine_is_refused_by_its_key(setting):
    with pytest.raises(SigtorchError, match=f"^{next(iter(setting))}"):
        Backend.choose("cpu", **setting)


def test_a_process_that_asks_for_coarse_products_gets_the_same_features_and_keeps_its_setting():
    expected = StrokeFeatures(upright=True)(Batch([ink()], CPU))
    torch.set_float32_matmul_precision("medium")  # bfloat16, on CPUs that have it
    try:
        assert torch.equal(StrokeFeatures(upright=True)(Batch([ink()], CPU)), expected)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


def test_loading_kernels_shows_a_users_extractor_no_drawn_ring(monkeypatch):
    seen = []
    monkeypatch.setattr(GridFeatures, "measure", lambda _, points: seen.append("grid") or torch.zeros(len(points), 1))
    load_kernels(CPU, [Request("grid", GridFeatures()), Request("mine", lambda batch: seen.append("mine"))])
    assert seen == ["grid"]


def test_each_type_of_cpu_has_its_own_compiled_kernels(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    folders = set()
    for name in ("haswell", "znver4", "haswell"):
        monkeypatch.setattr("numba.config.CPU_NAME", name)
        folders.add(jit.cache_folder.__wrapped__())
    assert folders == set(tmp_path.iterdir()) and len(folders) == 2


def test_kernels_run_with_nowhere_to_keep_them(tmp_path):
    """A file in a folder's place stops even root, whom permissions don't."""
    kernels, blocked = tmp_path / "kernels", tmp_path / "kernels" / "__pycache__"
    shutil.copytree(Path(jit.__file__).parent, kernels, ignore=shutil.ignore_patterns("__pycache__"))
    blocked.touch()
    (kernels / "sums.py").write_text(
        "from kernels.jit import bare_kernel\n@bare_kernel\ndef add(a, b):\n    return a + b\n"
    )
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, "-c", "from kernels.sums import add; print(add(2, 3))"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("5\n", "")
