import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.spatial.distance import pdist
from skimage.measure import perimeter_crofton, regionprops

from sigtorch.features.strokes import StrokeFeatures, harmonics, measures, parts, patches, turning, whitening
from sigtorch.features.strokes.planes import SPREAD, canvases, gradient_planes
from sigtorch.features.strokes.turning import TURNS, UNTURNED, turned
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.matching import UNIT, match, mean_distances
from tests.scans import CPU, ink

TURNABLE = StrokeFeatures(upright=False)


@pytest.mark.parametrize("upright", [False, True])
def test_rows_ignore_batch_mates_and_backend(backend, upright):
    extractor = StrokeFeatures(upright=upright)
    inks = [ink(1)[::6, ::6], ink(2).T[::6, ::6], np.zeros((20, 20), np.uint8)]
    alone = torch.cat([extractor(Batch([pixels], CPU)) for pixels in inks])
    assert torch.equal(extractor(Batch(inks, backend)).cpu(), alone)


def test_descriptors_have_unit_length_and_run_left_to_right():
    points = parts(TURNABLE(Batch([ink()], CPU))).patches[0].float()
    assert (points[:, :-2] - 128).norm(dim=1).tolist() == pytest.approx([UNIT] * len(points), abs=1.5)
    assert (points[:, -1].diff() >= 0).all()


def test_habits_are_the_cosines_between_descriptor_values():
    split = parts(TURNABLE(Batch([ink()], CPU)))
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


def test_measures_are_scikit_images():
    mask = np.pad(ink() >= 128, 2)
    found = measures.read(parts(TURNABLE(Batch([mask * np.uint8(255)], CPU))).measures)
    (region,) = regionprops(mask.astype(int))
    along, across = np.sqrt(np.array(region.inertia_tensor_eigvals) + 1)
    edge, size = perimeter_crofton(mask), np.sqrt(along * across)
    assert np.exp(found[:4]).ravel() == pytest.approx([size, 2 * region.area / edge, edge / size, along / across], 1e-3)
    assert (found.y[0], found.x[0]) == pytest.approx(region.centroid, abs=1e-3)


@pytest.mark.parametrize("degrees", [-12, 16])
def test_turning_the_features_undoes_a_tilt_of_the_scan(degrees):
    split = parts(TURNABLE(Batch([ink(), ndimage.rotate(ink(), degrees, order=1)], CPU)))
    apart = (split.outlines[1].float() - split.outline[0]).norm(dim=1)
    assert TURNS[apart.argmin()] == degrees
    turns = torch.tensor([UNTURNED, UNTURNED, TURNS.index(degrees)])
    views, _ = turned(split.patches[[0, 1, 1]], turns, (harmonics.HEIGHT, harmonics.WIDTH))
    tilted, undone = mean_distances(match(views, np.array([1, 2]), np.array([0, 0])))
    assert undone < 0.6 * tilted
    assert (views[..., -1].int().diff() >= 0).all()


def test_the_stored_tables_are_the_scribbles_own():
    """An axis's sign is arbitrary, and so is the turn within a pair of them, so their products are compared."""
    turnable, steering = whitening.turnable_tables()
    made = {patches.UPRIGHT_WHITENING: whitening.upright_whitening(), patches.TURNABLE_WHITENING: turnable}
    for path, matrix in made.items():
        new, old = (values[:-1] @ values[:-1].T for values in (matrix, np.load(path)))
        assert np.corrcoef(new.ravel(), old.ravel())[0, 1] > 0.999
    stored = np.load(turning.STEERING)
    assert np.trace(steering, axis1=1, axis2=2) == pytest.approx(np.trace(stored, axis1=1, axis2=2), rel=0.01)
    assert (stored[UNTURNED] == turning.ONE * np.eye(len(stored[0]))).all()
