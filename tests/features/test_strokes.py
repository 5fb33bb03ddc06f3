import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.spatial.distance import pdist

from sigtorch.features.strokes import StrokeFeatures, parts
from sigtorch.features.strokes.patches import UNIT, WHITENING
from sigtorch.features.strokes.planes import SPREAD, canvases, gradient_planes
from sigtorch.features.strokes.whitening import whitening
from sigtorch.imaging.batch import Batch
from sigtorch.features.strokes.warping import moments, warp
from tests.scans import CPU, ink


def test_rows_ignore_batch_mates_and_backend(backend):
    inks = [ink(1)[::6, ::6], ink(2).T[::6, ::6], np.zeros((20, 20), np.uint8)]
    alone = torch.cat([StrokeFeatures()(Batch([pixels], CPU)) for pixels in inks])
    assert torch.equal(StrokeFeatures()(Batch(inks, backend)).cpu(), alone)


def test_descriptors_have_unit_length_and_run_left_to_right():
    patches = parts(StrokeFeatures()(Batch([ink()], CPU))).patches[0].float()
    assert (patches[:, :-2] - 128).norm(dim=1).tolist() == pytest.approx([UNIT] * len(patches), abs=1.5)
    assert (patches[:, -1].diff() >= 0).all()


def test_habits_are_the_cosines_between_descriptor_values():
    split = parts(StrokeFeatures()(Batch([ink()], CPU)))
    cosines = 1 - pdist(split.patches[0, :, :-2].numpy().T - 128.0, "cosine")
    assert split.habits[0].numpy() - 128.0 == pytest.approx((100 * cosines).clip(-63, 63), abs=0.501)


def test_the_canvas_is_centred_and_scaled_by_moments():
    (canvas,) = canvases(Batch([ink()], CPU).crops.binarised(), CPU).numpy()
    spread = np.cov(np.indices(canvas.shape).reshape(2, -1), aweights=canvas.ravel())
    assert ndimage.center_of_mass(canvas) == pytest.approx((59.5, 119.5), abs=0.5)
    assert (spread[0, 0] * spread[1, 1]) ** 0.25 == pytest.approx(SPREAD, rel=0.02)


def test_an_edge_lights_the_plane_of_its_direction():
    canvas = torch.zeros(1, 120, 240, dtype=torch.uint8)
    canvas[:, 60:] = 255
    assert gradient_planes(canvas)[0].sum((1, 2)).argmax() == 2


@pytest.mark.parametrize("scale", [0.3, 1.7])
def test_a_warp_matches_scipy(scale):
    mask, matrix = ink()[:, :200] >= 128, scale * np.array([[0.9, 0.3], [-0.2, 1.1]])
    masks = Batch([mask * np.uint8(255)], CPU).crops
    found = moments(masks, CPU)
    assert found.covariances[0].numpy() == pytest.approx(np.cov(np.nonzero(mask)[::-1], bias=True))
    (canvas,) = warp(masks, torch.from_numpy(matrix)[None], found.centres, 90, 120, CPU).numpy()
    inverse = np.linalg.inv(matrix)[::-1, ::-1]
    offset = ndimage.center_of_mass(mask) - inverse @ (44.5, 59.5)
    blurred = ndimage.gaussian_filter(255.0 * mask, 0.8 / scale, mode="constant")
    expected = ndimage.affine_transform(blurred, inverse, offset, (90, 120), order=1, mode="grid-constant")
    assert np.abs(canvas - expected).sum() < 0.1 * expected.sum()


def test_the_stored_whitening_is_the_scribbles_own():
    assert np.abs(np.abs(whitening()[:-1]) - np.abs(np.load(WHITENING)[:-1])).max() <= 1
