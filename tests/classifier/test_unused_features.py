"""Wide sparse rows: the model reads only the features that occur."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import ecoc
from ecoc import ECOCClassifier
from ecoc import shogun as sg
from exported import assert_agrees, every_route

WIDTH = 70_000


def narrow_and_wide(seed=0, n_used=400, width=WIDTH):
    """The same rows twice: with every feature in use, and spread out among `width`."""
    rng = np.random.default_rng(seed)
    y = np.arange(200) % 4
    is_filled = rng.random((200, n_used)) < np.where(
        np.arange(n_used) % 4 == y[:, None], 0.06, 0.01
    )
    is_filled[np.arange(n_used) % 200, np.arange(n_used)] = True
    narrow = sp.csr_array(is_filled * rng.uniform(0.2, 1, is_filled.shape))
    places = np.sort(rng.choice(min(width, WIDTH), n_used, replace=False)) * (width // WIDTH)
    wide = sp.csr_array((narrow.data, places[narrow.indices], narrow.indptr), (200, width))
    return narrow, wide, places, y


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"standardize": True},
        {"probability": True},
        {"encoder": "similarity"},
        {"solver": "liblinear"},
    ],
    ids=str,
)
def test_unused_features_change_nothing(settings):
    narrow, wide, places, y = narrow_and_wide()
    expected = ECOCClassifier(random_state=0, **settings).fit(narrow, y)
    clf = pickle.loads(pickle.dumps(ECOCClassifier(random_state=0, **settings).fit(wide, y)))
    assert_array_equal(clf.decision_function(wide), expected.decision_function(narrow))
    assert_array_equal(clf.coef_[:, places], expected.coef_)
    assert clf.coef_.shape[1] == clf.n_features_in_ == WIDTH
    assert np.count_nonzero(clf.coef_) == np.count_nonzero(expected.coef_)
    fresh = ECOCClassifier(random_state=0, **settings, decoder="probabilistic").fit(wide, y)
    changed = clf.with_decoder("probabilistic", wide, y)
    assert_array_equal(changed.decision_function(wide), fresh.decision_function(wide))


@given(
    st.integers(0, 999),
    st.sampled_from([1, 3, 400]),
    st.sampled_from(["float64", "float32", "int8"]),
)
def test_any_row_gives_the_margins_of_numpy(seed, n_used, dtype):
    _, wide, places, y = narrow_and_wide(seed, n_used)
    clf = ECOCClassifier("ovr").fit(wide, y)
    rng = np.random.default_rng(seed)
    # Unsorted, repeated, unseen, and sometimes more of them than the model has features.
    lengths = rng.choice([0, 2, 30], 20)
    pool = np.r_[places, 0, WIDTH - 1, rng.integers(WIDTH, size=n_used)]
    entries = rng.random(lengths.sum()) / 30, rng.choice(pool, lengths.sum())
    X = sp.csr_array((*entries, np.r_[0, np.cumsum(lengths)]), (20, WIDTH))
    predictor, dense = clf.to_predictor(dtype), X.toarray()
    expected = dense @ clf.coef_.T + clf.intercept_
    for rows in (X, dense, np.asfortranarray(dense)):
        assert_allclose(
            predictor.decision_function(rows), expected, atol=0.05 if dtype == "int8" else 1e-5
        )
    assert predictor.predict_one(dense[0]) == predictor.predict(dense[:1])[0]


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_nan_in_an_unused_feature_is_still_refused(layout, dtype):
    _, wide, places, y = narrow_and_wide()
    X = wide[:20].toarray()
    X[18, np.setdiff1d(np.arange(WIDTH), places)[5]] = np.nan
    with pytest.raises(ValueError, match="row 18 "):
        ECOCClassifier().fit(wide, y).to_predictor(dtype).predict(layout(X))


def test_a_billion_features_make_a_small_model(tmp_path):
    narrow, wide, _, y = narrow_and_wide(width=10**9)
    clf = ECOCClassifier().fit(wide, y)
    clf.to_predictor().save(tmp_path / "model")
    assert max((tmp_path / "model").stat().st_size, len(pickle.dumps(clf)) // 100) < 20_000
    assert_array_equal(
        ecoc.load(tmp_path / "model").predict(wide), ECOCClassifier().fit(narrow, y).predict(narrow)
    )


def test_a_warm_start_follows_the_features_that_both_fits_have():
    _, wide, _, y = narrow_and_wide()
    extra = sp.csr_array(([1e-6], ([0], [0])), wide.shape)
    cold = ECOCClassifier(loss="logistic", solver="liblinear").fit(wide, y)
    warm = ECOCClassifier(loss="logistic", solver="liblinear", warm_start=True, tol=1e-8).fit(
        wide + extra, y
    )
    assert warm._fitted.model.n_kept_features == 401
    assert warm.set_params(tol=1e-4).fit(wide, y).n_iter_ == 1 < cold.n_iter_


@every_route
def test_exports_read_the_same_features(answers_of, tmp_path):
    _, wide, _, y = narrow_and_wide()
    clf = ECOCClassifier().fit(wide, y)
    X = wide[:30].toarray() + 0.01
    predictors = [clf.to_predictor(dtype) for dtype in ("float32", "float64", "int8")]
    for predictor, answers in zip(predictors, answers_of(tmp_path, predictors, X), strict=True):
        assert_agrees(predictor, X, answers)


def test_shoguns_weights_have_every_feature():
    _, wide, _, y = narrow_and_wide()
    machine = sg.LinearMulticlassMachine(
        sg.MulticlassOneVsRestStrategy(),
        sg.SparseRealFeatures(wide.T),
        sg.JointLinear(),
        sg.MulticlassLabels(y),
    )
    machine.train()
    assert_allclose(
        wide @ machine.get_machine(2).get_w(),
        machine.get_submachine_outputs(2).get_values(),
        atol=1e-12,
    )
