"""The output folder. It is finished once results.csv, which is written last, is in it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sigtorch.errors import SigtorchError

RESULTS = "results.csv"
OUTPUTS = (
    *("run.json", "report.html", "results.md", "results.tex", "comparisons.csv", "writers.csv", "confusions.csv"),
    *("references.csv", "figures", "scores", "tensorboard"),
)


def refuse_finished(out: Path) -> None:
    if (out / RESULTS).exists():
        raise SigtorchError(f"{out} already holds a finished run. Choose another out=DIR, or delete that one.")


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Keep other runs out. The system drops the lock if this process is killed."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise SigtorchError(f"Another run is writing to {out}. Choose another out=DIR.") from None
    with lock:
        refuse_finished(out)
        unfinished = out / ".unfinished"
        if not unfinished.exists() and (taken := [name for name in OUTPUTS if (out / name).exists()]):
            raise SigtorchError(f"{out / taken[0]} would be overwritten. Choose another out=DIR.")
        unfinished.touch()
        yield
        unfinished.unlink()


def where_to_look(out: Path) -> str:
    return (
        f"Results: {out / RESULTS}\n"
        f"Curves:  tensorboard --logdir {shlex.quote(str(out))}   then open http://localhost:6006/?smoothing=0"
    )
