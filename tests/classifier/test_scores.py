"""A column of decision_function ranks the rows for its class."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.svm import LinearSVC

import ecoc
from ecoc import ECOCClassifier
from ecoc import shogun as sg
from real_data import banking77

LINEAR = ["auto", "llb", "ed", "aed"]
LINEAR += [ecoc.create_decoder("loss_based", loss=loss) for loss in ("linear", "quadratic")]


@pytest.mark.parametrize("decoder", LINEAR, ids=str)
@pytest.mark.parametrize("n_classes", [3, 4])
def test_under_one_vs_rest_a_score_is_the_own_margin(blobs, decoder, n_classes):
    X, y = blobs
    clf = ECOCClassifier("ovr", decoder).fit(X, y % n_classes)
    margins = clf.binary_outputs(X)
    assert_array_equal(clf.decision_function(X), margins)
    assert_array_equal(clf.predict(X), clf.decoder_.decode(margins, clf.codebook_))
    assert_allclose(clf.to_predictor().decision_function(X), margins, atol=1e-4)
    assert_array_equal(clf.with_decoder("hd").with_decoder(decoder).decision_function(X), margins)


@pytest.mark.parametrize(
    "settings", [{"kernel": "rbf"}, {"estimator": LinearSVC()}, {"probability": True}]
)
def test_so_it_is_with_any_learner(blobs, settings):
    clf = ECOCClassifier("ovr", **settings).fit(*blobs)
    assert_array_equal(clf.decision_function(blobs[0]), clf.binary_outputs(blobs[0]))


def test_so_it_is_for_shoguns_machine(blobs):
    X, y = blobs
    machine = sg.LinearMulticlassMachine(
        sg.MulticlassOneVsRestStrategy(),
        sg.RealFeatures(X.T),
        sg.JointLinear(),
        sg.MulticlassLabels(y),
    )
    machine.train()
    margins = [X @ machine.get_machine(j).get_w() for j in range(4)]
    assert_allclose(machine.to_predictor("float64").decision_function(X).T, margins, atol=1e-9)


def test_columns_may_come_in_any_order_and_orientation(blobs):
    X, y = blobs
    code = (2 * np.eye(4, dtype=int) - 1)[:, [2, 0, 3, 1]] * [1, -1, -1, 1]
    expected = ECOCClassifier("ovr", tol=1e-8).fit(X, y).decision_function(X)
    assert_allclose(
        ECOCClassifier(code, "llb", tol=1e-8).fit(X, y).decision_function(X), expected, atol=1e-5
    )


@pytest.mark.parametrize("entry", [0, 1])
def test_other_square_codes_keep_their_sums(blobs, entry):
    X, y = blobs
    code = 2 * np.eye(4, dtype=int) - 1
    code[0, 1] = entry
    clf = ECOCClassifier(code, "llb").fit(X, y)
    assert_allclose(clf.decision_function(X), clf.binary_outputs(X) @ code.T, atol=1e-9)


def test_learned_scores_are_centred(letter):
    X, y, X_test, y_test = (part[:1500] for part in letter)
    clf = ECOCClassifier("ovr").fit(X, y)
    margins = clf.binary_outputs(X_test)
    plan = ecoc.create_decoder("learned").plan(
        clf.codebook_, margins, np.searchsorted(clf.classes_, y_test)
    )
    log_odds = plan.scores(margins)
    scores = clf.with_decoder("learned", X_test, y_test).decision_function(X_test)
    assert_allclose(scores, log_odds - log_odds.mean(axis=1, keepdims=True), atol=1e-8)


def test_a_decoder_alone_and_a_users_own_keep_their_sums(blobs):
    class Sums(ecoc.Decoder):
        def plan(self, codebook):
            return ecoc.Plan([ecoc.Term("identity", codebook.matrix)])

    X, y = blobs
    clf = ECOCClassifier("ovr", Sums()).fit(X, y)
    margins = clf.binary_outputs(X)
    sums = 2 * margins - margins.sum(axis=1, keepdims=True)
    assert_allclose(clf.decision_function(X), sums, atol=1e-9)
    assert_allclose(ecoc.create_decoder("llb").scores(margins, clf.codebook_), sums, atol=1e-9)


@pytest.mark.parametrize("name", ["letter", "optdigits", "banking77"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scores_rank_and_calibrate_as_well_as_linear_svc(request, name):
    X, y, X_test, y_test = banking77() if name == "banking77" else request.getfixturevalue(name)
    X, y = X[::3], y[::3]
    truth = y_test[:, None] == np.unique(y)

    def quality(model):
        scores = model.fit(X, y).decision_function(X_test)
        calibrated = CalibratedClassifierCV(model, cv=3).fit(X, y).score(X_test, y_test)
        return np.array(
            [roc_auc_score(truth, scores), average_precision_score(truth, scores), calibrated]
        )

    peer = quality(LinearSVC(random_state=0))
    for encoder in ("auto", "ovr"):
        assert np.all(quality(ECOCClassifier(encoder)) >= peer - 0.01)
