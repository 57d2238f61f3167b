"""Runs exported models, and compares what they give with the predictor they came from."""

import importlib
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import ecoc
from ecoc._runtime.tables import as_numbers

WARNINGS = ("-pedantic", "-Wall", "-Wextra", "-Werror")
SANITIZE = ("-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all")

# Answers rows of floats with a class, scores, probabilities and a confidence. argv names a model.
DRIVER = """
#include <stdio.h>
#include <string.h>
#define ANSWER(name, NAME, probabilities)                                        \\
    if (argc == 2 && strcmp(argv[1], #name) == 0) {                              \\
        float x[NAME##_N_FEATURES], out[2 + 2 * NAME##_N_CLASSES] = {0};         \\
        while (fread(x, sizeof x, 1, stdin) == 1) {                              \\
            const int best = name##_predict(x);                                  \\
            if (name##_scores(x, out + 1) != best) return 1;                     \\
            if (probabilities(x, out + 1 + NAME##_N_CLASSES) != best) return 2;  \\
            float *sure = out + 1 + 2 * NAME##_N_CLASSES;                        \\
            if (name##_confidence(x, sure) != best) return 3;                    \\
            out[0] = (float)best;                                                \\
            fwrite(out, sizeof out, 1, stdout);                                  \\
        }                                                                        \\
    }
"""


class Answers(NamedTuple):
    classes: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray | None
    confidence: np.ndarray


def require(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    if missing:
        give_up = pytest.fail if os.environ.get("ECOC_REQUIRE_TOOLS") else pytest.skip
        give_up(f"needs {', '.join(missing)}")


def import_skl2onnx():
    """It can lag behind scikit-learn's newest release, and then fails on import."""
    if os.environ.get("ECOC_REQUIRE_TOOLS"):
        return importlib.import_module("skl2onnx")
    return pytest.importorskip("skl2onnx", exc_type=ImportError)


def compile_c(folder, text, *options, compiler="gcc", standard="c99"):
    if sys.platform == "win32":
        pytest.skip("the test programs use a Unix compiler's flags and binary pipes")
    require(compiler)
    (folder / "main.c").write_text(text)
    language = "c++" if "++" in standard else "c"
    command = [compiler, f"-std={standard}", *WARNINGS, *options, "-x", language, "main.c"]
    done = subprocess.run([*command, "-o", "main"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder / "main"


def run(*command, given=b""):
    done = subprocess.run(command, input=given, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def driver_source(folder, predictors):
    """Exports the predictors, and gives one C file that includes all of their headers."""
    includes = calls = ""
    for i, predictor in enumerate(predictors):
        ecoc.export.to_c(predictor, folder / f"m{i}.h", name=f"m{i}")
        includes += f'#include "m{i}.h"\n'
        last = "probabilities" if predictor.has_probabilities else "scores"
        calls += f"ANSWER(m{i}, M{i}, m{i}_{last})\n"
    return f"{includes}{DRIVER}int main(int argc, char **argv) {{\n{calls}return 0;\n}}\n"


def float_rows(predictor, X):
    model = predictor._model
    return np.asarray(as_numbers(X, model.table, model.feature_names), np.float32)


def c_answers(folder, predictors, X, options=(), compiler="gcc"):
    program = compile_c(folder, driver_source(folder, predictors), *options, compiler=compiler)
    for i, predictor in enumerate(predictors):
        output = run(program, f"m{i}", given=float_rows(predictor, X).tobytes())
        table = np.frombuffer(output, np.float32).reshape(len(X), -1)
        scores, probabilities = np.split(table[:, 1:-1], 2, axis=1)
        probabilities = probabilities if predictor.has_probabilities else None
        yield Answers(table[:, 0].astype(int), scores, probabilities, table[:, -1])


def onnx_session(folder, predictor, **settings):
    import onnx
    import onnxruntime

    path = folder / "model.onnx"
    ecoc.export.to_onnx(predictor, path, **settings)
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def onnx_feeds(session, X):
    """`X` is a pandas frame if the graph has an input a column."""
    inputs = session.get_inputs()
    if inputs[0].name == "X":
        return {"X": np.asarray(X, np.float32)}
    dtypes = {"tensor(string)": object, "tensor(float)": np.float32, "tensor(double)": np.float64}
    return {one.name: X[[one.name]].to_numpy(dtypes[one.type]) for one in inputs}


def onnx_answers(folder, predictors, X):
    for predictor in predictors:
        session = onnx_session(folder, predictor, confidence=True)
        labels, scores, *rest, confidence = session.run(None, onnx_feeds(session, X))
        index_of = {label: k for k, label in enumerate(predictor.classes_.tolist())}
        classes = np.array([index_of[label] for label in labels.tolist()])
        yield Answers(classes, scores, rest[0] if rest else None, confidence)


every_route = pytest.mark.parametrize("answers_of", [c_answers, onnx_answers], ids=["c", "onnx"])


def steady_rows(predictor, X):
    """Those in which rounding can't flip a sign."""
    is_steady = np.ones(len(X), bool)
    for term in ecoc.Plan._wrap(predictor._model.plan).terms:
        if term.map == "sign":
            z = np.abs(predictor._outputs(X) * term.scale + term.shift)
            is_steady &= np.all((z == 0) | (z > 1e-5 * z.max(axis=1, keepdims=True)), axis=1)
    return is_steady


def assert_agrees(predictor, X, answers, tolerance=1e-4):
    X = X if predictor._model.table else np.asarray(X, np.float32)
    steady = steady_rows(predictor, X)
    assert steady.mean() > 0.9
    assert np.all(answers.classes >= 0)
    X, classes, scores = X[steady], answers.classes[steady], answers.scores[steady]
    expected = predictor.decision_function(X)

    # Integer code saturates exp sooner, which only lowers the loss of hopeless classes.
    saturates = predictor.dtype == "int8" and "exp" in [t.map for t in predictor._model.plan.terms]
    compared = expected > (-1e7 if saturates else -np.inf)
    slack = tolerance * (np.abs(expected) + np.median(np.abs(expected[compared])))
    assert np.all((np.abs(scores - expected) <= slack)[compared])

    rows = np.arange(len(X))
    assert np.all(expected.max(axis=1) - expected[rows, classes] <= slack[rows, classes])
    if predictor.has_probabilities:
        np.testing.assert_allclose(
            answers.probabilities[steady], predictor.predict_proba(X), atol=10 * tolerance
        )
        sure = answers.probabilities[steady][rows, classes]
    else:
        second, best = np.sort(scores, axis=1)[:, -2:].T
        sure = 2 * best - second
    atol = 1e-6 * (1 if predictor.has_probabilities else np.abs(scores).max(axis=1))
    assert np.all(np.abs(answers.confidence[steady] - sure) <= atol)


def mixed_table(n_rows=400, n_towns=12, seed=0):
    """A frame of numbers, words and numeric categories, all with gaps, and its labels."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    y = rng.integers(0, 4, n_rows)

    def mostly(values):
        places = np.where(rng.random(n_rows) < 0.5, y, rng.integers(0, len(values), n_rows))
        return np.array(values, object if isinstance(values[0], str) else float)[places]

    X = pd.DataFrame(
        {
            "town": mostly([f"town {i}" for i in range(n_towns)]),
            "weight": np.rint(rng.normal(300 + 10 * y, 15)),
            "grade": mostly([-7, 0, 3, 40, 1000]),
            "colour": mostly(["blue", "grün", "red", "数字", '*/ "??/']),
            "year": np.rint(rng.normal(2000 + y % 2, 1)),
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), y


def integer_rows(predictor, X):
    return np.nan_to_num(float_rows(predictor, X), nan=-(2**31)).astype(np.int32)


def table_classifier(n_towns=12, **options):
    options |= {"missing": "impute", "categorical_features": ["grade"]}
    classifier = ecoc.ECOCClassifier("ovr", standardize=True, random_state=0, **options)
    return classifier.fit(*mixed_table(n_towns=n_towns))


TABLE_KINDS = {
    "linear": {"probability": True},
    "learned": {"kernel": "learned", "n_components": 10, "n_projections": 3},
    "rbf": {"kernel": "rbf", "n_components": 20},
}
