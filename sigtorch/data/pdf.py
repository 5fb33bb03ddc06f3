"""A PDF's pages as images: a scanned page at the scan's own resolution, and any other at 300 dpi."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2
from PIL import Image

from sigtorch.data.pixels import MAX_PIXELS, TOO_LARGE, check_size
from sigtorch.errors import UnusableImage

_DRAWN_SCALE = 300 / 72  # pixels a point
_SCAN_COVERS = 0.25  # of its page, at least; a smaller picture among other things is a logo or a stamp
_HAIR = 0.02  # of a pixel
_ONE_AT_A_TIME = threading.Lock()  # PDFium isn't thread-safe, even across documents


def count_pages(content: bytes) -> int:
    with opened(content) as document:
        return len(document)


def render_page(content: bytes, index: int) -> Image.Image:
    with opened(content) as document:
        document.init_forms()  # a signature may have been drawn into a form's field
        page = document[index]
        width, height = page.get_size()
        scale = _scale_of_scan(page) or _DRAWN_SCALE
        scale = min(scale, 0.99 * math.sqrt(MAX_PIXELS / (width * height)))
        size = round(width * scale), round(height * scale)
        check_size(*size)
        # PDFium rounds the page's size up and a picture's edges outwards. One pixel too many would blur the scan.
        left, bottom, right, top = page.get_bbox()
        hair = _HAIR / scale
        for set_box in (page.set_mediabox, page.set_cropbox):
            set_box(left - hair, bottom - hair, right + hair, top + hair)
        bitmap = page.render(min(size[0] / page.get_width(), size[1] / page.get_height()) * (1 - 1e-9))
        image = bitmap.to_pil().convert("RGB")
        bitmap.close()
        return image


@contextmanager
def opened(content: bytes) -> Iterator[pypdfium2.PdfDocument]:
    """The document, for this thread alone."""
    with _ONE_AT_A_TIME:
        try:
            document = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
            raise UnusableImage("a PDF that needs a password" if locked else "a damaged or empty PDF") from None
        try:
            yield document
        finally:
            document.close()  # with its pages, here and not in whichever thread collects them


def _scale_of_scan(page: pypdfium2.PdfPage) -> float | None:
    """Pixels a point of the page's finest scan. Office scanners store coarse paper under a fine mask of the ink."""
    objects = list(page.get_objects())
    scales = []
    for picture in (item for item in objects if isinstance(item, pypdfium2.PdfImage)):
        matrix, container = picture.get_matrix(), picture.container
        while container is not None:
            matrix, container = matrix.multiply(container.get_matrix()), container.container
        across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        width, height = picture.get_px_size()
        if width * height > MAX_PIXELS:
            raise UnusableImage(f"holds a picture of {width}x{height}, which is {TOO_LARGE}")
        if across * down > (_SCAN_COVERS * math.prod(page.get_size()) if len(objects) > 1 else 0):
            scales.append(max(width / across, height / down))
    return max(scales, default=None)
