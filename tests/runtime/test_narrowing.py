"""float32, int8, C and ONNX keep the estimator's labels, or say that they don't."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import ecoc
from ecoc import ECOCClassifier
from ecoc import shogun as sg
from exported import assert_agrees, c_answers, compile_c, every_route, run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def timed_rows(epoch=1.7e9, step=4.0):
    """Feature 1 is a time, which alone tells the classes apart."""
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = rng.normal(size=(600, 4))
    X[:, 1] += epoch + step * y
    return X, y


def assert_keeps_labels(predictor, clf, X, near_tie):
    scores = clf.decision_function(X)
    chosen = scores[np.arange(len(scores)), predictor.predict_indices(X)]
    assert np.all(scores.max(axis=1) - chosen <= near_tie)


@pytest.mark.parametrize("epoch", [1e6, 1.7e9, -1.7e12])
@pytest.mark.parametrize(
    ("settings", "dtype", "near_tie"),
    [
        ({}, "float32", 1e-3),
        ({"encoder": "ovr"}, "float32", 1e-3),
        ({"encoder": "exhaustive", "decoder": "ed"}, "int8", 0.1),
        ({}, "int8", 0.1),
        ({"kernel": "rbf", "n_components": 30}, "float32", 1e-3),
    ],
)
def test_a_feature_far_from_zero_keeps_its_digits(epoch, settings, dtype, near_tie):
    X, y = timed_rows(epoch)
    clf = ECOCClassifier(standardize=True, random_state=0, **settings).fit(X, y)
    assert clf.score(X, y) > 0.9
    predictor = pickle.loads(pickle.dumps(clf.to_predictor(dtype)))
    assert_keeps_labels(predictor, clf, X, near_tie)
    scores = predictor.decision_function(X)
    assert_allclose(predictor.decision_function(sp.csr_array(X)), scores, atol=1e-4)
    assert_array_equal([predictor.predict_one(x) for x in X[:40]], predictor.predict(X[:40]))
    X[37, 2] = np.nan
    with pytest.raises(ValueError, match="row 37 "):
        predictor.predict(X)


def test_so_it_does_in_shoguns_kernel_machine():
    X, y = timed_rows()
    features = sg.RealFeatures(X.T)
    kernel = sg.GaussianKernel(features, features, 8.0)
    machine = sg.KernelMulticlassMachine(
        sg.MulticlassOneVsRestStrategy(), kernel, sg.LibSVM(), sg.MulticlassLabels(y)
    )
    machine.train()
    narrow, wide = (machine.to_predictor(t).decision_function(X) for t in ("float32", "float64"))
    assert_allclose(narrow, wide, atol=1e-3)


def test_ordinary_features_get_no_offset(optdigits):
    X, y = optdigits[:2]
    clf = ECOCClassifier(standardize=True).fit(X + 100, y)
    assert clf.to_predictor()._model.feature_offsets.size == 0


@pytest.mark.parametrize("export", [ecoc.export.to_c, ecoc.export.to_onnx])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_an_export_names_a_feature_that_float32_rows_cant_hold(tmp_path, export, dtype):
    X, y = timed_rows()
    frame = pd.DataFrame(X, columns=["a", "time", "b", "c"])
    ECOCClassifier(standardize=True).fit(frame, y).to_predictor(dtype).save(tmp_path / "saved")
    with pytest.warns(UserWarning, match="can't hold feature 'time': .*Subtract") as caught:
        export(ecoc.load(tmp_path / "saved"), tmp_path / "exported")
    assert caught[0].filename == __file__


@every_route
def test_exports_subtract_the_offset_too(answers_of, tmp_path):
    X, y = timed_rows(epoch=1e5 + 1 / 3)
    X = X.astype(np.float32)
    linear = ECOCClassifier(standardize=True, probability=True, random_state=0).fit(X, y)
    kernel = ECOCClassifier(standardize=True, kernel="rbf", n_components=30, random_state=0).fit(
        X, y
    )
    predictors = [linear.to_predictor(), linear.to_predictor("int8"), kernel.to_predictor()]
    assert all(predictor._model.feature_offsets[1] > 1e5 for predictor in predictors)
    for predictor, answers in zip(predictors, answers_of(tmp_path, predictors, X), strict=True):
        assert_agrees(predictor, X, answers, tolerance=2e-3 if predictor.dtype == "int8" else 1e-4)


def test_a_device_takes_whole_seconds_exactly(tmp_path):
    X, y = timed_rows(1.7e9 + 37, step=6)
    X = X.round().astype(np.int32)
    clf = ECOCClassifier(standardize=True).fit(X, y)
    predictor = clf.to_predictor("int8")
    with pytest.warns(UserWarning, match="feature 1 .*model_predict_int"):
        ecoc.export.to_c(predictor, tmp_path / "model.h")
    program = compile_c(
        tmp_path,
        """#include <stdio.h>
        #include "model.h"
        int main(void) {
            int32_t x[4];
            while (fread(x, sizeof x, 1, stdin)) putchar(model_predict_int(x));
            return 0;
        }
        """,
    )
    assert_array_equal(list(run(program, given=X.tobytes())), predictor.predict(X))
    assert_keeps_labels(predictor, clf, X, 0.1)


@pytest.mark.parametrize("value", [0.3, -7e5 + 0.3, 1e9])
@pytest.mark.parametrize("settings", [{}, {"kernel": "rbf", "n_components": 40}])
def test_a_column_of_float32_noise_counts_as_constant(optdigits, value, settings):
    X, y, X_test, _ = (part[:500] for part in optdigits)
    low = np.float32(value)
    noise = np.where(np.arange(500) % 7 < 3, low, np.nextafter(low, np.float32(np.inf)))
    for dtype in (np.float32, np.float64) if value < 1e9 else (np.float32,):
        clf = ECOCClassifier(standardize=True, random_state=0, **settings)
        clf.fit(np.c_[X, noise].astype(dtype), y)
        at_value, nearby = (np.c_[X_test, np.full(500, v)] for v in (low, value * 1.003))
        assert_allclose(clf.decision_function(nearby), clf.decision_function(at_value), atol=1e-2)


@pytest.mark.parametrize(
    "pair", [(0.3, 0.30000004), (0.3, float(np.float32(0.3))), (0.300000012, 0.300000042)]
)
def test_so_it_does_once_printed(optdigits, pair):
    X, y = optdigits[0][:500], optdigits[1][:500]
    clf = ECOCClassifier(standardize=True).fit(np.c_[X, np.resize(pair, 500)], y)
    assert np.abs(clf.coef_[:, -1]).max() < 1e-3


@pytest.mark.parametrize(
    ("first", "step", "dtype"),
    [(1.7e15, 100, np.float64), (1.7e9, 256, np.float32), (1e6 + 0.01, 0.01, np.float64)],
)
def test_small_real_steps_are_no_noise(first, step, dtype):
    y = np.arange(99) % 3
    X = (first + step * y[:, None]).astype(dtype)
    assert ECOCClassifier(standardize=True).fit(X, y).score(X, y) == 1


def test_counts_in_float32s_last_digit_are_no_noise():
    y = np.arange(100) % 2
    X = (1.6e7 + y[:, None]).astype(np.float32)
    assert ECOCClassifier(standardize=True).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("factor", [100, 1e4, -1e5])
@pytest.mark.parametrize(
    "wild", [np.s_[5], np.s_[::100], np.s_[5, 20]], ids=["row", "rows", "cell"]
)
@pytest.mark.parametrize("encoder", ["auto", "ovr"])
def test_wild_training_rows_leave_int8_its_digits(optdigits, factor, wild, encoder):
    X, y, X_test, y_test = optdigits
    X = X + 1.0
    X[wild] *= factor
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the wild rows themselves are clipped, and slow to fit
        clf = ECOCClassifier(encoder).fit(X, y)
        accuracy = np.mean(clf.to_predictor("int8").predict(X_test + 1) == y_test)
    assert accuracy >= clf.score(X_test + 1, y_test) - 0.005


def test_so_does_a_wild_sparse_row():
    rng = np.random.default_rng(0)
    y = np.arange(900) % 3
    X = rng.random((900, 600)) * (
        rng.random((900, 600)) < np.where(np.arange(600) % 3 == y[:, None], 0.05, 0.01)
    )
    wild = X[:600].copy()
    wild[7] *= 1e5
    clf = ECOCClassifier().fit(sp.csr_array(wild), y[:600])
    assert_keeps_labels(clf.to_predictor("int8"), clf, X[600:], 0.1)


@pytest.mark.parametrize("n_near", [0, 1, 10])
@pytest.mark.parametrize("encoder", ["auto", "ovr"])
def test_a_far_class_is_no_outlier(n_near, encoder):
    rng = np.random.default_rng(0)
    y = np.r_[np.full(25, 6), np.arange(5000) % 6]
    X = np.c_[rng.normal(3 * rng.normal(size=(7, 4))[y]), rng.random(len(y))]
    X[:25, :4] = X[25:50, :4]
    X[n_near:25, 4] = rng.uniform(500, 1000, 25 - n_near)
    clf = ECOCClassifier(encoder).fit(X, y)
    assert clf._fitted.model.feature_summary[1][4] == X[:, 4].max()
    assert clf._fitted.model.narrowing.int8.n_rows > 1024  # with more of the rare class
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the wide range may cost the other classes a few rows
        assert_array_equal(clf.to_predictor("int8").predict(X[n_near:25]), 6)


def cancelling_rows():
    """The class is in the tiny difference between two features."""
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = rng.normal(size=(600, 4))
    X[:, 2] *= 1e4
    X[:, 3] = X[:, 2] * 1.37 + 5 * y + X[:, 3]
    return pd.DataFrame(X, columns=["a", "b", "gross", "net"]), y


def test_int8_warns_where_it_changes_many_labels():
    X, y = cancelling_rows()
    clf = pickle.loads(pickle.dumps(ECOCClassifier().fit(X, y)))
    assert_keeps_labels(clf.to_predictor(), clf, X, 0.01)
    for classifier in (clf, clf.with_decoder("hd")):
        with pytest.warns(UserWarning, match=r"int8 changes .* of 600 .*'(gross|net)'.*float32"):
            classifier.to_predictor("int8")
    with pytest.warns(UserWarning, match="int8 changes") as caught:
        n_changed = np.sum(clf.to_predictor("int8").predict(X) != clf.predict(X))
    assert f" {n_changed} of 600 " in str(caught[0].message)


def test_so_does_shoguns_machine():
    X, y = cancelling_rows()
    learner = sg.JointLinear(sg.L2R_L2LOSS_SVC)
    learner.set_bias_enabled(True)
    machine = sg.LinearMulticlassMachine(
        sg.MulticlassOneVsOneStrategy(),
        sg.RealFeatures(X.to_numpy().T),
        learner,
        sg.MulticlassLabels(y),
    )
    machine.train()
    with pytest.warns(UserWarning, match="int8 changes .* feature [23] "):
        machine.to_predictor("int8")


def test_float32_warns_where_it_changes_many_labels():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = np.c_[y + 0.1 * rng.normal(size=300), 1e5 * rng.choice([-1, 1], 300)]
    with pytest.warns(UserWarning, match="standardize=True"):
        clf = ECOCClassifier(kernel="rbf", gamma=1.0).fit(X, y)
    assert clf.score(X, y) > 0.95
    with pytest.warns(UserWarning, match="float32 changes .* feature 1 .*float64"):
        clf.to_predictor()


@pytest.mark.parametrize("dataset", ["optdigits", "letter"])
@pytest.mark.parametrize("encoder", ["auto", "ovr"])
def test_ordinary_models_narrow_without_a_word(request, tmp_path, dataset, encoder):
    X, y, X_test, _ = request.getfixturevalue(dataset)
    clf = ECOCClassifier(encoder, standardize=True).fit(X / 7, y)
    predictors = [clf.to_predictor(dtype) for dtype in ("float32", "int8")]
    assert clf._fitted.model.narrowing.int8.n_rows == 1024
    for predictor, answers in zip(
        predictors, c_answers(tmp_path, predictors, X_test / 7), strict=True
    ):
        assert_agrees(predictor, X_test / 7, answers)
