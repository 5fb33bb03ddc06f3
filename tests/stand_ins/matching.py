"""The matching kernels, by their Numba forms."""

import torch

from sigtorch.kernels import matching_cpu
from sigtorch.kernels.matching import DEPTH, STRIDE


def _signatures(table, pitch, patches):
    points = patches * STRIDE
    count = (len(table) - points * (DEPTH + 2)) // pitch + 1
    return torch.from_numpy(table).as_strided((count, points, DEPTH + 2), (pitch, DEPTH + 2, 1))


def match_kernel(table, pitch, pairs, found, *_, **__):
    found[:] = matching_cpu.match(_signatures(table, pitch, found.shape[1]), *pairs.T)


def blend_kernel(table, pitch, claims, count, matches, _weights, sums, *_, **__):
    probes, references, slots = claims[:, 0], claims[:, 1 : 1 + count], claims[:, 1 + count :]
    signatures = _signatures(table, pitch, matches.shape[1])
    sums[:] = 0
    sums[:, 0] = matching_cpu.blend(signatures, probes, references, torch.from_numpy(matches), slots)
