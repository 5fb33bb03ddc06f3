"""Copies to the device that don't make the host wait."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor


def upload(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """A plain `.to(device)` first waits for all the device's queued work. A copy from pinned memory joins the queue."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@lru_cache(maxsize=256)
def constant(values: tuple, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """A small table, uploaded once. Callers share it, so they must not write to it."""
    with torch.inference_mode(False):
        return upload(torch.tensor(values, dtype=dtype), device)
