"""The CPU's fused stroke kernels against their definitions."""

import numpy as np
import torch

from sigtorch.features.strokes import fused, harmonics, patches


def test_fused_planes_and_patches_equal_their_definitions():
    random, shape = np.random.default_rng(0), (harmonics.HEIGHT, harmonics.WIDTH)
    corner = np.zeros(shape)
    corner[-1, -1] = 255
    drawn = (
        np.zeros(shape),
        np.full(shape, 255),
        corner,
        random.integers(0, 256, shape),
        255 * (random.random(shape) < 0.01),
    )
    canvas = torch.from_numpy(np.stack(drawn).astype(np.uint8))
    planes = harmonics.gradient_harmonics(canvas)
    assert torch.equal(fused.gradient_harmonics(canvas), planes)
    expected = patches.describe(harmonics.levels(planes), patches.points(canvas), patches.TURNABLE_WHITENING)
    assert torch.equal(fused.describe(canvas, planes), expected)
