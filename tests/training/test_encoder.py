import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.ndimage import map_coordinates

from sigtorch.features.encoder import BLOCKS, INK_LEVEL, POINTS, Encoder, canvases_of, describe, points
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import DEPTH, UNIT
from sigtorch.training.start import pretrained_weights
from tests.scans import CPU, ink
from tests.simulated_cuda import gpu


@pytest.fixture(scope="module")
def weights(settings):
    return pretrained_weights(settings.weights, 0)


@pytest.fixture(scope="module")
def encoder(weights):
    return Encoder({name: values.numpy() for name, values in weights.items()})


def test_the_network_is_torchvisions(resnet, weights):
    canvas = canvases_of(Batch([ink()], CPU)).float()
    cells = points(canvas)
    cells[0, :2] = torch.tensor([[0, 0], [59, 119]])  # the corners, beyond the last outputs
    planes = resnet.maxpool(resnet.relu(resnet.bn1(resnet.conv1((INK_LEVEL * canvas).expand(1, 3, -1, -1)))))
    expected = 0
    for block, pitch in BLOCKS.items():
        planes = resnet.get_submodule(block)(planes)
        at = (2 * cells[0].T.numpy() + 0.5) / pitch
        sampled = np.stack([map_coordinates(plane, at, order=1, mode="nearest") for plane in planes[0].numpy()], 1)
        expected = expected + sampled @ weights[f"{block}.projection"].numpy().T
    np.testing.assert_allclose(describe(weights, canvas, cells)[0], expected, atol=1e-3)


def test_rows_are_points_on_the_ink_whatever_the_batch(encoder):
    batch = Batch([ink(1), ink(2)], CPU)
    rows = encoder(batch)
    assert torch.equal(rows[1], encoder(Batch([ink(2)], CPU))[0])
    found = rows.view(2, POINTS, DEPTH + 2).long()
    np.testing.assert_allclose((found[..., :DEPTH] - 128.0).norm(dim=2), UNIT, atol=2)
    assert (found[..., -1].diff() >= 0).all()
    assert (F.max_pool2d(canvases_of(batch).float(), 2)[0, found[0, :, -2], found[0, :, -1]] > 0).all()


def test_grey_levels_are_not_seen(encoder):
    rows = encoder(Batch([ink(), np.where(ink() >= 128, 130, 0).astype(np.uint8)], CPU))
    assert torch.equal(rows[0], rows[1])


def test_a_gpu_gives_the_same_rows_even_with_tf32_on(encoder, monkeypatch):
    monkeypatch.setattr("sigtorch.features.encoder.CANVASES_AT_ONCE", {"cpu": 1, "cuda": 2})
    inks = [ink(writer) for writer in (1, 2, 3)]
    with gpu(tf32=True) as device:
        rows = encoder(Batch(inks, Backend.choose(device))).cpu()
    differences = (rows.int() - encoder(Batch(inks, CPU))).abs()
    assert differences.max() <= 1
    assert differences.float().mean() < 1e-3
