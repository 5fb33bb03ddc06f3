"""Load the compiled kernels that a run will use, or on the first run compile them, before any clock starts."""

from collections.abc import Sequence

import numpy as np

from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.streaming import features_of
from sigtorch.extraction.work import Options, Request
from sigtorch.imaging.ink import find_ink
from sigtorch.kernels.backend import Backend


def load_kernels(backend: Backend, requests: Sequence[Request] = ()) -> None:
    """Take a drawn ring from scan to features. A user's own extractor is shown only real signatures."""
    radius = np.hypot(*np.mgrid[-48:48, -96:96] * [[[2]], [[1]]])
    ink = find_ink(np.where(abs(radius - 80) < 4, 0, 255).astype(np.uint8))
    built_in = [request for request in requests if type(request.extractor).__module__.startswith("sigtorch.")]
    features_of([StoredInk.of(ink.pixels, bytes(32), ink.box)], built_in, Options(backend=backend))
