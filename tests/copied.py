"""Copies of a scan, as people make them. Each takes a grey Pillow image and a NumPy generator."""

import io

import numpy as np
from PIL import Image, ImageFilter, ImageOps


def recompressed(image, random, qualities=(30, 90)):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=int(random.integers(*qualities)))
    return Image.open(file)


def resized(image, random):
    factor = np.exp(random.uniform(np.log(0.5), np.log(2)))
    resample = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS][random.integers(3)]
    return image.resize([round(side * factor) for side in image.size], resample)


def shared(image, random):
    """As a messaging app passes it on."""
    return recompressed(resized(image, random), random, (60, 90))


def pasted(image, random):
    """Onto a larger sheet of other, grainy paper."""
    page = np.asarray(_with_margins(image, random), float)
    page = np.minimum(page / np.median(image), 1) * random.uniform(190, 250)
    return _noisy(page, random, 2)


def rescanned(image, random):
    turned = _with_margins(image, random).rotate(
        random.uniform(-4, 4), Image.Resampling.BICUBIC, expand=True, fillcolor=int(np.median(image))
    )
    factor = random.uniform(0.8, 1.25)
    scan = turned.resize([round(side * factor) for side in turned.size], Image.Resampling.BICUBIC)
    blurred = np.asarray(scan.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 1.2))), float)
    return recompressed(_noisy(blurred * random.uniform(0.85, 1), random, random.uniform(2, 6)), random, (70, 95))


def _with_margins(image, random):
    return ImageOps.expand(image, tuple(random.integers(10, 80, 4).tolist()), int(np.median(image)))


def _noisy(pixels, random, spread):
    return Image.fromarray((pixels + random.normal(0, spread, pixels.shape)).clip(0, 255).astype(np.uint8))


COPIES = {copy.__name__: copy for copy in (recompressed, resized, shared, pasted, rescanned)}
