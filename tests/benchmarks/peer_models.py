"""The peers from features to error rates, in scikit-learn and NumPy, on sigtorch's own splits."""

import numpy as np
from scipy.special import logsumexp
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from tests.reference.models import eer, rbfnn_scores, roc


def squared(a, b):
    return euclidean_distances(a, b, squared=True)


def coded(table, train):
    if table.ndim == 4:
        books = []
        for book in table.swapaxes(0, 1):
            clusters = KMeans(50, n_init=1, max_iter=30, random_state=0).fit(np.concatenate(book[train]))
            books.append(clusters.cluster_centers_[clusters.predict(np.concatenate(book))].reshape(len(book), -1))
        table = np.hstack(books)
    return MinMaxScaler().fit(table[train]).transform(table).astype(float)


def grnn_scores(train, writers, probes):
    exponents = -squared(probes, train) * train.shape[1] / squared(train, train).max()
    sums = np.column_stack([logsumexp(exponents[:, writers == writer], 1) for writer in range(writers.max() + 1)])
    return sums - logsumexp(sums, 1, keepdims=True)


def rbfnn(train, writers, probes):
    return rbfnn_scores(train, writers, probes, squared)


def cell(scorer, features, refitted, split, known):
    """A five-fold threshold, closed-set and skilled curves, and the refit for unseen impostors. No bootstrap."""

    def sides(scores, rows):
        own = split.column[rows, None] == np.arange(scores.shape[1])
        return scores[own], scores[~own]

    train, writers = split.references, split.column[split.references]
    folds = np.array([np.count_nonzero(writers[:row] == writer) % 5 for row, writer in enumerate(writers)])
    held = [
        sides(scorer(features[train[folds != f]], writers[folds != f], features[train[folds == f]]), train[folds == f])
        for f in range(5)
    ]
    roc(*map(np.concatenate, zip(*held, strict=True)))
    scores = scorer(features[train], writers, features[np.r_[split.genuine, split.forged]])
    tests, truth = scores[: len(split.genuine)], split.column[split.genuine]
    genuine, random = sides(tests, split.genuine)
    for writer in np.unique(truth):
        roc(tests[truth == writer, writer], tests[truth != writer, writer])
    if len(split.forged):
        forged, victims = sides(scores[len(split.genuine) :], split.forged)[0], split.column[split.forged]
        eer(genuine, forged)
        for writer in np.unique(victims):
            eer(genuine[truth == writer], forged[victims == writer])
    unseen = scorer(refitted[train[writers < known]], writers[writers < known], refitted[split.genuine])
    eer(sides(unseen, split.genuine)[0], unseen[truth >= known].ravel())
    return eer(genuine, random)


def rbfnn_cells(tables, splits, feature_sets):
    for split in splits:
        known = len(split.writers) * 3 // 4
        trains = split.references, split.references[split.column[split.references] < known]
        codings = [{name: coded(table, train) for name, table in tables.items()} for train in trains]
        for names in feature_sets:
            cell(rbfnn, *(np.hstack([coding[name] for name in names]) for coding in codings), split, known)


def svm_eer(features, split):
    """sigver's scheme: an RBF SVM a writer, with the other writers' references as negatives. The skilled EER."""
    genuine, forged = [], []
    for writer in range(len(split.writers)):
        svm = SVC(class_weight="balanced").fit(features[split.references], split.column[split.references] == writer)
        genuine.append(svm.decision_function(features[split.genuine])[split.column[split.genuine] == writer])
        if len(own := split.forged[split.column[split.forged] == writer]):
            forged.append(svm.decision_function(features[own]))
    return eer(np.concatenate(genuine), np.concatenate(forged)) if forged else np.nan
