"""Rows to train on in chunks, and the objective that a classifier reached on them."""

import numpy as np
from scipy import sparse

from column_problems import SolvedColumn
from ecoc._training.chunks import Chunk


def blobs(seed=0, n_rows=900, n_features=7, n_classes=3, spread=1.0):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    X = rng.normal(size=(n_classes, n_features))[y] + spread * rng.normal(size=(n_rows, n_features))
    return X, y


def words(seed=0, n_rows=600, n_features=3000, n_classes=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    topical = (y[:, None] * 7 + rng.integers(12, size=(n_rows, 2))) % n_features
    places = np.c_[topical, (n_features * rng.random((n_rows, 6)) ** 3).astype(int)]
    values, starts = rng.uniform(0.1, 0.7, places.size), np.arange(n_rows + 1) * 8
    return sparse.csr_matrix((values, places.ravel(), starts), shape=(n_rows, n_features)), y


def cut(X, y, size, weights=None):
    spans = [slice(first, first + size) for first in range(0, len(y), size)]
    return [
        Chunk(X[s], y[s].astype(np.int32), None if weights is None else weights[s]) for s in spans
    ]


def objectives(clf, X, y, weights=None):
    """Each column's, in plain NumPy, for a linear model of the raw features."""
    X = X.toarray() if sparse.issparse(X) else np.asarray(X, float)
    X = np.c_[X, np.full(len(X), float(clf.fit_intercept))]
    weights = np.ones(len(X)) if weights is None else weights
    sides = np.asarray(clf.codebook_)[np.searchsorted(clf.classes_, y)].T
    return np.array(
        [
            SolvedColumn(clf.loss, X * side[:, None], clf.C * weights * (side != 0), w).objective()
            for side, w in zip(sides, np.c_[clf.coef_, clf.intercept_], strict=True)
        ]
    )


def bits(clf):
    return np.c_[clf.coef_, clf.intercept_].tobytes()
