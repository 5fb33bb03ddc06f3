"""The image kernels, by their Numba forms."""

import numpy as np
import torch

from sigtorch.kernels import cpu, portable
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import Taps

tensor = torch.from_numpy


def _crops(pixels, table):
    return Crops(tensor(pixels), tensor(table), table[:, 1:])


def _strip(data, spans, width=None):
    return Strip(tensor(data), spans[:, 1], width)


def weights_kernel(table, firsts, factors, taps, outputs, shift, _reach, gaussian, *_, **__):
    firsts[:], factors[:] = portable.resizing.weights(Taps(tensor(table), shift, gaussian, outputs, taps))


def resize_kernel(
    pixels, table, down_table, _tops, down, across_table, _lefts, across, levels, spans, counts, *_, **__
):
    def taps(rows, factors):
        gaussian, (most_taps, outputs) = bool(rows[0, -1]), factors.shape[1:]
        return Taps(tensor(rows), -(outputs - 1) / 2 if gaussian else 0.5, gaussian, outputs, most_taps)

    target = _strip(levels, spans, levels.shape[1])
    counts[:] = cpu.resize(_crops(pixels, table), taps(down_table, down), taps(across_table, across), target)


def reach_kernel(words, spans, directions, farthest, *_, **__):
    farthest[:] = cpu.reach(_strip(words, spans), tensor(directions))


def render_kernel(levels, spans, thresholds, maps, words, view_spans, *_, **__):
    source, target = _strip(levels, spans, levels.shape[1]), _strip(words, view_spans, levels.shape[1])
    cpu.render(source, tensor(thresholds), tensor(maps), target)


def thin_kernel(words, _spare, spans, *_, **__):
    cpu.thin(_strip(words, spans))


def join_kernel(places, _above, chosen, parents, _count, pitch, *_, **__):
    rows, xs = map(tensor, np.divmod(places, pitch))
    parents[~cpu.first_points(rows, xs, tensor(chosen), pitch - 1).numpy()] = -1


def columns_kernel(words, spans, projections, runs, *_, **__):
    projections[:], runs[:] = cpu.skeletons.sorted_projections(_strip(words, spans)), 0
    runs[:, 0] = cpu.columns(_strip(words, spans), 1)[0]


def moments_kernel(pixels, table, sums, *_, **__):
    sums[:] = cpu.moments(_crops(pixels, table))


def patterns_kernel(pixels, table, counts, radius, *_, **__):
    counts[:] = cpu.patterns(_crops(pixels, table), radius)
