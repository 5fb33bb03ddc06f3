"""The output folder. It is finished once results.csv, which arrives last, is in it."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sigtorch.errors import SigtorchError

FORMAT = 2  # in run.json. Format 1 has no summaries.json
RESULTS = "results.csv"
RECORD = "run.json"
SUMMARIES = "summaries.json"
BOARD = "tensorboard"
OUTPUTS = (
    *(RECORD, SUMMARIES, "report.html", "results.md", "results.tex", "comparisons.csv", "writers.csv"),
    *("confusions.csv", "references.csv", "figures", "scores", BOARD),
)


def refuse_finished(out: Path) -> None:
    if (out / RESULTS).exists():
        raise SigtorchError(f"{out} already holds a finished run. Choose another output folder, or delete that one.")


def finished_jobs(out: Path) -> list[Path]:
    """Of a multirun, in order."""
    jobs = [path.parent for path in out.glob(f"*/{RESULTS}") if path.parent.name.isdecimal()]
    return sorted(jobs, key=lambda job: int(job.name))


@contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """Yields an empty folder to write in, whose contents move into `out` if the block succeeds.

    So what a killed run wrote never meets the next run's files. The system drops the lock if this process is killed.
    """
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise SigtorchError(f"Another run is writing to {out}. Choose another output folder.") from None
    draft, moving = out / ".draft", out / ".unfinished"
    with lock:
        refuse_finished(out)
        if moving.exists():  # killed while it moved its files in, so these are its own
            for name in OUTPUTS:
                _delete(out / name)
            moving.unlink()
        _refuse_taken(out)
        _delete(draft)
        draft.mkdir()
        try:
            yield draft
            moving.touch()
            for path in sorted(draft.iterdir(), key=lambda path: path.name == RESULTS):
                path.replace(out / path.name)
            moving.unlink()
        finally:
            _delete(draft)


def _refuse_taken(out: Path) -> None:
    if taken := [name for name in OUTPUTS if (out / name).exists()]:
        raise SigtorchError(f"{out / taken[0]} would be overwritten. Choose another output folder.")


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def where_to_look(out: Path) -> str:
    return (
        f"Report:  {out / 'report.html'}\n"
        f"Results: {out / RESULTS}\n"
        f"Curves:  tensorboard --logdir {shlex.quote(str(out / BOARD))}\n"
        "         then open http://localhost:6006/?smoothing=0"
    )
