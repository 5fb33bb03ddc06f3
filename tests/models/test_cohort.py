import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from sigtorch import Bank
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.features.strokes.turning import UNTURNED
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.products import paired_products
from sigtorch.models.fusion import Fusion, cohort, lanes
from sigtorch.models.fusion.cohort import RIDGES, Cohort
from sigtorch.models.fusion.gallery import Gallery
from sigtorch.threads import using_threads
from tests.enrolment.drawn import references, scan
from tests.scans import CPU, features_of
from tests.simulated_cuda import simulated

COUNT, EACH = 7, 3
WRITERS = torch.arange(COUNT).repeat(EACH)
ENROLLED = len(WRITERS)
CLAIMS = torch.arange(COUNT).repeat(2)


@pytest.fixture(scope="module")
def table():
    """The references, then a genuine probe of each writer, then a forged one."""
    greys = [scan(writer + 1, index) for index in range(EACH + 1) for writer in range(COUNT)]
    return features_of(StrokeFeatures(), greys + [scan(writer + 1, 9, forged=True) for writer in range(COUNT)])


@pytest.fixture(scope="module")
def scores(table):
    return Fusion().fit(table[:ENROLLED], WRITERS).score_claims(table[ENROLLED:], CLAIMS)


def over(table, backend):
    rows = torch.arange(len(table))[:, None]
    return Fusion().over(table, backend).fit(rows[:ENROLLED], WRITERS).score_claims(rows[ENROLLED:], CLAIMS)


def test_writers_are_accepted_and_score_above_all_forgers(scores):
    assert scores[:COUNT].min() > max(scores[COUNT:].max(), 0) and scores[COUNT:].median() < 0


@pytest.mark.parametrize("writer", [1, 6], ids=["a member", "no member"])
def test_a_style_is_scikit_learns_ridge_regression(table, writer, monkeypatch):
    monkeypatch.setattr(cohort, "MOST_WRITERS", 5)
    monkeypatch.setattr(cohort, "MOST_ROWS", 12)  # two of each, and a third of the first two
    gallery, owners, probes = Gallery([table], CPU), WRITERS.numpy(), np.arange(ENROLLED, len(table))
    own, members = np.flatnonzero(owners == writer), np.flatnonzero(owners < 5)[:12]
    fitted = Cohort(gallery, np.arange(ENROLLED), owners)
    portraits = fitted.portraits(gallery, own[None], np.array([writer]))
    found = fitted.styles(gallery, probes, np.full(len(probes), UNTURNED), portraits, np.zeros(len(probes), int))
    for kind, styles in gallery.styles(np.arange(len(table))).items():

        def predict(references, rows, values=styles.double().numpy(), ridge=RIDGES[kind]):  # noqa: B008
            taught = np.concatenate([references, members[owners[members] != writer]])
            return Ridge(ridge).fit(values[taught], owners[taught] == writer).predict(values[rows])

        np.testing.assert_allclose(found.scores[kind], predict(own, probes), atol=0.005)
        held_out = [predict(own[own != row], [row]) for row in own]
        np.testing.assert_allclose(found.usual[kind], np.mean(held_out), atol=0.005)


def test_a_cohort_counts_only_with_several_references_and_enough_writers(table, scores):
    def first_writers(count, each):
        rows = torch.tensor([COUNT * index + writer for index in range(each) for writer in range(count)])
        return Fusion().fit(table[rows], WRITERS[rows]).score_claims(table[ENROLLED, None], CLAIMS[:1])

    assert first_writers(1, EACH) == first_writers(cohort.LEAST_WRITERS - 1, EACH) != scores[0]
    assert first_writers(1, 1) == first_writers(COUNT, 1)


def test_lanes_change_no_score(table, scores, monkeypatch):
    monkeypatch.setattr(lanes, "CLAIMS_WORTH_THREADS", 0)
    with using_threads(3):
        torch.testing.assert_close(over(table, CPU), scores, rtol=0, atol=1e-9)


def test_a_gpu_gives_the_same_scores_even_with_tf32(table, scores):
    with simulated(tf32=True):
        found = over(table, Backend(torch.device("cuda", 0), "triton"))
    torch.testing.assert_close(found, scores, rtol=0, atol=1e-9)


def test_a_bank_reads_only_the_cohort_and_scores_as_a_fit_of_all_would(monkeypatch):
    monkeypatch.setattr(cohort, "MOST_WRITERS", 5)
    enrolled = Bank.enrol(references(*range(1, COUNT + 1), count=EACH), device="cpu")

    def verified(writers_read):
        monkeypatch.setattr(Fusion, "cohort_writers", writers_read)
        banks = {name: Bank(enrolled._model) for name in enrolled.writers}
        found = [bank.verify(name, scan(int(name), EACH)).score for name, bank in banks.items()]
        return found, {bank._scorer.references.cache_info().currsize for bank in banks.values()}

    (whole, _), (bounded, read) = verified(COUNT), verified(5)
    assert bounded == whole and read == {5, 6}


@pytest.mark.parametrize("kernels", ["numba", "torch"])
def test_paired_products_are_numpys(kernels):
    random, backend = np.random.default_rng(0), Backend(CPU.device, kernels)
    first, second = (random.integers(-4000, 4000, (rows, 100)).astype(np.int16) for rows in (5, 9))
    pairs = random.integers(0, (5, 9), (20, 2))
    found = paired_products(torch.from_numpy(first), torch.from_numpy(second), pairs, [1, 66, 33], backend)
    expected = np.add.reduceat(first[pairs[:, 0]].astype(int) * second[pairs[:, 1]], [0, 1, 67], 1)
    assert np.array_equal(found, expected)
