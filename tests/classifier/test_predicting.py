"""Everything that a fitted classifier answers."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import ecoc
from ecoc import ECOCClassifier
from near_ties import assert_differs_only_on_near_ties


@pytest.mark.parametrize("decoder", ["hd", "llb", "aed", "loss_weighted"])
def test_scores_are_the_decoders_on_the_margins(blobs, decoder):
    X, y = blobs
    clf = ECOCClassifier("ovo", decoder).fit(X, y)
    margins = X @ clf.coef_.T + clf.intercept_
    assert_allclose(clf.binary_outputs(X), margins, atol=1e-12)
    assert_allclose(
        clf.decision_function(X), clf.decoder_.scores(margins, clf.codebook_), atol=1e-9
    )


@pytest.mark.parametrize("dtype", ["float32", np.float64, "int8"])
def test_a_saved_predictor_gives_the_same_labels(blobs, dtype, tmp_path):
    X, y = blobs[0], np.array(["é", "NA", "007", ""])[blobs[1]]
    clf = ECOCClassifier(standardize=True).fit(X, y)
    clf.to_predictor(dtype, n_jobs=2).save(tmp_path / "model")
    loaded = ecoc.load(tmp_path / "model")
    assert loaded.dtype == np.dtype(dtype).name
    assert_array_equal(loaded.predict(X), clf.classes_[clf.to_predictor(dtype).predict_indices(X)])
    assert_differs_only_on_near_ties(loaded, X, clf.decision_function(X))


@pytest.mark.parametrize("dtype", ["float16", "half a byte", np.int32])
def test_other_precisions_are_refused(blobs, dtype):
    with pytest.raises(ValueError, match="float32"):
        ECOCClassifier().fit(*blobs).to_predictor(dtype)


def test_encode_packs_signs_lowest_bit_first(blobs, monkeypatch):
    X, y = blobs
    monkeypatch.setattr("ecoc._sklearn.fitted.MARGINS_AT_ONCE", 1000)
    clf = ECOCClassifier("ternary_complete").fit(X, y)
    expected = np.zeros((len(X), 4), np.uint8)
    for j, margins in enumerate(clf.binary_outputs(X).T):
        expected[margins >= 0, j // 8] |= 1 << j % 8
    assert_array_equal(clf.encode(X), expected, strict=True)
    assert_array_equal(clf.encode(sp.coo_matrix(X)), expected)
    X[201, 0] = np.nan
    with pytest.raises(ValueError, match="row 201"):
        clf.encode(X)


def test_explain_finds_the_corrected_error():
    code = np.c_[2 * np.eye(4) - 1, [[1, 1, -1], [1, -1, 1], [-1, 1, 1], [-1, -1, -1]]]
    clf = ECOCClassifier(code, "hd", fit_intercept=False)
    corners = np.repeat(code, 400, axis=0)
    corners += np.random.default_rng(0).normal(0, 0.01, corners.shape)
    clf.fit(corners, np.repeat(list("abcd"), 400))
    signs = np.array([-1, -1, -1, -1, -1, 1, 1])  # the third class's, with its own learner wrong
    x = np.linalg.solve(clf.coef_, signs)

    why = clf.explain(x)
    assert (why.label, why.runner_up, why.margin) == ("c", "a", 2)
    assert (why.dissenters, why.n_corrected, why.n_voters) == ([2], 1, 7)
    assert "column 2: margin -1, for 'a', 'b', 'd'" in str(why)
    with pytest.raises(ValueError, match="one row"):
        clf.explain([x, x])


def test_explain_leaves_out_learners_that_never_saw_the_winner(blobs):
    X, y = blobs
    clf = ECOCClassifier("ovo").fit(X, y)
    for x, label, margins in zip(X[:40], clf.predict(X), clf.binary_outputs(X), strict=False):
        why = clf.explain(x)
        assert (why.label, why.n_voters) == (label, 3)
        assert why.n_corrected == np.sum(clf.codebook_.matrix[label] * margins < 0)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.float16, ">f8"])
def test_predict_does_not_copy_its_input(dtype):
    X = np.random.default_rng(0).integers(0, 9, (100_000, 64), np.uint8).astype(dtype, order="F")
    clf = ECOCClassifier().fit(X[:90], np.arange(90) % 3)
    tracemalloc.start()
    clf.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


def test_weights_are_read_only(blobs):
    clf = ECOCClassifier().fit(*blobs)
    for weights in (clf.coef_, clf.intercept_):
        with pytest.raises(ValueError, match="read-only"):
            weights[0] = 0
