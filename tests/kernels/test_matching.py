import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from sigtorch.kernels import matching
from sigtorch.kernels.matching import DEPTH, INDEX_BITS, INDEX_MASK, STEP, STRIDE, UNIT, ZERO, blend_distances, match


def signatures(count, points, device):
    """As columns of a wider table. Some patches are equal, and one signature lies far from the others."""
    random = np.random.default_rng(points)
    descriptors = random.normal(size=(count, points, DEPTH)) + 2 * random.normal(size=(points, DEPTH))
    descriptors *= UNIT / np.linalg.norm(descriptors, axis=2, keepdims=True)
    positions = np.sort(random.integers(60, size=(count, points, 2)), 1)
    positions[-1] += 90
    patches = np.dstack([descriptors.round() + ZERO, positions]).astype(np.uint8)
    patches[:, 9] = patches[:, 8]
    table = torch.from_numpy(np.pad(patches.reshape(count, -1), ((0, 0), (3, 4)))).to(device)
    return table[:, 3:-4].unflatten(1, (points, -1)), patches.astype(float)


@pytest.mark.parametrize("points", [64, 192])
def test_matches_are_scipys_nearest_neighbours(backend, points):
    table, values = signatures(4, points, backend.device)
    values[..., DEPTH:] *= STEP
    sources, targets = np.array([0, 1, 3, 2]), np.array([0, 0, 0, 3])
    found = match(table, sources, targets, backend).cpu().numpy()
    squared = np.array(
        [cdist(values[s, ::STRIDE], values[t], "sqeuclidean") for s, t in zip(sources, targets, strict=True)]
    )
    assert (found >> INDEX_BITS == squared.min(2)).all()
    assert (found & INDEX_MASK == squared.argmin(2)).all()


@pytest.mark.parametrize("references", [[1], [1, 2, 3]])
def test_a_blend_is_the_weighted_mean_of_the_matches(backend, references):
    (table, values), references = signatures(4, 128, backend.device), np.array(references)
    matches = match(table, np.zeros_like(references), references, backend)
    found = blend_distances(table, np.array([0]), references[None], matches, references[None] - 1, backend)
    costs, chosen = np.divmod(matches.cpu().numpy(), 1 << INDEX_BITS)
    weights = np.rint(matching.NEAREST_WEIGHT * np.exp((costs.min(0) - costs) / matching.BLEND_SOFTNESS))
    blends = (weights[..., None] * (values[references[:, None], chosen, :DEPTH] - ZERO)).sum(0)
    cosine_distances = cdist(blends, values[0, ::STRIDE, :DEPTH] - ZERO, "cosine").diagonal()
    assert found.item() == pytest.approx(np.sqrt(2 * cosine_distances).mean(), abs=1e-4)
