"""Load the compiled kernels, or on the first run compile them, before any clock or progress bar starts."""

import numpy as np

from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink
from sigtorch.kernels.backend import Backend


def sample_scan() -> np.ndarray:
    """A ring of ink on white paper."""
    radius = np.hypot(*np.mgrid[-24:24, -96:96] * [[[4]], [[1]]])
    return np.where(abs(radius - 80) < 4, 0, 255).astype(np.uint8)


def load_kernels(backend: Backend) -> None:
    GlobalFeatures()(Batch([find_ink(sample_scan()).pixels], backend))
