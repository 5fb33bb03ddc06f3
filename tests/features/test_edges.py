from importlib import import_module

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import find_contours

from sigtorch.features.strokes import StrokeFeatures, edges, measures, parts
from sigtorch.features.strokes.turning import TURNS, UNTURNED
from sigtorch.imaging.batch import Batch
from tests.scans import CPU, ink


def with_rim(*canvases):
    return F.pad(torch.from_numpy(np.stack(canvases).astype(np.uint8)), (edges.RIM,) * 4)


def blobs(seed, shape=(40, 60)):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return (2000 * smooth).clip(0, 255)


def described(*inks):
    return parts(StrokeFeatures()(Batch(inks, CPU)))


@pytest.mark.parametrize("form", ["cpu", "cuda"])
def test_the_fast_counts_equal_the_definitions(form):
    random, shape = np.random.default_rng(0), (40, 60)
    chequered = 255 * (np.indices(shape).sum(0) % 2)  # the most edges that a canvas can have
    canvas = with_rim(np.zeros(shape), np.full(shape, 255), chequered, random.integers(0, 256, shape), blobs(1))
    if form == "cuda":
        pytest.importorskip("triton")
    device = form if torch.cuda.is_available() else "cpu"
    found = import_module(f"{edges.__name__}_{form}").count(canvas.to(device))
    assert torch.equal(found.cpu(), edges.count(canvas))


@pytest.mark.parametrize("seed", range(3))
def test_edges_run_along_scikit_images_contours(seed):
    canvas = with_rim(blobs(seed))
    *_, x, y, following = edges._trace(canvas)
    values = canvas[0].numpy().astype(int)
    contours = find_contours(values, (values**2).sum() // (2 * values.sum()) + 0.5, fully_connected="high")
    assert sum(len(contour) - 1 for contour in contours) == len(x)
    points = np.stack([y, x], 1) / edges.SUBPIXELS
    ours = np.hstack([points, points[following]])
    for contour in contours:
        steps = np.hstack([contour[:-1], contour[1:]])
        assert abs(steps[:, None] - ours).max(2).min(1).max() <= 1 / edges.SUBPIXELS


def test_turning_the_edges_undoes_a_tilt():
    tilted = np.asarray(Image.fromarray(ink()).rotate(12, Image.Resampling.BILINEAR, expand=True))
    plain, other = described(ink(), tilted).edges
    turned = edges.turned(other.expand(len(TURNS), -1), torch.arange(len(TURNS)))
    assert torch.equal(turned[UNTURNED], other.float())
    assert TURNS[(turned - plain).norm(dim=1).argmin()] == 12


def test_resolution_changes_them_far_less_than_signing_again():
    plain, finer, again = described(ink(), ink().repeat(3, 0).repeat(3, 1), ink(1, 1)).edges.float()
    assert (finer - plain).norm() < (again - plain).norm() / 2


def test_fluency_shows_a_swelling_stroke_and_a_trembling_one():
    def ring(swell=0.0, tremor=0.0):
        image, angles = Image.new("L", (600, 400)), np.linspace(0, 2 * np.pi, 2000)
        radii, pens = 1 + tremor * np.sin(60 * angles), 4 * (1 + swell * np.sin(3 * angles))
        for x, y, pen in zip(300 + 270 * radii * np.cos(angles), 200 + 170 * radii * np.sin(angles), pens, strict=True):
            ImageDraw.Draw(image).circle((x, y), pen, 255)
        return np.asarray(image)

    fluency = measures.read(described(ring(), ring(swell=0.5), ring(tremor=0.02)).measures).fluency
    swell, tremor = fluency[0], fluency[1:].mean(0)
    assert swell.argmax() == 1 and swell[1] > swell[0] + 0.5
    assert tremor.argmax() == 2 and tremor[2] > tremor[0] + 0.5
