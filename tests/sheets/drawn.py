"""Collection sheets drawn from synthetic signatures, with a map of whose ink each pixel is."""

import io
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

from tests.scans import scan


@dataclass(frozen=True, kw_only=True)
class Drawn:
    rows: int = 4
    columns: int = 2
    form: str = "table"  # or boxes, dashed, open (no border), blank, lined, squared, mixed (boxes above, blank below)
    labels: str = ""  # numbers (a narrow column), names (a wide one)
    header: bool = False
    captions: bool = False
    empty: tuple = ()  # of (row, column), from 1
    size: float = 0.7  # of a signature, in cells
    tail: tuple = ()  # cells from which a stroke runs far into the one below
    tilt: float = 0  # degrees
    photo: bool = False  # in perspective, curled and shaded, on a table
    height: int = 1100
    seed: int = 0

    def draw(self, signature=scan):
        """Grey pixels, and for each the number 100 * row + column of the signature that inks it."""
        random = np.random.default_rng(self.seed)
        height, width = self.height, round(self.height / 1.414)
        form = Image.new("L", (width, height), 255)
        pen, font = ImageDraw.Draw(form), ImageFont.load_default(height / 70)
        pen.text((0.1 * width, 0.03 * height), "Signature collection, session 2", 0, font)
        left = {"": 0.07, "numbers": 0.15, "names": 0.3}[self.labels] * width
        xs, ys = np.linspace(left, 0.93 * width, self.columns + 1), np.linspace(0.13, 0.93, self.rows + 1) * height
        self._rule(pen, font, xs, ys)
        light, owners = np.asarray(form) / 255, np.zeros((height, width), np.int32)
        for row, column in self.signed:
            cell = xs[column - 1], ys[row - 1], xs[1] - xs[0], ys[1] - ys[0]
            ink = self._sign(signature(row, column), cell, (row, column) in self.tail, form.size, random)
            light = light * ink
            owners[ink < 0.75] = 100 * row + column
        return self._capture(light, owners, random)

    @property
    def signed(self):
        cells = [(row, column) for row in range(1, self.rows + 1) for column in range(1, self.columns + 1)]
        return [cell for cell in cells if cell not in self.empty]

    def _rule(self, pen, font, xs, ys):
        unit = self.height / 100
        thickness = max(1, round(unit / 7))
        all_xs = [7 * unit / 1.414, *xs] if self.labels else list(xs)
        all_ys = [ys[0] - 4 * unit, *ys] if self.header else list(ys)
        inner = slice(1, -1) if self.form == "open" else slice(None)
        lines = [(all_xs[0], y, all_xs[-1], y) for y in all_ys[inner]]
        lines += [(x, all_ys[0], x, all_ys[-1]) for x in all_xs[inner]]
        if self.form in ("lined", "squared"):
            ticks = np.arange(6, 98, 2.8 if self.form == "lined" else 1.7) * unit
            lines = [(0, y, self.height, y) for y in ticks]
            lines += [(x, 0, x, self.height) for x in (ticks if self.form == "squared" else ticks[:1])]
        for line in lines if self.form not in ("boxes", "blank", "mixed") else []:
            dashes = round(max(line[2] - line[0], line[3] - line[1]) / unit) if self.form == "dashed" else 1
            ends = np.linspace(line[:2], line[2:], dashes + 1)
            for start, stop in pairwise(ends):
                stop = start + 0.65 * (stop - start) if self.form == "dashed" else stop
                pen.line((*start, *stop), 170 if self.form in ("lined", "squared") else 30, thickness)
        for row, (top, bottom) in enumerate(pairwise(ys)):
            if self.labels:
                text = (
                    str(row + 8) if self.labels == "numbers" else ("Maria Gruber", "Jo Ng", "Philip Spiteri")[row % 3]
                )
                pen.text((all_xs[0] + unit, (top + bottom) / 2), text, 0, font, "lm")
            for column, (left, right) in enumerate(pairwise(xs)):
                if self.form == "boxes" or (self.form == "mixed" and row < self.rows / 2):
                    pen.rectangle((left + unit, top + unit, right - unit, bottom - unit), None, 30, thickness)
                if self.captions:
                    caption = f"{row * self.columns + column + 1}. Sign here"
                    pen.text((left + 1.5 * unit, top + 1.3 * unit), caption, 0, font.font_variant(size=unit))
                if self.header and not row:
                    pen.text((left + unit, top - 2 * unit), f"Sample {column + 1}", 0, font, "lm")

    def _sign(self, grey, cell, tail, size, random):
        """How much light the signature lets through, over the whole sheet."""
        left, top, width, height = cell
        image = Image.fromarray(np.uint8(255 * (grey / (np.median(grey) - 6)).clip(0, 1)))
        scale = self.size * random.uniform(0.85, 1) * min(width / image.width, height / image.height)
        image = image.filter(ImageFilter.MinFilter(3)) if scale < 0.5 else image
        image = image.resize((round(scale * image.width), round(scale * image.height)), Image.Resampling.BOX)
        x = round(left + (width - image.width) / 2 + random.uniform(-0.05, 0.05) * width)
        y = round(top + (height - image.height) / 2 + random.uniform(-0.05, 0.05) * height)
        sheet = Image.new("L", size, 255)
        sheet.paste(image, (x, y))
        if tail:
            start = np.argwhere(np.asarray(image) < 150)[-1][::-1] + np.array([x, y])
            ImageDraw.Draw(sheet).line((*start, start[0] - 0.1 * width, top + 1.2 * height), 60, 2)
        return np.asarray(sheet) / 255

    def _capture(self, light, owners, random):
        grey = 240 * light
        if self.tilt or self.photo:
            ys, xs = (np.indices(grey.shape, np.float32) - np.reshape(grey.shape, (2, 1, 1)) / 2) / self.height
            angle, zoom = np.radians(self.tilt), 1 + abs(self.tilt) / 45 + 0.12 * self.photo
            depth = zoom / (1 + self.photo * (0.14 * ys + 0.06 * xs))
            across = depth * (xs * np.cos(angle) - ys * np.sin(angle))
            down = depth * (xs * np.sin(angle) + ys * np.cos(angle)) + self.photo * 0.004 * np.sin(9 * xs)
            source = [down * self.height + len(grey) / 2, across * self.height + grey.shape[1] / 2]
            grey = ndimage.map_coordinates(grey, source, order=1, cval=60 if self.photo else 250)
            owners = ndimage.map_coordinates(owners, source, order=0)
            if self.photo:
                grey *= 0.8 + 0.25 * xs - 0.25 / (1 + np.exp(-60 * (ys + 0.5 * xs - 0.2)))
        file = io.BytesIO()
        Image.fromarray(np.uint8((grey + random.normal(0, 2, grey.shape)).clip(0, 255))).save(file, "JPEG", quality=80)
        return np.asarray(Image.open(file)), owners


def faults(sheet, drawn, owners):
    """What is wrong with the signatures that were found: any that is missing, extra, misnumbered, cut or soiled."""
    found = [spot for spot in sheet.spots if spot.holds == "signature"]
    problems = sorted(set(drawn.signed) ^ {(spot.row, spot.column) for spot in found})
    problems += ["two in one place"] * (len(found) > len({(spot.row, spot.column) for spot in found}))
    owners = np.asarray(Image.fromarray(owners).resize(sheet.page.ink.shape[::-1], Image.Resampling.NEAREST))
    for spot in found:
        own = owners == 100 * spot.row + spot.column
        taken = np.zeros_like(own)
        taken[spot.points[:, 1], spot.points[:, 0]] = True
        (left, top), (right, bottom) = np.maximum(spot.points.min(0) - 3, 0), spot.points.max(0) + 4
        window = np.s_[top:bottom, left:right]
        kept = (own[window] & ndimage.binary_dilation(taken[window])).sum() / max(1, own.sum())
        pure = ndimage.binary_dilation(own[window], iterations=3)[taken[window]].mean()
        if min(kept, pure) < 0.93:
            problems.append(f"{spot.row},{spot.column}: kept {kept:.2f}, pure {pure:.2f}")
    return problems
