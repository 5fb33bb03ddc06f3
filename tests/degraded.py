"""One scan as scanners, phones and downloads deliver it. Each form takes and gives a Pillow image."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageOps


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return Image.open(file)


def coloured(image, ink, paper="white"):
    return ImageOps.colorize(ImageOps.autocontrast(image), ink, paper)


def margins(image, size=700, level=None):
    return ImageOps.expand(image, size, int(np.median(image)) if level is None else level)


def dusty(image):
    image, random = margins(image, 150), np.random.default_rng(0)
    for x, y, radius in zip(*random.uniform(0, image.size, (40, 2)).T, random.uniform(0.5, 2.5, 40), strict=True):
        ImageDraw.Draw(image).circle((x, y), radius, fill=40)
    return image


def edged(image, depth, skew=0):
    image = margins(image, depth + 30)
    ImageDraw.Draw(image).polygon([(0, 0), (depth, 0), (depth - skew, image.height), (0, image.height)], fill=15)
    ImageDraw.Draw(image).rectangle((0, image.height - depth // 2, *image.size), fill=50)
    return image


def scaled(image, factor):
    return image.resize((int(image.width * factor), int(image.height * factor)), Image.Resampling.LANCZOS)


def shadowed(image, light):
    pixels = np.asarray(scaled(margins(image, 120), 2), float)
    y, x = np.mgrid[: len(pixels), : pixels.shape[1]]
    noise = np.random.default_rng(0).normal(0, 3, pixels.shape)
    lit = pixels * 0.9 * light((x + 0.3 * y) / (pixels.shape[1] + 0.3 * len(pixels))) + noise
    return saved(Image.fromarray(lit.clip(0, 255).astype(np.uint8)).convert("RGB"), "JPEG", quality=85)


def one_bit(image):
    limit = 0.8 * np.median(image)
    return image.point(lambda level: 255 * (level > limit)).convert("1")


FORMS = {
    "jpeg": lambda image: saved(image, "JPEG", quality=60),
    "cmyk jpeg": lambda image: saved(image.convert("RGB").convert("CMYK"), "JPEG"),
    "1-bit png": lambda image: saved(one_bit(image), "PNG"),
    "group 4": lambda image: saved(one_bit(image), "TIFF", compression="group4"),
    "blue": lambda image: coloured(image, (30, 50, 200)),
    "red": lambda image: coloured(image, (220, 30, 30)),
    "green": lambda image: coloured(image, (30, 170, 60)),
    "tinted": lambda image: coloured(image, "black", (200, 170, 120)),
    "light on dark": ImageOps.invert,
    "wide margins": margins,
    "whiter margins": lambda image: margins(image, level=255),
    "dust": dusty,
    "thin edge": lambda image: edged(image, 6),
    "wide edge": lambda image: edged(image, 70),
    "skewed edge": lambda image: edged(image, 20, 18),
    "black surround": lambda image: margins(margins(image, 30), 25, 0),
    "150 dpi": lambda image: scaled(image, 0.5),
    "1200 dpi": lambda image: scaled(image, 4),
    "fading light": lambda image: shadowed(image, lambda t: 1 - 0.6 * t),
    "soft shadow": lambda image: shadowed(image, lambda t: 1 - 0.55 * np.exp(-(((t - 0.5) / 0.1) ** 2))),
    "hard shadow": lambda image: shadowed(image, lambda t: np.where(t > 0.45, 0.5, 1)),
}
