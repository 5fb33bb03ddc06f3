"""Each family of kernels against an outside oracle, and bit for bit against the others."""

import os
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
from sigtorch.kernels.components import label_runs
from sigtorch.kernels.rules import NEIGHBOURS
from sigtorch.kernels.scan import dark_runs
from tests.scans import CPU, ink, packed

NOISE = np.random.default_rng(0).integers(0, 256, (37, 29), np.uint8)
INKS = [ink(1), ink(2).T[:200].copy(), NOISE, np.eye(30, dtype=np.uint8) * 255, np.full((3, 90), 255, np.uint8)]


@pytest.mark.parametrize("width", [70, 128])
def test_resampling_is_the_same_everywhere(backend, width):
    ours, expected = (Batch(INKS, each).scaled(width=width) for each in (backend, CPU))
    assert torch.equal(ours.grey.data.cpu(), expected.grey.data)
    assert torch.equal(ours.thresholds.cpu(), expected.thresholds)
    assert torch.equal(ours.rotated((-45, 0, 20)).data.cpu(), expected.rotated((-45, 0, 20)).data)


def test_scaling_matches_pillow_and_otsu_matches_scikit_image():
    scaled = Batch(INKS[:3], CPU).scaled(width=200)
    for index, pixels in enumerate(INKS[:3]):
        grey = scaled.grey.image(index).numpy()
        assert len(grey) == round(len(pixels) * 200 / pixels.shape[1])
        expected = Image.fromarray(pixels.astype(np.float32)).resize(grey.shape[::-1], Image.Resampling.BICUBIC)
        assert np.abs(np.clip(expected, 0, 255) - grey).max() < 1
        assert scaled.thresholds[index] == threshold_otsu(grey)
        assert (scaled.ink.image(index).numpy() == (grey > threshold_otsu(grey))).all()


def test_columns_and_points(backend):
    masks = [np.random.default_rng(height).random((height, 100)) < 0.7 for height in (1, 5, 600)]
    strip = packed(masks, backend)
    projections, runs = backend.kernels.columns(strip)
    assert projections.tolist() == [mask.sum(0).tolist() for mask in masks]
    assert runs.tolist() == [(mask[:-2] & mask[1:-1] & mask[2:]).sum() for mask in masks]
    rows, xs, codes = backend.kernels.points(packed(masks[1:2], backend)).cpu().numpy()
    padded = np.pad(masks[1], 2)
    assert len(rows) == masks[1].sum()
    assert (codes == sum(padded[rows + dy, xs + 2 + dx] << bit for bit, (dy, dx) in enumerate(NEIGHBOURS))).all()


@pytest.mark.parametrize("seed", range(4))
def test_components_match_scipy(seed):
    grey = np.random.default_rng(seed).integers(0, 256, (200, 121 + seed), np.uint8)
    rows, starts, stops, _ = dark_runs(grey, 80 + 10 * seed, 0)
    expected, count = ndimage.label(grey <= 80 + 10 * seed, np.ones((3, 3)))
    labels = label_runs(rows, starts, stops)
    assert (stops - starts).sum() == np.count_nonzero(expected)
    assert len(set(labels)) == len(set(zip(labels, expected[rows, starts], strict=True))) == count


def test_triton_kernels_compile_for_ampere_and_hopper(tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).with_name("compile_triton.py")
    built = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert built.stdout.count("bytes of cubin") == 6, built.stderr
