"""Each family of kernels against an outside oracle, and bit for bit against the others."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

from sigtorch.imaging.batch import Batch
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels import crops
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.components import label_runs
from sigtorch.kernels.rules import NEIGHBOURS
from sigtorch.kernels.scan import dark_runs
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import gaussian_taps
from tests.scans import CPU, ink, packed

NOISE = np.random.default_rng(0).integers(0, 256, (37, 29), np.uint8)
ODD = [NOISE, np.eye(30, dtype=np.uint8) * 255, np.full((3, 90), 255, np.uint8), np.full((1, 1), 200, np.uint8)]
INKS = [ink(1)[::4, ::4], ink(2).T[:100:2, ::4], *ODD, np.zeros((5, 7), np.uint8)]
PLAIN = Backend.choose("cpu", kernels="torch")


def scaled_forms(backend, width):
    scaled = Batch(INKS, backend).scaled(width=width)
    return scaled.grey.data, scaled.thresholds, scaled.ink.data, scaled.rotated((-45, 0, 20)).data


@pytest.mark.parametrize("width", [30, 128])
def test_resampling_equals_the_definition_on_one_image_at_a_time(backend, width, monkeypatch):
    ours = scaled_forms(backend, width)
    monkeypatch.setattr(crops, "PIXELS_AT_ONCE", 1)
    for found, expected in zip(ours, scaled_forms(PLAIN, width), strict=True):
        assert torch.equal(found.cpu(), expected)


def test_weights_round_alike_at_every_ratio(backend):
    random = np.random.default_rng(0)
    inks = [random.integers(0, 256, shape, np.uint8) for shape in random.integers(1, 60, (12, 2))]
    ours, expected = (Batch(inks, each).scaled(width=24, height=15).grey.data for each in (backend, PLAIN))
    assert torch.equal(ours.cpu(), expected)


def test_gaussian_resampling_matches_scipy(backend):
    pixels, middle, step = INKS[0], 30.3, 1.7
    batch, grey = Batch([pixels], backend), Strip.grey(np.array([40]), 40, backend.device)
    middles, steps = torch.tensor([[middle], [step]], dtype=torch.float64, device=backend.device)
    down, across = gaussian_taps(batch.crops.table[:, 1:].T, (40, 40), middles.expand(2, -1), steps.expand(2, -1))
    backend.kernels.resize(batch.crops, down, across, grey)
    places = middle + step * (np.mgrid[:40, :40] - 19.5)
    blurred = ndimage.gaussian_filter(np.pad(pixels, 40).astype(float), np.hypot(0.8 * step, 0.4))
    assert np.abs(ndimage.map_coordinates(blurred, places + 40) - grey.image(0).cpu().numpy()).max() < 1


def test_scaling_matches_pillow_and_otsu_matches_scikit_image(backend):
    scaled = Batch(INKS[:3], backend).scaled(width=200)
    for index, pixels in enumerate(INKS[:3]):
        grey = scaled.grey.image(index).cpu().numpy()
        assert len(grey) == round(len(pixels) * 200 / pixels.shape[1])
        expected = Image.fromarray(pixels.astype(np.float32)).resize(grey.shape[::-1], Image.Resampling.BICUBIC)
        assert np.abs(np.clip(expected, 0, 255) - grey).max() < 1
        assert scaled.thresholds[index] == threshold_otsu(grey)
        assert (scaled.ink.image(index).cpu().numpy() == (grey > threshold_otsu(grey))).all()


@pytest.mark.parametrize("width", [100, 520])
def test_columns_and_points(backend, width):
    masks = [np.random.default_rng(height).random((height, width)) < 0.7 for height in (1, 5, 600)]
    runs, tallest = backend.kernels.columns(packed(masks, backend), 70)
    assert tallest.tolist() == [np.sort(mask.sum(0))[-70:].sum() for mask in masks]
    assert runs.tolist() == [(mask[:-2] & mask[1:-1] & mask[2:]).sum() for mask in masks]
    rows, xs, codes = backend.kernels.points(packed(masks[1:2], backend)).cpu().numpy()
    padded = np.pad(masks[1], 2)
    assert len(rows) == masks[1].sum()
    assert (codes == sum(padded[rows + dy, xs + 2 + dx] << bit for bit, (dy, dx) in enumerate(NEIGHBOURS))).all()


@pytest.mark.parametrize("shares", [(0.2, 0.4, 0, 0.6, 1), (0,)])
def test_components_of_points_match_scipy(backend, shares):
    masks = [np.random.default_rng(1).random((25, 33)) < share for share in shares]
    points = Skeletons(packed(masks, backend), backend)
    for chosen, kept in ((points.x >= 0, True), (points.x % 5 > 0, np.arange(33) % 5 > 0)):
        expected = [ndimage.label(mask & kept, np.ones((3, 3)))[1] for mask in masks]
        assert points.count_components(chosen).tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_components_of_runs_match_scipy(seed):
    grey = np.random.default_rng(seed).integers(0, 256, (200, 121 + seed), np.uint8)
    rows, starts, stops, _ = dark_runs(grey, 80 + 10 * seed, 0)
    expected, count = ndimage.label(grey <= 80 + 10 * seed, np.ones((3, 3)))
    labels = label_runs(rows, starts, stops)
    assert (stops - starts).sum() == np.count_nonzero(expected)
    assert len(set(labels)) == len(set(zip(labels, expected[rows, starts], strict=True))) == count


def test_moments_are_sums_over_the_ink(backend):
    found = backend.kernels.moments(Batch(INKS, backend).crops.binarised())
    for sums, (y, x) in zip(found.tolist(), (np.nonzero(pixels >= 128) for pixels in INKS), strict=True):
        assert sums == [len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y]


@pytest.mark.parametrize("radius", [1, 4])
def test_pattern_counts_match_a_correlation(backend, radius):
    weights = np.zeros((2 * radius + 1,) * 2, int)
    weights[::radius, ::radius] = 2 ** np.arange(9).reshape(3, 3)
    found = backend.kernels.patterns(Batch(INKS, backend).crops.binarised(), radius)
    for counts, pixels in zip(found.tolist(), INKS, strict=True):
        codes = ndimage.correlate(np.pad(pixels >= 128, radius).astype(int), weights, mode="constant")
        assert counts == np.bincount(codes[codes > 0], minlength=512).tolist()


def test_views_too_large_for_32_bit_coordinates_are_still_right():
    stripes = np.tile(np.repeat(np.uint8([255, 0]), 300), 56)[:, None].repeat(4, 1)
    ours, expected = (Batch([stripes], each).scaled(width=4).rotated([0, 30]).data for each in (CPU, PLAIN))
    assert torch.equal(ours, expected)


@pytest.mark.skipif(torch.cuda.is_available(), reason="on a GPU the other tests compile them")
def test_triton_kernels_compile_for_ampere_and_hopper(tmp_path):
    pytest.importorskip("triton")
    files = [path.read_text() for path in Path(crops.__file__).parents[1].rglob("*.py")]
    sources = "".join(text for text in files if "@triton.jit" in text)
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.kernels.compile_triton"]
    built = subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    kernels = re.findall(r"def (\w+_kernel)", sources)
    expected = {(name, capability) for name in kernels for capability in ("80", "90")}
    assert kernels and set(re.findall(r"(\w+) for sm_(\d+): [1-9]", built.stdout)) == expected, built.stderr
