import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pypdfium2
import pytest
from PIL import Image, ImageOps, TiffImagePlugin

from sigtorch.data.decode import count_pages, read_grey, upright_size
from sigtorch.data.pixels import check_size, image_to_grey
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


def with_thumbnail(size, flags, first=False):
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as tiff:
        for image, kind in [(IMAGE, 0), (IMAGE.resize(size), flags)][:: -1 if first else 1]:
            image.save(tiff, "TIFF", tiffinfo={254: kind})
            tiff.newFrame()
    return file


def exif_after_pixels():
    content = turned("PNG", 6, Image.Transpose.ROTATE_90).getvalue()
    start = content.index(b"eXIf") - 4
    stop = start + 12 + int.from_bytes(content[start : start + 4])
    return io.BytesIO(content[:start] + content[stop:-12] + content[start:stop] + content[-12:])


def malformed_exif():
    """Orientation 6, and a resolution that is stored as text."""
    tags = struct.pack(">HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack(">HHI4s", 0x011A, 2, 3, b"72")
    return saved(IMAGE.transpose(Image.Transpose.ROTATE_90), "PNG", exif=b"MM\0*\0\0\0\x08\0\2" + tags + bytes(4))


def scanned_pdf(dpi, pages=(IMAGE,)):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for image in pages:
        size = image.width * 72 / dpi, image.height * 72 / dpi
        page, picture = document.new_page(*size), pypdfium2.PdfImage.new(document)
        picture.set_bitmap(pypdfium2.PdfBitmap.from_pil(image))
        picture.set_matrix(pypdfium2.PdfMatrix().scale(*size))
        page.insert_obj(picture)
        page.gen_content()
    document.save(file)
    document.close()
    return file


def unused_alpha():
    image = IMAGE.convert("RGB")
    image.putalpha(0)
    return image


LOSSLESS = {
    "pdf 150 dpi": scanned_pdf(150),
    "pdf 437 dpi": scanned_pdf(437),
    "tiff and flagged preview": with_thumbnail((300, 200), 1),
    "tiff after its thumbnail": with_thumbnail((60, 40), 0, first=True),
    "png exif after the pixels": exif_after_pixels(),
    "png malformed exif": malformed_exif(),
    "png unused alpha": saved(unused_alpha(), "PNG"),
    "png dpi rounded": saved(IMAGE, "PNG", dpi=(300, 299)),
    "bmp": saved(IMAGE.convert("RGB"), "BMP"),
    "tiff lzw": saved(IMAGE, "TIFF", compression="tiff_lzw"),
    "tiff deflate": saved(IMAGE, "TIFF", compression="tiff_adobe_deflate"),
    "tiff float": saved(Image.fromarray(GREY / np.float32(255)), "TIFF"),
    "png": saved(IMAGE, "PNG"),
    "png rgb": saved(IMAGE.convert("RGB"), "PNG"),
    "png opaque rgba": saved(IMAGE.convert("RGBA"), "PNG"),
    "png palette": saved(reversed_palette(), "PNG"),
    "png palette of greys": saved(IMAGE.convert("P"), "PNG"),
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
    "cut PDF": (scanned_pdf(300).getvalue()[:300], "damaged"),
    "cut HEIC": (b"\0\0\0\x18ftypheic" + bytes(40), "cannot be read"),
}


@pytest.mark.parametrize("form", BAD)
def test_bad_files_give_their_reason(tmp_path, form):
    (tmp_path / "scan.png").write_bytes(BAD[form][0])
    with pytest.raises(UnusableImage, match=BAD[form][1]):
        read_grey(tmp_path / "scan.png")


def test_the_limits_lie_above_a_phone_photo_and_a_page():
    assert check_size(8064, 6048) is check_size(4961, 7016) is None


@pytest.mark.parametrize("format", ["TIFF", "GIF", "WEBP", "PNG", "PDF"])
def test_several_pages_need_a_page(tmp_path, format):
    path, second = tmp_path / "scan", ImageOps.mirror(IMAGE)
    if format == "PDF":
        path.write_bytes(scanned_pdf(300, [IMAGE, second]).getvalue())
    else:
        IMAGE.save(path, format, save_all=True, append_images=[second], lossless=True)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(grey, second) for grey in pool.map(read_grey, [path] * 4, [2] * 4))
    assert count_pages(path) == 2
    for page, cause in ((None, "several pages"), (3, "no page 3")):
        with pytest.raises(UnusableImage, match=cause):
            read_grey(path, page)


def test_a_phones_photographs_are_read_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = IMAGE.transpose(Image.Transpose.ROTATE_90).convert("RGB")
    pillow_heif.encode("RGB", sideways.size, sideways.tobytes(), tmp_path / "a.heic", exif=exif.tobytes(), quality=90)
    sideways.save(tmp_path / "a.jpg", "MPO", exif=exif, save_all=True, append_images=[sideways.reduce(2)], quality=90)
    for name in ("a.heic", "a.jpg"):
        assert abs(read_grey(tmp_path / name) - GREY.astype(int)).mean() < 2


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("format", ["TIFF", "PNG", "JPEG"])
def test_uneven_dpi_gives_square_pixels(tmp_path, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = IMAGE.crop((0, 0, 400, 120))
    stored = upright.transpose(Image.Transpose.ROTATE_90) if orientation == 6 else upright
    stored.resize((stored.width, stored.height // 2)).save(tmp_path / "fax", format, dpi=(200, 100), exif=exif)
    assert upright_size(tmp_path / "fax") == upright.size
    assert abs(read_grey(tmp_path / "fax") - np.asarray(upright, int)).mean() < 4


@pytest.mark.parametrize("colour", [0, 255])
def test_half_transparent_ink_stands_out(colour):
    image = Image.new("L", IMAGE.size, colour)
    image.putalpha(Image.fromarray((GREY < 128) * np.uint8(100)))
    assert np.array_equal(abs(image_to_grey(image) - np.int16(255 - colour)), (GREY < 128) * 100)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_a_plain_png_gives_pillows_grey(tmp_path, mode):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)).convert(mode).save(
        tmp_path / "a.png"
    )
    assert np.array_equal(read_grey(tmp_path / "a.png"), Image.open(tmp_path / "a.png").convert("L"))


def test_a_truncated_or_closed_pillow_image_is_unusable():
    with Image.open(saved(IMAGE, "PNG")) as closed:
        pass
    for image in (closed, Image.open(io.BytesIO(BAD["cut PNG"][0]))):
        with pytest.raises(UnusableImage, match="cannot be read"):
            image_to_grey(image)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("form", ["png", "png palette", "tiff and flagged preview", "bmp", "webp", "pdf 150 dpi"])
def test_a_damaged_header_gives_pixels_or_a_reason(tmp_path, form):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(25):
        content = np.frombuffer(LOSSLESS[form].getvalue(), np.uint8).copy()
        content[random.integers(-200, 130, 12)] = random.integers(0, 256, 12)
        content.tofile(tmp_path / "scan")
        try:
            outcomes.add(read_grey(tmp_path / "scan").dtype.name)
        except UnusableImage:
            outcomes.add("refused")
    assert {"refused"} <= outcomes <= {"refused", "uint8"}
