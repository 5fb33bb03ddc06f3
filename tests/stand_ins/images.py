"""The image kernels, by their Numba forms."""

import numpy as np
import torch

from sigtorch.kernels import cpu
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import Taps

tensor = torch.from_numpy


def _crops(pixels, table):
    return Crops(tensor(pixels), tensor(table), table[:, 1:])


def _strip(data, spans, width=None):
    return Strip(tensor(data), spans[:, 1], width)


def cubic_taps_kernel(axes, firsts, weights, *_, **__):
    firsts[:], weights[:], _ = cpu.cubic_taps(axes[0], axes[1], torch.device("cpu"))


def resize_kernel(pixels, table, *args, **_):
    down, across, (levels, spans, histograms) = Taps(*map(tensor, args[:3])), Taps(*map(tensor, args[3:6])), args[6:9]
    histograms[:] = cpu.resize(_crops(pixels, table), down, across, _strip(levels, spans, levels.shape[1]))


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
    projections[:], runs[:] = 0, 0
    cpu.skeletons._projections(words, spans, projections)
    runs[:, 0] = cpu.columns(_strip(words, spans), 1)[0]


def moments_kernel(pixels, table, sums, *_, **__):
    sums[:] = cpu.moments(_crops(pixels, table))


def patterns_kernel(pixels, table, counts, radius, *_, **__):
    counts[:] = cpu.patterns(_crops(pixels, table), radius)


def splat_kernel(pixels, table, maps, sums, *_, **__):
    sums[:] = cpu.splat(_crops(pixels, table), tensor(maps), *sums.shape[1:])
