import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from ecoc import ECOCClassifier
from real_data import banking77


@pytest.mark.parametrize("gamma", ["scale", "auto", 0.02])
@pytest.mark.parametrize("standardize", [False, True])
def test_with_few_rows_the_kernel_is_exact(blobs, gamma, standardize):
    X, y = blobs
    U = (X - X[:200].mean(0)) / X[:200].std(0) if standardize else X
    width = {"scale": 1 / (5 * U[:200].var()), "auto": 1 / 5}.get(gamma, gamma)
    values, vectors = np.linalg.eigh(rbf_kernel(U[:200], gamma=width))
    Z = rbf_kernel(U, U[:200], gamma=width) @ vectors / np.sqrt(values + 1e-12)
    expected = LinearSVC(tol=1e-8, dual=False).fit(Z[:200], y[:200]).decision_function(Z)

    clf = ECOCClassifier(kernel="rbf", gamma=gamma, standardize=standardize, tol=1e-8)
    assert_allclose(clf.fit(X[:200], y[:200]).binary_outputs(X), expected, atol=0.02)
    assert clf.coef_.shape == (4, 200)


@pytest.mark.parametrize("n_components", [1, 7, 97, 301])
def test_columns_are_trained_on_the_whitened_kernel(optdigits, n_components):
    X, y = optdigits[0][:450], optdigits[1][:450] % 3
    clf = ECOCClassifier(kernel="rbf", n_components=n_components, tol=1e-8, random_state=0)
    offset, scale, points = clf.fit(X, y)._fitted.model.kernel
    among = rbf_kernel(points, gamma=1) + 1e-5 * np.eye(n_components)
    Z = np.linalg.solve(np.linalg.cholesky(among), rbf_kernel(points, (X - offset) * scale, 1)).T
    expected = ECOCClassifier("ovr", tol=1e-8).fit(Z, y).binary_outputs(Z)
    assert_allclose(clf.binary_outputs(X), expected, atol=1e-5)
    from_zero = clf.n_iter_
    assert clf.set_params(warm_start=True).fit(X, y).n_iter_ <= max(2, from_zero / 2)


def test_landmarks_come_close_to_svc_and_survive_float32(optdigits):
    X, y, X_test, y_test = optdigits
    clf = ECOCClassifier(kernel="rbf", C=10, n_components=300, random_state=0).fit(X, y)
    assert clf.score(X_test, y_test) > SVC(C=10).fit(X, y).score(X_test, y_test) - 0.005
    narrow = clf.to_predictor("float32").decision_function(X_test)
    assert_allclose(narrow, clf.decision_function(X_test), atol=5e-3)


def fitted_to_some(letter, **settings):
    clf = ECOCClassifier(kernel="rbf", n_components=256, standardize=True, random_state=0)
    return clf.set_params(**settings).fit(letter[0][:2500], letter[1][:2500])


def test_int8_keeps_the_accuracy(letter):
    clf, (X, y) = fitted_to_some(letter, C=10), letter[2:]
    assert np.mean(clf.to_predictor("int8").predict(X) == y) > clf.score(X, y) - 0.005


def test_int8_warns_of_a_wide_kernel_and_keeps_what_it_can(letter):
    clf, (X, y) = fitted_to_some(letter, gamma=0.01, C=100), letter[2:]
    with pytest.warns(UserWarning, match="int8"):
        narrow = clf.to_predictor("int8")
    assert np.mean(narrow.predict(X) == y) > clf.score(X, y) - 0.03


def test_landmarks_ignore_row_order_repeats_and_threads(blobs):
    X, y = blobs
    counts = np.arange(len(y)) % 3 + 1
    order = np.random.default_rng(0).permutation(np.arange(len(y)).repeat(counts))
    settings = {"kernel": "rbf", "n_components": 25, "random_state": 1, "tol": 1e-8}
    weighted = ECOCClassifier(**settings).fit(X, y, counts)
    repeated = ECOCClassifier(**settings).fit(X[order], y[order])
    assert_allclose(weighted.binary_outputs(X), repeated.binary_outputs(X), atol=1e-3)
    assert_array_equal(weighted.coef_, ECOCClassifier(n_jobs=4, **settings).fit(X, y, counts).coef_)


@pytest.mark.parametrize("n_components", [40, 500])
def test_sparse_rows(n_components):
    y = np.arange(150) % 3
    X = sp.random(150, 200, 0.02, random_state=0).toarray()
    X[np.arange(150), y] = 2
    clf = ECOCClassifier(kernel="rbf", n_components=n_components, random_state=0)
    margins = clf.fit(X, y).binary_outputs(X)
    assert_allclose(clf.fit(sp.csc_array(X), y).binary_outputs(sp.csr_array(X)), margins, atol=1e-9)
    assert clf.score(X, y) == 1


def test_equal_rows_of_different_classes():
    clf = ECOCClassifier(kernel="rbf").fit(np.ones((7, 3)), [0, 1, 2, 2, 2, 1, 2])
    assert clf.predict(np.ones((1, 3))) == [2]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("probability", [False, True])
def test_rare_classes_get_landmarks(seed, probability):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(4), [3, 3, 1500, 1500])
    X = rng.normal(size=(len(y), 3)) * np.where(y < 2, 0.1, 1)[:, None]
    X[:, 0] += np.array([-20, 20, -1, 1])[y]
    clf = ECOCClassifier(kernel="rbf", gamma=1, n_components=16, random_state=seed)
    clf.set_params(probability=probability).fit(X, y)
    assert_array_equal(clf.predict(X[:6]), y[:6])


def test_features_of_very_different_scales_get_a_hint():
    wine = load_wine(as_frame=True)
    with pytest.warns(UserWarning, match="feature 'proline' .*standardize=True") as caught:
        ECOCClassifier(kernel="rbf", probability=True).fit(wine.data, wine.target)
    assert [warning.filename for warning in caught] == [__file__]


def test_so_do_a_year_and_a_few_buried_features(blobs):
    X, y = blobs
    with pytest.warns(UserWarning, match="feature 3 .*standardize=True"):
        ECOCClassifier(kernel="rbf").fit(X + np.array([0, 0, 0, 2020, 0]), y)
    noise = 1e5 * np.random.default_rng(0).normal(size=(len(y), 30))
    with pytest.warns(UserWarning, match="standardize=True"):
        ECOCClassifier(kernel="rbf").fit(np.c_[X, noise], y)


@pytest.mark.filterwarnings("error")
def test_features_of_one_scale_get_none(optdigits):
    for X, y in (optdigits[:2], banking77()[:2], load_iris(return_X_y=True)):
        ECOCClassifier(kernel="rbf", n_components=8).fit(X[::5], y[::5])
    ECOCClassifier(kernel="rbf", standardize=True).fit(*load_wine(return_X_y=True))


@pytest.mark.parametrize("n_components", [3, 50])
@pytest.mark.parametrize("selector", [RFE, SelectFromModel])
def test_landmarks_arent_taken_for_features(optdigits, selector, n_components):
    X, y = optdigits[0][:200, :20], optdigits[1][:200]
    with pytest.raises(ValueError, match="coef_ weighs landmarks"):
        selector(ECOCClassifier(kernel="rbf", n_components=n_components)).fit(X, y).transform(X)
    assert 0 < selector(ECOCClassifier()).fit(X, y).transform(X).shape[1] < 20


def landmarks(X, y, weights=None, **settings):
    """In the features' own units."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        clf = ECOCClassifier(kernel="rbf", max_iter=1, tol=10, **settings).fit(X, y, weights)
    offset, scale, points = clf._fitted.model.kernel
    return points / scale + offset


@pytest.mark.parametrize("n_components", [5, 12])
@pytest.mark.parametrize(("n_features", "density"), [(6, 1), (3000, 0.005)])
@pytest.mark.parametrize("gamma", ["scale", 1e-60, 1e20])
def test_landmarks_are_the_weighted_means_of_clear_clusters(
    n_components, n_features, density, gamma
):
    rng = np.random.default_rng(0)
    middles = sp.random(n_components, n_features, density, random_state=0).toarray()
    cluster = np.arange(15 * n_components) % n_components
    X = middles[cluster] * rng.normal(1, 1e-3, (len(cluster), n_features))
    weights = rng.uniform(0.1, 5, len(X))
    found = landmarks(
        X, cluster % 3, weights, n_components=n_components, gamma=gamma, random_state=0
    )
    means = [np.average(X[cluster == c], 0, weights[cluster == c]) for c in range(n_components)]
    assert cdist(means, found).min(axis=1).max() < 1e-6


@pytest.mark.parametrize("n_components", [15, 200])
def test_landmarks_lie_as_near_the_rows_as_those_of_scikit_learn(optdigits, n_components):
    X = optdigits[0][: 20 * n_components]
    y = np.arange(len(X)) % n_components  # too many classes for each to have landmarks of its own
    ours = [landmarks(X, y, n_components=n_components, random_state=seed) for seed in range(4)]
    theirs = [
        KMeans(n_components, n_init=1, max_iter=10, random_state=seed).fit(X).cluster_centers_
        for seed in range(4)
    ]
    our_cost, their_cost = (
        sum(cdist(X, points, "sqeuclidean").min(axis=1).sum() for points in runs)
        for runs in (ours, theirs)
    )
    assert our_cost < 1.03 * their_cost
    assert not np.array_equal(ours[0], ours[1])


def test_more_landmarks_than_distinct_points_do_no_harm():
    X, y = np.tile(np.eye(2), (10, 1)), np.arange(20) // 2
    found = landmarks(X, y, n_components=9)
    assert cdist(np.eye(2), found).min(axis=1).max() < 1e-6
