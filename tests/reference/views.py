"""The paper's slant procedure, literally: rotate the crop, then crop, scale, binarise and thin each view afresh."""

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu
from skimage.morphology import thin

from tests.reference.features import slants


def literal_view(ink, angle, width=384):
    turned = Image.fromarray(ink).rotate(angle, Image.Resampling.BILINEAR, expand=True)
    cropped = turned.crop(turned.point(lambda level: level >= 128).getbbox())
    scaled = np.asarray(
        cropped.resize((width, max(1, round(cropped.height * width / cropped.width))), Image.Resampling.BICUBIC)
    )
    return scaled > threshold_otsu(scaled)


def literal_slants(ink, thin=thin):
    return slants({angle: thin(literal_view(ink, angle)) for angle in range(-45, 50, 5)})
