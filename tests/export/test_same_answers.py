"""Both exporters, on models trained on real data."""

import functools

import numpy as np
import pytest

import ecoc
from exported import assert_agrees, every_route

DTYPES = ("float32", "float64", "int8")
DECODERS = [
    *("hd", "ihd", "ed", "aed", "llb", "loss_based", "loss_weighted", "accuracy_weighted"),
    *("laplacian", "beta_density", "probabilistic", "learned", "auto"),
]
LOSSES = ["hamming", "linear", "squared_hinge", "exponential", "logit", "binodeviance", "quadratic"]


@pytest.fixture(scope="module")
def fit(optdigits, letter):
    @functools.cache
    def fitted(data, loss=None, costs=False, **options):
        X, y, X_test, _ = {"optdigits": optdigits, "letter": letter}[data]
        if loss:
            options["decoder"] = ecoc.create_decoder("loss_weighted", loss=loss)
        if costs:
            options["cost_matrix"] = np.abs(np.subtract.outer(np.arange(10), np.arange(10) * 1.5))
        classifier = ecoc.ECOCClassifier(C=0.01, tol=0.1, random_state=0, **options)
        return classifier.fit(X[:800], y[:800]), X_test[:400]

    return fitted


def check(answers_of, folder, classifier, X, dtypes=DTYPES):
    predictors = [classifier.to_predictor(dtype) for dtype in dtypes]
    for predictor, answers in zip(predictors, answers_of(folder, predictors, X), strict=True):
        # A similarity may round to the next of int8's 16,383 steps.
        is_stepped = classifier.kernel and predictor.dtype == "int8"
        assert_agrees(predictor, X, answers, 5e-3 if is_stepped else 1e-4)
        # Only near-ties get this far, and of those only a few may fall the other way.
        assert np.sum(answers.classes != predictor.predict_indices(X)) <= 2


@every_route
@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize(("data", "encoder"), [("optdigits", "random_sparse"), ("letter", "ovo")])
def test_every_decoder(answers_of, fit, tmp_path, data, encoder, decoder):
    check(answers_of, tmp_path, *fit(data, encoder=encoder, decoder=decoder), ("float32", "int8"))


@every_route
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss(answers_of, fit, tmp_path, loss):
    check(answers_of, tmp_path, *fit("optdigits", encoder="random_dense", loss=loss))


@every_route
@pytest.mark.parametrize("costs", [False, True])
@pytest.mark.parametrize("encoder", ["ovr", "ovo"])
def test_probabilities_and_costs(answers_of, fit, tmp_path, encoder, costs):
    fitted = fit("optdigits", encoder=encoder, probability=True, standardize=True, costs=costs)
    check(answers_of, tmp_path, *fitted)


@every_route
@pytest.mark.parametrize("kernel", ["rbf", "learned"])
@pytest.mark.parametrize(
    ("data", "n_components", "options"),
    [
        ("letter", 48, {"standardize": True}),
        ("letter", 7, {"encoder": "ovo"}),
        ("optdigits", 64, {"probability": True, "costs": True}),
        ("optdigits", 700, {"encoder": "random_dense", "decoder": "llb"}),
    ],
)
def test_kernels(answers_of, fit, tmp_path, kernel, data, n_components, options):
    check(answers_of, tmp_path, *fit(data, kernel=kernel, n_components=n_components, **options))


@every_route
@pytest.mark.parametrize("decoder", ["hd", "ihd", "laplacian", "beta_density"])
def test_tied_votes_go_to_the_first_class(answers_of, fit, tmp_path, decoder):
    classifier, X = fit("letter", encoder="ovo", decoder=decoder)
    predictors = [classifier.to_predictor(dtype) for dtype in DTYPES]
    for predictor, answers in zip(predictors, answers_of(tmp_path, predictors, X), strict=True):
        scores = predictor.decision_function(X)
        is_best = scores > scores.max(axis=1, keepdims=True) - 1e-4
        tied = is_best.sum(axis=1) > 1
        assert tied.any()
        np.testing.assert_array_equal(answers.classes[tied], is_best[tied].argmax(axis=1))


@pytest.mark.parametrize("export", [ecoc.export.to_c, ecoc.export.to_onnx])
def test_a_classifier_is_exported_as_its_float32_predictor(export, fit, tmp_path):
    classifier, _ = fit("letter", encoder="ovo", decoder="hd")
    export(classifier, tmp_path / "classifier")
    export(classifier.to_predictor("float32"), str(tmp_path / "predictor"))
    assert (tmp_path / "classifier").read_bytes() == (tmp_path / "predictor").read_bytes()


@pytest.mark.parametrize("export", [ecoc.export.to_c, ecoc.export.to_onnx])
def test_other_things_are_refused(export, optdigits, tmp_path):
    from sklearn.linear_model import RidgeClassifier

    with pytest.raises(TypeError, match="Predictor"):
        export("model.ecoc", tmp_path / "out")
    with pytest.raises(ValueError, match="not fitted"):
        export(ecoc.ECOCClassifier(), tmp_path / "out")
    wrapper = ecoc.ECOCClassifier(encoder="ovr", estimator=RidgeClassifier())
    with pytest.raises(ValueError, match="estimator"):
        export(wrapper.fit(optdigits.X_train[:100], optdigits.y_train[:100]), tmp_path / "out")
    assert not list(tmp_path.iterdir())
