"""Any supported file to 8-bit grey pixels. Formats are told by content, whatever the file's name."""

from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from sigtorch.data.pixels import SIDEWAYS, check_size, image_to_grey, orientation, reading, stretch_of
from sigtorch.errors import UnusableImage

# Listed, so that a stray PostScript file never reaches an external interpreter.
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "GIF", "WEBP", "JPEG2000")
_HEAD = 1024  # bytes that tell a file's format, and hold a PNG's first chunks
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_PNG_MARK = b"\x89PNG"
_OWN_MARK = b"tEXtSoftware\0sigtorch"
_PREVIEW_OR_MASK = 0b101  # of a TIFF's NewSubfileType
_THUMBNAIL_SIDE, _THUMBNAIL_SHARE = 256, 1 / 3  # the most that an unflagged one has: in pixels, and of its page


def read_grey(path: Path | str, page: int | None = None) -> np.ndarray:
    """Upright (height, width) uint8 pixels. A file of several pages needs `page`, from 1."""
    return decode(path, page)[0]


def decode(path: Path | str, page: int | None = None) -> tuple[np.ndarray, str]:
    """Upright grey pixels, and the format and mode that they were stored in, such as `PNG RGBA`."""
    # Given a name, Pillow maps an uncompressed TIFF into memory and scrambles it if it is turned.
    with reading(), open(path, "rb") as file:
        head = _head(file)
        if _is_pdf(head):
            from sigtorch.data import pdf

            content = file.read()
            return image_to_grey(pdf.render_page(content, _index(page, pdf.count_pages(content)))), "PDF"
        if _OWN_MARK in head:
            raise UnusableImage("a picture that sigtorch drew, not a scan")
        # A PNG is read in many small chunks, and each call to the system would hand the GIL to another thread.
        with _open(BytesIO(file.read()) if head.startswith(_PNG_MARK) else file) as image:
            frames = _pages(image)
            image.seek(frames[_index(page, len(frames))])
            check_size(*image.size)
            stored_as = f"{image.format} {image.mode}"
            # libpng, libspng and OpenCV are no faster. kornia-rs is, but holds the GIL, and so loses on two cores.
            return image_to_grey(image), stored_as


def count_pages(path: Path | str) -> int:
    with reading(), open(path, "rb") as file:
        if _is_pdf(_head(file)):
            from sigtorch.data import pdf

            return pdf.count_pages(file.read())
        return len(_pages(_open(file)))


def upright_size(path: Path) -> tuple[int, int] | None:
    """Width and height as `decode` gives them, from the header. None for a PDF, or what decoding will report."""
    try:
        with reading(), open(path, "rb") as file, _open(file) as image:
            sideways = orientation(image) in SIDEWAYS
            width, height = image.size[:: -1 if sideways and image.format == "TIFF" else 1]
            across, down = stretch_of(image)
    except UnusableImage:
        return None
    width, height = round(width * across), round(height * down)
    return (height, width) if sideways else (width, height)


def is_image(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return _is_pdf(_head(file)) or bool(_open(file))
    except UnidentifiedImageError:
        return False
    except (Image.DecompressionBombError, OSError, ValueError, SyntaxError):
        return True  # decoding will report it


def is_own_picture(path: Path | str) -> bool:
    """Whether this is a PNG whose text chunk `Software` says sigtorch."""
    try:
        with open(path, "rb", buffering=0) as file:
            return _OWN_MARK in file.read(_HEAD)
    except OSError:
        return False


def _head(file: BinaryIO) -> bytes:
    head = file.read(_HEAD)
    file.seek(0)
    return head


def _is_pdf(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf\0 \t\r\n").startswith(b"%PDF-")


def _open(file: BinaryIO) -> Image.Image:
    head = _head(file)
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
        from pillow_heif import HeifImageFile

        return HeifImageFile(file)
    return Image.open(file, formats=FORMATS)


def _pages(image: Image.Image) -> list[int]:
    """The frames that are pages. A phone's JPEG has previews and depth maps after the photograph."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return [image.tell()]
    if image.format != "TIFF":
        return list(range(getattr(image, "n_frames", 1)))
    sides, flagged = [], []
    for frame in ImageSequence.Iterator(image):
        sides.append(max(frame.size))
        flagged.append(frame.getexif().get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK)
    thumbnail = min(_THUMBNAIL_SIDE, _THUMBNAIL_SHARE * max(sides))
    pages = [index for index, side in enumerate(sides) if side > thumbnail and not flagged[index]]
    return pages or [sides.index(max(sides))]


def _index(page: int | None, pages: int) -> int:
    if page is None and pages > 1:
        raise UnusableImage(f"holds several pages ({pages}): say which with `page`, or split them with `sigtorch cut`")
    if page is not None and not 1 <= page <= pages:
        raise UnusableImage(f"has no page {page}: it has {pages}, counted from 1")
    return (page or 1) - 1
