import cv2
import numpy as np
import pytest

from sigtorch.data.decode import read_grey
from sigtorch.errors import UnusableImage
from sigtorch.imaging.ink import Cleaning, find_ink
from tests.imaging.drawn_forms import blank, box, lines, printed, skewed, text
from tests.scans import scan

PROSE = "We thank you for your letter of last week, and enclose the report.\n" * 12


def signed(grey, x, y, writer=2):
    signature = scan(writer)
    grey[y : y + len(signature), x : x + signature.shape[1]] = signature + (245 - np.median(signature)).astype(int)
    return grey


def form(shape, draw, *args):
    return printed(blank(*shape), draw(shape, *args))


def sheet(rows, columns, ruled=False):
    grey = blank(rows * 400, columns * 620)
    for row, column in np.ndindex(rows, columns):
        signed(grey, 60 + column * 620, 40 + row * 400, 1 + row * columns + column)
    grid = [(0, y / rows, 1, y / rows) for y in range(rows)] + [
        (x / columns, 0, x / columns, 1) for x in range(columns)
    ]
    return printed(grey, lines(grey.shape, *grid * ruled))


def cheque():
    shape = 800, 1800
    words = ("FIRST NATIONAL BANK", 0.05, 0.07), ("Pay to the order of", 0.05, 0.3), ("0123456789 0001234", 0.1, 0.85)
    ink = box(shape, 0.01, 0.02, 0.99, 0.98) | lines(shape, (0.25, 0.35, 0.8, 0.35), (0.05, 0.5, 0.9, 0.5))
    return printed(signed(blank(*shape), 1200, 450), np.maximum.reduce([ink, *(text(shape, *w, 34) for w in words)]))


def patch(degrees):
    return printed(blank(300, 400), skewed(np.pad(np.full((100, 180), 255, np.uint8), ((100,), (110,))), degrees))


CASES = {
    "letter": (lambda: signed(form((1200, 1000), text, PROSE, 0.05, 0.05), 100, 700), "a page.*--box"),
    "unsigned letter": (lambda: form((1200, 1000), text, PROSE, 0.05, 0.05), "a page"),
    "cheque": (cheque, "a page"),
    "ruled sheet": (lambda: sheet(4, 2, ruled=True), "sigtorch cut"),
    "plain sheet": (lambda: sheet(2, 2), "sigtorch cut"),
    "column": (lambda: sheet(3, 1), "sigtorch cut"),
    "typed name": (lambda: form((200, 600), text, "Maria Keller", 0.1, 0.3, 60), "printed text"),
    "stamp": (lambda: form((200, 600), text, "VOID", 0.1, 0.3, 80, "DejaVu Sans"), "printed text"),
    "black box": (lambda: patch(0), "solid patch|blank"),
    "turned black box": (lambda: patch(30), "solid patch|blank"),
    "empty box": (lambda: form((300, 600), box), "empty box"),
    "level line": (lambda: form((300, 600), lines, (0.1, 0.5, 0.9, 0.5)), "straight line"),
    "slanting line": (lambda: form((300, 600), lines, (0.1, 0.1, 0.7, 0.9)), "straight line"),
    "80x30": (lambda: cv2.resize(scan(), (80, 30), interpolation=cv2.INTER_AREA), "too small to judge.*larger"),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_not_one_signature_is_refused_with_advice(case):
    draw, reason = CASES[case]
    grey = draw()
    for cleaning in (Cleaning(), Cleaning(forms=False, despeckle=False)):
        with pytest.raises(UnusableImage, match=reason):
            find_ink(grey, cleaning)


def test_one_signature_on_a_page_at_100_dpi_or_on_its_side_is_usable():
    x, y, width, height = find_ink(scan(2)).box
    with_footer = printed(signed(blank(2000, 1500), 500, 700), text((2000, 1500), "Scanned by phone", 0.1, 0.95, 36))
    assert find_ink(with_footer).box == pytest.approx((x + 500, y + 700, width, height), abs=1)
    assert find_ink(np.rot90(scan(2))).box[2:] == pytest.approx((height, width), abs=1)
    small = cv2.resize(scan(2), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    assert find_ink(small).box[2] == pytest.approx(width / 3, abs=2)


@pytest.mark.parametrize("seed", range(8))
def test_a_neat_hand_of_separate_letters_is_not_print(seed):
    random, grey = np.random.default_rng(seed), blank(260, 900)
    for left in range(60, 780, 60):
        foot, height = 160 + random.integers(-2, 3), random.integers(38, 55)
        zigzag = [(left + 10 * turn + random.integers(-3, 4), foot - height * (turn % 2)) for turn in range(4)]
        cv2.polylines(grey, [np.array(zigzag)], False, 30, 5)
    assert np.array_equal(find_ink(grey).pixels, find_ink(grey, Cleaning(forms=False)).pixels)


def test_any_pixels_give_ink_or_a_reason():
    random = np.random.default_rng(0)
    for _ in range(150):
        grey = np.full(random.integers(1, 220, 2), random.integers(256), np.uint8)
        for _ in range(random.integers(12)):
            start, end = random.integers(-20, 240, (2, 2)).tolist()
            draw = (cv2.line, cv2.rectangle)[random.integers(2)]
            draw(grey, start, end, int(random.integers(256)), int(random.integers(1, 6)))
        try:
            ink = find_ink(grey)
        except UnusableImage:
            continue
        assert ink.pixels.shape == ink.box[:1:-1]


def refused(paths):
    def is_refused(path):
        try:
            find_ink(read_grey(path))
        except UnusableImage:
            return True
        return False

    return np.mean([is_refused(path) for path in paths if path.suffix in (".png", ".jpg", ".tif")])


def test_real_pages_and_sheets_are_refused_and_letters_signatures_are_not(public):
    assert refused(sorted((public / "pages").rglob("*"))[::3]) >= 0.9
    assert refused(sorted((public / "sheets" / "one-writer").iterdir())[::4]) == 1
    assert refused(sorted((public / "letters").rglob("*"))[::3]) <= 0.02
