"""A run's state on disk, which only the same run may take up."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.models.development import Development
from sigtorch.storage import write_whole
from sigtorch.training.learner import Learner
from sigtorch.training.settings import FineTuning


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    run: str  # see `run_digest`

    @property
    def path(self) -> Path:
        return self.folder / "checkpoint.pt"

    def save(self, learner: Learner) -> None:
        content = io.BytesIO()
        torch.save({"run": self.run, "learner": learner.state()}, content)
        write_whole(self.path, content.getvalue(), private=True)

    def resume(self, learner: Learner) -> None:
        if not self.path.exists():
            return
        advice = "Delete it to start afresh, or train to another file."
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            if saved["run"] != self.run:
                raise SigtorchError(f"{self.path} is from a run with other scans, labels, settings or seed. {advice}")
            learner.restore(saved["learner"])
        except (SigtorchError, PermissionError, torch.OutOfMemoryError):
            raise
        except Exception:  # the archive, its pickle and the optimiser each have errors of their own
            raise SigtorchError(f"{self.path} is damaged, or is not a checkpoint of sigtorch's. {advice}") from None


def run_digest(development: Development, settings: FineTuning, start: Mapping[str, Tensor]) -> str:
    """By content, so that the data and the pretrained weights may move. The precision may change with the machine."""
    choices = replace(settings, weights="", precision="auto"), development.seed, development.cleaning
    digest = hashlib.sha256(repr(choices).encode())
    labels = development.identities, development.writers, development.genuine, development.fresh
    for values in (*labels, *(weights.numpy() for weights in start.values())):
        digest.update(values.tobytes())
    return digest.hexdigest()
