"""The papers' networks and the error rates, in NumPy, mpmath and scikit-learn."""

import mpmath
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_curve


def rbfnn_scores(train, writers, probes, distances=lambda a, b: cdist(a, b, "sqeuclidean")):
    groups = [train[writers == writer] for writer in range(writers.max() + 1)]
    centres = np.array([group.mean(0) for group in groups])
    variances = np.array([group.var(0).sum() for group in groups]).clip(1e-12)

    def design(rows):
        return np.column_stack([np.ones(len(rows)), np.exp(-distances(rows, centres) / (2 * variances))])

    return design(probes) @ np.linalg.lstsq(design(train), np.eye(len(groups))[writers])[0]


def grnn_log_odds(train, writers, probes):
    """The printed formula at 60 digits, where nothing underflows."""
    sigma = cdist(train, train).max() / np.sqrt(train.shape[1])
    odds = np.empty((len(probes), writers.max() + 1))
    with mpmath.workdps(60):
        for row, distances in enumerate(cdist(probes, train, "sqeuclidean") / sigma**2):
            terms = np.array([mpmath.exp(-mpmath.mpf(distance)) for distance in distances])
            for writer in range(odds.shape[1]):
                odds[row, writer] = mpmath.log(terms[writers == writer].sum() / terms[writers != writer].sum())
    return odds


def roc(genuine, impostors):
    far, accepted, thresholds = roc_curve(
        [1] * len(genuine) + [0] * len(impostors), np.r_[genuine, impostors], drop_intermediate=False
    )
    return far, 1 - accepted, thresholds


def eer(genuine, impostors):
    far, frr, _ = roc(genuine, impostors)
    return np.interp(0, far - frr, far)
