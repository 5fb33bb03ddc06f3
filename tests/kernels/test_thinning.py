import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import thin

from tests.scans import ink, packed, picture


def thinned(masks, backend):
    strip = backend.thin(packed(masks, backend))
    return [strip.image(index).cpu().numpy() for index in range(len(masks))]


def test_a_bar_becomes_a_line(backend):
    (line,) = thinned([picture("####### ####### #######")], backend)
    assert (line == picture("....... .#####. .......")).all()


@pytest.mark.parametrize("width", [1, 31, 32, 64, 65, 130])
def test_matches_scikit_image(backend, width):
    random = np.random.default_rng(width)
    masks = [np.zeros((3, width), bool), np.ones((9, width), bool), np.ones((1, width), bool)]
    masks += [random.random((23, width)) < share for share in (0.3, 0.6, 0.9)]
    masks.append(ndimage.gaussian_filter(random.normal(size=(40, width)), 2) > 0)
    for mask, skeleton in zip(masks, thinned(masks, backend), strict=True):
        assert (skeleton == thin(mask)).all()


def test_matches_scikit_image_on_a_tall_signature(backend):
    mask = np.tile(ink().T[:, :100] > 127, (6, 1))
    assert (thinned([mask], backend)[0] == thin(mask)).all()
