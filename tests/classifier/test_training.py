"""What fit produces, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

import ecoc
from ecoc import ECOCClassifier
from ecoc._runtime.rows import as_rows
from ecoc._training.machine import Machine


def test_one_vs_rest_is_linear_svc(blobs):
    clf = ECOCClassifier("ovr", C=0.3, tol=1e-10).fit(*blobs)
    peer = LinearSVC(C=0.3, tol=1e-10, dual=False).fit(*blobs)
    assert_allclose(clf.coef_, peer.coef_, atol=1e-5)
    assert_allclose(clf.intercept_, peer.intercept_, atol=1e-5)
    assert_array_equal(clf.predict(blobs[0]), peer.predict(blobs[0]))


def test_defaults_on_optdigits(optdigits):
    clf = ECOCClassifier().fit(optdigits.X_train, optdigits.y_train)
    assert clf.coef_.shape == (45, 64)
    assert clf.score(optdigits.X_test, optdigits.y_test) > 0.965


def test_repeated_and_negated_columns_share_weights(blobs):
    code = ecoc.create_encoder("ovo").create_codebook(4).matrix
    # The dual solver shuffles, so training a column again would give other bits.
    settings = {"loss": "hinge", "solver": "liblinear", "tol": 0.1, "C": 0.01, "random_state": 0}
    clf = ECOCClassifier(np.c_[code, code[:, 2], -code[:, 4]], **settings).fit(*blobs)
    assert_array_equal(clf.coef_[6:], [clf.coef_[2], -clf.coef_[4]])
    assert_array_equal(clf.intercept_[6:], [clf.intercept_[2], -clf.intercept_[4]])
    assert_array_equal(clf.coef_[:6], ECOCClassifier(code, **settings).fit(*blobs).coef_)


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_standardizing_equals_training_on_standard_scores(seed, sparse, weighted):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, (60, 40)) * 10.0 ** rng.integers(-6, 7, 40)
    X *= rng.random(X.shape) < (0.06 if sparse else 2)
    X[:, 0], X[:, 1] = 0, 0.1
    y, weights = np.arange(60) % 3, rng.uniform(0.5, 3, 60) if weighted else None
    mean = np.average(X, 0, weights)
    scale = np.sqrt(np.average((X - mean) ** 2, 0, weights))
    scale[np.ptp(X, axis=0) == 0] = 1
    scores = (X - (0 if sparse else mean)) / scale

    settings = {"encoder": "ovr", "tol": 1e-9, "C": 0.05, "random_state": 0}
    clf = ECOCClassifier(standardize=True, **settings).fit(sp.csr_array(X), y, weights)
    plain = ECOCClassifier(**settings).fit(scores, y, weights)
    assert_allclose(clf.binary_outputs(X), plain.binary_outputs(scores), atol=1e-6)
    assert_allclose(clf.to_predictor()._model.scaling[1], scale)


@pytest.mark.parametrize("factor", [1e-120, 1e200])
@pytest.mark.parametrize("settings", [{"standardize": True}, {"kernel": "rbf"}])
def test_scale_is_irrelevant_once_normalised(blobs, factor, settings):
    X, y = blobs
    expected = ECOCClassifier(tol=1e-8, **settings).fit(X, y).binary_outputs(X)
    clf = ECOCClassifier(tol=1e-8, **settings).fit(X * factor, y)
    assert_allclose(clf.binary_outputs(X * factor), expected, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [{}, {"standardize": True}, {"kernel": "rbf", "n_components": 20}, {"solver": "liblinear"}],
)
def test_rows_of_weight_zero_are_absent(blobs, settings):
    X, y = blobs
    kept = (y != 0) & (np.arange(len(y)) % 7 > 0)
    clf = ECOCClassifier(random_state=0, **settings).fit(X, y, kept)
    assert list(clf.classes_) == [1, 2, 3]
    assert_array_equal(clf.coef_, clf.fit(X[kept], y[kept]).coef_)


def test_balanced_class_weights(blobs):
    X, y = blobs[0], np.minimum(blobs[1], 2)
    clf = ECOCClassifier(class_weight="balanced").fit(X, y)
    assert_allclose(clf.coef_, ECOCClassifier().fit(X, y, 80 / np.bincount(y)[y]).coef_)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"standardize": True},
        {"kernel": "rbf", "n_components": 30},
        {"encoder": "random_sparse"},
    ],
)
def test_a_warm_start_begins_at_the_previous_weights(blobs, settings):
    clf = ECOCClassifier(warm_start=True, C=10, tol=1e-6, **settings).fit(*blobs)
    cold_iterations, margins = clf.n_iter_, clf.binary_outputs(blobs[0])
    clf.fit(*blobs)
    assert clf.n_iter_ < cold_iterations
    assert_allclose(clf.binary_outputs(blobs[0]), margins, atol=1e-3)


def test_a_warm_start_finds_its_columns_in_another_code(blobs):
    X, y = blobs
    clf = ECOCClassifier("ovo", warm_start=True, C=10, tol=1e-6).fit(X, y)
    cold_iterations, coef = clf.n_iter_, clf.coef_
    clf.set_params(encoder=-clf.codebook_.matrix[:, ::-1]).fit(X, y)
    assert clf.n_iter_ < cold_iterations
    assert_allclose(clf.coef_, -coef[::-1], atol=1e-4)

    clf.set_params(encoder="ovr")
    for rows, labels in ((X, y), (X[:, :3], y), (X[:, :3], y % 3)):
        cold = ECOCClassifier("ovr", C=10, tol=1e-6).fit(rows, labels)
        assert_allclose(clf.fit(rows, labels).coef_, cold.coef_, atol=1e-3)


def test_the_convergence_warning_names_the_columns(blobs):
    with pytest.warns(ConvergenceWarning, match="4 of 4 columns.*columns 0, 1, 2, 3"):
        ECOCClassifier("ovr", max_iter=1, tol=1e-12, loss="logistic").fit(*blobs)


def test_liblinears_warning_names_its_own_limit_at_the_callers_line():
    X, y = 100 * np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2
    with pytest.warns(ConvergenceWarning, match="LIBLINEAR's own limit.*joint") as caught:
        ECOCClassifier(solver="liblinear", loss="hinge", C=100, max_iter=5000).fit(X, y)
    assert caught[0].filename == __file__


def test_a_job_too_large_is_refused_with_its_size_and_a_better_encoder():
    X, y = np.random.default_rng(0).random((20_000, 20)), np.arange(20_000) // 2
    with pytest.raises(ValueError, match=r'49995000 columns.*\d GB.*"ovr"'):
        ECOCClassifier("ovo").fit(X, y)


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [("ovo", "49995000 columns"), ("exhaustive", "exhaustive"), ([[1], [-1]], "has 2 rows")],
)
def test_an_impossible_code_is_refused_before_features_are_mapped(encoder, cause):
    X, y = np.random.default_rng(0).random((20_000, 20)), np.arange(20_000) // 2
    unmappable = {"kernel": "rbf", "gamma": 1e300}
    with pytest.raises(ValueError, match="gamma is too large"):
        ECOCClassifier("ovr", **unmappable).fit(X[:10], y[:10])
    with pytest.raises(ValueError, match=cause):
        ECOCClassifier(encoder, **unmappable).fit(X, y)


@pytest.mark.parametrize("dtype", ["Int64", object])
def test_boxed_integer_labels_stay_integers(blobs, dtype):
    X, y = blobs
    labels = 2**60 + np.unique(y, return_inverse=True)[1]
    clf = ECOCClassifier().fit(X, pd.Series(labels, dtype=dtype))
    assert clf.classes_.tolist() == np.unique(labels).tolist()
    with pytest.raises(ValueError, match="label of row 2"):
        clf.fit(X[:4], pd.Series([0, 1, None, 1], dtype=dtype))


@pytest.mark.parametrize(
    ("settings", "name", "options"),
    [
        ({}, "loss_weighted", {"loss": "squared_hinge"}),
        ({"encoder": "ovr"}, "llb", {}),
        ({"estimator": LinearSVC()}, "hd", {"break_ties": True}),
        ({"probability": True}, "loss_weighted", {"loss": "squared_hinge"}),
        ({"probability": True, "encoder": "ovr"}, "llb", {}),
    ],
)
def test_the_auto_decoder_follows_its_rule(blobs, settings, name, options):
    assert ECOCClassifier(**settings).fit(*blobs).decoder_ == ecoc.create_decoder(name, **options)


def test_the_auto_encoder_follows_its_rule():
    def chosen(n_classes, n_features, density=1.0, **settings):
        X = sp.random(2 * n_classes, n_features, density, random_state=0).toarray()
        clf = ECOCClassifier(**settings).fit(X, np.arange(2 * n_classes) // 2)
        return clf.encoder_.name, clf.codebook_.n_columns

    assert chosen(2, 5) == ("ovr", 1)
    assert chosen(10, 5) == ("ovo", 45)
    assert chosen(10, 5, kernel="rbf") == ("ovr", 10)
    assert chosen(10, 200, density=0.02) == ("ovr", 10)
    assert chosen(150, 5) == ("ovr", 150)
    assert chosen(5, 5, estimator=LinearSVC()) == ("ovo", 10)


@pytest.mark.parametrize(
    ("n_classes", "name", "options"),
    [(15_811, "ovr", {}), (20_000, "similarity", {"n_columns": 12_500})],
)
def test_very_many_classes_get_a_shorter_code(n_classes, name, options):
    data = ecoc._core.TrainingSet(as_rows(np.ones((n_classes, 2))), range(n_classes), n_classes)
    assert Machine(None, None).encoder_for(data) == ecoc.create_encoder(name, **options)


@pytest.mark.parametrize(
    ("n_classes", "n_features", "class_rows", "length", "settings", "name"),
    [
        (20, 64, 5, 1, {}, "ovr"),
        (19, 64, 5, 1, {}, "ovo"),
        (20, 63, 5, 1, {}, "ovo"),
        (20, 64, 129, 1, {}, "ovo"),
        (20, 64, 5, 2, {}, "ovo"),
        (20, 64, 5, 1, {"standardize": True}, "ovo"),
    ],
)
def test_embeddings_get_one_vs_rest(n_classes, n_features, class_rows, length, settings, name):
    y = np.arange(n_classes * class_rows) % n_classes
    X = np.random.default_rng(0).normal(size=(len(y), n_features))
    X *= length / np.linalg.norm(X, axis=1, keepdims=True)
    for rows in (X, sp.csr_array(X)):
        assert ECOCClassifier(**settings).fit(rows, y).encoder_.name == name


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"encoder": "nope"}, ValueError, "ovr"),
        ({"encoder": [[1, -1], [-1, 1]]}, ValueError, "classes"),
        ({"encoder": 3}, TypeError, "encoder"),
        ({"decoder": "nope"}, ValueError, "llb"),
        ({"C": -1}, ValueError, "C"),
        ({"loss": "l0"}, ValueError, "loss"),
        ({"kernel": "poly"}, ValueError, "kernel"),
        ({"gamma": 0}, ValueError, "gamma"),
        ({"gamma": 1e60, "kernel": "rbf"}, ValueError, "gamma"),
        ({"n_components": 0}, ValueError, "n_components"),
        ({"standardize": "no"}, TypeError, "standardize"),
        ({"class_weight": "even"}, ValueError, "class_weight"),
        ({"class_weight": {"0": 2}}, ValueError, "class_weight"),
        ({"class_weight": {0: -2}}, ValueError, "class_weight"),
        ({"class_weight": {0: 2}, "solver": "liblinear"}, ValueError, "joint"),
        ({"cost_matrix": np.ones((4, 4))}, ValueError, "probability"),
        ({"cost_matrix": np.ones((2, 8)), "probability": True}, ValueError, "shape"),
        ({"cost_matrix": np.full((4, 4), np.nan), "probability": True}, ValueError, "finite"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"estimator": "svc"}, TypeError, "classifier"),
        ({"estimator": LinearSVC(), "standardize": True}, ValueError, "Pipeline"),
    ],
)
def test_a_failed_fit_names_the_cause_and_keeps_the_model(blobs, settings, error, message):
    X, y = blobs
    clf = ECOCClassifier().fit(X[:, :2], y + 10)
    defaults, before = clf.get_params(), clf.predict(X[:, :2])
    with pytest.raises(error, match=message):
        clf.set_params(**settings).fit(X, y)
    assert_array_equal(clf.set_params(**defaults).predict(X[:, :2]), before)


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        ([0, 1, np.nan, 1], None, "row 2"),
        (np.array(["a", None, "b", "a"], object), None, "row 1"),
        ([0.5, 1.5, 0.5, 1.5], None, "continuous"),
        ([0, 1, 0], None, "inconsistent"),
        ([0, 1, 0, 1], [1, 1, 1, -1], "row 3"),
        ([0, 1, 0, 1], [1, 0, 1, 0], "1 class"),
    ],
)
def test_bad_labels_and_weights(y, weights, message):
    with pytest.raises(ValueError, match=message):
        ECOCClassifier().fit(np.eye(4), y, weights)


def test_verbose_draws_on_standard_error_only(blobs, capsys):
    ECOCClassifier().fit(*blobs)
    assert capsys.readouterr() == ("", "")
    ECOCClassifier(verbose=True, probability=True).fit(*blobs)
    out, err = capsys.readouterr()
    assert out == ""
    assert "Training columns" in err
    assert err.count("100%") == 2


def test_a_strategy_takes_names_or_objects():
    strategy = ecoc.ECOCStrategy("OVR", ecoc.create_decoder("llb"))
    assert strategy == ecoc.ECOCStrategy(ecoc.create_encoder("ovr"), "llb")
    margins = np.random.default_rng(0).normal(size=(9, 5))
    book = strategy.create_codebook(5)
    assert_array_equal(strategy.decode(margins, book), margins.argmax(axis=1))
    assert strategy.scores(margins, book).shape == (9, 5)


@pytest.mark.parametrize("probability", [False, True])
@pytest.mark.parametrize("kernel", [None, "rbf"])
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_a_cpp_program_gets_the_same_model(letter, layout, kernel, probability):
    X, y = letter.X_train[:1500], np.unique(letter.y_train[:1500], return_inverse=True)[1]
    if layout == "sparse":
        X = sp.csr_array(np.eye(16)[X.astype(int)].reshape(len(X), -1))
    theirs = ecoc._core.train_by_default(
        ecoc._core.TrainingSet(as_rows(X), y, 26), kernel is not None, probability
    )
    clf = ECOCClassifier(kernel=kernel, n_components=50, probability=probability, random_state=0)
    assert clf.fit(X, y)._fitted.model.to_bytes() == theirs.to_bytes()
    assert (theirs.encoder, theirs.decoder) == (clf.encoder_.name, clf.decoder_.name)
