"""Around Hydra's multirun: guard the folder, give each job a GPU, and merge the jobs' rows."""

import csv
import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError
from sigtorch.process import run_command
from sigtorch.reporting.csv_files import as_text, csv_text
from sigtorch.reporting.folder import RECORD, RESULTS, claimed, finished_jobs, refuse_finished
from sigtorch.storage import write_whole

FAILURE, PARTIAL = "error.txt", "results.partial.csv"


class MergeJobs(Callback):
    """Hydra turns a callback's exception into a warning, so errors leave through `run_command`."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        run_command(lambda: _prepare(Path(config.hydra.sweep.dir), list(config.hydra.overrides.task)))

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        run_command(lambda: _merge(Path(config.hydra.sweep.dir)))


def _prepare(out: Path, overrides: list[str]) -> None:
    """Only the same command may carry on in an unfinished folder, or old rows would pass for new ones."""
    refuse_finished(out)
    earlier = out / "multirun.yaml"
    if finished_jobs(out) and not (earlier.exists() and OmegaConf.load(earlier).hydra.overrides.task == overrides):
        raise SigtorchError(f"{out} holds finished jobs of a different multirun. Choose another out=DIR.")
    for failure in out.glob(f"[0-9]*/{FAILURE}"):
        failure.unlink()
    merge_so_far(out)


def _rows(out: Path) -> list[dict[str, str]]:
    rows = []
    for job in finished_jobs(out):
        overrides = as_text(" ".join(_overrides(job)))
        with (job / RESULTS).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                scores_file = row["scores_file"] and f"{job.name}/{row['scores_file']}"
                rows.append(row | {"scores_file": scores_file, "job": job.name, "overrides": overrides})
    return rows


def merge_so_far(out: Path) -> None:
    """After each job, so that the finished rows are in one place whenever a job is killed."""
    with FileLock(out / ".merge.lock"):
        write_whole(out / PARTIAL, csv_text(_rows(out)))


def _merge(out: Path) -> None:
    merge_so_far(out)
    jobs = [path for path in out.iterdir() if path.name.isdecimal() and path.is_dir()]
    if unfinished := sorted(set(jobs) - set(finished_jobs(out))):
        failure = unfinished[0] / FAILURE
        cause = failure.read_text(encoding="utf-8") if failure.exists() else "it was killed"
        raise SigtorchError(
            f"{len(unfinished)} job(s) failed; the other rows are in {out / PARTIAL}. "
            f"The same command carries on from here. {unfinished[0]}: {cause}"
        )
    from sigtorch.reporting.joint import write_joint_report
    from sigtorch.reporting.outputs import show_report
    from sigtorch.reporting.reading.finished import jobs_of

    with claimed(out) as draft:
        studies, presentation = write_joint_report(draft, jobs_of(out))
        shutil.copy(out / PARTIAL, draft / RESULTS)
    (out / PARTIAL).unlink()
    show_report(out, studies, presentation)


def _overrides(job: Path) -> list[str]:
    return list(json.loads((job / RECORD).read_bytes())["settings"]["overrides"])


@contextmanager
def launcher_errors() -> Iterator[None]:
    """A launcher raises its own exception when one of its jobs is killed."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("joblib", "submitit")):
            raise
        raise SigtorchError(
            f"A job was killed; the finished rows are in {PARTIAL}. The same command carries on from here. "
            f"{str(error).splitlines()[0]}"
        ) from None


def record_failure(job: Path, message: str) -> None:
    print(f"error: job {job.name}: {message}", file=sys.stderr, flush=True)
    write_whole(job / FAILURE, message)


@contextmanager
def spread_over_gpus(device: str, out: Path, job: int) -> Iterator[str]:
    """With several GPUs in sight, hold one that no other job of this multirun holds; share when all are taken."""
    import torch

    count = torch.cuda.device_count() if device in ("auto", "cuda") else 0
    if count < 2:
        yield device
        return
    for index in range(count):
        lock = FileLock(out / f".gpu{index}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    try:
        yield f"cuda:{index if lock.is_locked else job % count}"
    finally:
        lock.release()
