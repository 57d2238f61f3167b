"""scikit-learn's models through our exporters, and ours through skl2onnx."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

import ecoc
from exported import every_route, import_skl2onnx, mixed_table, onnx_feeds

WORDS = np.array(["ant", "bee", "käfer", "wasp"])


def encoding(**options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(sparse_output=False, **{"handle_unknown": "ignore", **options})
    filled = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="first"))
    return make_column_transformer(
        (numbers, ["weight"]), (one_hot, ["town", "grade"]), (filled, ["colour"])
    )


def check_imported(answers_of, folder, source, X):
    (answers,) = answers_of(folder, [ecoc.from_sklearn(source)], X)
    assert np.mean(source.classes_[answers.classes] == source.predict(X)) >= 0.999
    if hasattr(source, "predict_proba"):
        np.testing.assert_allclose(answers.probabilities, source.predict_proba(X), atol=1e-4)


@every_route
@pytest.mark.parametrize(
    "steps", [[LogisticRegression()], [PCA(6), LinearSVC()], [SVC()]], ids=["lr", "pca", "svc"]
)
def test_a_column_transformer_with_words_and_gaps(answers_of, tmp_path, steps):
    X, y = mixed_table()
    source = make_pipeline(encoding(), *steps).fit(X, WORDS[y])
    check_imported(answers_of, tmp_path, source, mixed_table(2000, n_towns=15, seed=1)[0])


@every_route
@pytest.mark.parametrize("steps", [[SVC()], [StandardScaler(), PCA(20), SVC()]])
def test_an_rbf_svc(answers_of, tmp_path, optdigits, steps):
    source = make_pipeline(*steps).fit(optdigits.X_train[:300], optdigits.y_train[:300])
    check_imported(answers_of, tmp_path, source, optdigits.X_test)


@pytest.mark.parametrize("export", [ecoc.export.to_c, ecoc.export.to_onnx])
def test_the_exporters_import_a_pipeline_themselves(tmp_path, export):
    X, y = mixed_table()
    source = make_pipeline(encoding(), LinearSVC()).fit(X, y)
    export(source, tmp_path / "direct")
    export(ecoc.from_sklearn(source), tmp_path / "imported")
    assert (tmp_path / "direct").read_bytes() == (tmp_path / "imported").read_bytes()
    other = make_pipeline(encoding(), Normalizer(), LinearSVC()).fit(X, y)
    with pytest.raises((TypeError, ValueError), match=r"(?i)normalizer"):
        export(other, tmp_path / "refused")


def converted(model, sample, **settings):
    skl2onnx = import_skl2onnx()
    ecoc.export.register_skl2onnx()
    proto = skl2onnx.to_onnx(model, sample, **settings)
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def blobs(dtype=np.float32, n_classes=4):
    y = np.arange(120) % n_classes
    return np.random.default_rng(0).normal(2 * np.eye(5)[y]).astype(dtype), y


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("labels", [WORDS, np.array([-3, 5, 8, 2**40])], ids=["text", "int"])
@pytest.mark.parametrize("zipmap", [False, True])
@pytest.mark.parametrize("probability", [False, True])
def test_skl2onnx_converts_a_pipeline(dtype, labels, zipmap, probability):
    X, y = blobs(dtype)
    classifier = ecoc.ECOCClassifier(probability=probability, random_state=0)
    pipeline = make_pipeline(StandardScaler(), Normalizer(), classifier).fit(X, labels[y])
    session = converted(pipeline, X[:1], options=None if zipmap else {"zipmap": False})
    predicted, second = session.run(None, {"X": X})
    assert predicted.tolist() == pipeline.predict(X).tolist()
    if zipmap:
        second = [[row[label] for label in labels.tolist()] for row in second]
    else:
        assert second.dtype == dtype
    expected = pipeline.predict_proba(X) if probability else pipeline.decision_function(X)
    np.testing.assert_allclose(second, expected, atol=1e-4)


@pytest.mark.parametrize("opset", [13, 17, 18, None])
def test_skl2onnx_at_each_opset(opset):
    X, y = blobs()
    classifier = ecoc.ECOCClassifier(kernel="rbf", n_components=9, probability=True).fit(X, y)
    session = converted(classifier, X[:1], target_opset=opset, options={"zipmap": False})
    np.testing.assert_allclose(
        session.run(None, {"X": X})[1], classifier.predict_proba(X), atol=1e-4
    )
    with pytest.raises(Exception, match="not_finite"):
        session.run(None, {"X": np.full((1, 5), np.nan, np.float32)})


@pytest.mark.parametrize(
    "search",
    [
        ecoc.ECOCSearchCV(encoders=["ovo"], decoders=["hd"], Cs=[1], cv=2),
        GridSearchCV(ecoc.ECOCClassifier(), {"C": [1]}, cv=2),
    ],
    ids=["ours", "theirs"],
)
def test_skl2onnx_converts_a_search(search):
    X, y = blobs(n_classes=2)
    search.fit(X, y == 1)
    np.testing.assert_array_equal(
        converted(search, X[:1]).run(None, {"X": X})[0], search.predict(X)
    )


def test_skl2onnx_options_for_classifiers():
    X, y = blobs()
    classifier = ecoc.ECOCClassifier(probability=True).fit(X, WORDS[y])
    options = {"zipmap": False, "nocl": True, "raw_scores": True}
    indices, scores = converted(classifier, X[:1], options=options).run(None, {"X": X})
    np.testing.assert_array_equal(WORDS[indices], classifier.predict(X))
    np.testing.assert_allclose(scores, classifier.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_skl2onnx_passes_words_and_gaps_to_our_table(dtype):
    X, y = mixed_table()
    X["grade"] /= 10
    classifier = ecoc.ECOCClassifier(missing="impute", categorical_features=["grade"])
    classifier.set_params(standardize=True).fit(X, y)
    types = {"town": object, "colour": object}
    sample = X.dropna().astype({name: types.get(name, dtype) for name in X})
    session = converted(classifier, sample[:1], options={"zipmap": False})
    X.loc[::7, "grade"] = 0.31
    scores = session.run(None, onnx_feeds(session, X))[1]
    np.testing.assert_allclose(scores, classifier.decision_function(X), atol=1e-3)
    with pytest.raises(TypeError, match="'town' holds words"):
        converted(classifier, np.zeros((1, 5), dtype))


def test_skl2onnx_encodes_words_for_us():
    X, y = mixed_table()
    X, y = X.dropna().astype({"town": object, "weight": np.float32}), y[X.notna().all(axis=1)]
    X = X[["town", "weight"]]
    columns = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["weight"]))
    pipeline = make_pipeline(columns, ecoc.ECOCClassifier()).fit(X, y)
    session = converted(pipeline, X[:1])
    np.testing.assert_array_equal(session.run(None, onnx_feeds(session, X))[0], pipeline.predict(X))


def test_what_skl2onnx_cant_hold_is_refused():
    X, y = blobs()
    classifier = ecoc.ECOCClassifier().fit(X, y)
    with pytest.raises(ValueError, match="target_opset of 13"):
        converted(classifier, X[:1], target_opset=12)
    with pytest.raises(ValueError, match="takes 5 features"):
        converted(classifier, X[:1, :3])


def test_exporting_a_predictor_imports_neither_library(tmp_path):
    ecoc.ECOCClassifier().fit(*blobs()).to_predictor().save(tmp_path / "model.ecoc")
    code = """import sys, ecoc
ecoc.export.to_c(ecoc.load("model.ecoc"), "model.h")
assert not {"sklearn", "skl2onnx"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
