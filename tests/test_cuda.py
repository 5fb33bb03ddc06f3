"""Whole runs on a GPU against the CPU. The kernels' own parity tests also move to the GPU when there is one."""

import pytest
import torch

from sigtorch import Bank

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
TOLERANCE = 0.25  # percentage points


@pytest.mark.parametrize("experiment", ["azzopardi", "fannas", "skilled"])
def test_an_experiment_repeats_exactly_and_agrees_with_the_cpu(sweep, experiment):
    settings = f"experiment={experiment}", "repeats=2", "cache=false"
    gpu, again, cpu = (sweep(*settings, f"device={device}").measures for device in ("cuda", "cuda", "cpu"))
    assert gpu == again
    for ours, expected in zip(gpu, cpu, strict=True):
        for name in (name for name, value in expected.items() if name.endswith("_pct") and value):
            assert float(ours[name]) == pytest.approx(float(expected[name]), abs=TOLERANCE), name


@pytest.mark.parametrize("method", ["strokes", "azzopardi", "fannas"])
def test_a_model_decides_alike_on_both(scans, tmp_path, method):
    Bank.enrol(scans, method=method, device="cuda").save(tmp_path / "bank.sig")
    probes = sorted(scans.rglob("*.png"))
    gpu, cpu = (
        Bank.load(tmp_path / "bank.sig", device=device).verify_many("001", probes) for device in ("cuda", "cpu")
    )
    assert list(map(bool, gpu)) == list(map(bool, cpu))
