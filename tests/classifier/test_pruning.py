"""Pruned weights and the mined solver, against dense NumPy products and the exact solver."""

import inspect
import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils import estimator_html_repr

import ecoc
from documents import documents
from ecoc import _core
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import as_rows
from ecoc._runtime.weights import sparse_coef
from ecoc._training.learners import LearnerSpec
from ecoc._training.machine import Machine

ECOCClassifier = partial(ecoc.ECOCClassifier, random_state=0)


def n_stored(clf):
    return len(clf._fitted.model.sparse_coef[0])


@pytest.fixture(scope="module")
def rows():
    return documents(120, 6)


@pytest.fixture(scope="module")
def exact(rows):
    return ECOCClassifier().fit(*rows)


@pytest.fixture(scope="module")
def pruned(rows):
    return ECOCClassifier(prune=0.05).fit(*rows)


def test_a_threshold_drops_just_the_smaller_weights(exact, pruned):
    assert exact._fitted.model.sparse_coef is None
    assert type(pruned.coef_) is np.ndarray
    assert_array_equal(pruned.coef_, np.where(abs(exact.coef_) >= 0.05, exact.coef_, 0))
    assert_array_equal(pruned.intercept_, exact.intercept_)
    assert n_stored(pruned) == np.count_nonzero(pruned.coef_)
    assert pruned.to_predictor().n_bytes < exact.to_predictor().n_bytes / 5


@pytest.mark.parametrize(
    ("dtype", "error"), [("float64", 1e-12), ("float32", 1e-5), ("int8", 0.02)]
)
def test_every_route_gives_the_product(pruned, rows, dtype, error, tmp_path):
    X = rows[0][::7]
    expected = X @ pruned.coef_.T + pruned.intercept_
    predictor = pruned.to_predictor(dtype)
    predictor.save(tmp_path / "model")
    scores = predictor.decision_function(X)
    assert_allclose(scores, expected, atol=error)
    assert_allclose(predictor.decision_function(np.asfortranarray(X.toarray())), scores, atol=1e-5)
    assert predictor.predict_one(X[3].toarray()[0]) == scores[3].argmax()
    assert_array_equal(predictor.predict_top_k(X, 5), np.argsort(-scores, kind="stable")[:, :5])
    for copy in (
        ecoc.load(tmp_path / "model", n_jobs=2),
        ecoc.load(tmp_path / "model", mmap=True),
        pickle.loads(pickle.dumps(predictor)),
    ):
        assert_array_equal(copy.decision_function(X), scores)
    assert_array_equal(predictor.decision_function(X[5]), scores[5:6])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([9, 40, 300, 70_000]), st.integers(1, 200))
def test_any_sparse_weights_give_the_product(seed, n_outputs, n_inputs):
    rng = np.random.default_rng(seed)
    n_inputs = min(n_inputs, 12) if n_outputs > 1000 else n_inputs
    shares = rng.random(n_inputs) ** 8  # a few inputs have long lists
    sizes = 10.0 ** rng.integers(-3, 4, n_inputs)
    coef = rng.normal(size=(n_outputs, n_inputs)) * (rng.random((n_outputs, n_inputs)) < shares)
    bias, stored = rng.normal(size=n_outputs), sparse.csr_matrix(coef / sizes)
    places = np.arange(n_outputs + 1)
    term = _core.Term.sparse("identity", places, places[:-1], np.ones(n_outputs), ())
    model = _core.Model.sparse_linear(
        (stored.data, stored.indices, stored.indptr),
        *(n_inputs, bias, _core.Plan(n_outputs, np.zeros(n_outputs), [term])),
    )
    X = rng.normal(size=(3, n_inputs)) * (rng.random((3, n_inputs)) < 0.7)
    for dtype in ("float64", "float32", "int8")[: 3 if model.sparse_coef else 2]:
        narrow = _core.Model.from_buffer(model.compile(dtype).to_bytes())
        weights = sparse_coef(narrow).toarray() if narrow.sparse_coef else narrow.coef
        assert (abs(weights * sizes - coef) <= abs(coef).max(axis=0) / 250).all()
        found = Predictor(narrow).decision_function(sparse.csr_matrix(X * sizes))
        assert_allclose(found, (X * sizes) @ weights.T + bias, atol=1e-4)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e38])
def test_a_bad_value_is_refused_even_where_no_weight_reads_it(pruned, rows, value):
    X = rows[0][:3].toarray()
    X[2, np.flatnonzero(~pruned.coef_.any(axis=0))[0]] = value
    for given_rows in (X, sparse.csr_matrix(X)):
        with pytest.raises(ValueError, match="row 2 contains NaN"):
            pruned.to_predictor().predict(given_rows)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_auto_prunes_a_large_model_on_any_scale(scale):
    (X, y), (X_test, y_test) = (documents(100, 5, 21_000, seed) for seed in (1, 2))
    X, X_test = X * scale, X_test * scale
    options = {"C": 1 / scale**2, "fit_intercept": False, "tol": 0.01}
    auto, whole = (ECOCClassifier(prune=prune, **options).fit(X, y) for prune in ("auto", 0))
    assert whole._fitted.model.sparse_coef is None
    assert n_stored(auto) < 0.75 * np.count_nonzero(whole.coef_)
    assert auto.score(X_test, y_test) > whole.score(X_test, y_test) - 0.01


@pytest.mark.parametrize(
    "options",
    [
        {"standardize": True, "C": 0.01},
        {"encoder": "ovo"},
        {"encoder": "random_dense"},
        {"solver": "liblinear"},
        {"probability": True},
        {"warm_start": True},
    ],
)
def test_a_tiny_threshold_changes_nothing(options):
    X, y = documents(12, 8, 500)
    whole, thin = (
        ECOCClassifier(prune=prune, **options).fit(X, y).fit(X, y) for prune in (0, 1e-9)
    )
    assert_allclose(thin.decision_function(X), whole.decision_function(X), atol=1e-3)
    assert thin.explain(X[0]).label == whole.explain(X[0]).label


def test_features_that_never_occur_stay_in_coef(rows, pruned):
    X, y = rows
    wide = sparse.csr_matrix((X.data, X.indices * 30, X.indptr), (len(y), 90_000))
    clf = pickle.loads(pickle.dumps(ECOCClassifier(prune=0.05).fit(wide, y)))
    assert_allclose(clf.coef_[:, ::30], pruned.coef_, atol=0.051)
    assert_allclose(clf.decision_function(wide), wide @ clf.coef_.T + clf.intercept_, atol=1e-12)


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge", "logistic"])
def test_mining_comes_near_the_optimum(rows, loss):
    X, y = rows
    X_test, y_test = documents(120, 6, seed=1)
    joint, mined = (
        ECOCClassifier(solver=solver, loss=loss, C=3).fit(X, y) for solver in ("joint", "mined")
    )
    assert not np.array_equal(mined.coef_, joint.coef_)
    assert mined.score(X_test, y_test) > joint.score(X_test, y_test) - 0.02
    if loss == "squared_hinge":
        sides = np.where(y[:, None] == np.arange(120), 1, -1)

        def objective(clf):
            slack = np.maximum(0, 1 - sides * (X @ clf.coef_.T + clf.intercept_))
            return (np.sum(clf.coef_**2) + np.sum(clf.intercept_**2)) / 2 + 3 * np.sum(slack**2)

        assert objective(mined) < 1.1 * objective(joint)


def test_mining_gives_the_same_bits_on_any_threads_and_for_either_sign(rows):
    one, three = (ECOCClassifier(solver="mined", n_jobs=n).fit(*rows) for n in (1, 3))
    assert_array_equal(one.coef_, three.coef_)
    negated = ECOCClassifier(-one.codebook_.matrix, "llb", solver="mined").fit(*rows)
    assert_array_equal(negated.coef_, -one.coef_)


def test_mining_honours_weights(rows):
    X, y = rows
    counts = np.random.default_rng(0).integers(1, 4, len(y))
    mined, joint, unweighted = (
        ECOCClassifier(solver=solver).fit(X, y, weights).coef_
        for solver, weights in (("mined", counts), ("joint", counts), ("joint", None))
    )
    assert np.linalg.norm(mined - joint) < np.linalg.norm(unweighted - joint) / 2


@pytest.mark.parametrize("is_dense", [False, True])
def test_columns_with_nothing_to_skip_are_trained_exactly(is_dense):
    X, y = documents(5, 10, 20 if is_dense else 500)
    joint, mined = (ECOCClassifier(solver=solver).fit(X, y) for solver in ("joint", "mined"))
    assert_array_equal(mined.coef_, joint.coef_)


def test_forty_thousand_classes_need_no_matrix(tmp_path):
    n_classes = 40_000
    X, y = sparse.identity(n_classes, format="csr"), np.arange(n_classes)
    X = sparse.vstack([X, X], format="csr")
    clf = ECOCClassifier().fit(X, np.tile(y, 2))
    assert clf.encoder_.name == "ovr"
    assert sparse.issparse(clf.coef_)
    assert clf.explain(X[7]).label == 7
    clf.to_predictor().save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 100 * n_classes
    assert_array_equal(ecoc.load(tmp_path / "model").predict(X[-50:]), y[-50:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prune": -1}, "prune must be"),
        ({"prune": np.nan}, "prune must be"),
        ({"prune": True}, "prune must be"),
        ({"prune": "all"}, "prune must be"),
        ({"prune": 0.1, "kernel": "rbf"}, "kernel's weights can't be pruned"),
        ({"solver": "mined", "fit_intercept": False}, "needs fit_intercept"),
    ],
)
def test_misuse_is_refused(rows, options, message):
    with pytest.raises(ValueError, match=message):
        ECOCClassifier(**options).fit(*rows)


def test_a_decoder_that_needs_every_entry_keeps_a_short_code():
    data = _core.TrainingSet(as_rows(sparse.identity(20_000, format="csr")), range(20_000), 20_000)
    for name, encoder in (("llb", "ovr"), ("loss_weighted", "ovr"), ("learned", "similarity")):
        machine = Machine(None, ecoc.create_decoder(name), LearnerSpec(prune="auto"))
        assert machine.encoder_for(data).name == encoder


def test_a_notebook_does_not_write_the_weights_out(rows):
    clf = ECOCClassifier(prune=0.05).fit(*rows)
    assert "intercept_" in dict(inspect.getmembers(clf))
    assert "ECOCClassifier" in estimator_html_repr(clf)
    assert "pruned_coef" not in vars(clf._fitted)
    assert clf.coef_.shape == (120, 3000)


def test_only_a_pruned_coef_is_left_unlisted(rows):
    assert "coef_" in dir(ECOCClassifier(prune=0).fit(*rows))


def test_dropping_every_weight_gets_a_warning(rows):
    with pytest.warns(UserWarning, match="left no weight"):
        ECOCClassifier(prune=100).fit(*rows)
