import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial.distance import cdist

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.conditions import make_condition
from sigtorch.imaging.ink import Cleaning
from sigtorch.kernels.backend import Backend
from sigtorch.models import stroke_distance
from sigtorch.models.fusion import Fusion, gallery
from sigtorch.models.fusion.explaining import ALIKE, FAR, match_strokes
from sigtorch.models.fusion.weights import SUREST
from sigtorch.models.pairs import Memory
from tests.scans import CPU, features_of, ink, scan
from tests.simulated_cuda import simulated

STROKES = StrokeFeatures()
WRITERS = torch.tensor([0, 1, 0, 0, 0, 1, 2, 0])
CLAIMS = torch.tensor([0, 1, 2, 2, 0])


@pytest.fixture(scope="module")
def references():
    return features_of(STROKES, [scan(writer + 1, index) for index, writer in enumerate(WRITERS.tolist())])


@pytest.fixture(scope="module")
def probes():
    """One of each writer, a stranger's, and a forgery of the first."""
    return features_of(STROKES, [*(scan(writer, 20) for writer in (1, 2, 3, 4)), scan(1, 21, forged=True)])


@pytest.fixture(scope="module")
def scores(references, probes):
    return Fusion().fit(references, WRITERS).score(probes)


def alone(references, probes):
    fitted = Fusion().fit(references, torch.zeros(len(references), dtype=torch.int64))
    return fitted.score_claims(probes, torch.zeros(len(probes), dtype=torch.int64))


def numbers(start, stop):
    return torch.arange(start, stop)[:, None]


def test_each_writer_is_accepted_and_nobody_else(scores):
    assert (scores >= 0).tolist() == np.eye(5, 3, dtype=bool).tolist()


def test_a_score_depends_on_the_probe_and_that_writers_references_alone(references, probes, scores):
    for writer in range(3):
        each = torch.cat([alone(references[writer == WRITERS].flip(0), probe[None]) for probe in probes])
        torch.testing.assert_close(each, scores[:, writer], rtol=0, atol=1e-9)


def test_two_images_score_alike_in_either_order(references, probes):
    rows = torch.cat([references[:3], probes])
    matrix = torch.stack([alone(row[None], rows) for row in rows])
    torch.testing.assert_close(matrix, matrix.T, rtol=0, atol=1e-9)


def test_a_shared_table_gives_the_same_scores_and_matches_a_pair_once(references, probes, scores, monkeypatch):
    shared = Fusion().over(torch.cat([references, probes]), CPU)
    torch.testing.assert_close(shared.fit(numbers(0, 8), WRITERS).score(numbers(8, 13)), scores, rtol=0, atol=1e-9)
    monkeypatch.setattr(stroke_distance, "match", None)
    again = shared.fit(numbers(0, 8), WRITERS).score_claims(numbers(8, 13), CLAIMS)
    torch.testing.assert_close(again, scores[range(5), CLAIMS], rtol=0, atol=1e-9)


def test_a_full_memory_changes_no_score(references, probes, scores, monkeypatch):
    monkeypatch.setattr(gallery, "VIEWS_KEPT", 3)
    monkeypatch.setattr(gallery, "PAIRS_KEPT", 7)
    torch.testing.assert_close(Fusion().fit(references, WRITERS).score(probes), scores, rtol=0, atol=1e-9)


def test_memory_holds_what_it_was_asked_for_and_no_more_than_its_capacity():
    memory, random = Memory(40), np.random.default_rng(0)
    for keys in random.integers(-50, 50, (30, 4, 3)):
        slots = memory.slots(keys, lambda new: [torch.from_numpy(7 * new)])
        assert (memory.columns[0].numpy()[slots] == 7 * keys).all()
        assert len(memory.columns[0]) <= 40


@pytest.mark.parametrize("kernels", ["triton", "torch"])
def test_a_gpu_gives_the_same_scores_even_with_tf32(references, probes, scores, kernels):
    with simulated(tf32=True) as log:
        backend = Backend(torch.device("cuda", 0), kernels)
        shared = Fusion().over(torch.cat([references, probes]), backend)
        found = shared.fit(numbers(0, 8), WRITERS).score(numbers(8, 13))
        plain = Fusion().fit(references.cuda(), WRITERS.cuda()).score(probes.cuda()).cpu()
    assert log.count("launch") > 0
    torch.testing.assert_close(found, scores, rtol=0, atol=1e-9)
    torch.testing.assert_close(plain, scores, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "alteration",
    [("tilt", 15), ("tilt", -12), ("pen", 1.5), ("resolution", 0.6), ("resolution", 3), ("compression", 20)],
)
def test_equipment_changes_no_decision(references, alteration):
    altered = make_condition(*alteration)([ink(1, 20), ink(4, 20)], [0, 1], CPU.device, Cleaning())
    assert (alone(references[WRITERS == 0], STROKES(Batch(altered, CPU))) >= 0).tolist() == [True, False]


@pytest.mark.parametrize("enrolled", [[0], [0, 2, 3], [0, 1, 6]], ids=["one", "three", "three hands"])
def test_what_is_no_signature_is_never_accepted(references, enrolled):
    text = Image.new("L", (420, 90))
    ImageDraw.Draw(text).text((5, 5), "Yours sincerely", 255, font_size=56)
    noise = (np.random.default_rng(0).random((150, 400)) < 0.1) * np.uint8(255)
    junk = [np.full(shape, 255, np.uint8) for shape in ((120, 300), (3, 400))] + [np.array(text), noise, 0 * noise]
    assert (alone(references[enrolled], STROKES(Batch(junk, CPU))) < -SUREST / 2).all()


def test_a_strangers_scan_among_the_references_barely_moves_a_score(references, probes):
    clean, misfiled = (alone(references[rows], probes[[0, 4]]) for rows in ([0, 2, 3], [0, 2, 3, 6]))
    torch.testing.assert_close(misfiled, clean, rtol=0, atol=1)


def test_reasons_tell_a_stranger_from_a_forgery(references, probes):
    own, stranger, forged = Fusion().fit(references, WRITERS).reasons(probes[[0, 3, 4]], torch.zeros(3, dtype=int))
    assert (own, stranger) == (ALIKE, FAR)
    assert forged.startswith(("another", "missing"))


def test_matched_points_lie_on_the_ink_and_show_what_was_cut_away():
    whole = ink(1, 0)
    cut = whole.copy()
    cut[:, int(0.85 * cut.shape[1]) :] = 0
    rows = STROKES(Batch([cut, ink(2, 0), whole], CPU))
    found = match_strokes(rows[0], rows[1:])
    x, y = found.reference_points.round().astype(int).clip(0, np.array(whole.shape[::-1]) - 1).T
    assert found.reference == 1
    assert ndimage.distance_transform_edt(whole < 128)[y, x].max() < 0.02 * whole.shape[1]
    assert found.reference_quality[x > 0.9 * whole.shape[1]].mean() < 0.7 < found.probe_quality.mean()


def test_the_discounted_distance_is_a_ridge_regressions_cost():
    references, probes = np.split(np.random.default_rng(0).normal(size=(8, 20)), [5])
    among, towards = (cdist(rows, references, "sqeuclidean") for rows in (references, probes))
    found = stroke_distance.discounted_distance(among[None], towards, np.zeros(3, int), np.array([3.0]))
    centred, offsets = references - references.mean(0), probes - references.mean(0)
    system = np.vstack([centred.T, np.sqrt(3) * np.eye(5)]), np.vstack([offsets.T, np.zeros((5, 3))])
    assert found**2 == pytest.approx(np.linalg.lstsq(*system)[1])


def test_upright_features_are_refused():
    rows = features_of(StrokeFeatures(upright=True), [scan()])
    with pytest.raises(SigtorchError, match="upright=false"):
        alone(rows, rows)


def test_references_that_come_twice_do_not_make_the_hand_look_steady(references, probes):
    own = references[WRITERS == 0]
    once, twice = (
        Fusion().fit(rows, torch.zeros(len(rows)).long()).score(probes[:1]) for rows in (own, own.repeat(2, 1))
    )
    assert float(twice) == pytest.approx(float(once), abs=1.5)
