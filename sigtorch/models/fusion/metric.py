"""What the development writers' forgeries teach about each vector of the stroke features.

A matrix keeps the directions in which forgeries stray and genuine signatures don't: KISSME (Koestinger and others,
2012) on differences from each writer's mean, with shrunk covariances. A leaning is the one direction from genuine
signatures towards forged ones. Only its change from the references counts: by itself it tells a data set's forgers
and their pens, and says nothing on another set.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.transfer import upload

LEARNT = "habits", "patterns", "edges", "grain"
COMPONENTS, COMPONENT_ROWS = 256, 2000  # all learning is within these principal components, found from so many scans
AXES = 96  # of a matrix; more would need more writers than most users have
SHRINKAGE = 0.5  # of the genuine variance along an average axis, added along all of them
GENUINE_REACH, FORGED_REACH = 1.5, 3.0  # in typical genuine differences: a few wild scans must not set the metric
LEANING_SHRINKAGE = 0.2  # of all scans' variance along an average component
# Matrices and leanings are whole multiples of the inverses of these, so that their products are exact.
ONE, LEANING_ONE = 1 << 10, 1 << 16

Tensors = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class Metric:
    """Both are by the vector's name."""

    matrices: dict[str, np.ndarray] = field(repr=False)  # (values, axes) int16, at most ONE
    leanings: dict[str, np.ndarray] = field(repr=False)  # (values,) int32
    _uploaded: dict[torch.device, tuple[Tensors, Tensors]] = field(default_factory=dict, init=False, repr=False)

    @property
    def sizes(self) -> dict[str, int]:
        return {f"learnt {name}": matrix.shape[1] for name, matrix in self.matrices.items()}

    def apply(self, vectors: Mapping[str, Tensor]) -> tuple[list[Tensor], Tensor]:
        """Float32 vectors by each matrix, and their (signatures, leanings) in float64.

        A typical forgery leans up to 2 more than a genuine signature.
        """
        matrices, directions = self._on(next(iter(vectors.values())).device)
        learnt = [(vectors[name] @ matrix).div_(ONE).round_() for name, matrix in matrices.items()]
        leanings = [vectors[name].double() @ direction for name, direction in directions.items()]
        return learnt, torch.stack(leanings, 1) / LEANING_ONE

    def _on(self, device: torch.device) -> tuple[Tensors, Tensors]:
        if device not in self._uploaded:
            self._uploaded[device] = (
                {name: upload(matrix.astype(np.float32), device) for name, matrix in self.matrices.items()},
                {name: upload(direction.astype(np.float64), device) for name, direction in self.leanings.items()},
            )
        return self._uploaded[device]

    def save(self, path: Path) -> None:
        tables = {"matrices": self.matrices, "leanings": self.leanings}
        arrays = {f"{kind}.{name}": values for kind, table in tables.items() for name, values in table.items()}
        np.savez_compressed(path, **arrays)  # type: ignore[arg-type]

    @staticmethod
    def load(path: Path) -> "Metric":
        with np.load(path) as arrays:
            return Metric(*({name: arrays[f"{kind}.{name}"] for name in LEARNT} for kind in ("matrices", "leanings")))


class Examples:
    """Host rows of each vector, some of them forged. Their components owe nothing to labels, so folds share them."""

    def __init__(self, vectors: Mapping[str, Tensor], writers: np.ndarray, genuine: np.ndarray) -> None:
        self._writers, self._genuine = writers, genuine
        self._components = {name: _principal_components(values) for name, values in vectors.items()}
        self._values = {name: vectors[name].double() @ axes for name, axes in self._components.items()}

    def metric(self, teachers: np.ndarray) -> Metric:
        """From the rows of these writers, who each have a genuine one."""
        rows, matrices, leanings = np.flatnonzero(np.isin(self._writers, teachers)), {}, {}
        writers, genuine = torch.from_numpy(self._writers[rows]), torch.from_numpy(self._genuine[rows])
        for name, axes in self._components.items():
            values = self._values[name][torch.from_numpy(rows)]
            matrices[name] = (ONE * axes @ _matrix(values, writers, genuine)).round().short().numpy()
            leanings[name] = (LEANING_ONE * axes @ _leaning(values, genuine)).round().int().numpy()
        return Metric(matrices, leanings)


def _principal_components(values: Tensor) -> Tensor:
    some = values[:: -(-len(values) // COMPONENT_ROWS)].double()
    return torch.linalg.svd(some - some.mean(0), full_matrices=False).Vh[:COMPONENTS].T


def _matrix(values: Tensor, writers: Tensor, genuine: Tensor) -> Tensor:
    counts = torch.bincount(writers[genuine], minlength=int(writers.max()) + 1).clamp(min=1)
    sums = values.new_zeros(len(counts), values.shape[1]).index_add_(0, writers[genuine], values[genuine])
    differences = values - (sums / counts[:, None])[writers]
    typical = differences[genuine].norm(dim=1).median().clamp(min=1)
    same = _covariance(differences[genuine], GENUINE_REACH * typical)
    other = _covariance(differences[~genuine], FORGED_REACH * typical)
    axes = torch.linalg.eigh(same + other).eigenvectors[:, -AXES:]
    same, other = axes.T @ same @ axes, axes.T @ other @ axes
    floor = _floor(same, SHRINKAGE)
    gains, directions = torch.linalg.eigh(torch.linalg.inv(same + floor) - torch.linalg.inv(other + floor))
    return axes @ directions * (gains.clamp(min=0) / gains.abs().max().clamp(min=1e-12)).sqrt()


def _leaning(values: Tensor, genuine: Tensor) -> Tensor:
    """A ridge regression onto -1 for genuine scans and 1 for forged ones."""
    centred, labels = values - values.mean(0), 1 - 2 * genuine.double()
    covariance = centred.T @ centred / len(values)
    return torch.linalg.solve(covariance + _floor(covariance, LEANING_SHRINKAGE), labels @ centred / len(values))


def _covariance(differences: Tensor, reach: Tensor) -> Tensor:
    clipped = differences / (differences.norm(dim=1, keepdim=True) / reach).clamp(min=1)
    return clipped.T @ clipped / len(clipped)


def _floor(covariance: Tensor, share: float) -> Tensor:
    return (share * covariance.diagonal().mean() + 1e-6) * torch.eye(len(covariance))
