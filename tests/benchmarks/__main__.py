"""`make bench`: time each stage and experiment beside its peer, in one run."""

import argparse
import platform
import tempfile
from pathlib import Path

import torch

from sigtorch.data.load import load_dataset
from sigtorch.kernels.backend import Backend
from tests.benchmarks.banks import banks, deciding
from tests.benchmarks.commands import commands, compiling, scale, sweeps
from tests.benchmarks.counts import counts, launches
from tests.benchmarks.experiments import azzopardi, fannas, shared, skilled
from tests.benchmarks.extraction import copies, features, inputs
from tests.benchmarks.slants import slants
from tests.benchmarks.stages import stages
from tests.benchmarks.timing import Bench
from tests.scans import write_scans

IN_ONE_PROCESS = (
    stages,
    features,
    inputs,
    copies,
    azzopardi,
    fannas,
    skilled,
    shared,
    deciding,
    slants,
    counts,
    launches,
)
PARTS = {part.__name__: part for part in (*IN_ONE_PROCESS, compiling, sweeps, commands, banks, scale)}

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, help="default: synthetic scans, 55 writers of 24 + 24")
parser.add_argument("--pattern", help="as the sweep's data.pattern")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--device", default="auto")
args = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    root = args.folder or write_scans(Path(scratch, "synthetic"), writers=55, genuine=24, forged=24)
    files = [sample.source.path for sample in load_dataset(root, pattern=args.pattern).samples]
    bench = Bench(root, files, Path(scratch), Backend.choose(args.device), args.rounds, args.pattern)
    machine = torch.cuda.get_device_name() if bench.backend.device.type == "cuda" else platform.machine()
    print(f"{root.name}: {len(files)} scans. {machine}, {torch.get_num_threads()} threads, torch {torch.__version__}.")
    print("Columns: our median time, the peer and its time, and the peer's time over ours (lowest to highest).")
    for name in args.only:
        print(f"\n{PARTS[name].__doc__}", flush=True)
        PARTS[name](bench)
