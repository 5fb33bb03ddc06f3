"""The patches that a signature would have had if its scan had been turned a little, without going back to its ink."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes.harmonics import rotation
from sigtorch.features.strokes.patches import stored
from sigtorch.features.strokes.planes import CELL
from sigtorch.kernels.matching import DEPTH, ZERO
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import constant, upload

TURNS = tuple(range(-20, 21, 4))  # degrees clockwise: a scan's 15 and a hand's own 5, in steps that cost no accuracy
UNTURNED = TURNS.index(0)
STEERING = Path(__file__).with_name("steering.npy")  # (turns, DEPTH, DEPTH), made by whitening.py
ONE = 1024  # in the stored matrices and in those that move points
MARGIN = 32  # cells added to rows and columns, so that a point turned off the canvas still fits its byte


@full_precision()
def turned(patches: Tensor, turns: Tensor, canvas: tuple[int, int], *, steer: bool = True) -> tuple[Tensor, Tensor]:
    """Each signature's patches at its own index into TURNS, left to right again, and the points that they came from.

    They move about the middle of a canvas of that shape. Descriptors that can't be steered stay as they are.
    """
    device, descriptors = patches.device, patches[..., :DEPTH]
    if steer:
        steered = (descriptors.float() - ZERO) @ stored(STEERING, device)[turns]
        descriptors = steered.mul_(1 / ONE).round_().add_(ZERO).to(torch.uint8)
    middle = constant(tuple((side / CELL - 1) / 2 for side in canvas), device, torch.float32)
    cells = ((patches[..., DEPTH:] - middle) @ _moving(device)[turns]).add_(middle + MARGIN).round_().to(torch.uint8)
    order = cells[..., 1].argsort(dim=1, stable=True)
    flat = order + torch.arange(0, order.numel(), order.shape[1], device=device)[:, None]
    return torch.cat([descriptors, cells], 2).flatten(0, 1).index_select(0, flat.flatten()).view_as(patches), order


@cache
def _moving(device: torch.device) -> Tensor:
    """(turns, 2, 2) for rows of (row, column), which is (x, y) mirrored."""
    return upload((np.rint([ONE * rotation(-degrees) for degrees in TURNS]) / ONE).astype(np.float32), device)
