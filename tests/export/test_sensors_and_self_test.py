import re

import numpy as np
import pytest
import scipy.sparse as sp

import ecoc
from exported import SANITIZE, compile_c, run

KERNELS = [
    {},
    {"kernel": "learned", "n_components": 20},
    {"kernel": "rbf", "n_components": 20},
]
PREDICT_INT = """#include <stdio.h>
#include "model.h"
int main(void) {
    int32_t x[MODEL_N_FEATURES];
    while (fread(x, sizeof x, 1, stdin) == 1) putchar(model_predict_int(x));
    return 0;
}"""
SELF_TEST = """#include <stdio.h>
#include "model.h"
int main(void) { return printf("%d", model_self_test()) < 0; }"""


def readings(least, most, n_rows=900):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 4
    X = rng.normal(size=(4, 6))[y] + rng.normal(size=(n_rows, 6)) / 2
    X = (X - X.min()) / np.ptp(X) * [1, 1, 1, 0.5, 0.1, 0.01]
    return np.rint(least + (most - least) * X).astype(np.int32), y


@pytest.mark.parametrize("settings", KERNELS)
@pytest.mark.parametrize("span", [(0, 4095), (0, 65535), (-32768, 32767), (2**23, 2**24)])
def test_integer_entry_points_take_wide_readings(tmp_path, settings, span):
    X, y = readings(*span)
    clf = ecoc.ECOCClassifier(standardize=True, random_state=0, **settings).fit(X, y)
    predictor = clf.to_predictor("int8")
    ecoc.export.to_c(predictor, tmp_path / "model.h")
    extremes = np.random.default_rng(0).choice(np.int32([-(2**31), 0, 2**31 - 1]), (50, 6))
    program = compile_c(tmp_path, PREDICT_INT, *SANITIZE)
    classes = np.frombuffer(run(program, given=X.tobytes() + extremes.tobytes()), np.uint8)
    assert np.sum(classes[: len(X)] != predictor.predict_indices(X)) <= 1
    assert np.mean(classes[: len(X)] == y) >= clf.score(X, y) - 0.005


@pytest.mark.parametrize("settings", KERNELS)
@pytest.mark.parametrize(
    ("dtype", "divisor"), [("int8", 1), ("int8", 7), ("float32", 7), ("float64", 7)]
)
def test_the_self_test_passes_until_the_weights_are_damaged(tmp_path, settings, dtype, divisor):
    X, y = readings(0, 255)
    clf = ecoc.ECOCClassifier(standardize=True, random_state=0, **settings).fit(X / divisor, y)
    path = tmp_path / "model.h"
    ecoc.export.to_c(clf.to_predictor(dtype), path, test_rows=X / divisor)
    assert run(compile_c(tmp_path, SELF_TEST, *SANITIZE)) == b"0"
    assert ("model_predict_int(row)" in path.read_text()) == (divisor == 1)
    path.write_text(re.sub(r"(model_weights\[\d+\] \w+ = \{)[^}]*", r"\1 0", path.read_text()))
    assert int(run(compile_c(tmp_path, SELF_TEST))) > len(X) / 2


@pytest.mark.filterwarnings("ignore:int8 changes")
@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("settings", [{"C": 10}, {"C": 100, "gamma": 0.003, "decoder": "hd"}])
def test_weights_that_cancel_raise_no_false_alarm(tmp_path, letter, settings, dtype):
    clf = ecoc.ECOCClassifier(kernel="rbf", n_components=256, standardize=True, random_state=0)
    clf.set_params(**settings).fit(letter.X_train[:2000], letter.y_train[:2000])
    ecoc.export.to_c(clf.to_predictor(dtype), tmp_path / "model.h", test_rows=letter.X_test)
    assert run(compile_c(tmp_path, SELF_TEST, "-O1")) == b"0"


def test_rows_near_a_tie_are_left_out(tmp_path):
    clf = ecoc.ECOCClassifier(fit_intercept=False).fit([[-1.0], [1.0]], [0, 1])
    ecoc.export.to_c(clf, tmp_path / "model.h", test_rows=sp.csr_array([[0.0], [2], [-1]]))
    assert "model_test_classes[2]" in (tmp_path / "model.h").read_text()
    with pytest.raises(ValueError, match="near a tie"):
        ecoc.export.to_c(clf, tmp_path / "model.h", test_rows=[[0.0]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.zeros((0, 1)), "from 1 to"),
        (np.ones((10_001, 1)), "10,000 rows"),
        (np.ones((2, 3)), "features"),
        ([[1.0], [np.nan]], "row 1"),
    ],
)
def test_bad_test_rows_are_refused(tmp_path, rows, message):
    clf = ecoc.ECOCClassifier().fit([[-1.0], [1.0]], [0, 1])
    with pytest.raises(ValueError, match=message):
        ecoc.export.to_c(clf, tmp_path / "model.h", test_rows=rows)
    assert not list(tmp_path.iterdir())
