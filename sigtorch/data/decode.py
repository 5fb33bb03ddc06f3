"""Any supported image file to 8-bit grey pixels."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from sigtorch.errors import UnusableImage

MAX_PIXELS = 80_000_000
MAX_ASPECT = 50
# Listed, so that a stray PostScript file never reaches an external interpreter.
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "GIF", "WEBP", "JPEG2000")
_TOO_LARGE = f"too large: the limit is {MAX_PIXELS // 10**6} megapixels"


def read_grey(path: Path | str) -> np.ndarray:
    """Upright (height, width) uint8 pixels."""
    return decode(path)[0]


def decode(path: Path | str) -> tuple[np.ndarray, str]:
    """Upright grey pixels, and the format and mode that they were stored in, such as `PNG RGBA`."""
    try:
        # Given a name, Pillow maps an uncompressed TIFF into memory and scrambles it if it is turned.
        with open(path, "rb", buffering=1 << 17) as file, Image.open(file, formats=FORMATS) as image:
            check_size(*image.size)
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                raise UnusableImage("a TIFF of several pages: save each signature as its own file")
            stored_as = f"{image.format} {image.mode}"
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return to_grey(image), stored_as
    except Image.DecompressionBombError:
        raise UnusableImage(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnusableImage("empty, damaged, or not in a supported image format") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UnusableImage(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnusableImage(f"{width}x{height} is {_TOO_LARGE}")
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
    grey = image if image.mode == "L" else image.convert("L")
    if image.has_transparency_data:
        alpha = (image if image.mode in ("LA", "RGBA") else image.convert("RGBA")).getchannel("A")
        if np.asarray(alpha).min() < 255:
            white_ink = np.asarray(grey)[np.asarray(alpha) > 127].min(initial=255) > 223
            grey = Image.composite(grey, Image.new("L", image.size, 0 if white_ink else 255), alpha)
    return np.asarray(grey)
