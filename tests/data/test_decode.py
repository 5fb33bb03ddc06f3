import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from sigtorch.data.decode import check_size, read_grey
from sigtorch.errors import UnusableImage
from tests.scans import scan

GREY = scan()
IMAGE = Image.fromarray(GREY)


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return io.BytesIO(file.getvalue())


def reversed_palette():
    image = ImageOps.invert(IMAGE).convert("P")
    image.putpalette([255 - level for level in range(256) for _ in "rgb"])
    return image


def transparent(mode):
    image = Image.new(mode, IMAGE.size, 0)
    image.putalpha(ImageOps.invert(IMAGE))
    return image


def turned(format, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(IMAGE.transpose(turn), format, exif=exif)


LOSSLESS = {
    "bmp": saved(IMAGE.convert("RGB"), "BMP"),
    "tiff lzw": saved(IMAGE, "TIFF", compression="tiff_lzw"),
    "tiff deflate": saved(IMAGE, "TIFF", compression="tiff_adobe_deflate"),
    "tiff float": saved(Image.fromarray(GREY / np.float32(255)), "TIFF"),
    "png": saved(IMAGE, "PNG"),
    "png rgb": saved(IMAGE.convert("RGB"), "PNG"),
    "png opaque rgba": saved(IMAGE.convert("RGBA"), "PNG"),
    "png palette": saved(reversed_palette(), "PNG"),
    "png 16-bit": saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    "png 12 of 16 bits": saved(Image.fromarray(GREY.astype(np.uint16) * 16), "PNG"),
    "png transparent": saved(transparent("RGB"), "PNG"),
    "png grey and alpha": saved(transparent("L"), "PNG"),
    "pgm": saved(IMAGE, "PPM"),
    "webp": saved(IMAGE, "WEBP", lossless=True),
    "png exif": turned("PNG", 6, Image.Transpose.ROTATE_90),
    "tiff exif": turned("TIFF", 8, Image.Transpose.ROTATE_270),
    "png exif mirrored": turned("PNG", 2, Image.Transpose.FLIP_LEFT_RIGHT),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_forms_give_the_same_pixels_under_any_name(tmp_path, form):
    path = tmp_path / "署名 (1).JpG"
    path.write_bytes(LOSSLESS[form].getvalue())
    assert np.array_equal(read_grey(path), GREY)


def png_claiming(width, height):
    content = bytearray(saved(IMAGE, "PNG").getvalue())
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


BAD = {
    "empty": (b"", "empty"),
    "text": (b"hello", "not in a supported"),
    **{
        f"cut {format}": (saved(IMAGE, format).getvalue()[:3000], "cannot be read")
        for format in ("PNG", "JPEG", "BMP", "TIFF")
    },
    "large": (png_claiming(9000, 9000), "too large"),
    "huge": (png_claiming(60000, 60000), "too large"),
    "sliver": (png_claiming(9000, 20), "aspect ratio"),
    "pages": (saved(IMAGE, "TIFF", save_all=True, append_images=[IMAGE]).getvalue(), "several pages"),
}


@pytest.mark.parametrize("form", BAD)
def test_bad_files_give_their_reason(tmp_path, form):
    (tmp_path / "scan.png").write_bytes(BAD[form][0])
    with pytest.raises(UnusableImage, match=BAD[form][1]):
        read_grey(tmp_path / "scan.png")


def test_the_limits_lie_above_a_phone_photo_and_a_page():
    assert check_size(8064, 6048) is check_size(4961, 7016) is None
