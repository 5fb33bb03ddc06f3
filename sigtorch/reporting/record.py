"""run.json: what is needed to trust a run, and to repeat it."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version

import torch

import sigtorch
from sigtorch.evaluation.study import Study
from sigtorch.kernels.backend import Backend
from sigtorch.reporting import notes

FORMAT = 1


def run_record(
    studies: Sequence[Study], backend: Backend, settings: Mapping[str, object], seconds: Mapping[str, float]
) -> dict[str, object]:
    packages = ["torch", "numpy", "numba", "pillow"] + ["triton"] * (backend.family == "triton")
    versions = {"sigtorch": sigtorch.__version__, "python": platform.python_version()}
    return {
        "format": FORMAT,
        "versions": versions | {name: version(name) for name in packages},
        "device": str(backend.device),
        "hardware": torch.cuda.get_device_name(backend.device) if backend.device.type == "cuda" else platform.machine(),
        "threads": torch.get_num_threads(),
        "kernels": backend.names,
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        **_data(studies[0]),
        "compared": [_data(study) for study in studies[1:]],
        "settings": settings,
    }


def _data(study: Study) -> dict[str, object]:
    return {
        "dataset": study.dataset.name,
        "layout": study.dataset.layout,
        "fingerprint": study.fingerprint,
        "found": study.dataset.found,
        "skipped": [asdict(file) for file in notes.skipped(study.dataset, study.screened)],
        "failure_to_acquire_pct": study.failure_to_acquire_pct,
        "duplicates": study.screened.duplicates,
        "duplicates_kept": study.keeps_copies,
        "copies": [asdict(file) for file in study.screened.copies],
        "writers_left_out": {result.protocol: result.left_out for result in study.results},
        "trivia": [asdict(cue) for cue in study.trivia],
        "notes": notes.caveats(study),
    }
