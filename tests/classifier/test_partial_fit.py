import copy
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier

import ecoc
from ecoc import ECOCClassifier
from ecoc._training.chunks import Chunk
from real_data import banking77
from reference_online import diagonal_hessian, whole_hessian

GOLDEN = Path(__file__).parents[1] / "golden"
LOSSES = ["squared_hinge", "hinge", "logistic"]
new_classifier = partial(ECOCClassifier, random_state=0)  # which orders a chunk's rows


def streamed(clf, X, y, order=None, step=200, **first):
    order = np.arange(len(y)) if order is None else order
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        clf.partial_fit(X[rows], y[rows], **(first if start == 0 else {}))
    return clf


def shuffled(y):
    return np.random.default_rng(0).permutation(len(y))


def words(n_rows=300, n_features=400, n_classes=4, seed=0):
    """Sparse rows in which each class has words of its own."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    own = 10 * y[:, None] + rng.integers(10, size=(n_rows, 2))
    columns = np.c_[own, rng.integers(n_features, size=(n_rows, 4))]
    places = np.arange(n_rows).repeat(6), columns.ravel()
    return sparse.csr_matrix((rng.uniform(0.3, 1, columns.size), places), (n_rows, n_features)), y


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_row_takes_the_step_of_the_definition(blobs, loss, is_sparse):
    X, y = words(60, n_classes=2) if is_sparse else (blobs[0][:60], blobs[1][:60] % 2)
    dense = X.toarray() if is_sparse else X
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    # The first two rows come together, in an order that is drawn at random.
    first = [np.argmin(y), np.argmax(y)]
    rest = np.delete(np.arange(len(y)), first)
    clf = new_classifier("ovr", loss=loss, C=0.7)
    for rows in (first, *rest[:, None]):
        clf.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    reference = diagonal_hessian if is_sparse else whole_hessian
    errors = [
        reference(dense[order], 1 - 2 * y[order], 0.7 * weights[order], loss)
        - np.r_[clf.intercept_, clf.coef_[0]]
        for order in (np.r_[first, rest], np.r_[first[::-1], rest])
    ]
    assert np.abs(errors).max(axis=1).min() < 1e-5


@pytest.fixture(scope="module")
def letter_accuracy(letter):
    return new_classifier().fit(*letter[:2]).score(*letter[2:])


def test_one_pass_comes_near_fit(letter, letter_accuracy, optdigits):
    assert streamed(new_classifier(), *letter[:2]).score(*letter[2:]) > letter_accuracy - 0.01
    whole = new_classifier().fit(*optdigits[:2]).score(*optdigits[2:])
    assert streamed(new_classifier(), *optdigits[:2]).score(*optdigits[2:]) > whole - 0.01


def test_one_pass_over_sparse_rows_comes_near_fit():
    X, y, *test = banking77()
    whole = new_classifier().fit(X, y).score(*test)
    assert streamed(new_classifier(), X, y, shuffled(y)).score(*test) > whole - 0.02
    in_turn = np.argsort(y, kind="stable")
    assert streamed(new_classifier(), X, y, in_turn).score(*test) > whole - 0.05


def test_classes_may_come_one_after_another(letter, letter_accuracy):
    X, y, *test = letter
    clf = streamed(new_classifier(), X, y, np.argsort(y, kind="stable")[::-1])
    assert_array_equal(clf.classes_, np.unique(y))
    assert clf.codebook_ == ecoc.create_encoder("ovo").create_codebook(26)
    assert clf.score(*test) > letter_accuracy - 0.02


@pytest.mark.parametrize("standardize", [False, True])
def test_a_new_class_leaves_other_columns_alone(letter, letter_accuracy, standardize):
    X, y, X_test, y_test = letter
    late, is_late = np.unique(y)[7], y == np.unique(y)[7]
    clf = new_classifier(standardize=standardize).fit(X[~is_late], y[~is_late])
    before = np.c_[clf.intercept_, clf.coef_]
    streamed(clf, X[is_late], y[is_late])
    after = np.c_[clf.intercept_, clf.coef_][np.asarray(clf.codebook_)[7] == 0]
    assert_allclose(after, before, rtol=0, atol=1e-12 * standardize)
    assert clf.score(X_test, y_test) > letter_accuracy - 0.01
    assert np.mean(clf.predict(X_test[y_test == late]) == late) > 0.5


@pytest.mark.parametrize("is_sparse", [False, True])
def test_one_vs_rest_grows_from_one_class(optdigits, is_sparse):
    X, y, *test = (*words(), *words(seed=1)) if is_sparse else optdigits
    order = np.argsort((y + 2) % 4 + y // 4 * 4, kind="stable")
    clf = streamed(new_classifier("ovr"), X, y, order, step=50)
    slack = 0.03 if is_sparse else 0.02  # the sparse test rows are only 300
    assert clf.score(*test) > new_classifier("ovr").fit(X, y).score(*test) - slack


def test_a_lone_class_is_predicted(blobs):
    X, y = blobs
    clf = new_classifier().partial_fit(X[y == 2], ["b"] * 60)
    assert clf.classes_.tolist() == ["b"]
    assert set(pickle.loads(pickle.dumps(clf)).predict(X)) == {"b"}
    with pytest.raises(ValueError, match="seen only one"):
        clf.to_predictor()
    clf.partial_fit(X[y == 0], ["ant"] * 60)
    assert np.mean(clf.predict(X[y == 0]) == "ant") > 0.7 < np.mean(clf.predict(X[y == 2]) == "b")


@pytest.mark.parametrize("encoder", ["ovo", "random_dense", "random_sparse", "hadamard", "bch"])
def test_listed_classes_serve_any_code(optdigits, encoder):
    X, y, *test = optdigits
    clf = new_classifier(encoder)
    clf.partial_fit(X[y < 3], y[y < 3], classes=np.arange(10))
    assert clf.score(X[y < 3], y[y < 3]) > 0.95
    whole = clone(clf).fit(X, y)
    assert clf.codebook_ == whole.codebook_
    assert streamed(clf, X[y >= 3], y[y >= 3]).score(*test) > whole.score(*test) - 0.025


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"encoder": "discriminant"},
        {"standardize": True, "fit_intercept": False},
        {"loss": "logistic"},
        {"kernel": "rbf", "n_components": 100},
        {"kernel": "learned", "n_components": 30, "n_projections": 12},
    ],
    ids=str,
)
def test_it_goes_on_from_fit(optdigits, parameters):
    X, y, *test = optdigits
    clf = new_classifier(**parameters).fit(X[:1500], y[:1500])
    fitted, kernel = clf.score(*test), clf._fitted.model.kernel
    idle = copy.copy(clf).partial_fit(X[:1], y[:1], sample_weight=[1e-12])
    assert_allclose(idle.binary_outputs(X[:50]), clf.binary_outputs(X[:50]), atol=1e-6)
    assert streamed(clf, X[1500:], y[1500:]).score(*test) > fitted - 0.01
    assert not np.allclose(idle.coef_, clf.coef_)
    if kernel:
        assert_array_equal(clf._fitted.model.kernel[2], kernel[2])


@pytest.mark.parametrize("standardize", [False, True])
def test_hashed_features_are_taken_in_as_they_occur(standardize):
    (X, y), test = words(), words(seed=1)
    places = np.random.default_rng(0).choice(10**8, X.shape[1], replace=False)

    def hashed(X):
        return sparse.csr_matrix((X.data, places[X.indices], X.indptr), (X.shape[0], 10**8))

    wide, narrow = (new_classifier(standardize=standardize) for _ in "ab")
    streamed(wide, hashed(X), y, step=20)
    streamed(narrow, X, y, step=20)
    assert_allclose(wide.binary_outputs(hashed(test[0])), narrow.binary_outputs(test[0]), atol=1e-4)
    assert narrow.score(*test) > clone(narrow).fit(X, y).score(*test) - 0.06
    assert len(pickle.dumps(wide)) < 100_000


def test_pruned_weights_go_on_and_are_pruned_again():
    X, y = words(900, 5000, 30)
    clf = new_classifier(prune=0.05).fit(X[y > 0], y[y > 0]).partial_fit(X[y == 0], y[y == 0])
    assert np.abs(clf._fitted.model.sparse_coef[0]).min() >= 0.05
    assert clf.score(X, y) > 0.97


def test_a_large_model_is_pruned_as_fit_would():
    X, y = words(900, 60_000, 40)
    clf, whole = (new_classifier(prune=p).partial_fit(X, y) for p in ("auto", 0))
    assert clf.to_predictor().n_bytes < whole.to_predictor().n_bytes / 5
    assert np.mean(clf.predict(X) == whole.predict(X)) > 0.99


def test_going_on_again_and_again_wears_no_weights_away():
    X, y = words(900, 60_000, 40)
    clf = new_classifier(C=0.1).fit(X, y)
    n_kept = np.count_nonzero(clf.coef_)
    for _ in range(4):
        clf = clf.with_decoder("auto").partial_fit(X[:1], y[:1], sample_weight=[1e-9])
    assert 0.99 * n_kept < np.count_nonzero(clf.coef_) <= n_kept


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_standardising_outgrows_an_odd_first_chunk(letter, fit_intercept):
    X, y, X_test, y_test = letter
    scales = 10.0 ** np.linspace(-8, 8, 16)
    X, X_test = (X + 1000) * scales, (X_test + 1000) * scales
    clf = new_classifier(standardize=True, fit_intercept=fit_intercept)
    whole = clone(clf).fit(X, y).score(X_test, y_test)
    odd = X[0] + np.random.default_rng(0).normal(size=(4, 16)) * scales * np.tile([0, 1e-4], 8)
    streamed(clf.partial_fit(odd, y[:4]), X, y)
    assert clf.score(X_test, y_test) > whole - 0.015
    assert_allclose(clf._fitted.model.scaling[1], X.std(axis=0), rtol=0.25)


def test_raw_features_of_any_scale_stay_stable(optdigits):
    X, y, X_test, y_test = optdigits
    stamps = 1.7e9 + 1e5 * np.random.default_rng(0).random(len(y) + len(y_test))
    clf = streamed(new_classifier(), np.c_[X, stamps[: len(y)]], y)
    assert clf.score(np.c_[X_test, stamps[len(y) :]], y_test) > 0.95
    assert clf.to_predictor("int8").predict(np.c_[X_test, stamps[len(y) :]]).shape == y_test.shape


def test_wide_dense_rows_keep_only_a_diagonal():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 5
    X = 5 + 0.15 * rng.normal(size=(5, 1100))[y] + rng.normal(size=(600, 1100))
    clf = streamed(new_classifier(), X[:500], y[:500], step=50)
    assert clf.score(X[500:], y[500:]) > 0.9
    assert len(pickle.dumps(clf)) < 1_200_000


def test_a_table_stays_as_first_learned():
    rng = np.random.default_rng(0)
    colour, size = rng.choice(["red", "blue"], 300), rng.normal(size=300)
    y = np.where(colour == "red", "r", np.where(size > 0, "big", "small"))
    frame = pd.DataFrame({"colour": colour, "size": size})
    frame.loc[[5, 250], "size"] = np.nan
    frame.loc[260, "colour"] = "green"
    clf = new_classifier(missing="impute", standardize=True)
    clf.partial_fit(frame[:30], y[:30]).partial_fit(frame[30:], y[30:])
    assert clf.input_names_.tolist() == ["size", "colour=blue", "colour=red"]
    assert np.mean(pickle.loads(pickle.dumps(clf)).to_predictor().predict(frame) == y) > 0.95


def test_weights(blobs):
    X, y = blobs
    new = new_classifier()
    by_class = clone(new).set_params(class_weight={1: 4, 9: 2}).partial_fit(X, y)
    by_row = clone(new).partial_fit(X, y, sample_weight=np.where(y == 1, 4, 1))
    assert_array_equal(by_class.coef_, by_row.coef_)
    assert np.sum(by_row.predict(X) == 1) > np.sum(clone(new).partial_fit(X, y).predict(X) == 1)
    without = clone(new).partial_fit(X, y, sample_weight=y != 2)
    assert without.classes_.tolist() == [0, 1, 3]
    assert_array_equal(without.coef_, clone(new).partial_fit(X[y != 2], y[y != 2]).coef_)


@pytest.mark.filterwarnings("ignore:the kernel is fitted for good")
@pytest.mark.parametrize("kind", ["dense", "sparse", "kernel"])
def test_threads_and_pickles_change_no_bit(blobs, kind):
    X, y = words(900, 3000, 140) if kind == "sparse" else blobs
    order = np.r_[np.flatnonzero(y > 0), np.flatnonzero(y == 0)]
    kernel = "rbf" if kind == "kernel" else None
    plain = new_classifier(standardize=True, kernel=kernel)
    other = clone(plain).set_params(n_jobs=3)
    for rows in np.array_split(order, 5):
        plain.partial_fit(X[rows], y[rows])
        other = pickle.loads(pickle.dumps(other.partial_fit(X[rows], y[rows])))
    assert plain._fitted.model.to_bytes() == other._fitted.model.to_bytes()


def test_a_kernel_that_begins_with_few_rows_warns(blobs):
    X, y = blobs
    with pytest.warns(UserWarning, match="first chunk, which has only 1 row,"):
        new_classifier(kernel="rbf").partial_fit(X[:1], y[:1])


def test_the_state_is_bounded_and_no_part_of_a_predictor(blobs):
    X, y = blobs
    clf = new_classifier().partial_fit(X, y)
    size = len(pickle.dumps(clf))
    for _ in range(20):
        clf.partial_fit(X, y)
    assert len(pickle.dumps(clf)) == size
    fitted = clone(clf).fit(X, y)
    assert len(pickle.dumps(clf.to_predictor())) <= len(pickle.dumps(fitted.to_predictor()))


def test_fit_begins_again_and_decoders_can_be_changed(blobs):
    X, y = blobs
    clf = new_classifier().partial_fit(X[:100], y[:100] + 5)
    assert clf.with_decoder("probabilistic", X[100:], y[100:] + 5).score(X, y + 5) > 0.7
    assert clf.with_decoder("hd").partial_fit(X, y + 5).decoder_.name == "hd"
    assert_array_equal(clf.fit(X, y).coef_, new_classifier().fit(X, y).coef_)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_bytes": 1000}, "max_bytes"),
        ({"class_weight": "balanced"}, "class_weight"),
        ({"decoder": "learned"}, "decoder='learned'"),
        ({"encoder": "discriminant"}, 'encoder "discriminant"'),
        ({"kernel": "rbf", "prune": 0.1}, "prune"),
        ({"C": 0}, "C must"),
    ],
)
def test_settings_are_refused_by_name(blobs, parameters, message):
    clf = new_classifier(**parameters)
    with pytest.raises(ValueError, match=message):
        clf.partial_fit(*blobs)
    assert not hasattr(clf, "n_features_in_")


@pytest.mark.parametrize("parameters", [{"probability": True}, {"estimator": RidgeClassifier()}])
def test_some_settings_have_no_partial_fit(parameters):
    with pytest.raises(AttributeError) as raised:
        new_classifier(**parameters).partial_fit  # noqa: B018
    assert next(iter(parameters)) in str(raised.value.__cause__)


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
def test_a_failed_call_changes_nothing(blobs, begin):
    X, y = blobs
    clf = getattr(new_classifier("random_dense"), begin)(X, y)
    before = pickle.dumps(clf)
    for rows, labels, message in [
        (X, y + 1, "4 is a new class, and the code 'random_dense' can't grow"),
        (X, y.astype(str), "all be text or all be numbers"),
        (X[:, :4], y, "expecting 5 features"),
        (np.r_[X[:-1], X[-1:] * np.nan], y, "row 239 contains NaN"),
        (X * 1e20, y, "standardize"),
        (X * 1e200, y, "vary by more than"),
    ]:
        with pytest.raises(ValueError, match=message):
            clf.partial_fit(rows, labels)
        assert pickle.dumps(clf) == before
    for name, value in [("encoder", "ovr"), ("standardize", True), ("kernel", "rbf")]:
        with pytest.raises(ValueError, match=f"learned with {name}="):
            copy.copy(clf).set_params(**{name: value}).partial_fit(X, y)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_an_interrupted_step_changes_nothing(blobs, is_sparse):
    X, y = words() if is_sparse else blobs
    trainer = new_classifier().partial_fit(X, y)._learned.trainer
    before = trainer.to_bytes()

    def interrupt(done, total):
        raise KeyboardInterrupt

    chunk = ecoc._core.TrainingSet(ecoc._runtime.rows.as_rows(X), 3 - y, 4)
    with pytest.raises(KeyboardInterrupt):
        trainer.learned(chunk, 2, interrupt)
    assert trainer.learned(chunk, 2, None).to_bytes() != trainer.to_bytes() == before


def test_it_goes_on_from_a_fit_over_chunks(optdigits):
    X, y, *test = optdigits
    old = np.flatnonzero(y < 9)
    chunks = [Chunk(X[rows], y[rows], None) for rows in np.array_split(old, 3)]
    clf = new_classifier()._fit_chunks(chunks, np.arange(9))
    assert_allclose(clf._fitted.moments.weights, np.bincount(y[old]))
    assert clf.partial_fit(X[y == 9], y[y == 9]).score(*test) > 0.96


def test_pairs_grow_only_so_far():
    X = np.arange(1002.0)[:, None]
    clf = new_classifier().partial_fit(X[:4], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="can grow to 500 classes"):
        clf.partial_fit(X, np.arange(1002) // 2)


def test_an_old_pickle_says_why_it_cannot_go_on():
    stored = pickle.loads((GOLDEN / "classifier_v2.pkl").read_bytes())
    clf = stored["clf"].set_params(estimator=None)
    with pytest.raises(ValueError, match="older release"):
        clf.partial_fit(stored["X"], stored["y"])


def test_version_4_pickles_still_open_and_go_on():
    stored = pickle.loads((GOLDEN / "classifiers_v4.pkl").read_bytes())
    assert len(stored) == 4
    for clf, X, y, scores in stored:
        assert_allclose(clf.decision_function(X), scores, atol=1e-8)
        late = y == y.max()
        assert y.max() not in clf.classes_
        assert clf.partial_fit(X[late], y[late]).score(X, y) > 0.9
