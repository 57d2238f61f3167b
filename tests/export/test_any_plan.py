"""Both exporters, on plans that no built-in decoder makes."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecoc
from exported import SANITIZE, assert_agrees, c_answers, compile_c, every_route, run

MAPS = ["identity", "sign", "square", "relu", "squared_relu", "exp", "softplus", "clip"]
N_CLASSES, N_COLUMNS = 5, 10


@functools.cache
def trained(n_features, spread=1.0):
    rng = np.random.default_rng(n_features)
    y = np.arange(100) % N_CLASSES
    X = spread * rng.normal(rng.normal(size=(N_CLASSES, n_features))[y])
    classifier = ecoc.ECOCClassifier(encoder="ovo", decoder="hd", C=0.01 / spread**2).fit(X, y)
    return classifier, X


def with_plan(classifier, dtype, plan, *calibration):
    model = classifier.to_predictor(dtype)._model
    return ecoc.Predictor(model.with_decoding(plan._native, "custom", *calibration))


def random_plan(rng, maps, size=1.0, steepness=1.0):
    terms = []
    for name in maps:
        shape = (N_CLASSES, N_COLUMNS)
        entries = rng.normal(size=shape) * (rng.random(shape) < rng.choice([0, 0.2, 1]))
        shared = rng.normal(size=N_COLUMNS) * rng.choice([0, 1])
        scale = steepness * rng.normal(size=N_COLUMNS) * (rng.random(N_COLUMNS) < 0.9)
        terms.append(ecoc.Term(name, size * (entries + shared), scale, rng.normal(size=N_COLUMNS)))
    return ecoc.Plan(terms, size * rng.normal(size=N_CLASSES))


@every_route
@settings(max_examples=12)
@given(
    maps=st.lists(st.sampled_from(MAPS), min_size=1, max_size=3),
    size=st.sampled_from([1e-12, 1.0, 1e9]),
    n_features=st.sampled_from([1, 7]),
    n_stages=st.integers(0, 2),
    seed=st.integers(0, 1000),
)
def test_random_plans(answers_of, tmp_path_factory, maps, size, n_features, n_stages, seed):
    rng = np.random.default_rng(seed)
    classifier, X = trained(n_features)
    plan = random_plan(rng, maps, size)
    calibration = (0.5 / size, rng.random(N_CLASSES**2) / size)[:n_stages]
    predictors = [with_plan(classifier, d, plan, *calibration) for d in ("float32", "int8")]
    answers = answers_of(tmp_path_factory.mktemp("plan"), predictors, X)
    for predictor, answer in zip(predictors, answers, strict=True):
        assert_agrees(predictor, X, answer)


@every_route
def test_table_indices_are_rounded_and_clamped(answers_of, tmp_path):
    classifier, X = trained(7)
    rng = np.random.default_rng(0)
    votes = ecoc.Term("sign", rng.integers(-1, 2, (N_CLASSES, N_COLUMNS)) / 2)
    plan = ecoc.Plan([votes], 1, [rng.normal(size=1 + k) for k in range(N_CLASSES)])
    predictors = [with_plan(classifier, dtype, plan) for dtype in ("float32", "float64", "int8")]
    for predictor, answers in zip(predictors, answers_of(tmp_path, predictors, X), strict=True):
        assert_agrees(predictor, X, answers)


@pytest.mark.parametrize(("dtype", "reach"), [("float32", 59), ("float64", 599)])
@pytest.mark.parametrize("name", ["exp", "softplus"])
def test_the_headers_own_exp_and_log_are_accurate(tmp_path, name, dtype, reach):
    plan = ecoc.Plan([ecoc.Term(name, [[1], [0]])])
    model = ecoc._core.Model.linear([[1.0]], [0.0], plan._native).compile(dtype)
    ecoc.export.to_c(ecoc.Predictor(model), tmp_path / "model.h")
    real, suffix = ("float", "") if dtype == "float32" else ("double", "_double")
    program = compile_c(
        tmp_path,
        f"""#include <stdio.h>
        #include "model.h"
        int main(void) {{
            {real} z, scores[2];
            while (fread(&z, sizeof z, 1, stdin) && model_scores{suffix}(&z, scores) >= 0)
                fwrite(scores, sizeof z, 1, stdout);
            return 0;
        }}
        """,
    )
    z = np.linspace(-reach, reach, 20001).astype(dtype)
    expected = np.exp(z, dtype=float) if name == "exp" else np.logaddexp(0, z, dtype=float)
    actual = np.frombuffer(run(program, given=z.tobytes()), dtype)
    np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("n_features", "steepness"), [(7, 1e-12), (7, 1e6), (2000, 1.0)])
def test_integer_code_never_overflows(tmp_path, n_features, steepness):
    """Rows of extreme int16 values that drive each output to its bounds, under UBSan."""
    classifier, _ = trained(n_features)
    rng = np.random.default_rng(0)
    includes = calls = ""
    for name in MAPS:
        plan = random_plan(rng, [name, name], steepness=steepness)
        predictor = with_plan(classifier, "int8", plan, 3.0, rng.normal(size=N_CLASSES**2))
        ecoc.export.to_c(predictor, tmp_path / f"{name}.h", name)
        includes += f'#include "{name}.h"\n'
        calls += f"{name}_probabilities_quantized(x, p); fwrite(p, sizeof p, 1, stdout);\n"
    program = compile_c(
        tmp_path,
        f"""#include <stdio.h>
        {includes}int main(void) {{
            int16_t x[{n_features}];
            int32_t p[{N_CLASSES}];
            while (fread(x, sizeof x, 1, stdin)) {{ {calls} }}
            return 0;
        }}
        """,
        *SANITIZE,
    )
    assert ("clip_long_dot" in (tmp_path / "clip.h").read_text()) == (n_features > 7)
    is_positive = predictor._model.coef > 0
    rows = np.where(np.vstack([is_positive, ~is_positive]), 32767, -32768).astype(np.int16)
    probabilities = np.frombuffer(run(program, given=rows.tobytes()), np.int32) / 2**30
    assert probabilities.size == len(rows) * len(MAPS) * N_CLASSES
    np.testing.assert_allclose(probabilities.reshape(-1, N_CLASSES).sum(axis=1), 1, atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("spread", [1e-6, 1e6])
def test_int8_works_at_any_scale_of_features(tmp_path, spread):
    classifier, X = trained(7, spread)
    predictor = with_plan(classifier, "int8", random_plan(np.random.default_rng(1), MAPS))
    assert_agrees(predictor, X, *c_answers(tmp_path, [predictor], X))
    assert ("m0_predict_int" in (tmp_path / "m0.h").read_text()) == (spread > 1)
