"""Each fast path against NumPy. CI runs this file with each instruction set."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from column_problems import one_vs_one
from ecoc import Predictor, _core
from numpy_model import MAPS, NumpyModel

TOLERANCE = {"float32": 2e-4, "float64": 1e-11}
seeds = st.integers(0, 2**32 - 1)
dtypes = st.sampled_from(["float32", "float64"])


def assert_same_bits_alone(predictor, X):
    scores, labels = predictor.decision_function(X), predictor.predict(X)
    assert_array_equal(labels, scores.argmax(axis=1))
    for row, x in enumerate(X):
        assert_array_equal(predictor.decision_function(x[None])[0], scores[row])
        assert predictor.predict_one(x) == labels[row]


@settings(max_examples=150)
@given(
    seeds,
    dtypes,
    st.sampled_from([1, 3, 8, 16, 17, 50, 129, 300]),
    st.sampled_from([1, 2, 7, 8, 13, 64, 70, 140]),
    st.sampled_from([2, 3, 8, 9, 26, 70]),
    st.lists(st.sampled_from(sorted(set(MAPS) - {"sign"})), min_size=1, max_size=2),
    st.sampled_from([0.05, 1.0]),
)
def test_scores_match_numpy_in_any_batch(seed, dtype, d, L, K, maps, density):
    rng = np.random.default_rng(seed)
    reference = NumpyModel.random(rng, d, L, K, maps, density)
    X = (rng.normal(size=(37, d)) * (rng.random((37, d)) < 0.6)).astype(dtype)
    predictor = Predictor(reference.native().compile(dtype))
    expected = reference.scores(X)
    slack = TOLERANCE[dtype] * np.abs(expected).max()
    assert_allclose(predictor.decision_function(X), expected, atol=slack)
    assert_allclose(predictor.decision_function(scipy.sparse.csr_array(X)), expected, atol=slack)
    assert_same_bits_alone(predictor, X)


@settings(max_examples=60)
@given(seeds, dtypes, st.integers(2, 30), st.sampled_from(["ovo", "ovr", "dense"]), st.booleans())
def test_votes_match_numpy(seed, dtype, K, shape, break_ties):
    rng = np.random.default_rng(seed)
    code = {
        "ovo": one_vs_one(K, float),
        "ovr": 2 * np.eye(K) - 1,
        "dense": rng.choice([-1.0, 1.0], (K, 70)),
    }[shape]
    # Eighths add up exactly, so margins of exactly zero are tested and none is a near-tie.
    coef, bias = rng.integers(-3, 4, (code.shape[1], 5)) / 8, np.zeros(code.shape[1])
    reference = NumpyModel.voting(coef, bias, code, break_ties)
    X = rng.integers(-2, 3, (40, 5)).astype(dtype)
    predictor = Predictor(reference.native().compile(dtype))
    assert_allclose(predictor.decision_function(X), reference.scores(X), atol=TOLERANCE[dtype])
    assert_same_bits_alone(predictor, X)


@given(seeds, dtypes, st.integers(3, 30), st.sampled_from(["relu", "squared_relu", "softplus"]))
def test_losses_on_one_vs_one_match_numpy(seed, dtype, K, name):
    rng, code = np.random.default_rng(seed), one_vs_one(K, float)
    ones = np.ones(code.shape[1])
    terms = [(name, -1.0 * (code == side), -side * ones, ones) for side in (1, -1)]
    reference = NumpyModel(
        rng.normal(size=(len(ones), 3)), rng.normal(size=len(ones)), np.zeros(K), terms
    )
    X = rng.normal(size=(20, 3)).astype(dtype)
    predictor = Predictor(reference.native().compile(dtype))
    assert_allclose(predictor.decision_function(X), reference.scores(X), *[TOLERANCE[dtype]] * 2)
    assert_same_bits_alone(predictor, X)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("break_ties", [False, True])
@pytest.mark.parametrize("kind", ["ranked", "cyclic", "cancelling"])
def test_skipping_learners_changes_no_label(dtype, break_ties, kind):
    rng = np.random.default_rng(0)
    K, d = 90, 140
    code = rng.permutation(one_vs_one(K, float), axis=1) * rng.choice([-1, 1], K * (K - 1) // 2)
    coef = rng.normal(size=(code.shape[1], d))
    X = rng.normal(size=(60, d))
    if kind == "ranked":
        coef += 3 * code.T @ rng.normal(size=(K, d))
    if kind == "cancelling":  # every margin is zero but for rounding
        coef[:, 70:], X[:, 70:] = -coef[:, :70], X[:, :70]
    reference = NumpyModel.voting(coef, np.zeros(len(coef)), code, break_ties)
    predictor = Predictor(reference.native().compile(dtype))
    before = _core.n_tournament_rows()
    labels, scores = predictor.predict(X), predictor.decision_function(X)
    assert_array_equal(labels, scores.argmax(axis=1))
    # It settles every row but those whose tied votes a later term must part.
    best_two = np.sort(MAPS["sign"](predictor._outputs(X)) @ code.T)[:, -2:]
    n_left = np.sum(best_two[:, 0] == best_two[:, 1]) if break_ties else 0
    assert _core.n_tournament_rows() - before == len(X) - n_left > 0
    X[7, 3] = np.nan
    with pytest.raises(ValueError, match="row 7 "):
        predictor.predict(X)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_linear_plan_is_folded_into_the_weights(dtype):
    rng = np.random.default_rng(0)
    reference, X = NumpyModel.random(rng, 20, 40, 5, ["identity"]), rng.normal(size=(37, 20))
    predictor = Predictor(reference.native().compile(dtype))
    assert predictor._model.coef.shape == (5, 20)
    assert_allclose(predictor.decision_function(X), reference.scores(X), atol=TOLERANCE[dtype])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "softplus"])
def test_transcendental_maps_are_accurate(dtype, name):
    z = np.linspace(-55, 55, 20001).astype(dtype)
    plan = _core.Plan(1, [0, 0], [_core.Term(name, [[1], [0]])])
    scores = Predictor(_core.Model.decoding_only(plan).compile(dtype)).decision_function(z[:, None])
    assert_allclose(scores[:, 0], MAPS[name](z.astype(float)), rtol=4 * np.finfo(dtype).eps)


@given(seeds, dtypes, st.sampled_from([1, 5, 40]), st.sampled_from([1, 9, 150]))
def test_rbf_map_matches_numpy(seed, dtype, d, m):
    rng = np.random.default_rng(seed)
    reference = NumpyModel.random(rng, m, 6, 4, ["identity"])
    offset, scale = rng.normal(size=d), rng.random(d) / np.sqrt(d)
    landmarks = rng.normal(size=(m, d)) / np.sqrt(d)
    X = rng.normal(size=(35, d)).astype(dtype)
    similarities = np.exp(-((((X - offset) * scale)[:, None] - landmarks) ** 2).sum(axis=2))
    predictor = Predictor(reference.native().with_kernel(offset, scale, landmarks).compile(dtype))
    for rows in (X, scipy.sparse.csr_array(X)):
        scores = predictor.decision_function(rows)
        assert_allclose(scores, reference.scores(similarities), atol=TOLERANCE[dtype])
    assert_same_bits_alone(predictor, X)


@given(seeds, dtypes, st.integers(2, 20))
def test_probabilities_costs_and_ranks_match_numpy(seed, dtype, K):
    rng = np.random.default_rng(seed)
    reference = NumpyModel.random(rng, 6, 9, K, ["relu"])
    model, X, costs = reference.native(), rng.normal(size=(20, 6)), rng.random((K, K))
    expected = scipy.special.softmax(0.7 * reference.scores(X), axis=1)

    plain = Predictor(model.with_decoding(model.plan, "", 0.7).compile(dtype))
    assert_allclose(plain.predict_proba(X), expected, atol=TOLERANCE[dtype])
    ranks = np.argsort(-plain.decision_function(X), axis=1, kind="stable")
    assert_array_equal(plain.predict_top_k(X, 2), ranks[:, :2])

    costly = Predictor(model.with_decoding(model.plan, "", 0.7, costs).compile(dtype))
    assert_allclose(costly.decision_function(X), -expected @ costs, atol=TOLERANCE[dtype])
    assert_same_bits_alone(costly, X)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_probabilities_agree_with_labels_at_the_extremes(dtype):
    plan = _core.Plan(3, np.zeros(3), [_core.Term("identity", np.eye(3))])
    predictor = Predictor(_core.Model.decoding_only(plan).with_decoding(plan, "", 1).compile(dtype))
    margins = np.array([[-1000, -1001, -999], [0, 1e-30, 0], [1e20, -1e20, 0]])
    probabilities = predictor.predict_proba(margins)
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)
    assert probabilities.argmax(axis=1).tolist() == predictor.predict(margins).tolist() == [2, 1, 0]
