"""The sweep as real processes: multiruns, launchers, kills and interrupts."""

import errno
import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from omegaconf import OmegaConf

from sigtorch.data.samples import FileSource
from sigtorch.launching.multirun import spread_over_gpus
from tests.conftest import Run
from tests.scans import QUICK

COMMAND = [sys.executable, "-m", "sigtorch.sweep"]
KILLER = """
import os
from sigtorch.models.rbfnn import Rbfnn

def make(die):
    return os.kill(os.getpid(), 9) if die else Rbfnn()
"""


def test_a_multirun_gives_the_default_commands_rows(sweep, scans):
    merged = sweep("-m", f"data.root={scans}", "features=global,grid+texture", "protocol=tntn,tnta", "scores=true")
    whole = sweep(f"data.root={scans}").measures
    assert len(merged.rows) == 4
    assert all(row in whole for row in merged.measures)
    assert "features=global protocol=tnta" in (merged.out / "report.html").read_text()
    assert all((merged.out / row["scores_file"]).exists() for row in merged.rows)


def test_a_failed_job_is_shown_and_the_rest_are_kept(refusal, scans, tmp_path):
    cell = "-m", f"data.root={scans}", "features=grid", "protocol=holdout"
    assert "error: job 0: Too few samples" in refusal(*cell, "references=40,5", out=tmp_path)
    assert len(Run(tmp_path).table("results.partial.csv")) == 1
    assert not (tmp_path / "results.csv").exists()
    assert "different multirun" in refusal(*cell, "references=4,6", out=tmp_path)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_share_the_cache_and_merge(sweep, evaluate, scans, tmp_path, monkeypatch, launcher):
    job = f"data.root={scans}", *QUICK, "seed=0,1"
    arguments = "-m", *job, f"launcher={launcher}", f"cache_dir={tmp_path}/cache", "out=~/merged"
    subprocess.run(
        [*COMMAND, *arguments], cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}, check=True, timeout=600
    )
    rows = Run(tmp_path / "merged").rows
    monkeypatch.setattr(FileSource, "decode", None)  # so the ink must be what the jobs stored
    for seed, row in enumerate(rows):
        (own,) = evaluate(features="global+grid", references=6, seed=seed, cache_dir=tmp_path / "cache").rows
        assert (row["job"], float(row["threshold"])) == (str(seed), pytest.approx(own["threshold"]))
    assert len(rows) == 2


def test_a_killed_job_leaves_the_finished_rows(refusal, scans, tmp_path, monkeypatch):
    (tmp_path / "killer.py").write_text(KILLER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("submitit.Job._results_timeout_s", 1)  # it waits 15 s for a dead job's answer
    own = "+classifier._target_=killer.make", "+classifier.die=false,true"
    arguments = "-m", f"data.root={scans}", *QUICK, *own, "launcher=submitit_local", "hydra.launcher.timeout_min=1"
    assert "results.partial.csv" in refusal(*arguments, out=tmp_path / "run")
    assert [row["job"] for row in Run(tmp_path / "run").table("results.partial.csv")] == ["0"]


def test_a_multirun_on_a_full_disk_is_one_message(refusal, scans, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(OmegaConf, "save", full)
    assert "No space left" in refusal("-m", f"data.root={scans}", *QUICK, "seed=0,1")


def test_jobs_take_a_gpu_each(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with spread_over_gpus("auto", tmp_path, 0) as first, spread_over_gpus("auto", tmp_path, 2) as second:
        assert (first, second) == ("cuda:0", "cuda:1")
    with spread_over_gpus("auto", tmp_path, 3) as third:
        assert third == "cuda:0"


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_restarts_to_the_same_results(sweep, tmp_path, stop, status):
    cell, cache = ("data.synthetic.writers=4", *QUICK), tmp_path / "cache"
    process = subprocess.Popen(
        [*COMMAND, *cell, f"cache_dir={cache}", f"out={tmp_path}/run"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    while process.poll() is None and not any(path.is_file() and path.stat().st_size for path in cache.rglob("*.pack")):
        time.sleep(0.01)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == status
    assert not (tmp_path / "run/results.csv").exists()
    assert sweep(*cell, f"cache_dir={cache}", out=tmp_path / "run").measures == sweep(*cell).measures


@pytest.mark.parametrize("module", ["sigtorch.sweep", "sigtorch.cli"])
def test_help_needs_no_heavy_import(module):
    script = f"import sys, {module}; print(sorted({{'torch', 'numba', 'matplotlib'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
