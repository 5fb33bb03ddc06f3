"""Plain 8-bit PNGs through kornia-rs, which inflates them sooner than Pillow and to the same pixels."""

import struct

from PIL import Image

_LAYOUTS = {"L": "mono", "P": "mono", "RGB": "rgb", "RGBA": "rgba"}
_SIGNATURE_BYTES, _DEPTH_AT, _CHUNK_OVERHEAD = 8, 24, 12


def load_quickly(header: Image.Image, content: bytes) -> Image.Image:
    """The loaded image, or `header` itself, for Pillow to load, if the file is anything but plain and whole."""
    import kornia_rs

    if header.mode not in _LAYOUTS or content[_DEPTH_AT] != 8 or not _ends_with_its_pixels(content):
        return header
    try:
        pixels = kornia_rs.io.decode_image_png_u8(content, header.size[::-1], _LAYOUTS[header.mode])
    except Exception:  # kornia-rs raises nothing narrower. Pillow forgives more, and says what is wrong
        return header
    image = Image.frombuffer(header.mode, header.size, pixels, "raw", header.mode, 0, 1)
    if header.mode == "P" and header.palette:
        image.putpalette(header.palette)
    image.info = header.info
    return image


def _ends_with_its_pixels(content: bytes) -> bool:
    """A chunk after the pixels can turn the image, and the header doesn't show it."""
    at, started = _SIGNATURE_BYTES, False
    while at + _CHUNK_OVERHEAD <= len(content):
        length, name = struct.unpack_from(">I4s", content, at)
        if name == b"acTL" or (started and name != b"IDAT"):
            return name == b"IEND"
        started = name == b"IDAT"
        at += length + _CHUNK_OVERHEAD
    return False
