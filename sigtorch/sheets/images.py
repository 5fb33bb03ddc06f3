"""The images that `cut` writes: each signature alone, and the sheet with its boxes."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin
from scipy import ndimage

from sigtorch.data.boxes import Box
from sigtorch.imaging.forms.erasing import erase_lines
from sigtorch.imaging.forms.lines import Line
from sigtorch.imaging.marks import find_marks
from sigtorch.imaging.paper import read_only
from sigtorch.sheets.finding import Holds, Sheet, Spot

_MARGIN = 0.008  # paper round a signature, from which its level is later measured
_HALO = 2  # working pixels of blur round ink
_PICTURE_SIDE = 1600
_COLOURS = (0, 114, 178), (213, 94, 0), (0, 158, 115)  # told apart by colour-blind readers too
_SKIPPED = (130, 130, 130)


def cut_out(sheet: Sheet, spot: Spot) -> tuple[np.ndarray, Box]:
    """The scan's own pixels, with paper in place of rules and of others' ink; and their box in the scan."""
    page = sheet.page
    margin = round(_MARGIN * page.side)
    left, top = np.maximum(spot.points.min(0) - margin, 0)
    right, bottom = np.minimum(spot.points.max(0) + margin + 1, page.ink.shape[::-1])
    window = np.s_[top:bottom, left:right]
    own = np.zeros_like(page.ink[window])
    own[spot.points[:, 1] - top, spot.points[:, 0] - left] = True
    near = ndimage.binary_dilation(own, iterations=_HALO)
    foreign = ndimage.binary_dilation(page.ink[window] & ~own, iterations=_HALO) & ~near
    foreign |= (sheet.strokes[window] | ~page.sheet[window]) & ~own
    down, across = page.scale
    x, y = round(left * across), round(top * down)
    grey = page.grey[y : round(bottom * down), x : round(right * across)]
    if (page.ink[window] & ~sheet.strokes[window] & near).any():  # a rule touches it
        grey = _without_rules(sheet, grey, x, y)
    levels = np.where(page.sheet[window], page.paper[window], page.paper[window].max())
    paper, cover = (
        Image.fromarray(layer).resize(grey.shape[::-1], Image.Resampling.BILINEAR)
        for layer in (levels, foreign * np.uint8(255))
    )
    return np.asarray(Image.composite(paper, Image.fromarray(grey), cover)), (x, y, grey.shape[1], len(grey))


def _without_rules(sheet: Sheet, grey: np.ndarray, x: int, y: int) -> np.ndarray:
    """A crop whose corner is at x, y in the scan, with the rules taken from under its strokes."""
    lines = []
    for rule in sheet.rules:
        order = -1 if rule.upright else 1
        (down, across), (top, left), (height, width) = (
            pair[::order] for pair in (sheet.page.scale, (y, x), grey.shape)
        )
        columns = (np.arange(width) + left + 0.5) / across - 0.5
        centres = (rule.at(columns) + 0.5) * down - 0.5 - top
        inside = np.flatnonzero((columns >= rule.start) & (columns <= rule.xs[-1]) & (centres > 0) & (centres < height))
        if len(inside) > 1:
            lines.append(Line(rule.upright, int(inside[0]), centres[inside[0] : inside[-1] + 1], rule.thickness * down))
    marks = find_marks(read_only(grey))
    return erase_lines(marks, lines) if marks else grey


def draw_sheet(sheet: Sheet, writers: Mapping[Spot, str]) -> Image.Image:
    """Each signature's ink and box in its writer's colour, under its name. What was skipped is outlined in grey."""
    scan = Image.fromarray(sheet.page.grey).resize(sheet.page.ink.shape[::-1], Image.Resampling.BOX)
    pixels = np.array(scan.convert("RGB"))
    order = list(dict.fromkeys(writers.values()))
    colours = {spot: _COLOURS[order.index(writer) % len(_COLOURS)] for spot, writer in writers.items()}
    for spot, colour in colours.items():
        pixels[spot.points[:, 1], spot.points[:, 0]] = colour
    zoom = _PICTURE_SIDE / sheet.page.side
    picture = Image.fromarray(pixels).resize((round(scan.width * zoom), round(scan.height * zoom)))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    for spot in sheet.spots:
        if spot in writers:
            outline, caption, pad = spot.points, f"{writers[spot]}  r{spot.row} c{spot.column}", 4
        else:
            outline, pad = spot.outline, 4 if spot.corners is None else -8
            caption = "skipped" if spot.holds in (Holds.SIGNATURE, Holds.OTHER) else spot.holds.value
        (left, top), (right, bottom) = outline.min(0) * zoom - pad, outline.max(0) * zoom + pad
        colour = colours.get(spot, _SKIPPED)
        draw.rectangle(
            (left, top, max(left, right), max(top, bottom)), outline=colour, width=2 if spot in writers else 1
        )
        at, anchor = ((left, top), "ld") if pad > 0 else ((left + 2, top), "la")
        draw.text(at, caption, colour, font, anchor, stroke_width=2, stroke_fill="white")
    return picture


def png_bytes(image: Image.Image, *, drawn: bool = False) -> bytes:
    """A `drawn` picture is marked as sigtorch's, so that it is never taken for a scan."""
    file, text = io.BytesIO(), PngImagePlugin.PngInfo()
    if drawn:
        text.add_text("Software", "sigtorch")
    image.save(file, "PNG", pnginfo=text, compress_level=3)
    return file.getvalue()
