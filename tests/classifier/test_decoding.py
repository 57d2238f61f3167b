"""Probabilities, costs, and changing the decoder."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.svm import LinearSVC

import ecoc
from ecoc import ECOCClassifier


class Recorder(ecoc.Decoder):
    def __init__(self, evidence):
        self.evidence = evidence

    def plan(self, codebook, margins, classes, weights):
        self.margins, self.classes, self.weights = np.array(margins), np.array(classes), weights
        return ecoc.create_decoder("llb").plan(codebook)


@pytest.mark.parametrize("decoder", ecoc.decoders())
def test_probabilities_agree_with_predict(blobs, decoder):
    X, y = blobs
    clf = ECOCClassifier("ovr", decoder, probability=True, random_state=0).fit(X, y)
    probabilities = clf.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), clf.predict(X))
    assert log_loss(y, probabilities) < np.log(4)
    assert_allclose(clf.to_predictor("float64").predict_proba(X), probabilities)


def test_log_loss_beats_a_calibrated_linear_svc(optdigits):
    X, y, X_test, y_test = optdigits
    ours = ECOCClassifier(probability=True, random_state=0).fit(X[:1000], y[:1000])
    peer = CalibratedClassifierCV(LinearSVC()).fit(X[:1000], y[:1000])
    assert log_loss(y_test, ours.predict_proba(X_test)) < log_loss(
        y_test, peer.predict_proba(X_test)
    )


def test_probabilities_need_asking_for(blobs):
    clf = ECOCClassifier().fit(*blobs)
    assert not hasattr(clf, "predict_proba")
    with pytest.raises(ValueError, match="probabilit"):
        clf.set_params(probability=True).predict_proba(blobs[0])


@pytest.mark.parametrize(
    "settings",
    [{}, {"decoder": "llb"}, {"decoder": "learned"}, {"kernel": "rbf", "decoder": "llb"}],
)
def test_noise_that_is_learnt_by_heart_gives_no_confidence(settings):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 200)), np.arange(90) % 3
    clf = ECOCClassifier(probability=True, random_state=0, **settings)
    clf.fit(np.tile(X, (4, 1)), np.tile(y, 4))  # copies must not vouch for each other
    assert log_loss(y, clf.predict_proba(rng.normal(size=X.shape))) < np.log(3) + 0.15


def test_a_folds_landmarks_know_none_of_its_held_out_labels():
    X, y = np.random.default_rng(0).normal(size=(600, 50)), np.arange(600) % 3
    clf = ECOCClassifier(kernel="rbf", n_components=150, probability=True, random_state=0).fit(X, y)
    unseen = np.random.default_rng(1).normal(size=X.shape)
    assert log_loss(y, clf.predict_proba(unseen)) < np.log(3) + 0.02


def test_decoders_get_the_evidence_that_they_ask_for():
    X, y = np.random.default_rng(0).normal(size=(60, 100)), np.arange(60) % 3
    training, held_out = Recorder("training"), Recorder("held_out")
    clf = ECOCClassifier("ovr", training).fit(X, y)
    assert_array_equal(training.margins, clf.binary_outputs(X))
    assert_array_equal(training.margins.argmax(axis=1), training.classes)

    clf.with_decoder(held_out, X[::-1], y[::-1])
    assert held_out.margins.shape == (60, 3)
    assert np.mean(held_out.margins.argmax(axis=1) == held_out.classes) < 0.6

    with pytest.warns(UserWarning, match="lack 2"):
        clf.with_decoder(held_out, X[:2] + 1, [2, 2], [3, 4])
    assert_array_equal(held_out.margins, clf.binary_outputs(X[:2] + 1))
    assert (list(held_out.classes), list(held_out.weights)) == ([2, 2], [3, 4])


def test_costs_give_the_least_expected_cost(blobs):
    X, y = blobs
    costs = 1 - np.eye(4)
    costs[2] *= 30
    clf = ECOCClassifier(probability=True, cost_matrix=costs, random_state=0).fit(X, y)
    expected = clf.predict_proba(X) @ costs
    assert_array_equal(clf.predict(X), expected.argmin(axis=1))
    assert_allclose(clf.decision_function(X), -expected, atol=1e-12)
    assert np.sum(clf.predict(X) == 2) > np.sum(clf.predict_proba(X).argmax(axis=1) == 2)


@pytest.mark.parametrize("decoder", ["hd", "accuracy_weighted", "probabilistic"])
@pytest.mark.parametrize(
    "settings",
    [
        {"probability": True, "class_weight": {1: 3}},
        {"standardize": True},
        {"kernel": "rbf", "n_components": 20},
        {"estimator": LinearSVC(), "probability": True},
    ],
)
def test_with_decoder_equals_a_fresh_fit(blobs, decoder, settings):
    X, y = blobs
    clf = ECOCClassifier("ovo", "llb", random_state=0, **settings).fit(X, y)
    before = clf.decision_function(X)
    changed = clf.with_decoder(decoder, X, y)
    fresh = ECOCClassifier("ovo", decoder, random_state=0, **settings).fit(X, y)
    assert_array_equal(changed.decision_function(X), fresh.decision_function(X))
    assert (changed.decoder, changed.decoder_.name) == (decoder, decoder)
    assert_array_equal(clf.decision_function(X), before)


def test_with_decoder_says_when_it_needs_rows(blobs):
    X, y = blobs
    clf = ECOCClassifier().fit(X, y)
    assert np.shares_memory(clf.with_decoder("aed").coef_, clf.coef_)
    with pytest.raises(ValueError, match=r"learned.*labelled rows"):
        clf.with_decoder("learned")
    with pytest.raises(ValueError, match="label 4 is not among"):
        clf.with_decoder("learned", X, y + 1)
    with pytest.raises(ValueError, match="labelled rows"):
        ECOCClassifier(probability=True).fit(X, y).with_decoder("hd")


def test_a_decoder_that_learns_from_rows_without_a_class_warns(blobs):
    X, y = blobs
    clf = ECOCClassifier().fit(X, y)
    kept = y != clf.classes_[1]
    with pytest.warns(UserWarning, match="lack 1 of the classes"):
        clf.with_decoder("learned", X[kept], y[kept])


def test_log_probabilities_exist_with_probabilities(blobs):
    X, y = blobs
    clf = ECOCClassifier(probability=True).fit(X, y)
    np.testing.assert_allclose(np.exp(clf.predict_log_proba(X)), clf.predict_proba(X))
    assert not hasattr(ECOCClassifier(), "predict_log_proba")


def counts_as_held_out(clf, X, y):
    decoder = Recorder("held_out")
    clf.with_decoder(decoder, X, y)
    return np.array_equal(decoder.margins, clf.binary_outputs(X))


def test_the_training_rows_are_known_exactly():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4)) * rng.integers(2, size=(60, 4)), np.arange(60) % 3
    X -= X.mean(axis=0) * [1, 1, 0, 0]
    clf = pickle.loads(pickle.dumps(ECOCClassifier("ovr").fit(X, y)))
    order = rng.permutation(60)
    for same in (X, X.astype(np.float32), sp.csc_array(X), np.asfortranarray(X)):
        assert not counts_as_held_out(clf, same[order], y[order])
    # All of these have the training rows' count and means.
    for other in (X * [2, 1, 1, 1], X * [-1, 1, 1, 1], X[:, [1, 0, 2, 3]]):
        assert counts_as_held_out(clf, other, y)


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_training_rows_that_were_rounded_arent_taken_for_held_out_ones(blobs, kind):
    X, y = blobs
    clf = ECOCClassifier().fit(kind(X), y)
    with pytest.warns(UserWarning, match="training rows' means"):
        assert not counts_as_held_out(clf, kind(X.round(5)), y)
