import cv2
import numpy as np
import pytest
from scipy import ndimage

from sigtorch.data.decode import read_grey
from sigtorch.imaging.forms.rows import baseline
from sigtorch.imaging.ink import INK, Cleaning, find_ink, removed_marks
from sigtorch.kernels.lines import parabola
from sigtorch.kernels.scan import dilated, filled_in, histogram
from tests.imaging.drawn_forms import bent, box, dotted, lines, page, printed, skewed, squared, text
from tests.scans import scan

FORMS = {
    "box": box,
    "skewed box": lambda shape: skewed(box(shape), 4),
    "bent box": lambda shape: bent(box(shape)),
    "box that cuts the signature": lambda shape: box(shape, 0.25, 0.4, 0.75, 0.62),
    "corner of a cell": lambda shape: skewed(box(shape, 0.03, 0.06, 2, 2), 1),
    "line through": lambda shape: lines(shape, (0, 0.55, 1, 0.53)),
    "bent line": lambda shape: bent(lines(shape, (0, 0.58, 1, 0.58))),
    "line shorter than the signature": lambda shape: lines(shape, (0.25, 0.58, 0.75, 0.58)),
    "dots": lambda shape: dotted(shape, 0.58, 0),
    "dashes": lambda shape: skewed(dotted(shape, 0.58, 0.02), 2),
    "squared paper": lambda shape: skewed(squared(shape), 3),
    "caption": lambda shape: text(shape, "Signature of the holder", 0.2, 0.76),
    "skewed captions": lambda shape: skewed(text(shape, "Yours truly,", 0.2, 0.1) | text(shape, "DATE", 0.2, 0.8), 3),
    "small caption": lambda shape: text(shape, "Authorised signature", 0.3, 0.76, 13, "DejaVu Sans"),
    "line and caption": lambda shape: (
        lines(shape, (0.1, 0.6, 0.9, 0.6)) | text(shape, "Sign above the line", 0.2, 0.75)
    ),
}


def strokes(grey, cleaning=Cleaning()):
    ink, mask = find_ink(grey, cleaning), np.zeros(grey.shape, bool)
    x, y, width, height = ink.box
    mask[y : y + height, x : x + width] = ink.pixels >= INK
    return mask


def share_beyond(mask, other):
    return (mask & ~ndimage.binary_dilation(other, np.ones((3, 3)))).sum() / mask.sum()


@pytest.mark.parametrize("form", FORMS)
def test_the_form_goes_and_the_signature_stays(form):
    grey = page()
    formed = printed(grey, FORMS[form](grey.shape))
    found, plain = strokes(formed), strokes(grey)
    assert share_beyond(found, plain) < 0.02
    assert share_beyond(plain, found) < 0.04
    assert find_ink(formed).box == pytest.approx(find_ink(grey).box, abs=4)
    assert removed_marks(formed, find_ink(formed)).sum() > 200


@pytest.mark.parametrize("factor", [1 / 3, 4])
def test_at_100_and_1200_dpi(factor):
    grey = page()
    formed = printed(grey, box(grey.shape, bottom=0.6) | text(grey.shape, "Signature of the holder", 0.2, 0.78, 32))
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    found, plain = (find_ink(cv2.resize(x, None, fx=factor, fy=factor, interpolation=how)) for x in (formed, grey))
    assert found.box == pytest.approx(plain.box, abs=1 + 2 * factor)
    assert (found.pixels >= INK).sum() == pytest.approx((plain.pixels >= INK).sum(), rel=0.1)


def test_strokes_that_cross_a_line_stay_whole():
    wave = np.zeros((300, 700), np.uint8)
    xs = np.arange(100, 600)
    cv2.polylines(wave, [np.column_stack([xs, 150 + 80 * np.sin(xs**2 / 16000)]).astype(np.int32)], False, 255, 2)
    grey = printed(np.full(wave.shape, 240), np.maximum(wave, lines(wave.shape, (0, 0.5, 1, 0.5))))
    found = strokes(grey)
    assert ndimage.label(found, np.ones((3, 3)))[1] == 1
    assert share_beyond(found, wave > 0) < 0.02


def test_print_goes_from_a_stroke_that_runs_through_it():
    grey = page()
    tail = bent(lines(grey.shape, (0.5, 0.55, 0.42, 0.95)), 20)
    plain = printed(grey, tail)
    found = strokes(printed(plain, text(grey.shape, "Signature of the holder", 0.2, 0.78)))
    assert share_beyond(found, strokes(plain)) < 0.015
    assert share_beyond(strokes(plain), found) < 0.005


@pytest.mark.parametrize("sag", [4, 12])
def test_a_signers_own_underline_stays(sag):
    grey = page()
    underlined = printed(grey, bent(lines(grey.shape, (0.15, 0.8, 0.85, 0.77)), 2 * sag))
    assert np.array_equal(strokes(underlined), strokes(underlined, Cleaning(forms=False)))
    assert strokes(underlined).sum() > strokes(grey).sum() + 1000


def test_a_dark_box_does_not_hide_a_pale_pen():
    grey = page()
    pale = (240 - (np.median(grey) - grey) * 0.25).round().astype(np.uint8)
    assert find_ink(printed(pale, box(grey.shape))).box == pytest.approx(find_ink(pale).box, abs=2)


def test_plain_scans_keep_every_pixel():
    for writer in range(1, 41):
        assert np.array_equal(find_ink(scan(writer)).pixels, find_ink(scan(writer), Cleaning(forms=False)).pixels)


def test_forms_stay_if_asked():
    grey = page()
    assert find_ink(printed(grey, box(grey.shape)), Cleaning(forms=False)).box[2] > 0.83 * grey.shape[1]


def test_cells_cut_from_photographed_sheets_lose_their_lines(public):
    paths = sorted(path for path in (public / "boxed").rglob("*") if path.suffix in (".png", ".jpg"))
    greys = [read_grey(path) for path in paths]
    spans = [min(np.divide(find_ink(grey).box[2:], grey.shape[::-1])) for grey in greys]
    assert max(spans) < 0.9


def test_kernels_agree_with_numpy_and_scipy():
    random = np.random.default_rng(0)
    grey = random.integers(0, 256, (40, 130), np.uint8)
    grey[5:20] = 200
    grey.flags.writeable = False
    assert np.array_equal(histogram(grey, (3, 33, 7, 120)), np.bincount(grey[3:33, 7:120].ravel(), minlength=256))
    assert np.array_equal(dilated(grey.copy(), 3), ndimage.maximum_filter(grey, 7, mode="nearest"))
    points = random.uniform(0, 500, (30, 4))
    chosen = points[:, 2] > 100
    assert parabola(points, chosen)[0] == pytest.approx(np.polyfit(points[chosen, 0], points[chosen, 1], 2))


@pytest.mark.parametrize("negative", [False, True])
def test_what_a_closing_fills_in_is_scipys(negative):
    grey = np.random.default_rng(0).integers(0, 256, (9, 40), np.uint8)
    levels = (~grey if negative else grey).astype(int)
    assert (
        filled_in(grey, 3, negative=negative) == ((ndimage.grey_closing(levels, 7, mode="nearest") - levels) ** 2).sum()
    )


def test_the_baseline_of_points_in_one_column_is_level():
    assert baseline(np.array([3.0, 3.0]), np.array([1.0, 5.0])) == (0, 3)
