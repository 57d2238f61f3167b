"""Probabilities are calibrated, and cost no accuracy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.svm import LinearSVC

import ecoc
from ecoc import ECOCClassifier
from real_data import banking77, long_tailed


def rare_classes(n_classes=60, n_rows=3000):
    """Long-tailed sizes, and a class of one row and one of two, far from the rest."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, n_classes + 1) ** 1.3
    y = np.r_[np.arange(n_classes), rng.choice(n_classes, n_rows, p=shares / shares.sum())]
    X = 0.7 * rng.normal(size=(n_classes, 20))[y] + rng.normal(size=(len(y), 20))
    far = np.array([[12], [-12], [-12]]) + rng.normal(size=(3, 20))
    return np.r_[X, far], np.r_[y, n_classes, n_classes + 1, n_classes + 1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"encoder": "ovr"},
        {"encoder": "random_dense"},
        {"class_weight": "balanced", "standardize": True},
        {"kernel": "rbf", "n_components": 150},
        {"encoder": "ovr", "estimator": LinearSVC(random_state=0)},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_asking_for_probabilities_changes_no_score_and_loses_no_class(settings):
    X, y = rare_classes()
    plain = ECOCClassifier(random_state=0, **settings).fit(X, y)
    clf = ECOCClassifier(probability=True, random_state=0, **settings).fit(X, y)
    assert_array_equal(clf.decision_function(X), plain.decision_function(X))
    assert_array_equal(clf.predict_proba(X).argmax(axis=1), plain.predict(X))
    if "encoder" not in settings:
        assert_array_equal(clf.predict(X[-3:]), y[-3:])


@pytest.mark.parametrize("encoder", ["ovr", "random_dense"])
def test_weak_columns_are_weighed_anew_where_that_clearly_gains(letter, encoder):
    X, y, X_test, y_test = letter
    X, y = X[:3000], y[:3000]
    plain = ECOCClassifier(encoder, random_state=0).fit(X, y)
    clf = ECOCClassifier(encoder, probability=True, random_state=0).fit(X, y)
    assert clf.decoder_.name == clf.to_predictor()._model.decoder == "learned"
    assert clf.score(X_test, y_test) > plain.score(X_test, y_test) + 0.03
    assert len(set(clf.predict(X_test))) == 26
    assert roc_auc_score(y_test[:, None] == clf.classes_, clf.decision_function(X_test)) > 0.92
    again = plain.set_params(probability=True).with_decoder("auto", X, y)
    assert_array_equal(again.predict_proba(X_test), clf.predict_proba(X_test))


@pytest.mark.parametrize("encoder", ["ovr", "random_dense"])
@pytest.mark.parametrize("seed", range(3))
def test_that_costs_rare_classes_nothing(letter, encoder, seed):
    X, y, X_test, y_test = long_tailed(letter, seed)
    plain, calibrated = (
        balanced_accuracy_score(
            y_test, ECOCClassifier(encoder, probability=p, random_state=0).fit(X, y).predict(X_test)
        )
        for p in (False, True)
    )
    assert calibrated >= plain - 0.02


@pytest.mark.parametrize("name", ["letter", "optdigits", "banking77"])
@pytest.mark.parametrize("ratio", [1, 100])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_log_loss_is_near_logistic_regressions_or_better(request, name, ratio):
    split = banking77() if name == "banking77" else request.getfixturevalue(name)
    X, y, X_test, y_test = long_tailed(split, ratio=ratio)
    ours, theirs = (
        log_loss(y_test, model.fit(X, y).predict_proba(X_test))
        for model in (ECOCClassifier(probability=True, random_state=0), LogisticRegression())
    )
    assert ours <= 1.1 * theirs


def numpy_curve(scores, knots, slopes):
    far = 1 + np.abs(scores).max() + np.abs(knots).max()
    places = np.r_[-far, knots, far]
    return np.interp(scores, places, np.r_[0, np.cumsum(slopes * np.diff(places))])


@pytest.mark.parametrize("dtype", ["float64", "float32", "int8"])
@pytest.mark.parametrize("decoder", ["auto", "hd"])
def test_probabilities_are_the_softmax_of_the_curve(letter, dtype, decoder):
    X, y, X_test, _ = letter
    clf = ECOCClassifier(decoder=decoder, probability=True, random_state=0).fit(X[:2000], y[:2000])
    predictor = clf.to_predictor(dtype)
    model = predictor._model
    assert len(model.knots) >= 3
    bent = numpy_curve(predictor.decision_function(X_test), model.knots, model.slopes)
    probabilities = predictor.predict_proba(X_test)
    assert_allclose(probabilities, softmax(model.inverse_temperature * bent, axis=1), atol=1e-4)
    assert_array_equal(probabilities.argmax(axis=1), predictor.predict_indices(X_test))
    assert_array_equal(ecoc.load(model.to_bytes()).predict_proba(X_test), probabilities)


def test_the_curve_is_the_best_one_for_its_rows(letter):
    X, y, X_test, y_test = (part[:3000] for part in letter)  # few enough for all to be used
    clf = ECOCClassifier().fit(X, y).set_params(probability=True)
    model = clf.with_decoder("auto", X_test, y_test)._fitted.model
    scores = clf.decision_function(X_test)

    def loss(slopes):
        logits = model.inverse_temperature * numpy_curve(scores, model.knots, slopes)
        return log_loss(y_test, softmax(logits, axis=1))

    best = loss(model.slopes)
    for change in np.r_[np.eye(len(model.slopes)), -np.eye(len(model.slopes))]:
        assert loss(model.slopes * 1.3**change) > best - 1e-4
    assert best < 0.9 * min(loss(np.full(len(model.slopes), t)) for t in np.geomspace(1e-3, 1, 15))


@pytest.mark.parametrize(("n_rows", "n_folds"), [(1000, 5), (9000, 2), (30_000, 1)])
def test_only_the_folds_that_are_needed_are_trained(n_rows, n_folds):
    sizes = []

    class Counted(LinearSVC):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    y = np.arange(n_rows) % 2
    X = np.random.default_rng(0).normal(y[:, None], 1, (n_rows, 2))
    ECOCClassifier(estimator=Counted(), probability=True, random_state=0).fit(X, y)
    assert sizes == [n_rows] + [n_rows * 4 // 5] * n_folds


@pytest.mark.parametrize("name", ["probabilistic", "accuracy_weighted"])
@pytest.mark.parametrize("encoder", ["ovo", "random_sparse"])
def test_own_margins_give_the_plan_that_all_margins_would(letter, name, encoder):
    X, y, X_test, y_test = letter
    clf = ECOCClassifier(encoder, random_state=0).fit(X[:1000], y[:1000])
    margins = clf.binary_outputs(X_test)
    plan = ecoc.create_decoder(name).plan(
        clf.codebook_, margins, np.searchsorted(clf.classes_, y_test)
    )
    changed = clf.with_decoder(name, X_test, y_test)
    assert_allclose(changed.decision_function(X_test), plan.scores(margins), atol=1e-9)
