"""Enrolled references as raw features, and the safetensors file that stores them."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sigtorch.enrolment.presets import from_settings, to_settings
from sigtorch.errors import SigtorchError
from sigtorch.methods import Method
from sigtorch.storage import replacing

FORMAT = 1


@dataclass(frozen=True)
class References:
    """A row a reference, in the order of their pixels' hashes, which is the order that a sweep trains in."""

    writers: list[str] = field(default_factory=list)
    digests: list[bytes] = field(default_factory=list)
    features: dict[str, np.ndarray] = field(default_factory=dict)

    def select(self, rows: Sequence[int]) -> "References":
        rows = sorted(rows, key=self.digests.__getitem__)
        features = {name: values[rows] for name, values in self.features.items()}
        return References([self.writers[row] for row in rows], [self.digests[row] for row in rows], features)

    def merged(self, other: "References") -> "References":
        """Both sets; a reference that is in both counts once."""
        if not self.writers:
            return other
        features = {name: np.concatenate([values, other.features[name]]) for name, values in self.features.items()}
        both = References(self.writers + other.writers, self.digests + other.digests, features)
        first: dict[bytes, int] = {}
        for row, (digest, writer) in enumerate(zip(both.digests, both.writers, strict=True)):
            if (owner := both.writers[first.setdefault(digest, row)]) != writer:
                raise SigtorchError(f"A reference of writer {writer} is already enrolled for writer {owner}")
        return both.select(list(first.values()))


def write_model(path: Path, method: Method, references: References, threshold: float) -> None:
    tensors = {f"features.{name}": np.ascontiguousarray(values) for name, values in references.features.items()}
    tensors["digests"] = np.frombuffer(b"".join(references.digests), np.uint8).reshape(-1, 32)
    model = json.dumps({"method": to_settings(method), "writers": references.writers, "threshold": threshold})
    metadata = {"format": "sigtorch", "version": str(FORMAT), "model": model, "checksum": _checksum(model, tensors)}
    with replacing(path.resolve()) as temporary, temporary.open("wb") as file:
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        file.write(save(tensors, metadata))
        file.flush()
        os.fsync(file.fileno())  # the images may be gone, so this file must survive a power cut


def read_model(path: Path) -> tuple[Method, References, float]:
    if not path.is_file():
        raise SigtorchError(f"There is no model file at {path}")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "sigtorch":
                raise SigtorchError(f"{path} is not a sigtorch model")
            if int(metadata["version"]) > FORMAT:
                raise SigtorchError(
                    f"{path} has format version {metadata['version']}, "
                    f"newer than this sigtorch reads ({FORMAT}). Upgrade sigtorch."
                )
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        if metadata["checksum"] != _checksum(metadata["model"], tensors):
            raise ValueError("its checksum does not match")
        model = json.loads(metadata["model"])
        method = from_settings(model["method"])
        features = {kind.name: tensors[f"features.{kind.name}"] for kind in method.features}
        return method, References(model["writers"], list(map(bytes, tensors["digests"])), features), model["threshold"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SigtorchError(f"{path} is damaged, or is not a sigtorch model: {error}") from None


def _checksum(model: str, tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(model.encode())
    for name, values in sorted(tensors.items()):
        digest.update(f"{name} {values.dtype.str} {list(values.shape)}".encode())
        digest.update(values.data)
    return digest.hexdigest()
