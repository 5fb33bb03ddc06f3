"""Time ours and a peer turn by turn, so that a noisy machine slows both alike."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from sigtorch.data.load import load_dataset
from sigtorch.kernels.backend import Backend


@dataclass(frozen=True)
class Bench:
    root: Path
    files: list[Path]
    scratch: Path
    backend: Backend
    rounds: int
    pattern: str | None = None

    @property
    def keys(self):
        """For `sigtorch.evaluate`, with the cache off."""
        data = {"root": self.root, "pattern": self.pattern}
        return {"data": data, "device": str(self.backend.device), "cache": False, "cache_dir": self.scratch / "store"}

    @cached_property
    def references(self):
        """Twelve, or half of what a writer has."""
        found = load_dataset(self.root, pattern=self.pattern).found
        return {"references": min(12, found["genuine"] // found["writers"] // 2)}

    def versus(self, work, ours, peers, *, each=1):
        """Print a line a peer: the medians for each of `each` items, and the ratio with its range over the rounds."""
        calls = {"": ours, **peers}
        ours()  # compiling is reported apart
        times = {name: [] for name in calls}
        for _ in range(self.rounds):
            for name, call in calls.items():
                times[name].append(timed(call) / each)
        own = duration(statistics.median(times[""]))
        if not peers:
            print(f"{work:<46}{own:>10}   ({duration(min(times['']))} to {duration(max(times['']))})", flush=True)
        for name in peers:
            ratios = [theirs / mine for theirs, mine in zip(times[name], times[""], strict=True)]
            ratio = f"{statistics.median(ratios):7.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"
            print(f"{work:<46}{own:>10}   {name:<30}{duration(statistics.median(times[name])):>10}{ratio}", flush=True)


def timed(call):
    start = time.perf_counter()
    call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


# A child inherits its parent's peak memory, so a small go-between starts the command and reports it.
_GO_BETWEEN = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def process(module, *arguments, **environment):
    """Seconds from start to exit, and peak memory in GB."""
    command = [sys.executable, "-c", _GO_BETWEEN, sys.executable, "-m", module, *map(str, arguments)]
    start = time.perf_counter()
    peak = subprocess.check_output(command, env=os.environ | environment)
    return time.perf_counter() - start, int(peak) / 1e9
