import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage.morphology import thin

from sigtorch.errors import SigtorchError
from sigtorch.features.angle import AngleFeatures
from sigtorch.features.dct import DctFeatures
from sigtorch.features.global_shape import ANGLES, GlobalFeatures, projection_measures, slant_angles, topology
from sigtorch.features.grid import GridFeatures
from sigtorch.features.texture import TextureFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.backend import Backend
from tests.reference import features as reference
from tests.reference.views import literal_slants, literal_view
from tests.scans import CPU, ink, packed, picture

PLAIN = Backend.choose("cpu", kernels="torch")

EXTRACTORS = [
    GlobalFeatures(),
    GridFeatures(),
    TextureFeatures(),
    AngleFeatures(block=2, smoothing=2),
    DctFeatures(block=4),
]


@pytest.fixture(scope="module")
def masks():
    """Real skeletons, and the empty, full, one-pixel and random images that no thinning would give."""
    strip = Batch([ink(1), ink(2).T.copy()], CPU).scaled(width=384).skeletons.strip
    random, dot = np.random.default_rng(0), np.zeros((8, 384), bool)
    dot[7, 383] = True
    odd = [np.zeros((9, 384), bool), np.ones((11, 384), bool), dot, *(random.random((29, 384)) < p for p in (0.2, 0.6))]
    return [strip.image(0).numpy(), strip.image(1).numpy(), *odd]


def test_global_features_equal_the_reference(masks):
    points = Skeletons(packed(masks), CPU)
    expected = torch.tensor([reference.projection_features(mask) + reference.topology(mask) for mask in masks])
    assert torch.equal(torch.cat([projection_measures(points), topology(points)], 1), expected.float())


@pytest.mark.parametrize(
    ("extractor", "oracle"), [(GridFeatures(), reference.grid), (TextureFeatures(), reference.texture)]
)
def test_cell_features_equal_the_reference(masks, extractor, oracle):
    expected = [oracle(mask).tolist() for mask in masks]
    for engine in ("auto", "conv"):
        assert extractor.measure(Skeletons(packed(masks), Backend.choose("cpu", cells=engine))).tolist() == expected


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (5, 7), (20, 192)])
@pytest.mark.parametrize("kind", [GridFeatures, TextureFeatures])
def test_cell_features_equal_their_definition_on_any_grid(masks, kind, rows, columns, monkeypatch):
    monkeypatch.setattr("sigtorch.kernels.crops.PIXELS_AT_ONCE", 100_000)
    fast, plain = (kind(rows=rows, columns=columns).measure(Skeletons(packed(masks), each)) for each in (CPU, PLAIN))
    assert torch.equal(fast, plain)


def test_a_width_beyond_any_scan_is_refused():
    for kind in (GlobalFeatures, GridFeatures):
        with pytest.raises(SigtorchError, match="width must be at most"):
            kind(width=100_000)
    with pytest.raises(SigtorchError, match="height must be a whole number"):
        Batch([ink()], CPU).images(0, 8)


def test_a_loop_with_a_tail():
    loop = picture(".#..... #.####. .#.....")
    assert topology(Skeletons(packed([loop]), CPU)).tolist() == [[1, 1, 1]]


def test_slants_equal_the_reference_on_the_same_views():
    scaled = Batch([ink(3)], CPU).scaled(width=384)
    views = scaled.rotated(ANGLES)
    skeletons = {angle: thin(views.image(index).numpy()) for index, angle in enumerate(ANGLES)}
    assert slant_angles(scaled)[0].tolist() == reference.slants(skeletons)


@pytest.mark.parametrize("angle", [-45, 0, 30])
def test_a_fused_view_is_the_literal_one(angle):
    fused = Batch([ink(4)], CPU).scaled(width=384).rotated([angle]).image(0).numpy()
    literal = literal_view(ink(4), angle)
    rows = min(len(fused), len(literal))
    assert abs(len(fused) - len(literal)) <= 3
    assert ndimage.binary_dilation(literal[:rows])[fused[:rows]].mean() > 0.97
    assert fused.sum() == pytest.approx(literal.sum(), rel=0.15)


def test_slanted_strokes_give_their_angle():
    y, x = np.mgrid[:120, :300]
    leaning_right = ((x + np.tan(np.radians(20)) * y) % 40 < 4).astype(np.uint8) * 255
    assert GlobalFeatures()(Batch([leaning_right], CPU))[0, 13] == literal_slants(leaning_right)[1] == 20


@pytest.mark.parametrize("size", [8, 4, 2])
def test_block_features_match_the_reference(size):
    points = Batch([ink(1)], CPU).scaled(width=160, height=80).skeletons
    skeleton, count = points.strip.image(0).numpy(), 3 if size == 2 else 6
    angles = reference.angles(skeleton, size)
    np.testing.assert_allclose(AngleFeatures(block=size).measure(points)[0], angles, atol=1e-6)
    smooth = ndimage.gaussian_filter(angles, 2, mode="constant")
    np.testing.assert_allclose(AngleFeatures(block=size, smoothing=2).measure(points)[0], smooth, atol=1e-6)
    spectra = DctFeatures(block=size, coefficients=count).measure(points)[0]
    np.testing.assert_allclose(spectra, reference.dct(skeleton, size, count), atol=1e-6)


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=lambda extractor: type(extractor).__name__)
def test_features_ignore_batch_mates_and_order(extractor):
    inks = [ink(1), ink(2).T.copy(), ink(3)[:40], ink(4)]
    alone = torch.cat([extractor(Batch([pixels], CPU)) for pixels in inks])
    assert torch.equal(extractor(Batch(inks, CPU)), alone)
    assert torch.equal(extractor(Batch(inks[::-1], CPU)), alone.flip(0))


def test_every_backend_gives_the_features_of_another(backend):
    other = PLAIN if backend.family == "numba" else CPU
    ours, expected = (Batch([ink(5)[::3, ::3]], each) for each in (backend, other))
    for extractor in (GlobalFeatures(width=96), GridFeatures(width=96), TextureFeatures(width=96)):
        assert torch.equal(extractor(ours).cpu(), extractor(expected))
