"""A Pillow image to the grey pixels that a person would see: upright, square, and on paper."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from sigtorch.errors import UnusableImage

MAX_PIXELS = 80_000_000
MAX_ASPECT = 50
TOO_LARGE = f"too large: the limit is {MAX_PIXELS // 10**6} megapixels"
_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    TypeError,
    LookupError,
    ArithmeticError,
    RuntimeError,
    struct.error,
)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)
# Ratios of the two resolutions that are believed. Less is rounding; more is a field left at its default.
_UNEVEN = 1.02, 4.2
_WHITE_INK = 223
_GREY_PALETTE = [level for level in range(256) for _ in "RGB"]  # as scanners write it: an index is its level


@contextmanager
def reading() -> Iterator[None]:
    """Whatever a decoder raises on a damaged file becomes an UnusableImage."""
    try:
        yield
    except Image.DecompressionBombError:
        raise UnusableImage(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnusableImage("empty, damaged, or not in a supported image format") from None
    except _DAMAGE as error:
        raise UnusableImage(f"cannot be read: {getattr(error, 'strerror', None) or error}".strip()) from None


def image_to_grey(image: Image.Image) -> np.ndarray:
    """Upright (height, width) uint8 pixels of the image's current frame. Raises UnusableImage."""
    with reading():
        check_size(*image.size)
        stretch = stretch_of(image)
        if image.format == "TIFF" and orientation(image) in SIDEWAYS:  # Pillow turns a TIFF as it loads it
            stretch = stretch[::-1]
        if getattr(image, "tile", None) and getattr(image, "fp", None) is None:
            raise UnusableImage("cannot be read: its file was closed before its pixels were loaded")
        image.load()
        grey, turn = to_grey(image), _TURNS.get(orientation(image))
        if stretch != (1, 1):
            size = round(image.width * stretch[0]), round(image.height * stretch[1])
            check_size(*size)
            grey = np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.BICUBIC))
        return grey if turn is None else np.asarray(Image.fromarray(grey).transpose(turn))


def orientation(image: Image.Image) -> int:
    """EXIF's code. Only this tag is read, so that a malformed one beside it does no harm."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except _DAMAGE:
        return 1


def stretch_of(image: Image.Image) -> tuple[float, float]:
    """What the stored width and height must be multiplied by for square pixels, as a fax's aren't."""
    density = next((image.info[key] for key in ("dpi", "aspect", "jfif_density") if key in image.info), None)
    try:
        across, down = map(float, density or ())
        finest = max(across, down)
        uneven = _UNEVEN[0] < finest / min(across, down) < _UNEVEN[1]
    except _DAMAGE:
        return 1, 1
    return (finest / across, finest / down) if uneven else (1, 1)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnusableImage(f"{width}x{height} is {TOO_LARGE}")
    if max(width, height) > MAX_ASPECT * min(width, height) or not width:
        raise UnusableImage(f"{width}x{height} is too narrow: the limit on aspect ratio is {MAX_ASPECT}:1")


def to_grey(image: Image.Image) -> np.ndarray:
    """`convert("L")`, except where that would clip deep pixels or blacken a transparent background."""
    if image.mode.startswith("I"):
        deep = np.asarray(image).clip(0)
        return (deep >> max(0, int(deep.max()).bit_length() - 8)).astype(np.uint8)
    if image.mode == "F":
        real = np.nan_to_num(np.asarray(image)).clip(0)
        peak = float(real.max())
        return np.rint(real * (255 if peak <= 1 else 255 / max(peak, 255))).astype(np.uint8)
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.mode in ("La", "RGBa") or (image.mode in ("P", "PA") and image.has_transparency_data):
        image = image.convert("LA" if image.mode == "La" else "RGBA")
    is_grey = image.mode == "L" or (image.mode == "P" and image.getpalette() == _GREY_PALETTE)
    grey = image if is_grey else image.convert("L")
    if image.has_transparency_data:
        grey = _on_paper(grey, (image if image.mode in ("LA", "RGBA") else image.convert("RGBA")).getchannel("A"))
    return np.asarray(grey)


def _on_paper(grey: Image.Image, alpha: Image.Image) -> Image.Image:
    """White paper shows through, or black behind white ink."""
    opacity = np.asarray(alpha)
    most = opacity.max()
    if opacity.min() == 255 or most == 0:  # some programs leave the channel unused
        return grey
    white_ink = np.asarray(grey)[opacity > most // 2].min() > _WHITE_INK
    return Image.composite(grey, Image.new("L", grey.size, 0 if white_ink else 255), alpha)
