"""Run extractors over inks in batches that fit in memory."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch

from sigtorch.errors import SigtorchError
from sigtorch.features import Extractor
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend

BYTES_AT_ONCE = {"cpu": 256 << 20, "cuda": 2 << 30}


def batches(inks: Sequence[np.ndarray], size: int, device: torch.device) -> Iterator[list[int]]:
    """Indices of inks of like size. The estimate covers padded float64 crops, and scaled images with their views."""
    batch: list[int] = []
    largest = np.zeros(3)
    for index in sorted(range(len(inks)), key=lambda index: inks[index].size):
        height, width = inks[index].shape
        own = np.array([height, width, height / width])
        largest = np.maximum(largest, own)
        estimate = (len(batch) + 1) * 16 * (largest[0] * largest[1] + 384**2 * largest[2])
        if batch and (len(batch) == size or estimate > BYTES_AT_ONCE[device.type]):
            yield batch
            batch, largest = [], own
        batch.append(index)
    if batch:
        yield batch


def extract_batch(
    inks: Sequence[np.ndarray], extractors: Mapping[str, Extractor], backend: Backend
) -> dict[str, np.ndarray]:
    """Each extractor's rows, on the host. A batch that exhausts the GPU's memory is halved."""
    try:
        with torch.no_grad():
            return _run(Batch(inks, backend), extractors)
    except torch.OutOfMemoryError:
        if len(inks) == 1:
            raise SigtorchError(f"{backend.device} has too little free memory for one signature") from None
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    halves = [extract_batch(half, extractors, backend) for half in (inks[: len(inks) // 2], inks[len(inks) // 2 :])]
    return {name: np.concatenate([half[name] for half in halves]) for name in extractors}


def _run(batch: Batch, extractors: Mapping[str, Extractor]) -> dict[str, np.ndarray]:
    rows = {}
    for name, extractor in extractors.items():
        values = torch.as_tensor(extractor(batch)).cpu()
        if values.ndim < 2 or len(values) != len(batch):
            raise SigtorchError(f"features {name}: expected {len(batch)} rows, got shape {tuple(values.shape)}")
        rows[name] = (values.float() if values.is_floating_point() else values).numpy()
        if not np.isfinite(rows[name]).all():
            raise SigtorchError(f"features {name}: the extractor returned NaN or infinity")
    return rows
