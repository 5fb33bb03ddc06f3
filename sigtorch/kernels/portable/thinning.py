"""Thinning as convolutions."""

import numpy as np
import torch
import torch.nn.functional as F

from sigtorch.kernels.neighbourhoods import CODE_WEIGHTS, NEIGHBOUR_IS_INK
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.rules import deletable
from sigtorch.kernels.strip import Strip, pack, unpack
from sigtorch.kernels.transfer import constant

GPU_ROWS_AT_ONCE = 65536


@full_precision()
def thin(strip: Strip) -> None:
    """Thin in place by hit-or-miss passes: a convolution makes each neighbourhood's code, and a table tests it."""
    device = strip.data.device
    planes, weights = constant(NEIGHBOUR_IS_INK, device), constant(CODE_WEIGHTS, device, torch.float32)[None, None]
    survives = ~deletable(*planes), ~deletable(*planes.roll(4, 0))
    # Several images at once keep a GPU busy; on a CPU one at a time stays in cache and stops soonest.
    groups = strip.tops // (1 if device.type == "cpu" else GPU_ROWS_AT_ONCE)
    for words in strip.data.tensor_split(strip.tops[1:][np.diff(groups) > 0].tolist()):
        ink = unpack(words, strip.width)
        while True:
            before = ink
            for table in survives:
                ink = ink & table[F.conv2d(ink[None, None].float(), weights, padding=1)[0, 0].round_().int()]
            if torch.equal(ink, before):
                break
        words.copy_(pack(ink, words.shape[1]))
