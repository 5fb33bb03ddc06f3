"""Pictures of signatures: thumbnails and the contact sheet."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sigtorch.data.samples import Sample
from sigtorch.evaluation.study import Study
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink
from sigtorch.kernels.backend import Backend

TILE = (384, 200)
SHEET_PAIRS = 12


def png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()


def thumbnail(sample: Sample, size: tuple[int, int] = TILE) -> Image.Image:
    image = Image.fromarray(sample.source.decode()[0])
    image.thumbnail(size)
    return image


def contact_sheet(study: Study, backend: Backend, *, despeckle: bool) -> Image.Image:
    """A genuine scan of each of the first writers, beside its skeleton."""
    population = study.population
    rows = np.flatnonzero(population.genuine)
    firsts = rows[np.unique(population.writer[rows], return_index=True)[1][:SHEET_PAIRS]]
    samples = [study.dataset.samples[row] for row in firsts]
    inks = [find_ink(sample.source.decode()[0], despeckle=despeckle).pixels for sample in samples]
    skeletons = Batch(inks, backend).scaled(width=TILE[0]).skeletons.strip
    across, down = TILE[0] + 8, TILE[1] + 24
    sheet = Image.new("L", (4 * across, -(-len(samples) // 2) * down), 255)
    for index, sample in enumerate(samples):
        left, top = index % 2 * 2 * across, index // 2 * down
        skeleton = Image.fromarray(~skeletons.image(index).cpu().numpy()).convert("L")
        sheet.paste(thumbnail(sample), (left, top + 18))
        sheet.paste(ImageOps.contain(skeleton, TILE), (left + across, top + 18))
        ImageDraw.Draw(sheet).text((left + 2, top + 3), sample.key.encode("ascii", "replace").decode(), fill=0)
    return sheet
