import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from sigtorch.data.pixels import to_grey
from sigtorch.errors import UnusableImage
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import Cleaning, find_ink
from tests.degraded import FORMS, margins
from tests.scans import CPU, ink, scan


def assert_same_strokes(found, expected):
    assert len(found) / found.shape[1] == pytest.approx(len(expected) / expected.shape[1], rel=0.05)
    a, b = Batch([found, expected], CPU).images(64, 128)[:, 0].numpy() > 0.25
    assert min(ndimage.binary_dilation(a)[b].mean(), ndimage.binary_dilation(b)[a].mean()) > 0.93


@pytest.mark.parametrize("form", FORMS)
def test_the_same_strokes_are_found_in_each_form(form):
    assert_same_strokes(find_ink(to_grey(FORMS[form](Image.fromarray(scan(2))))).pixels, ink(2))


def test_margins_and_a_shift_of_level_change_no_pixel():
    assert np.array_equal(find_ink(np.asarray(margins(Image.fromarray(scan())))).pixels, ink())
    assert np.array_equal(find_ink(scan() - 15).pixels, ink())


def test_pale_ink_on_grey_paper_inside_white_margins():
    pale = (240 - (np.median(scan()) - scan()) * 0.25).round().astype(np.uint8)
    assert_same_strokes(find_ink(np.pad(pale, 600, constant_values=255)).pixels, ink())


def test_a_speck_moves_the_crop_only_if_asked():
    grey = scan().copy()
    grey[2:5, 2:5] = 0
    assert find_ink(grey).pixels.shape == ink().shape != find_ink(grey, Cleaning(despeckle=False)).pixels.shape


def test_the_remains_of_a_forms_box_are_not_ink():
    grey = scan().copy()
    grey[3:5, 40:300] = 30
    assert find_ink(grey).pixels.shape == ink().shape


@pytest.mark.parametrize("width", [26, 30])
def test_a_marker_in_a_tight_crop_is_neither_a_shadow_nor_dark_paper(width):
    image = Image.new("L", (330, 260), 240)
    zigzag = [(35, 35), (60, 225), (110, 90), (130, 200), (160, 100), (185, 210), (235, 35), (250, 225), (295, 130)]
    ImageDraw.Draw(image).line([*zigzag, (60, 150)], fill=100, width=width, joint="curve")
    grey = ndimage.gaussian_filter(np.asarray(image), 2)
    assert (find_ink(grey).pixels >= 128).sum() == pytest.approx((grey < 170).sum(), rel=0.03)


def test_light_ink_on_a_dark_card_inside_white_margins():
    assert_same_strokes(find_ink(np.pad(~scan(), 40, constant_values=255)).pixels, ink())


def test_a_thick_marker_is_not_taken_for_a_shadow():
    image = Image.new("L", (600, 300), 250)
    ImageDraw.Draw(image).line(
        [(40, 250), (150, 40), (260, 250), (400, 60), (560, 220)], fill=20, width=40, joint="curve"
    )
    assert (find_ink(np.asarray(image)).pixels > 127).sum() == (np.asarray(image) < 128).sum()


def noise(level, spread):
    return np.random.default_rng(0).normal(level, spread, (300, 500)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("grey", "reason"),
    [
        (noise(255, 0), "blank"),
        (noise(0, 0), "all black"),
        (noise(5, 3), "all black"),
        *((noise(level, spread), "blank") for level in (255, 235, 180) for spread in (2, 6, 15)),
        *(
            (to_grey(FORMS[form](Image.fromarray(noise(240, 2)))), "blank")
            for form in ("dust", "wide edge", "soft shadow", "jpeg")
        ),
        (np.zeros((1, 1), np.uint8), "all black"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scans_without_a_signature(grey, reason):
    with pytest.raises(UnusableImage, match=reason):
        find_ink(grey)
