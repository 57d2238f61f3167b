"""Turns tables of words, numbers and gaps into the rows of numbers that a model reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.file_words import as_in_file
from ecoc._runtime.rows import (
    Features,
    as_matrix,
    as_rows,
    from_core,
    is_frame,
    is_readable_in_place,
    is_sparse,
    moved_to,
)
from ecoc._runtime.warnings import feature_called

MAX_CATEGORIES = 1_000_000
_MOST_CELLS_READ_SINGLY = 2000  # past this, a frame's own ways with columns repay their cost


@dataclass(frozen=True)
class CodedTable:
    """Rows of numbers, with NaN for gaps. A column that has `words` holds places among them."""

    values: NDArray[np.float64]
    words: Mapping[int, Sequence[str]]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> CodedTable:
        return CodedTable(self.values[rows], self.words)

    def cells(self) -> NDArray[Any]:
        """As an array of objects, for code other than ours."""
        cells = self.values.astype(object)
        for feature, words in self.words.items():
            cells[:, feature] = np.array([*words, None], object)[column_of(self, feature).values]
        return cells


class Column(NamedTuple):
    """Numbers or, with `cells`, each row's place among those and -1 for a gap."""

    values: NDArray[Any]
    cells: Sequence[Any] | None = None

    def decoded(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each row's number, given each cell's."""
        return np.asarray(np.append(numbers, np.nan)[self.values])


def as_table(X: Features) -> Features:
    """As `as_matrix`, but frames stay as they are, and cells keep their own types."""
    if isinstance(X, CodedTable) or is_frame(X):
        return X
    matrix = as_matrix(X)
    return np.array(X, object) if matrix.dtype.kind == "U" and matrix is not X else matrix


def series_of(frame: Features, feature: int) -> Any:
    return frame.iloc[:, feature] if hasattr(frame, "iloc") else frame.to_series(feature)


def holds_numbers(dtype: Any) -> bool:
    """For a dtype of NumPy, pandas or polars."""
    if hasattr(dtype, "is_numeric"):
        return bool(dtype.is_numeric() or dtype.is_temporal()) or str(dtype) == "Boolean"
    return dtype.kind in "biuf"


def column_of(X: Features, feature: int, as_cells: bool = False) -> Column:
    """`as_cells` keeps a frame's integers and Booleans from becoming floats."""
    if isinstance(X, CodedTable):
        values = X.values[:, feature]
        if feature not in X.words:
            return Column(values)
        return Column(np.where(np.isnan(values), -1, values).astype(np.intp), X.words[feature])
    if not is_frame(X):
        values = X[:, feature]
        if holds_numbers(values.dtype):
            return Column(values)
        return Column(np.arange(len(values)), values.tolist())
    series = series_of(X, feature)
    if holds_numbers(series.dtype) and not as_cells:
        if hasattr(X, "iloc"):
            return Column(series.to_numpy(np.float64, na_value=np.nan))
        return Column(series.cast(float).to_numpy())
    return _pandas_column(series) if hasattr(X, "iloc") else _polars_column(series)


def _pandas_column(series: Any) -> Column:
    if series.dtype == object:  # whose cells needn't be hashable
        return Column(np.arange(len(series)), series.tolist())
    places, cells = series.array.factorize()
    if series.dtype == "category" and series.cat.categories.dtype.kind in "OMm":
        # Intervals and dates are known by their text.
        return Column(places, [c if isinstance(c, str | Real) else str(c) for c in cells])
    return Column(places, cells.tolist())


def _polars_column(series: Any) -> Column:
    cells = series.drop_nulls().unique()
    if not len(cells):
        return Column(np.full(len(series), np.nan))
    places = series.replace_strict(cells, np.arange(len(cells)), default=-1)
    return Column(places.to_numpy(), cells.to_list())


class TableReader:
    """Reads any kind of table for one model."""

    def __init__(
        self, table: _core.Table | None, cells: _core.CellReader, words_from_file: bool = False
    ) -> None:
        self._cells = cells
        self._has_table = table is not None
        self._word_features: set[int] = set()
        self._unread: set[int] = set()
        self._gapless: list[int] = []
        self._text_features = text_features(table)
        self.is_one_text = table is not None and table.n_features == len(self._text_features) == 1
        if table:
            self._gapless = [one.feature for one in table.categories if not one.takes_missing]
            self._word_features = {one.feature for one in table.categories if one.words}
            read = [*table.number_features.tolist(), *(one.feature for one in table.categories)]
            self._unread = set(
                np.delete(np.arange(table.n_features), np.array(read, np.intp)).tolist()
            )
        self._file_features = self._word_features if words_from_file else set()

    def tidied(self, row: Any) -> Any:
        """A list or tuple of cells, with its words as the training file's were read."""
        if not self._file_features or not isinstance(row, list | tuple):
            return row
        return [as_in_file(c) if i in self._file_features else c for i, c in enumerate(row)]

    def takes_as_it_is(self, X: Features) -> bool:
        return (
            type(X) is np.ndarray
            and X.ndim == 2
            and not self._word_features
            and not self._text_features
            and is_readable_in_place(X)
        )

    def reads(self, feature: int) -> bool:
        return feature not in self._unread or feature in self._text_features

    def as_table(self, X: Features) -> Features:
        """As the function, but a model of one text also takes a flat sequence of them."""
        if not self._text_features or isinstance(X, CodedTable) or is_frame(X):
            return as_table(X)
        if is_sparse(X):
            raise TypeError("the model reads text, which a sparse matrix can't hold")
        if isinstance(X, str | bytes):
            raise TypeError(
                "expected many rows, not one text; put it in a list, or use predict_one"
            )
        cells = np.array(X if hasattr(X, "__len__") else list(X), object)
        return as_table(cells[:, None] if self.is_one_text and cells.ndim == 1 else cells)

    def with_texts(self, rows: _core.Rows, X: Features, names: Sequence[str]) -> _core.Rows:
        """`rows`, which are the numbers of `X`, with its texts beside them."""
        if not self._text_features:
            return rows
        columns = [_cells_of(X, feature) for feature in self._text_features]
        return rows.with_texts(columns, [feature_called(i, names) for i in self._text_features])

    def numbers(self, X: Features) -> Features:
        """`X`, from `as_table`, as an array or a sparse matrix. It isn't copied without need."""
        if self.is_one_text:
            return np.zeros((len(X), 1))
        if isinstance(X, CodedTable):
            return self._by_column(X) if X.words or self._word_features else X.values
        if is_sparse(X):
            if self._word_features:
                raise TypeError("the model has columns of words, which a sparse matrix can't hold")
            return X
        if not is_frame(X):
            if (
                X.dtype == object
                or self._word_features
                or (self._has_table and X.dtype.kind == "U")
            ):
                return self._by_row(X.tolist())
            return X
        n_rows, n_features = X.shape
        is_small = n_rows == 1 or n_rows * n_features <= _MOST_CELLS_READ_SINGLY
        if is_small and self._has_table:
            with suppress(TypeError):  # a date or an interval has its meaning from its column
                # As objects, or NumPy would turn dates in nanoseconds into integers.
                return self._by_row(X.to_numpy(object).tolist() if hasattr(X, "iloc") else X.rows())
        if not self._word_features and not self._unread:
            matrix = X.to_numpy()  # which is quicker than asking for the dtypes
            if matrix.dtype != object:
                return matrix
        return self._by_column(X)

    def name_gap(self, error: _core.RowError, numbers: Features, names: Sequence[str]) -> None:
        """Rewords an error in `numbers` that a missing category caused: its cell showed no NaN."""
        if not isinstance(numbers, np.ndarray):
            return
        for feature in self._gapless:
            if np.isnan(numbers[error.row, feature]):
                error.reason = (
                    f"has a missing value in {feature_called(feature, names)}, and the model "
                    'was trained without missing="impute"'
                )
                error.args = (f"row {error.row} {error.reason}",)
                return

    def _by_row(self, rows: Sequence[Any]) -> NDArray[np.float64]:
        return self._cells.rows(list(map(self.tidied, rows)) if self._file_features else rows)

    def _by_column(self, X: Features) -> NDArray[np.float64]:
        numbers = np.zeros(X.shape, order="F")
        for feature in sorted(set(range(X.shape[1])) - self._unread):
            column = column_of(X, feature, as_cells=feature in self._word_features)
            if column.cells is None and feature in self._word_features:
                cells, places = np.unique(column.values, return_inverse=True)
                column = Column(places, cells.tolist())
            elif column.cells and feature in self._file_features:
                column = Column(column.values, list(map(as_in_file, column.cells)))
            numbers[:, feature] = numbers_in(column, feature, self._cells)
        return numbers


def _cells_of(X: Features, feature: int) -> Sequence[Any]:
    if isinstance(X, np.ndarray):
        return list(X[:, feature])
    if is_frame(X):
        return list(series_of(X, feature).to_list())
    places, cells = column_of(X, feature)
    if cells is None:
        return list(places)
    return [cells[place] if place >= 0 else None for place in places.tolist()]


def text_features(table: _core.Table | None) -> list[int]:
    return sorted({one.feature for one in table.vectorizers}) if table else []


def numbers_in(column: Column, feature: int, reader: _core.CellReader) -> NDArray[Any]:
    if column.cells is None:
        return column.values
    try:
        return column.decoded(reader.column(feature, column.cells))
    except _core.RowError as error:
        (rows,) = np.nonzero(column.values == error.row)
        if len(rows):
            raise moved_to(int(rows[0]), error) from None
    # The bad cell is in none of these rows, which are a part of a larger table.
    used, places = np.unique(np.append(column.values, -1), return_inverse=True)
    cells = [column.cells[place] for place in used[1:]]
    return numbers_in(Column(places[:-1] - 1, cells), feature, reader)


def as_numbers(X: Features, table: _core.Table | None, names: Sequence[str] = ()) -> Features:
    """The rows of numbers that stand for `X`, for a model with that table."""
    X = as_table(X)
    n_features = table.n_features if table else X.shape[1]
    check_width(X.shape[1], n_features)
    return TableReader(table, _core.CellReader(table, n_features, names)).numbers(X)


def expanded(X: Features, table: _core.Table, sparse: bool, names: Sequence[str] = ()) -> Features:
    """The inputs that `table` makes of any kind of rows, as an array or a CSR matrix."""
    reader = TableReader(table, _core.CellReader(table, table.n_features, names))
    X = reader.as_table(X)
    check_width(X.shape[1], table.n_features)
    return from_core(table.expand(reader.with_texts(as_rows(reader.numbers(X)), X, names), sparse))


def check_width(n_given: int, n_features: int) -> None:
    if n_given != n_features:
        raise ValueError(
            f"X has {n_given} features, but the model is expecting {n_features} features as input"
        )


def features_of_inputs(table: _core.Table) -> NDArray[np.intp]:
    """The feature that each of the table's inputs comes from."""
    marked = [np.full(one.n_inputs, one.feature) for one in table.categories]
    marked += [np.full(one.n_inputs, one.feature) for one in table.vectorizers]
    return np.concatenate([table.number_features, *marked]).astype(np.intp)


def categories_in(column: _core.Categories) -> list[str]:
    """As people write them."""
    return column.words or [repr(value).removesuffix(".0") for value in column.numbers.tolist()]


def input_names(table: _core.Table, names: Sequence[str]) -> list[str]:
    found = [names[feature] for feature in table.number_features]
    for column in table.categories:
        marks = ["(missing)"] * column.marks_missing + ["(unseen)"] * column.marks_unseen
        found += [f"{names[column.feature]}={value}" for value in categories_in(column) + marks]
    return found
