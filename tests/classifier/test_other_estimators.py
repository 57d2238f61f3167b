"""estimator=: any scikit-learn classifier as the learner."""

import pickle

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import ecoc
from ecoc import ECOCClassifier


def test_one_vs_rest_equals_scikit_learns(blobs):
    X, y = blobs
    clf = ECOCClassifier("ovr", estimator=SVC()).fit(X, y)
    peer = OneVsRestClassifier(SVC()).fit(X, y)
    assert_allclose(clf.binary_outputs(X), peer.decision_function(X))
    assert_array_equal(clf.predict(X), peer.predict(X))
    assert_array_equal(pickle.loads(pickle.dumps(clf)).predict(X), peer.predict(X))


def test_a_column_sees_its_own_rows_and_weights(blobs):
    X, y = blobs
    weights = np.linspace(0, 2, len(y))
    clf = ECOCClassifier("ovo", estimator=GaussianNB()).fit(X, y, weights)
    rows = (y < 2) & (weights > 0)
    first = GaussianNB().fit(X[rows], y[rows] == 0, weights[rows])
    assert_allclose(clf.binary_outputs(X)[:, 0], 2 * first.predict_proba(X)[:, 1] - 1)


@pytest.mark.parametrize("encoder", ecoc.encoders())
def test_every_encoder(blobs, encoder):
    clf = ECOCClassifier(encoder, estimator=GaussianNB(), random_state=0).fit(*blobs)
    assert len(clf.estimators_) == clf.codebook_.n_columns
    assert clf.score(*blobs) > 0.7


@pytest.mark.parametrize("decoder", ecoc.decoders())
def test_every_decoder_with_probabilities(blobs, decoder):
    X, y = sp.csr_array(blobs[0]), blobs[1]
    learner = KNeighborsClassifier()
    clf = ECOCClassifier("ovr", decoder, estimator=learner, probability=True, random_state=0)
    assert clf.fit(X, y).score(X, y) > 0.7
    assert_array_equal(clf.predict_proba(X).argmax(axis=1), clf.predict(X))


def test_a_repeated_column_is_fitted_once(blobs):
    code = 2 * np.eye(4)[:, [0, 1, 2, 3, 1]] - 1
    clf = ECOCClassifier(code, estimator=RidgeClassifier()).fit(*blobs)
    assert clf.estimators_[4] is clf.estimators_[1]
    assert_array_equal(*clf.binary_outputs(blobs[0])[:, [1, 4]].T)


def test_what_needs_linear_weights_says_so(blobs):
    X, y = blobs
    clf = ECOCClassifier(estimator=KNeighborsClassifier()).fit(X, y)
    assert not hasattr(clf, "coef_")
    with pytest.raises(ValueError, match=r"estimator=.*exported"):
        clf.to_predictor()
    with pytest.raises(ValueError, match="takes no sample_weight"):
        clf.fit(X, y, y + 1)
    assert clf.explain(X[0]).label == clf.predict(X[:1])[0]


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array, sp.csr_matrix])
@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32])
@pytest.mark.parametrize("density", [0.02, 0.9])
def test_the_estimator_gets_rows_stored_as_they_came(store, dtype, density):
    X = store(np.ceil(9 * sp.random(60, 50, density, random_state=0).toarray()).astype(dtype))
    seen = set()

    class Watcher(SVC):
        def fit(self, X, y):
            seen.add((type(X), X.dtype))
            return super().fit(X, y)

        def decision_function(self, X):
            seen.add((type(X), X.dtype))
            return super().decision_function(X)

    y = np.arange(60) % 3
    clf = ECOCClassifier(estimator=Watcher(), probability=True).fit(X, y)
    clf.with_decoder("learned", X, y).predict(X)
    assert seen == {(type(X), X.dtype)}


def test_an_estimators_own_error_reaches_the_caller(blobs):
    class Broken(GaussianNB):
        def predict_proba(self, X):
            raise ZeroDivisionError("of the estimator")

    with pytest.raises(ZeroDivisionError, match="of the estimator"):
        ECOCClassifier(estimator=Broken(), probability=True).fit(*blobs)


def test_a_joblib_backend_that_cant_stream_results(blobs):
    clf = ECOCClassifier(estimator=LogisticRegression(), n_jobs=2)
    expected = clone(clf).set_params(n_jobs=1).fit(*blobs).binary_outputs(blobs[0])
    with joblib.parallel_config(backend="multiprocessing"):
        np.testing.assert_allclose(clf.fit(*blobs).binary_outputs(blobs[0]), expected)
