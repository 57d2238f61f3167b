"""Pruned models through both exporters."""

import functools
import re

import numpy as np
import onnx
import onnxruntime
import pytest
import scipy.sparse

import ecoc
from ecoc import _core
from ecoc._runtime.weights import coef_of_every_feature
from exported import (
    SANITIZE,
    assert_agrees,
    c_answers,
    compile_c,
    every_route,
    float_rows,
    import_skl2onnx,
    integer_rows,
    mixed_table,
    onnx_session,
    run,
)
from numpy_model import NumpyModel

pytestmark = pytest.mark.filterwarnings("ignore:int8 changes the labels")

DTYPES = ["float32", "float64", "int8"]
N_CLASSES, N_FEATURES = 12, 150


def sparse_model(coef, bias, plan):
    coef = scipy.sparse.csr_matrix(coef)
    arrays = coef.data, coef.indices, coef.indptr
    model = _core.Model.sparse_linear(arrays, coef.shape[1], bias, plan)
    assert model.sparse_coef
    return model


@functools.cache
def counts():
    """Rows of small counts. Some features never occur, and the first is far from zero."""
    rng = np.random.default_rng(0)
    y = np.arange(360) % N_CLASSES
    rates = np.where(np.arange(N_FEATURES) % N_CLASSES == y[:, None], 0.6, 0.02)
    X = rng.poisson(rates).astype(float)
    X[:, 0] += 100_000 + y
    X[:, 5::7] = 0
    return X, y


@functools.cache
def pruned(dtype, probability=True):
    """With offsets, unless it is float64, and with kept features."""
    X, y = counts()
    classifier = ecoc.ECOCClassifier("ovr", probability=probability, random_state=0)
    model = classifier.fit(X - np.eye(N_FEATURES)[0] * 100_000, y).to_predictor("float64")._model
    kept = np.flatnonzero(X.any(axis=0))
    coef = coef_of_every_feature(model)[:, kept]
    coef = coef * ((np.abs(coef) > np.quantile(np.abs(coef), 0.8)) | (kept == 0))
    sparse = sparse_model(coef, model.bias - 100_000 * coef[:, 0], model.plan)
    read = X[:, kept]
    sparse = sparse.with_feature_summary(read.min(0), read.max(0), read.mean(0), True)
    sparse = sparse.with_kept_features(N_FEATURES, kept)
    sparse = sparse.with_decoding(model.plan, "", model.inverse_temperature).compile(dtype)
    assert sparse.feature_offsets.any() or dtype == "float64"
    return ecoc.Predictor(sparse)


def table_rows():
    X, y = mixed_table(n_towns=60)
    return X, y + 4 * (X["weight"] > 315).to_numpy()


@functools.cache
def pruned_table(dtype):
    X, y = table_rows()
    options = {"missing": "impute", "categorical_features": ["grade"], "probability": True}
    classifier = ecoc.ECOCClassifier("ovo", prune=0.5, standardize=True, random_state=0, **options)
    predictor = classifier.fit(X, y).to_predictor(dtype)
    assert predictor._model.sparse_coef
    return predictor


def example(kind, dtype):
    if kind == "table":
        return pruned_table(dtype), mixed_table(100, n_towns=70, seed=1)[0]
    return pruned(dtype, kind == "probabilities"), counts()[0][:100]


@every_route
@pytest.mark.parametrize("kind", ["scores", "probabilities", "table"])
def test_exports_agree_with_the_predictor(answers_of, tmp_path, kind):
    predictors, X = [example(kind, dtype)[0] for dtype in DTYPES], example(kind, "int8")[1]
    for predictor, answers in zip(predictors, answers_of(tmp_path, predictors, X), strict=True):
        assert_agrees(predictor, X, answers)


@every_route
def test_a_category_with_an_offset(answers_of, tmp_path):
    plain = NumpyModel.random(np.random.default_rng(0), 6, 8, 8, ["identity"])
    plain.coef *= np.eye(8, 6)
    model = sparse_model(plain.coef, plain.bias, plain.native().plan)
    far = np.full(6, 1000.0)
    model = model.with_feature_summary(far - 1, far + 1, far, False)
    table = _core.Table(1, [], [], [_core.Categories(0, np.arange(6))])
    predictor = ecoc.Predictor(model.with_table(table).compile("float32"))
    assert predictor._model.feature_offsets.any()
    (answers,) = answers_of(tmp_path, [predictor], np.arange(6.0)[:, None])
    np.testing.assert_allclose(answers.scores, plain.scores(np.eye(6)), atol=1e-3)


@every_route
@pytest.mark.parametrize("density", [0, 0.1])
def test_any_plan_and_costs_agree_with_numpy(answers_of, tmp_path, density):
    rng = np.random.default_rng(1)
    plain = NumpyModel.random(rng, 40, 30, 7, ["softplus", "identity", "clip"], density=0.3)
    plain.coef *= rng.random(plain.coef.shape) < density
    X = (rng.normal(size=(50, 40)) * (rng.random((50, 40)) < 0.2)).astype(np.float32)
    X[0] = 0
    model, costs = sparse_model(plain.coef, plain.bias, plain.native().plan), rng.random((7, 7))
    costly = model.with_decoding(model.plan, "", 0.5, costs.ravel())
    predictors = [ecoc.Predictor(m.compile(d)) for m in (model, costly) for d in DTYPES]
    odds = np.exp(0.5 * plain.scores(X))
    expected = [plain.scores(X)] * 3 + [-odds / odds.sum(axis=1, keepdims=True) @ costs] * 3
    for i, answers in enumerate(answers_of(tmp_path, predictors, X)):
        np.testing.assert_allclose(answers.scores, expected[i], atol=0.03 if i % 3 == 2 else 1e-4)


@every_route
def test_more_classes_than_16_bits_count_with_a_lopsided_plan(answers_of, tmp_path):
    n, rng = 66_000, np.random.default_rng(0)
    coef = scipy.sparse.csr_matrix(
        (rng.integers(1, 9, 2000) / 4, (n - 1 - 30 * np.arange(2000), np.arange(2000))), (n, 2000)
    )
    # The first class reads 10,000 columns, the second none, and each other its own.
    columns = np.r_[:10_000, 2:n]
    starts, values = np.r_[0, 10_000, 10_000 : len(columns) + 1], np.ones(len(columns))
    values[:10_000] = -1
    plan = _core.Plan(n, np.zeros(n), [_core.Term.sparse("identity", starts, columns, values, ())])
    predictor = ecoc.Predictor(sparse_model(coef, np.zeros(n), plan).compile("float32"))
    X = np.eye(2000, dtype=np.float32)[[0, 1999]]
    (answers,) = answers_of(tmp_path, [predictor], X)
    expected = scipy.sparse.csr_matrix((values, columns, starts)) @ (coef @ X.T)
    np.testing.assert_array_equal(answers.scores, expected.T)
    assert answers.classes.tolist() == [n - 1, n - 1 - 30 * 1999]
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 8e6


SPARSE_ROWS = """#include <math.h>
#include <stdio.h>
#include "model.h"
int main(void) {
    REAL x[MODEL_N_FEATURES], values[2 * MODEL_N_FEATURES + 1], out[2 * MODEL_N_CLASSES], sure = 0;
    int32_t indices[2 * MODEL_N_FEATURES + 1];
    size_t n = 0;
    while (fread(x, sizeof x, 1, stdin)) {
        n = 0;
        for (int half = 0; half < 2; ++half) /* out of order, and each twice */
            for (int32_t i = MODEL_N_FEATURES; i-- > 0;)
                if (x[i] != 0) indices[n] = i, values[n++] = x[i] / 2;
        const int k = CALL(predict)(indices, values, n);
        if (k < 0 || CALL(scores)(indices, values, n, out) != k) return 1;
        if (CALL(probabilities)(indices, values, n, out + MODEL_N_CLASSES) != k) return 2;
        if (CALL(confidence)(indices, values, n, &sure) != k) return 3;
        if (sure != out[MODEL_N_CLASSES + k]) return 4;
        if (CALL(predict_or_reject)(indices, values, n, sure) != k) return 5;
        if (CALL(predict_or_reject)(indices, values, n, 2) != -1) return 6;
        fwrite(out, sizeof out, 1, stdout);
    }
    if (CALL(predict)(NULL, NULL, 0) < 0) return 7;
    const int32_t bad_indices[3] = {-1, MODEL_N_FEATURES, UNREAD};
    for (int b = 0; b < 3; ++b) {
        indices[n] = bad_indices[b], values[n] = b < 2 ? 1 : INFINITY;
        if (CALL(predict_or_reject)(indices, values, n + 1, 0) != -2) return 8;
    }
    return model_self_test();
}
"""


@pytest.mark.parametrize("kind", ["probabilities", "table"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_sparse_rows_and_the_self_test(tmp_path, kind, dtype):
    predictor, X = example(kind, dtype)
    test_rows = X if kind == "table" else scipy.sparse.csr_matrix(X)
    ecoc.export.to_c(predictor, tmp_path / "model.h", test_rows=test_rows)
    real, suffix = ("double", "_double") if dtype == "float64" else ("float", "")
    options = [f"-DREAL={real}", f"-DCALL(f)=model_##f##_sparse{suffix}"]
    options.append(f"-DUNREAD={1 if kind == 'table' else 5}")
    program = compile_c(tmp_path, SPARSE_ROWS, *options, *SANITIZE)
    rows = float_rows(predictor, X).astype(real[0])
    table = np.frombuffer(run(program, given=rows.tobytes()), real[0]).reshape(len(X), 2, -1)
    np.testing.assert_allclose(table[:, 0], predictor.decision_function(X), atol=1e-4)
    np.testing.assert_allclose(table[:, 1], predictor.predict_proba(X), atol=1e-4)


def test_the_self_test_keeps_wide_rows_sparse_and_notices_damage(tmp_path):
    plain = NumpyModel.random(np.random.default_rng(0), 200, 8, 8, ["identity"])
    coef = plain.coef * (np.arange(200) % 8 == np.arange(8)[:, None])
    model = sparse_model(coef, np.zeros(8), plain.native().plan)
    kept = np.arange(200) << 16
    model = model.with_kept_features(2**24, kept).compile("float32")
    X = scipy.sparse.csr_matrix((np.full(200, 1e3), kept, np.arange(201)), (200, 2**24))
    path = tmp_path / "model.h"
    ecoc.export.to_c(ecoc.Predictor(model), path, test_rows=X)
    main = '#include <stdio.h>\n#include "model.h"\n'
    main += 'int main(void) { return printf("%d", model_self_test()) < 0; }\n'
    assert run(compile_c(tmp_path, main)) == b"0"
    path.write_text(path.read_text().replace("] += factor", "] -= factor"))
    assert int(run(compile_c(tmp_path, main))) > 100


def offered(predictor, path):
    ecoc.export.to_c(predictor, path)
    return set(re.findall(r"^(MODEL_API .*\)|#define MODEL_(?!H_)\w+)", path.read_text(), re.M))


@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize("probability", [False, True])
def test_int8_offers_all_that_the_integer_header_does(tmp_path, has_table, probability):
    X, y = table_rows() if has_table else (counts()[0][:, 1:], counts()[1])
    options = {"missing": "impute"} if has_table else {}
    dense, sparse = (
        ecoc.ECOCClassifier("ovo", prune=prune, probability=probability, **options)
        .fit(X, y)
        .to_predictor("int8")
        for prune in (0, 0.5)
    )
    assert sparse._model.sparse_coef
    assert offered(dense, tmp_path / "dense.h") < offered(sparse, tmp_path / "sparse.h")


WHOLE_ROWS = """#include <math.h>
#include <stdio.h>
#include <string.h>
#include "model.h"
int main(void) {
    int32_t whole[MODEL_N_FEATURES], p[MODEL_N_CLASSES];
    while (fread(whole, sizeof whole, 1, stdin)) {
        float x[MODEL_N_FEATURES];
        int16_t q[MODEL_N_INPUTS], of_floats[MODEL_N_INPUTS];
        int64_t scores[MODEL_N_CLASSES], sure = 0;
        for (int i = 0; i < MODEL_N_FEATURES; ++i)
            x[i] = whole[i] == INT32_MIN ? NAN : (float)whole[i];
        model_quantize_int(whole, q);
        if (model_quantize(x, of_floats) != 0 || memcmp(q, of_floats, sizeof q)) return 1;
        if (model_predict_int(whole) != model_predict(x)) return 2;
        const int k = model_predict_quantized(q);
        if (model_scores_quantized(q, scores) != k || model_probabilities_quantized(q, p) != k)
            return 3;
        if (model_confidence_quantized(q, &sure) != k || sure != p[k]) return 4;
        if (model_predict_or_reject_quantized(q, sure + 1) != -1) return 5;
        model_confidence_int(whole, &sure);
        printf("%d %.9g", model_predict_or_reject_int(whole, MODEL_THRESHOLD(0.7)),
               ldexp((double)sure, -MODEL_CONFIDENCE_BITS));
        for (int c = 0; c < MODEL_N_CLASSES; ++c)
            printf(" %.9g", ldexp((double)scores[c], -MODEL_SCORE_BITS));
        puts("");
        for (int i = 0; i < MODEL_N_INPUTS; ++i) q[i] = i % 2 ? INT16_MIN : 26000;
        model_scores_quantized(q, scores);
    }
    return 0;
}
"""


@pytest.mark.parametrize(("kind", "standard"), [("probabilities", "c++11"), ("table", "c99")])
def test_whole_and_quantised_rows(tmp_path, kind, standard):
    predictor, X = example(kind, "int8")
    if kind == "table":  # so that 8 significant bits hold them
        X = X.assign(weight=X["weight"].fillna(300) // 2 * 2)
    ecoc.export.to_c(predictor, tmp_path / "model.h")
    compiler = "g++" if "++" in standard else "gcc"
    program = compile_c(tmp_path, WHOLE_ROWS, *SANITIZE, compiler=compiler, standard=standard)
    table = np.loadtxt(run(program, given=integer_rows(predictor, X).tobytes()).splitlines())
    sure = predictor.confidence(X)
    np.testing.assert_array_equal(table[:, 0], np.where(sure < 0.7, -1, predictor.predict(X)))
    np.testing.assert_allclose(table[:, 1], sure, atol=1e-4)
    scores = predictor.decision_function(X)
    np.testing.assert_allclose(table[:, 2:], scores, atol=np.abs(scores).max() / 100)


def test_the_header_refuses_bad_cells_that_have_no_weights(tmp_path):
    options = ["-O1", "-ffast-math"]
    X = counts()[0][:3].copy()
    X[0, 5], X[1, 5] = np.nan, np.inf
    for answers in c_answers(tmp_path, [pruned(dtype) for dtype in DTYPES], X, options):
        assert answers.classes.tolist() == [-1, -1, 2]


def test_onnx_takes_any_number_of_rows_and_finds_bad_ones(tmp_path):
    plain = NumpyModel.random(np.random.default_rng(0), 20, 8, 8, ["identity"])
    model = sparse_model(np.eye(8, 20), plain.bias, plain.native().plan).compile("float32")
    predictor, X = ecoc.Predictor(model), np.ones((3, 20), np.float32)
    best = predictor.predict(X)[0]
    X[0, 19], X[1, 0] = np.nan, np.inf
    session = onnx_session(tmp_path, predictor, outputs="index")
    assert session.run(["index"], {"X": X})[0].tolist() == [-1, -1, best]
    assert session.run(["scores"], {"X": X[:0]})[0].shape == (0, 8)
    with pytest.raises(Exception, match="1000000000"):
        onnx_session(tmp_path, predictor).run(None, {"X": X})
    assert [one.version for one in onnx.load(tmp_path / "model.onnx").opset_import] == [13]


@pytest.mark.parametrize(("real", "opset"), [(np.float32, 13), (np.float64, None)])
def test_skl2onnx(real, opset):
    X, y = counts()[0][:, 1:].astype(real), counts()[1]
    classifier = ecoc.ECOCClassifier("ovr", prune=0.3, probability=True, random_state=0).fit(X, y)
    assert classifier.to_predictor()._model.sparse_coef
    skl2onnx = import_skl2onnx()
    ecoc.export.register_skl2onnx()
    proto = skl2onnx.to_onnx(classifier, X[:1], options={"zipmap": False}, target_opset=opset)
    onnx.checker.check_model(proto, full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    labels, probabilities = session.run(None, {"X": X})
    np.testing.assert_array_equal(labels, classifier.predict(X))
    np.testing.assert_allclose(probabilities, classifier.predict_proba(X), atol=1e-4)


def test_limits_are_refused(tmp_path, monkeypatch):
    predictor, path = pruned("float32"), tmp_path / "refused"
    monkeypatch.setattr("ecoc.export._c_self_test.MAX_RESULTS", 10 * N_CLASSES)
    with pytest.raises(ValueError, match="at most 10 rows for a model of 12 classes"):
        ecoc.export.to_c(predictor, path, test_rows=counts()[0])
    monkeypatch.setattr("ecoc.export._c_header.MAX_NUMBERS", 500)
    with pytest.raises(ValueError, match="a C header at most 500"):
        ecoc.export.to_c(predictor, path)
    monkeypatch.setattr("ecoc.export._onnx_graph.MAX_BYTES", 2500)
    with pytest.raises(ValueError, match="2 GiB"):
        ecoc.export.to_onnx(predictor, path)
    assert not path.exists()
