"""Where each pixel of a turned, cropped and rescaled view comes from, worked out without making an image."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.rules import ONE
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.transfer import constant

MAX_ASPECT = 40  # a view of a bare line is given side margins, or its height would have no bound


def rotated_views(ink: Strip, degrees: Sequence[float], backend: Backend) -> tuple[Tensor, np.ndarray]:
    """Packed ink turned anticlockwise: (images, views, 4) maps for `render`, and on the host each view's height."""

    def table(*values: object) -> Tensor:
        return constant(values, backend.device, torch.float64)

    cos, sin = (tuple(wave(math.radians(angle)) for angle in degrees) for wave in (math.cos, math.sin))
    minus_cos, minus_sin = (tuple(-value for value in wave) for wave in (cos, sin))
    # A view's axes are u = cos x + sin y and v = cos y - sin x. Its box is the ink's reach along and against them.
    directions = table(cos + minus_sin + minus_cos + sin, sin + cos + minus_sin + minus_cos)
    along, against = backend.kernels.reach(ink, directions).nan_to_num_(neginf=0).unflatten(1, (2, 2, -1)).unbind(1)
    sizes = along + against + 1  # (images, u and v, views)
    # The divisors are tensors because CUDA multiplies by a number's reciprocal, which rounds otherwise.
    steps = (sizes / table((1,), (MAX_ASPECT,))).amax(1, keepdim=True) / table(ink.width)
    pixels = (sizes / steps).round_().clamp_(min=1)
    pixels[:, 0] = ink.width
    u, v = ((along - against - steps * (pixels - 1)) / 2).split(1, 1)
    corners = table(cos, sin) * u + table(minus_sin, cos) * v
    maps = torch.cat([corners.mT, (table(cos, sin) * steps).mT], 2)
    return maps.mul_(ONE).round_().long().contiguous(), pixels[:, 1].cpu().numpy().astype(np.int64).ravel()
