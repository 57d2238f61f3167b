import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from ecoc import ECOCClassifier, _core
from ecoc._runtime.rows import as_rows, from_core


def ghosts_of(moments, k):
    ghosts = moments.ghosts(1e9 * (np.arange(len(moments.weights)) == k), 0)
    assert set(ghosts.classes) == {k}
    assert_allclose(ghosts.weights.sum(), moments.weights[k])
    return from_core(ghosts.copy_features())


def correlated(n_rows, n_features, rank):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, rank)) @ rng.normal(size=(rank, n_features))
    X = (X + 0.3 * rng.normal(size=X.shape)) * 10.0 ** rng.integers(-3, 4, n_features)
    X[:, 0], X[:, 1] = 7.1, X[:, 1] + 1e9
    return X, np.arange(n_rows) % 2


@pytest.mark.parametrize("n_features", [8, 300])
@pytest.mark.parametrize("n_chunks", [1, 7])
def test_dense_ghosts_have_the_moments_of_the_rows(n_features, n_chunks):
    X, y = correlated(700, n_features, 5)
    weights = np.where(X[:, 2] > 0, 3.0, 1.0)
    clf = ECOCClassifier(standardize=True)
    for rows in np.array_split(np.argsort(X[:, 3]), n_chunks):
        clf.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    ghosts = ghosts_of(clf._fitted.moments, 1)
    assert (ghosts[:, 0] == 7.1).all()

    own, weights = X[y == 1, 1:], weights[y == 1]
    expected = np.cov(own.T, aweights=weights, ddof=0)
    deviations = np.sqrt(np.diag(expected))
    scaled = (ghosts[:, 1:] - np.average(own, 0, weights)) / deviations
    assert np.abs(scaled.mean(axis=0)).max() < 0.05
    assert_allclose(np.cov(scaled.T), expected / np.outer(deviations, deviations), atol=0.08)


def test_sparse_ghosts_have_the_words_of_the_rows():
    rng = np.random.default_rng(0)
    X = (rng.random((200, 500)) < 1 / np.arange(2, 502)) * rng.uniform(1, 2, (200, 500))
    y = np.arange(200) % 2
    clf = (
        ECOCClassifier().partial_fit(sparse.csr_matrix(X[:70]), y[:70]).partial_fit(X[70:], y[70:])
    )
    ghosts = ghosts_of(clf._fitted.moments, 0)
    assert_allclose(ghosts.getnnz(axis=0) / ghosts.shape[0], np.mean(X[::2] > 0, 0), atol=0.01)
    assert_allclose(np.ravel(ghosts.power(2).mean(axis=0)), np.mean(X[::2] ** 2, 0), atol=0.03)


def test_a_sample_stands_for_classes_of_any_weight():
    X, y = correlated(100, 4, 2)
    moments = _core.ClassMoments.of(_core.TrainingSet(as_rows(X), y, 2), [5e6, 70])
    assert moments.weights.tolist() == [5e6, 70]
    assert _core.ClassMoments.from_bytes(moments.to_bytes()).to_bytes() == moments.to_bytes()


def test_a_long_sorted_class_is_sampled_evenly():
    X = np.arange(100_000.0)[:, None]
    moments = ECOCClassifier(standardize=True).fit(X, X[:, 0] >= 90_000)._fitted.moments
    assert moments.weights.tolist() == [90_000, 10_000]
    assert ghosts_of(moments, 0).mean() == pytest.approx(45_000, rel=0.02)


def test_fit_keeps_no_rows_and_little_else():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 30
    X = rng.normal(size=(30, 2000))[y] + rng.normal(size=(600, 2000))
    clf = ECOCClassifier("ovr", C=1e-4).fit(X, y)
    stored = clf._fitted.moments.to_bytes()
    assert len(stored) < clf.coef_.nbytes + 1_100_000
    for dtype in ("f4", "f8"):
        assert not any(row[:2].astype(dtype).tobytes() in stored for row in X[:40])


def test_damaged_bytes_are_refused_or_harmless():
    X, y = correlated(40, 3, 2)
    whole = _core.ClassMoments.of(_core.TrainingSet(as_rows(X), y, 2)).to_bytes()
    n_refused = 0
    for place in range(len(whole)):
        with pytest.raises(ValueError, match="damaged"):
            _core.ClassMoments.from_bytes(whole[:place])
        try:
            damaged = whole[:place] + b"\xff" + whole[place + 1 :]
            _core.ClassMoments.from_bytes(damaged).ghosts([1, 1], 0)
        except ValueError:
            n_refused += 1
    assert n_refused > 50
