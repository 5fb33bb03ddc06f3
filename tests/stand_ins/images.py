"""The image kernels, by their Numba forms."""

import numpy as np

from sigtorch.kernels import cpu


def render_kernel(levels, spans, thresholds, maps, words, view_spans, *_, **__):
    cpu._render(levels, spans, thresholds, maps, words.view(np.uint8), view_spans.reshape(*maps.shape[:2], 2))


def thin_kernel(words, _spare, spans, *_, **__):
    cpu._thin(words.view(np.uint64), *spans.T.copy())


def columns_kernel(words, spans, projections, runs, *_, **__):
    found, counts = cpu._columns(words.view(np.uint64), *spans.T.copy())
    projections[:], runs[:] = found[:, : projections.shape[1]], 0
    runs[:, 0] = counts
