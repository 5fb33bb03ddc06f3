import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge as SklearnRidge

from sigtorch.models.coding import MinMax, Pca, Quantiser
from sigtorch.models.distance import Distance
from sigtorch.models.grnn import Grnn
from sigtorch.models.kmeans import kmeans, nearest
from sigtorch.models.rbfnn import Rbfnn
from sigtorch.models.ridge import KernelRidge
from tests.reference.models import grnn_log_odds, rbfnn_scores


def clusters(size, noise=1.0):
    random = np.random.default_rng(0)
    centres, writers = random.normal(size=(5, size)), random.permutation(np.repeat(range(5), (3, 4, 5, 6, 7)))
    train, probes = (centres[rows] + noise * random.normal(size=(len(rows), size)) for rows in (writers, np.arange(5)))
    return train, writers, probes


def scores(classifier, train, writers, probes):
    return classifier.fit(torch.tensor(train), torch.tensor(writers)).score(torch.tensor(probes)).numpy()


def test_rbfnn_matches_numpy():
    np.testing.assert_allclose(scores(Rbfnn(), *clusters(20)), rbfnn_scores(*clusters(20)), atol=1e-8)


@pytest.mark.parametrize("classifier", [Rbfnn(), Grnn(), Grnn(sigma="loo"), KernelRidge()], ids=repr)
def test_no_spread_gives_finite_scores(classifier):
    train, writers, probes = clusters(20)
    train[writers == 0] = train[writers == 0][0]
    assert scores(classifier, train, writers, train[writers == 0][:1]).argmax() == 0
    assert scores(classifier, probes, np.arange(5), probes).argmax(1).tolist() == [0, 1, 2, 3, 4]
    assert np.isfinite(scores(classifier, np.ones_like(train), writers, probes)).all()


@pytest.mark.parametrize("size", [4, 3200])
def test_grnn_matches_high_precision(size):
    np.testing.assert_allclose(scores(Grnn(), *clusters(size)), grnn_log_odds(*clusters(size)), rtol=1e-9, atol=1e-9)


def test_the_grnn_identifies_where_its_printed_form_is_zero_over_zero():
    train, writers, probes = clusters(3200)
    model = Grnn().fit(torch.tensor(train), torch.tensor(writers))
    assert not np.exp(-cdist(probes, train, "sqeuclidean") / model.sigma**2).any()
    assert model.score(torch.tensor(probes)).argmax(1).tolist() == [0, 1, 2, 3, 4]


def test_leave_one_out_sigma_has_the_best_likelihood():
    train, writers, _ = clusters(6)
    sigma = Grnn(sigma="loo").fit(torch.tensor(train), torch.tensor(writers)).sigma

    def likelihood(sigma):
        terms = np.exp(-cdist(train, train, "sqeuclidean") / sigma**2) * (1 - np.eye(len(train)))
        return np.log((terms * (writers == writers[:, None])).sum(1) / terms.sum(1)).sum()

    assert likelihood(sigma) > max(likelihood(sigma * 2**0.5), likelihood(sigma / 2**0.5))


def test_ridge_matches_scikit_learn():
    train, writers, probes = clusters(20)
    oracle = SklearnRidge(alpha=0.05, kernel="rbf", gamma=2 / cdist(train, train, "sqeuclidean").mean())
    expected = oracle.fit(train, np.eye(5)[writers]).predict(probes)
    np.testing.assert_allclose(scores(KernelRidge(), train, writers, probes), expected, atol=1e-9)


def test_kmeans_is_as_tight_as_scikit_learn():
    vectors = np.random.default_rng(0).poisson(6, (2, 1500, 8)).astype(float)
    centres = kmeans(torch.tensor(vectors), 20, torch.Generator().manual_seed(0))
    for problem, found, labels in zip(vectors, centres, nearest(torch.tensor(vectors), centres), strict=True):
        distances = cdist(problem, found, "sqeuclidean")
        assert labels.tolist() == distances.argmin(1).tolist()
        assert distances.min(1).sum() < 1.03 * KMeans(20, random_state=0).fit(problem).inertia_


@pytest.mark.parametrize(("vectors", "distinct"), [("columns", 5), ("whole", 5), ("none", 30)])
def test_quantisation_readings(vectors, distinct):
    counts = torch.tensor(np.random.default_rng(0).poisson(20, (30, 2, 12, 8))).float()
    coded = Quantiser(vectors=vectors, codewords=5).fit(counts)(counts).view(30, 2, 12, 8)
    assert (coded.min(), coded.max()) == (0, pytest.approx(1))
    assert len(coded[:, 0, 0].unique(dim=0)) == distinct
    assert len(coded[:, 0].unique(dim=0)) == (5 if vectors == "whole" else 30)


def test_more_codewords_than_vectors_loses_nothing():
    counts = torch.tensor(np.random.default_rng(0).poisson(20, (3, 1, 12, 8))).float()
    assert torch.equal(Quantiser().fit(counts)(counts), MinMax().fit(counts)(counts))


@pytest.mark.parametrize(("groups", "expected"), [(6, 8), (30, 32)])
def test_an_automatic_codebook_grows_with_the_variety(groups, expected):
    random = np.random.default_rng(0)
    counts = (50 * np.eye(40)[np.arange(600) % groups] + random.poisson(1, (600, 40))).reshape(600, 1, 1, 40)
    coded = Quantiser(codewords="auto").fit(torch.tensor(counts))(torch.tensor(counts))
    assert len(coded.unique(dim=0)) == expected


@pytest.mark.parametrize("components", [3, 0.9])
def test_pca_matches_scikit_learn(components):
    train, _, probes = clusters(20)
    ours = Pca(components=components).fit(torch.tensor(train))(torch.tensor(probes))
    np.testing.assert_allclose(ours, PCA(components).fit(train).transform(probes), atol=1e-9)


def test_distance_is_to_the_nearest_reference():
    train, writers, probes = clusters(20)
    expected = -np.stack([cdist(probes, train[writers == writer]).min(1) for writer in range(5)], 1)
    model, claims = Distance().fit(torch.tensor(train), torch.tensor(writers)), [4, 0, 0, 2, 1]
    np.testing.assert_allclose(model.score(torch.tensor(probes)), expected)
    np.testing.assert_allclose(
        model.score_claims(torch.tensor(probes), torch.tensor(claims)), expected[range(5), claims]
    )
