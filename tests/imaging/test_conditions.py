import hashlib

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.morphology import thin

from sigtorch.errors import SigtorchError
from sigtorch.imaging.conditions import CONDITIONS, Squeeze, make_condition
from sigtorch.imaging.ink import INK, Cleaning
from sigtorch.seeding import stream
from tests.scans import ink
from tests.simulated_cuda import simulated


def altered(name, strength, pixels):
    return make_condition(name, strength)([pixels], [1], "cpu", Cleaning())[0]


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_changes_the_scan_whatever_its_batch_mates(name):
    condition = make_condition(name, CONDITIONS[name].standard[0])
    inks = [ink(2), ink(1), ink(1)[::-1]]
    together, alone = condition.scans(inks, [5, 6, 7], "cpu"), condition.scans(inks[1:2], [6], "cpu")
    assert np.array_equal(together[1], alone[0])
    assert not np.array_equal(condition(inks[1:2], [6], "cpu", Cleaning(forms=False))[0], inks[1])


@pytest.mark.parametrize("name", ["noise", "line", "box", "caption"])
def test_each_ink_has_its_own_seed(name):
    first, second = make_condition(name, CONDITIONS[name].standard[0]).scans([ink(), ink()], [1, 2], "cpu")
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("name", ["pen", "resolution", "tilt"])
def test_a_gpu_with_tf32_gives_the_same_scans_in_one_trip_a_size(name):
    condition, inks = make_condition(name, 1.5), [ink(), ink()[::-1]]
    expected = condition.scans(inks, [1, 2], "cpu")
    with simulated(tf32=True) as log:
        found = condition.scans(inks, [1, 2], "cuda")
    assert np.array_equal(found, expected)
    assert log.count("download") == 1


def test_the_way_back_to_paper_changes_no_stroke():
    assert np.array_equal(altered("noise", 0, ink()) >= INK, ink() >= INK)


@pytest.mark.parametrize("factor", [0.7, 1.5, 2])
def test_the_pen_is_as_wide_as_asked(factor):
    def width(pixels):
        return (pixels >= INK).sum() / thin(pixels >= INK).sum()

    assert width(altered("pen", factor, ink())) / width(ink()) == pytest.approx(factor, rel=0.2)


def test_tilt_and_resolution_agree_with_scipy():
    for found, expected in (
        (altered("tilt", 12, ink()), ndimage.rotate(ink(), 12, order=1)),
        (altered("resolution", 1.5, ink()), ndimage.zoom(ink(), 1.5, order=1)),
    ):
        points, wanted = np.argwhere(found >= INK), np.argwhere(expected >= INK)
        assert np.cov(points.T) == pytest.approx(np.cov(wanted.T), rel=0.06, abs=30)


def test_a_signature_that_is_lost_is_none():
    assert altered("noise", 64, ink()) is None


def test_a_simulated_frame_squeezes_one_side_by_its_digest():
    digest = hashlib.sha256(b"scan").digest()
    (squeezed,) = Squeeze(0.7, 3)([ink()], [int.from_bytes(digest)], "cpu", Cleaning())
    factors = np.random.default_rng(stream("frame", 3, digest)).uniform(0.7, 1, 2)
    height, width = np.ceil(ink().shape * factors / factors.max()).astype(int)
    assert squeezed.shape != ink().shape
    assert np.array_equal(squeezed, Image.fromarray(ink()).resize((width, height), Image.Resampling.BICUBIC))


@pytest.mark.parametrize(("name", "strength"), [("rain", 1), ("pen", 0), ("tilt", float("nan")), ("box", "wide")])
def test_a_wrong_name_or_strength_is_named(name, strength):
    with pytest.raises(SigtorchError, match=name):
        make_condition(name, strength)
