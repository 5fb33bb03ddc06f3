"""Pictures of signatures. Whatever shows one is written for its owner alone."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from PIL.PngImagePlugin import PngInfo

from sigtorch.data.decode import is_own_picture
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.results import Pictures
from sigtorch.storage import write_whole

if TYPE_CHECKING:
    from sigtorch.models.fusion.explaining import StrokeMatch

TILE = (384, 200)
GAP = 8
LETTERING = 18  # the height of a line of text above a tile
SHEET_PAIRS = 12
GRAIN = 0b1111  # bits of a scan's levels that are dropped: paper grain would be most of the report's size
# From no match to a close one. Lightness falls along it too, so it reads in grey and to colour-blind eyes.
QUALITY_COLOURS = np.array([(235, 70, 20), (170, 110, 120), (10, 50, 130)])


def png(image: Image.Image, *, dpi: int = 96) -> bytes:
    """Marked as sigtorch's, so that it is never taken for a scan."""
    content, text = io.BytesIO(), PngInfo()
    text.add_text("Software", "sigtorch")
    image.save(content, "PNG", compress_level=2, pnginfo=text, dpi=(dpi, dpi))
    return content.getvalue()


def save_picture(path: Path, image: Image.Image) -> None:
    """Where a user asked for it. It replaces nothing but an earlier picture of ours."""
    if path.exists() and not is_own_picture(path):
        raise SigtorchError(f"{path} exists and isn't one of sigtorch's pictures, so it is not overwritten")
    write_whole(path, png(image), private=True)


def contact_sheet(pictures: Pictures) -> Image.Image:
    """A genuine scan of each of the first writers, beside its skeleton."""
    samples = pictures.examples[:SHEET_PAIRS]
    tiles = []
    for sample, skeleton in zip(samples, pictures.skeletons(samples), strict=True):
        scan = Image.fromarray(pictures.scan(sample))
        scan.thumbnail(TILE)
        scan = scan.point(lambda level: level | GRAIN)
        tiles += [(pictures.keys[sample], scan), ("", ImageOps.contain(Image.fromarray(~skeleton).convert("L"), TILE))]
    return _sheet(tiles, 4, "L")


def draw_match(probe: np.ndarray, reference: np.ndarray, match: "StrokeMatch | None" = None) -> Image.Image:
    """Two inks side by side. With a match, each stroke is coloured by how well the other signature has it."""
    left, right = match_tiles(probe, reference, match)
    sheet = _sheet([("Probe", left), ("Nearest reference" if match else "Reference", right)], 2, "RGB")
    return _with_key(sheet) if match else sheet


def match_tiles(
    probe: np.ndarray, reference: np.ndarray, match: "StrokeMatch | None"
) -> tuple[Image.Image, Image.Image]:
    if match is None:
        return ink_tile(probe), ink_tile(reference)
    return (
        _coloured(probe, match.probe_points, match.probe_quality),
        _coloured(reference, match.reference_points, match.reference_quality),
    )


def ink_tile(ink: np.ndarray) -> Image.Image:
    return ImageOps.invert(ImageOps.contain(Image.fromarray(ink), TILE, Image.Resampling.BILINEAR))


def quality_colour(quality: np.ndarray) -> np.ndarray:
    stops = np.linspace(0, 1, len(QUALITY_COLOURS))
    return np.stack([np.interp(quality, stops, channel) for channel in QUALITY_COLOURS.T], -1)


def _coloured(ink: np.ndarray, points: np.ndarray, quality: np.ndarray) -> Image.Image:
    """Each pixel takes the quality of the points near it, the nearest counting most."""
    tile = ink_tile(ink)
    if not len(points):
        return tile
    cover = 1 - np.asarray(tile, np.float32) / 255
    rows, columns = np.nonzero(cover)
    x, y = (np.asarray(points, np.float32) * np.float32(tile.width / ink.shape[1])).T
    squared = (columns.astype(np.float32)[:, None] - x) ** 2 + (rows.astype(np.float32)[:, None] - y) ** 2
    weights = 1 / (squared + 1) ** 2
    colours = quality_colour((weights * np.asarray(quality, np.float32)).sum(1) / weights.sum(1))
    pixels = np.full((*cover.shape, 3), 255, np.uint8)
    pixels[rows, columns] = 255 - cover[rows, columns, None] * (255 - colours)
    return Image.fromarray(pixels)


def _sheet(tiles: Sequence[tuple[str, Image.Image]], columns: int, mode: str) -> Image.Image:
    across, down = TILE[0] + 3 * GAP, TILE[1] + LETTERING + GAP
    sheet = Image.new(mode, (columns * across - GAP, -(-len(tiles) // columns) * down + GAP), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for index, (title, tile) in enumerate(tiles):
        left, top = index % columns * across + GAP, index // columns * down + GAP
        sheet.paste(tile, (left, top + LETTERING))
        draw.text((left, top), ascii(title)[1:-1][-100:], fill="black", font=font)
    return sheet


def _with_key(sheet: Image.Image) -> Image.Image:
    keyed = ImageOps.expand(sheet, (0, 0, 0, LETTERING + GAP), "white")
    bar = quality_colour(np.tile(np.linspace(0, 1, TILE[0] // 2), (GAP, 1))).astype(np.uint8)
    left, middle = (sheet.width - bar.shape[1]) // 2, sheet.height + LETTERING // 2
    keyed.paste(Image.fromarray(bar), (left, middle - GAP // 2))
    draw, font = ImageDraw.Draw(keyed), ImageFont.load_default(13)
    draw.text((left - GAP, middle), "no match", fill="black", font=font, anchor="rm")
    draw.text((sheet.width - left + GAP, middle), "close match", fill="black", font=font, anchor="lm")
    return keyed
