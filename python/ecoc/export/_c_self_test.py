"""Rows and their classes, which a header can check itself against on its device."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features, as_dense, as_rows, from_core, is_sparse
from ecoc._runtime.tables import as_numbers, as_table
from ecoc.export._c_integer_layers import takes_raw_integers
from ecoc.export._c_source import Source
from ecoc.export._c_table import MISSING_INT
from ecoc.export._inputs import Inputs
from ecoc.export._parts import Reals, as_finite

MAX_ROWS = 10_000
MAX_VALUES = 10_000_000
MAX_RESULTS = 320_000_000  # rows x classes of a sparse model, each of which is shaken
_OUTPUTS_AT_ONCE = 2**20
_N_SHAKES = 32
_ENTRY_POINTS = {
    "int64": ("int32_t", "_int"),
    "float32": ("float", ""),
    "float64": ("double", "_double"),
}


class SelfTest(NamedTuple):
    rows: Any  # an array or, where the header has a quick way to take them, a CSR matrix
    classes: NDArray[Any]

    @staticmethod
    def of(predictor: Predictor, inputs: Inputs, X: Features) -> SelfTest:
        model = predictor._model
        rows = _checked_numbers(predictor, inputs, X)
        stored = _as_stored(rows, model, inputs)
        if stored.dtype == np.float32:
            rows = _as_matched(stored, inputs)
        if (table := model.table) is not None:
            predictor = Predictor(model.without_table())
            rows = from_core(table.expand(as_rows(rows), True))
        classes = predictor.predict_indices(rows)
        step = max(_OUTPUTS_AT_ONCE // _n_results(model), 1)
        spans = [slice(first, first + step) for first in range(0, len(classes), step)]
        is_clear = np.concatenate([_are_clear(predictor, rows[s], classes[s]) for s in spans])
        if not is_clear.any():
            raise ValueError("every row of test_rows is so near a tie that rounding decides it")
        return SelfTest(stored[is_clear], classes[is_clear])

    def add_to(self, source: Source) -> None:
        rows = self.rows
        kind, suffix = _ENTRY_POINTS[rows.dtype.name]
        source.array("model_test_classes", self.classes)
        if is_sparse(rows):
            source.array("model_test_starts", rows.indptr)
            source.array("model_test_indices", rows.indices if rows.nnz else [0])
            source.array("model_test_values", rows.data if rows.nnz else [0.0])
            source.add(
                "common.sparse_self_test",
                n_rows=rows.shape[0],
                longest=max(np.diff(rows.indptr).max(), 1),
                type=kind,
                predict=f"model_predict_sparse{suffix}",
            )
            return
        cell = f"({kind})"
        if np.isnan(rows).any():
            source.add("common.from_bits")
            rows, cell = rows.view(f"i{rows.itemsize}"), "model_from_bits"
        source.array("model_test_rows", rows)
        predict = f"model_predict{suffix}"
        source.add("common.self_test", n_rows=len(rows), type=kind, cell=cell, predict=predict)


def _n_results(model: _core.Model) -> int:
    return max(model.n_classes, model.plan.n_columns)


def _checked_numbers(predictor: Predictor, inputs: Inputs, X: Features) -> Any:
    X, model = as_table(X), predictor._model
    n_rows, n_features = X.shape
    stays_sparse = bool(model.sparse_coef) and not inputs.has_table
    n_values = X.nnz if stays_sparse and is_sparse(X) else n_rows * n_features
    if not 1 <= n_rows <= MAX_ROWS or n_values > MAX_VALUES:
        raise ValueError(
            f"test_rows must have from 1 to {MAX_ROWS:,} rows and at most {MAX_VALUES:,} "
            f"values, not {n_rows:,} rows of {n_features:,}, with {n_values:,} values"
        )
    if model.sparse_coef and n_rows > (most := max(MAX_RESULTS // _n_results(model), 1)):
        raise ValueError(
            f"test_rows may have at most {most:,} rows for a model of {model.n_classes:,} "
            f"classes, not {n_rows:,}"
        )
    predictor.predict_indices(X)  # checks the values and a frame's names
    matrix = as_numbers(X, model.table, model.feature_names)
    if stays_sparse:
        from scipy.sparse import csr_matrix

        return csr_matrix(
            matrix if is_sparse(matrix) else np.asarray(matrix, np.float64), dtype=np.float64
        )
    rows = np.array(as_dense(matrix), np.float64)
    if inputs.has_table:
        rows[:, np.setdiff1d(np.arange(n_features), inputs.read_features)] = 0
    return rows


def _as_stored(rows: Any, model: _core.Model, inputs: Inputs) -> Any:
    """In the type of the function that will predict them."""
    if is_sparse(rows):
        real = np.float64 if model.precision == "float64" else np.float32
        as_finite(rows.data, real)
        return rows.astype(real)
    cells, least = rows[~np.isnan(rows)], MISSING_INT + inputs.has_table
    are_whole = np.array_equal(cells, np.clip(np.rint(cells), least, 2**31 - 1))
    if model.precision == "int8" and takes_raw_integers(model, inputs) and are_whole:
        return np.nan_to_num(rows, nan=MISSING_INT).astype(np.int64)
    if model.precision == "float64":
        return rows
    as_finite(cells, np.float32)
    return rows.astype(np.float32)


def _as_matched(rows: NDArray[np.float32], inputs: Inputs) -> Reals:
    """The rows, with the category that the header finds for each cell in place of that cell."""
    matched = rows.astype(np.float64)
    for column in inputs.columns:
        if (keys := column.keys(np.float32)).size:
            cells = rows[:, column.feature]
            found = np.minimum(np.searchsorted(keys, cells), len(keys) - 1)
            is_seen = keys[found] == cells
            matched[is_seen, column.feature] = column.numbers[found[is_seen]]
    return matched


def _are_clear(predictor: Predictor, rows: Features, classes: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows keep their class when the outputs move by more than rounding can move them."""
    model, outputs = predictor._model, predictor._outputs(rows).astype(np.float64)
    reach = 1e-4 * (np.abs(outputs).mean(axis=1, keepdims=True) + np.abs(model.bias)) + 1e-30
    if model.kernel is not None:  # each similarity has an error of its own
        lengths = np.linalg.norm(model.coef.astype(np.float64), axis=1)
        reach += lengths * (4 * model.output_scale if model.precision == "int8" else 1e-5)
    decoding = _core.Model.decoding_only(model.plan).with_decoding(
        model.plan, "", model.inverse_temperature, model.costs, model.knots, model.slopes
    )
    decoder, random = Predictor(decoding), np.random.default_rng(0)
    is_clear = np.ones(len(classes), np.bool_)
    for _ in range(_N_SHAKES):
        signs = random.choice([-1, 1], outputs.shape[1])
        is_clear &= decoder.predict_indices(outputs + signs * reach) == classes
    scores = np.sort(predictor.decision_function(rows), axis=1)
    is_clear &= scores[:, -1] - scores[:, -2] > 1e-5 * np.abs(scores[:, -1])
    return is_clear
