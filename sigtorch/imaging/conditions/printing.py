"""A form printed under the signature. Its weight, darkness, skew and overhang are drawn from each ink's seed."""

from abc import abstractmethod

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from sigtorch.imaging.conditions.base import MARGIN, Rescan, on_paper

ROOM = 0.2  # of the signature's longer side, kept free all round for the form
RULE_WEIGHT = 0.003, 0.007  # of the longer side: 0.4 to 1 point under a signature of 5 cm
DARKNESS = 110, 170  # grey levels below the paper, where the pen's mean is 128
SKEW = 0.02  # the steepest slope, about a degree
OVERHANG = 0.04, 0.16  # of the longer side, by which a line or a box is wider than the signature at each end
TYPE_SIZE = 0.06, 0.085  # of the longer side: 9 to 12 points
SMALLEST_TYPE = 9  # pixels
BLUR = 0.3  # pixels, a scanner's
CAPTIONS = "Signature of applicant", "Authorised signatory", "Alex P. Morgan, Director", "Customer's signature"


class _Printed(Rescan):
    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        return [self._printed(page, random) for page, random in zip(pages, randoms, strict=True)]

    def _printed(self, page: np.ndarray, random: np.random.Generator) -> np.ndarray:
        size = np.array(page.shape[::-1]) - 2 * MARGIN
        room = round(ROOM * size.max() + max(self.strength, 0) * size[1])
        page = np.pad(page, room)
        form = Image.new("L", page.shape[::-1])
        self.draw(ImageDraw.Draw(form), np.full(2, room + MARGIN), size, random)
        if drawn := form.getbbox():
            around = drawn[0] - 1, drawn[1] - 1, drawn[2] + 1, drawn[3] + 1
            form.paste(form.crop(around).filter(ImageFilter.BoxBlur(BLUR)), around)
        return on_paper(np.maximum(page, np.asarray(form)))

    @abstractmethod
    def draw(
        self, form: ImageDraw.ImageDraw, corner: np.ndarray, size: np.ndarray, random: np.random.Generator
    ) -> None:
        """Draw for a signature with this top left `corner` and `size`, both as x and y."""


class Line(_Printed):
    name, unit, limits, standard = "line", "share of the signature below it", (-0.5, 1), (0.0, 0.25, 0.5)

    def draw(
        self, form: ImageDraw.ImageDraw, corner: np.ndarray, size: np.ndarray, random: np.random.Generator
    ) -> None:
        left, right = random.uniform(*OVERHANG, 2) * size.max()
        level = size[1] * (1 - self.strength)
        _rule(form, corner + np.array([(-left, level), (size[0] + right, level)]), size, random)


class Box(_Printed):
    """With a negative gap the signature runs over the top and the bottom of its box."""

    name, unit, limits, standard = "box", "gap above and below, in signature heights", (-0.4, 1), (0.2, 0.0, -0.15)

    def draw(
        self, form: ImageDraw.ImageDraw, corner: np.ndarray, size: np.ndarray, random: np.random.Generator
    ) -> None:
        before, after = random.uniform(*OVERHANG, 2) * size.max()
        left, right, top, bottom = -before, size[0] + after, -self.strength * size[1], (1 + self.strength) * size[1]
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
        _rule(form, corner + corners, size, random)


class Caption(_Printed):
    """With a negative gap the signature's lowest strokes run into the print."""

    name, unit, limits, standard = "caption", "gap below, in signature heights", (-0.5, 1), (0.2, 0.05, -0.1)

    def draw(
        self, form: ImageDraw.ImageDraw, corner: np.ndarray, size: np.ndarray, random: np.random.Generator
    ) -> None:
        font = ImageFont.load_default(max(SMALLEST_TYPE, round(random.uniform(*TYPE_SIZE) * size.max())))
        x, y = corner + size * (0.5, 1 + self.strength)
        text = CAPTIONS[random.integers(len(CAPTIONS))]
        form.text((x, y), text, int(random.integers(*DARKNESS)), font, anchor="mt")


def _rule(form: ImageDraw.ImageDraw, points: np.ndarray, size: np.ndarray, random: np.random.Generator) -> None:
    slope, centre = random.uniform(-SKEW, SKEW), points.mean(0)
    skewed = centre + (points - centre) @ np.array([[1, slope], [-slope, 1]])
    weight = max(1, round(random.uniform(*RULE_WEIGHT) * size.max()))
    form.line(skewed.ravel().tolist(), int(random.integers(*DARKNESS)), weight)
