"""Whole commands in their own processes."""

import json
import tempfile
from pathlib import Path

from PIL import Image

from sigtorch.data.load import load_dataset
from tests.benchmarks import peer_features
from tests.benchmarks.extraction import PEER, peer_pool
from tests.benchmarks.timing import process, timed
from tests.sheets.drawn import Drawn


def _sweep(bench, work, *arguments, **environment):
    out = Path(tempfile.mkdtemp(dir=bench.scratch))
    settings = f"out={out}", f"cache_dir={bench.scratch}/cache", f"device={bench.backend.device}"
    seconds, peak = process("sigtorch.sweep", *arguments, *settings, **environment)
    stages = json.loads((out / "run.json").read_bytes())["seconds"]
    _show(work, seconds, peak, *(f"{name} {time:.1f} s " for name, time in stages.items()))
    return seconds, stages, out


def _command(bench, work, *arguments):
    _show(work, *process("sigtorch", *arguments, XDG_CACHE_HOME=str(bench.scratch / "cache of commands")))


def _show(work, seconds, peak, *details):
    print(f"{work:<46}{seconds:8.1f} s  {peak:5.2f} GB  ", *details, flush=True)


def _data(bench):
    return [f"data.root={bench.root}"] + ([f"data.pattern={bench.pattern}"] if bench.pattern else [])


def compiling(bench):
    """The demo's first run, and a later one."""
    fresh = tempfile.mkdtemp(dir=bench.scratch)
    runs = [
        _sweep(bench, work, "cache=false", NUMBA_CACHE_DIR=fresh, TRITON_CACHE_DIR=fresh) for work in ("first", "later")
    ]
    print(f"{'so compiling takes':<46}{runs[0][0] - runs[1][0]:8.1f} s")


def sweeps(bench):
    """Each experiment from start to exit, with peak memory."""
    bench.versus("--help", lambda: process("sigtorch.sweep", "--help"), {})
    data, references = _data(bench), [f"{key}={value}" for key, value in bench.references.items()]
    _sweep(bench, "21 cells", *data)
    _sweep(bench, "21 cells, from stored features", *data)
    _sweep(bench, "experiment=fannas, from stored ink", *data, "experiment=fannas")
    seconds, _, out = _sweep(
        bench, "experiment=skilled, cache off", *data, *references, "experiment=skilled", "cache=false"
    )
    with peer_pool(bench.files) as pool:
        theirs = timed(lambda: pool.map(peer_features.azzopardi, bench.files))
    print(f"that is {seconds / theirs:.2f} of the {theirs:.1f} s that {PEER} take for their features alone")
    for experiment in ("pairs", "robustness"):
        _sweep(bench, f"experiment={experiment}, from stored ink", *data, f"experiment={experiment}")
    _command(bench, "report on one run", "report", out, "--out", bench.scratch / "report")


def commands(bench):
    """The other commands from start to exit."""
    pattern, scratch = ["--pattern", bench.pattern] if bench.pattern else [], bench.scratch
    _command(bench, "train", "train", bench.root, *pattern, "--out", scratch / "method.sig")
    model, scan = ("--model", scratch / "bank.sig"), bench.files[0]
    writer, lenient = load_dataset(bench.root, pattern=bench.pattern).samples[0].writer, "--threshold=-100"
    other = bench.files[1]
    _command(bench, "enrol", "enrol", bench.root, *pattern, *model)
    _command(bench, "writers", "writers", *model)
    _command(bench, "verify", "verify", *model, "--writer", writer, lenient, scan)
    _command(bench, "identify", "identify", *model, scan)
    _command(bench, "compare", "compare", lenient, scan, other)
    _command(bench, "calibrate", "calibrate", bench.root, *pattern, *model, "--far", 10)
    _command(bench, "remove", "remove", *model, "--writer", writer)
    _command(bench, "cache", "cache")
    _command(bench, "inspect", "inspect", bench.files[0], "--out", scratch / "stages.png")
    sheets = [scratch / f"sheet{seed}.png" for seed in range(10)]
    for seed, path in enumerate(sheets):
        Image.fromarray(Drawn(rows=6, height=2300, seed=seed).draw()[0]).save(path)
    for count in (1, 10):
        _command(
            bench, f"cut, {count} A4 sheet(s) at 200 dpi", "cut", *sheets[:count], "--out", scratch / f"cut {count}"
        )


def scale(bench):
    """Ten times the signatures, from the synthetic set; on a GPU, also as many as the field's largest set has."""
    sizes = (54, 542, 4500) if bench.backend.device.type == "cuda" else (54, 542)
    cells = {
        "global+grid+texture": ("features=global+grid+texture", "protocol=tata"),
        "strokes, 10 splits": ("experiment=skilled", "method=strokes", "reference_curve=[]"),
    }
    for name, cell in cells.items():
        for writers in sizes:
            _sweep(bench, f"{name}, {writers} writers of 48", f"data.synthetic.writers={writers}", *cell, "cache=false")
