"""Whole commands in their own processes."""

import json
import tempfile
from pathlib import Path

from tests.benchmarks.timing import sweep_process


def _report(bench, work, *arguments, **environment):
    out = Path(tempfile.mkdtemp(dir=bench.scratch))
    settings = f"out={out}", f"cache_dir={bench.scratch}/cache", f"device={bench.backend.device}"
    seconds, peak = sweep_process(*arguments, *settings, **environment)
    stages = json.loads((out / "run.json").read_bytes())["seconds"]
    print(
        f"{work:<46}{seconds:8.1f} s  {peak:5.2f} GB  ",
        *(f"{name} {time:.1f} s " for name, time in stages.items()),
        flush=True,
    )
    return seconds, stages


def commands(bench):
    """Start to exit, with peak memory."""
    bench.versus("--help", lambda: sweep_process("--help"), {})
    data, fresh = f"data.root={bench.root}", tempfile.mkdtemp(dir=bench.scratch)
    first, _ = _report(bench, "21 cells, compiling the kernels", data, NUMBA_CACHE_DIR=fresh, TRITON_CACHE_DIR=fresh)
    later, _ = _report(bench, "21 cells, cache off", data, "cache=false", NUMBA_CACHE_DIR=fresh, TRITON_CACHE_DIR=fresh)
    print(f"{'so compiling takes':<46}{first - later:8.1f} s")
    _report(bench, "21 cells, cached features", data)
    for experiment in ("fannas", "skilled"):
        _report(bench, f"experiment={experiment}, cache off", data, f"experiment={experiment}", "cache=false")


def scale(bench):
    """Ten times the signatures, from the synthetic set; on a GPU, also as many as the field's largest set has."""
    cell = "features=global+grid+texture", "protocol=tata", "cache=false"
    sizes = (65, 650, 4500) if bench.backend.device.type == "cuda" else (65, 650)
    runs = [_report(bench, f"{writers} writers of 48", f"data.synthetic.writers={writers}", *cell) for writers in sizes]
    print(f"extraction takes {runs[1][1]['extract'] / runs[0][1]['extract']:.1f}x as long")
