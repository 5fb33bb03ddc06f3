"""run.json: what is needed to trust a run, and to repeat it."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import PIL
import torch

import sigtorch
from sigtorch.evaluation.results import Study
from sigtorch.kernels.backend import Backend
from sigtorch.reporting import notes
from sigtorch.reporting.folder import FORMAT
from sigtorch.reporting.presentation import Presentation
from sigtorch.threads import thread_count


def _machine(backend: Backend) -> dict[str, object]:
    versions = {"sigtorch": sigtorch.__version__, "python": platform.python_version(), "pillow": PIL.__version__}
    return {
        "versions": versions | backend.versions,
        "device": str(backend.device),
        "hardware": torch.cuda.get_device_name(backend.device) if backend.device.type == "cuda" else platform.machine(),
        "threads": thread_count(),
        "kernels": backend.names,
    }


def run_record(
    studies: Sequence[Study],
    presentation: Presentation,
    backend: Backend,
    settings: Mapping[str, object],
    seconds: Mapping[str, float],
) -> dict[str, object]:
    return {
        "format": FORMAT,
        **_machine(backend),
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        **_data(studies[0]),
        "compared": [_data(study) for study in studies[1:]],
        "presentation": asdict(presentation) | {"measures": list(presentation.measures)},
        "settings": settings,
    }


def _data(study: Study) -> dict[str, object]:
    data = study.data
    return {
        "dataset": data.name,
        "layout": data.layout,
        "fingerprint": data.fingerprint,
        "found": data.found,
        "skipped": [asdict(file) for file in data.skipped],
        "failure_to_acquire_pct": data.failure_to_acquire_pct,
        "duplicates": data.duplicates,
        "duplicates_kept": data.keeps_copies,
        "copies": [asdict(file) for file in data.copies],
        "writers_left_out": {result.protocol: result.left_out for result in study.results},
        "trivia": [asdict(cue) for cue in data.trivia],
        "notes": notes.caveats(study),
    }
