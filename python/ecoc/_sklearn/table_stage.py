"""Learns a table stage: which features are categories, and what fills each gap."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ecoc import _core
from ecoc._runtime.rows import Features, as_matrix, as_rows, from_core, is_frame, is_sparse
from ecoc._runtime.tables import (
    MAX_CATEGORIES,
    CodedTable,
    as_numbers,
    as_table,
    holds_numbers,
)
from ecoc._runtime.warnings import feature_called, warn
from ecoc._sklearn.column_kinds import FEW_VALUES, coded_table

# Rows stay dense, and so get the solver of dense rows, until they are wide and mostly 0.
_MOST_DENSE_INPUTS = 512
_MOST_DENSE_INPUTS_A_FEATURE = 8


def checked_features(X: Features, min_rows: int = 1) -> Features:
    """An array or a CSR matrix of numbers. The core checks the values, since it names the row."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iuf":
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = as_matrix(X)
    return check_array(
        X, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=min_rows, input_name="X"
    )


@dataclass(frozen=True)
class TrainingTable:
    """Rows from which a table stage can be learned, for all of them or for a fold."""

    X: Features  # an array, a CSR matrix or a CodedTable
    categorical: Sequence[int]  # rising
    imputes: bool
    names: Sequence[str]  # or empty

    @staticmethod
    def of(X: Features, chosen: Any, missing: str, names: Sequence[str] = ()) -> TrainingTable:
        """`chosen` and `missing` are the estimator's `categorical_features` and `missing`."""
        if not _has_cells(X):
            X = checked_features(X)
            categorical = _chosen_features(chosen, X.shape[1], names)
            if categorical and is_sparse(X):
                raise ValueError("categorical_features needs dense rows, not a sparse matrix")
            return TrainingTable(X, categorical, missing == "impute", names)

        X = as_table(X)
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}, and needs at least one row and one feature")
        listed = set(_chosen_features(chosen, X.shape[1], names))
        if is_frame(X) and isinstance(chosen, str):
            listed |= {i for i, dtype in enumerate(X.dtypes) if _is_categorical(dtype)}
        coded = coded_table(X, listed, names)
        if chosen is None and coded.words:
            raise ValueError(
                f"{feature_called(min(coded.words), names)} holds words, but categorical_features "
                'is None; leave it at "from_dtype", or drop the feature'
            )
        categorical = sorted(listed | set(coded.words))
        X = coded if coded.words else coded.values
        return TrainingTable(X, categorical, missing == "impute", names)

    def __getitem__(self, rows: Any) -> TrainingTable:
        return TrainingTable(self.X[rows], self.categorical, self.imputes, self.names)

    def learn(self, weights: NDArray[np.float64] | None, n_rows: int = 0) -> _core.Table | None:
        """None if the rows need no stage. Those of weight zero are as if absent.

        `n_rows` is the number that they stand for, if they are a sample.
        """
        if not self.categorical and not self.imputes:
            return None
        values = self.X.values if isinstance(self.X, CodedTable) else self.X
        if not self.imputes:
            self.refuse_gaps()
        if weights is not None and not weights.all():
            values, weights = values[np.flatnonzero(weights)], weights[weights > 0]
        numbers = self.numeric
        fills = np.full(len(numbers), np.nan)
        if self.imputes:
            fills = medians_of(values, numbers, weights)
        columns = (values[:, i] for i in self.categorical)
        return self.stage(fills, columns, n_rows or values.shape[0])

    def stage(
        self, fills: NDArray[np.float64], columns: Iterable[NDArray[Any]], n_rows: int
    ) -> _core.Table:
        """`columns` has each value that a categorical feature takes in `n_rows`, at least once."""
        found = zip(columns, self.categorical, strict=True)
        categories = [self._categories(values, feature, n_rows) for values, feature in found]
        return _core.Table(self.X.shape[1], self.numeric, fills, categories)

    @property
    def numeric(self) -> NDArray[np.intp]:
        return np.delete(np.arange(self.X.shape[1]), list(self.categorical))

    def refuse_gaps(self) -> None:
        values: Features = self.X.values if isinstance(self.X, CodedTable) else self.X
        if is_sparse(values):
            values = values.tocoo()
            gaps = np.column_stack([values.row, values.col])[np.isnan(values.data)]
        else:
            gaps = np.argwhere(np.isnan(values))
        for row, feature in gaps[:1].tolist():
            raise ValueError(
                f"row {row} contains NaN or a missing value, in "
                f'{feature_called(feature, self.names)}; to fill such gaps, pass missing="impute"'
            )

    def _categories(self, values: NDArray[Any], feature: int, n_rows: int) -> _core.Categories:
        found = np.unique(values[np.isfinite(values)]).astype(np.float64)
        called = feature_called(feature, self.names)
        if len(found) > MAX_CATEGORIES:
            raise ValueError(
                f"{called} has {len(found):,} categories, and the limit is {MAX_CATEGORIES:,}"
            )
        if np.abs(found).max(initial=0) >= 2**53:
            raise ValueError(f"{called} has categories too large for float64; make them text")
        if len(found) > max(FEW_VALUES, 0.9 * n_rows):
            warn(
                f"{called} has {len(found):,} categories in {n_rows:,} rows, like an "
                "identifier, a measurement or free text, so new rows will rarely share one"
            )
        words = []
        if isinstance(self.X, CodedTable) and feature in self.X.words:
            known = self.X.words[feature]
            words, found = sorted({known[int(place)] for place in found}), found[:0]
        marks_missing = self.imputes and bool(np.isnan(values).any())
        return _core.Categories(feature, found, words, self.imputes, marks_missing)


def most_dense_inputs(n_features: int) -> int:
    return max(_MOST_DENSE_INPUTS, _MOST_DENSE_INPUTS_A_FEATURE * n_features)


def suits_dense_inputs(table: _core.Table) -> bool:
    return table.n_inputs <= most_dense_inputs(table.n_features)


def stays_dense(table: _core.Table | None, inputs: Features) -> bool:
    """Categories are mostly zeros, which says nothing of the numbers beside them."""
    return bool(table and table.categories) and not is_sparse(inputs)


def inputs_of(table: _core.Table, X: Features, sparse: bool | None = None) -> Features:
    """What the learners get for any kind of rows: an array, or a CSR matrix."""
    numbers = as_numbers(X, table)
    if not table.categories and not is_sparse(numbers) and not np.isnan(numbers).any():
        return numbers
    if sparse is None:
        sparse = is_sparse(numbers) or not suits_dense_inputs(table)
    return from_core(table.expand(as_rows(numbers), sparse))


def _is_categorical(dtype: Any) -> bool:
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


def _has_cells(X: Features) -> bool:
    """Whether it may hold more than plain numbers."""
    if isinstance(X, CodedTable):
        return True
    if is_frame(X):
        return not all(map(holds_numbers, set(X.dtypes)))
    if isinstance(X, list | tuple | np.ndarray):
        cells = np.asanyarray(X)
        return cells.ndim == 2 and cells.dtype.kind in "OUT"
    return False


def _chosen_features(chosen: Any, n_features: int, names: Sequence[str]) -> list[int]:
    if chosen is None or (isinstance(chosen, str) and chosen == "from_dtype"):
        return []
    if isinstance(chosen, str) or np.ndim(chosen) != 1:
        raise ValueError(
            'categorical_features must be "from_dtype", None, or a list of positions, names or '
            f"Booleans, not {chosen!r}"
        )
    items = list(chosen)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_features:
            raise ValueError(
                f"categorical_features has {len(items)} Booleans for {n_features} features"
            )
        return [feature for feature, is_chosen in enumerate(items) if is_chosen]
    places = {name: feature for feature, name in enumerate(names)}
    features = set()
    for item in items:
        if isinstance(item, Integral) and -n_features <= int(item) < n_features:
            features.add(int(item) % n_features)
        elif isinstance(item, str) and item in places:
            features.add(places[item])
        else:
            known = "its names or a position" if places else "a position, as X has no names,"
            raise ValueError(
                f"categorical_features has {item!r}, which is no feature of X; give "
                f"{known} from 0 to {n_features - 1}"
            )
    return sorted(features)


def medians_of(
    values: Features, features: NDArray[Any], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    if not is_sparse(values):
        return np.array([_median(values[:, i], weights) for i in features], np.float64)
    # A feature that most rows lack has the median 0, unless gaps take the place of those zeros.
    shares = np.ones(values.shape[0]) if weights is None else weights
    stored = np.bincount(values.indices, np.repeat(shares, np.diff(values.indptr)), len(features))
    common = np.flatnonzero(2 * stored >= shares.sum())
    columns, medians = values[:, common].tocsc(), np.zeros(len(features))
    for place, feature in enumerate(common):
        medians[feature] = _median(columns[:, [place]].toarray().ravel(), weights)
    return medians


def _median(values: NDArray[Any], weights: NDArray[np.float64] | None) -> float:
    """The lower of two middle values, so that whole numbers stay whole; 0 if there is none."""
    known = np.isfinite(values)
    if not known.any():
        return 0.0
    values = values[known]
    if weights is None:
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    order = np.argsort(values)
    totals = np.cumsum(weights[known][order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])
