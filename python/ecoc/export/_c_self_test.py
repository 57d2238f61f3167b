"""Rows and their classes, which a header can check itself against on its device."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features, as_matrix, is_sparse
from ecoc.export._c_source import Source
from ecoc.export._parts import terms_of

MAX_ROWS = 10_000
MAX_VALUES = 10_000_000
_ROUNDING = 2e-3  # as a share of a row's scores; the integer kernel map's is the coarsest


class SelfTest(NamedTuple):
    rows: NDArray[Any]
    classes: NDArray[Any]

    @staticmethod
    def of(predictor: Predictor, X: Features) -> SelfTest:
        matrix = as_matrix(X)
        n_rows, n_features = matrix.shape
        if not 1 <= n_rows <= MAX_ROWS or n_rows * n_features > MAX_VALUES:
            raise ValueError(
                f"test_rows must have from 1 to {MAX_ROWS:,} rows and at most {MAX_VALUES:,} "
                f"values, not {n_rows:,} rows of {n_features:,}"
            )
        classes = predictor.predict_indices(X)
        rows = np.asarray(matrix.toarray() if is_sparse(matrix) else matrix, np.float64)
        if not (is_clear := _are_clear(predictor, rows)).any():
            raise ValueError("every row of test_rows is so near a tie that rounding decides it")
        return SelfTest(rows[is_clear], classes[is_clear])

    def add_to(self, source: Source, takes_integers: bool) -> None:
        rows, kind, suffix = self.rows, source.defaults["real"], ""
        if takes_integers and np.array_equal(rows, np.clip(np.rint(rows), -(2**31), 2**31 - 1)):
            rows, kind, suffix = rows.astype(np.int64), "int32_t", "_int"
        elif kind == "double":
            suffix = "_double"
        source.array("model_test_rows", rows)
        source.array("model_test_classes", self.classes)
        source.add(
            "common.self_test", n_rows=len(rows), type=kind, predict=f"model_predict{suffix}"
        )


def _are_clear(predictor: Predictor, rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows a sound device must get right, however its rounding falls."""
    scores = np.sort(predictor.decision_function(rows), axis=1)
    size = np.maximum(np.abs(scores[:, -1]), np.abs(scores[:, -2]))
    is_clear: NDArray[np.bool_] = scores[:, -1] - scores[:, -2] > _ROUNDING * size
    for term in terms_of(predictor._model.plan):
        if term.map == "sign":
            z = np.abs(predictor._outputs(rows) * term.scale + term.shift)
            share = _ROUNDING if predictor._model.kernel else 1e-5
            is_clear &= z.min(axis=1) > share * np.median(z, axis=1)
    return is_clear
