"""The immutable object that every prediction goes through."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ecoc import _core
from ecoc._runtime.file_words import WORDS_FROM_FILE
from ecoc._runtime.files import native_path
from ecoc._runtime.rows import (
    Features,
    as_rows,
    composed,
    is_frame,
    is_sparse,
    moved_to,
    row_blocks,
)
from ecoc._runtime.tables import TableReader, check_width
from ecoc._runtime.threads import thread_count

if TYPE_CHECKING:
    from typing_extensions import Buffer

# One row of a smaller model takes less time than letting other threads run meanwhile.
_MOST_BYTES_UNDER_THE_GIL = 1 << 19

_Filler = Callable[[_core.Rows, NDArray[Any]], None]


def instruction_set() -> str:
    """The vector instructions in use: "avx512", "avx2", "neon" or "portable"."""
    return _core.instruction_set()


class Predictor:
    """A trained model, ready to predict. It is immutable, and threads may share it.

    Get one from `ECOCClassifier.to_predictor`, `ecoc.from_sklearn` or `ecoc.load`, and not from
    the constructor.

    The methods' `X` has a row for each sample. It may be an array of any real dtype and layout, a
    data frame or a SciPy sparse matrix. It may hold words and missing values if the model was
    trained to take them. A model whose only feature is a text takes a list of strings.
    """

    __slots__ = (
        "_classes",
        "_index_of_one",
        "_is_small",
        "_labels",
        "_model",
        "_n_features",
        "_n_jobs",
        "_n_threads",
        "_names",
        "_native",
        "_reader",
    )

    def __init__(
        self, model: _core.Model, n_jobs: int | None = 1, classes: NDArray[Any] | None = None
    ) -> None:
        self._model = model
        self._n_features = model.n_features
        self._is_small = model.n_bytes < _MOST_BYTES_UNDER_THE_GIL
        self._n_jobs = n_jobs
        self._n_threads = thread_count(n_jobs)
        self._native = native = _core.Predictor(model)
        from_file = WORDS_FROM_FILE in model.notes.items()
        self._reader = reader = TableReader(model.table, native.cells, from_file)
        self._index_of_one: Callable[[Any], int] = native.predict_one
        if from_file:
            self._index_of_one = lambda row: native.predict_one(reader.tidied(row))
        self._classes = model.labels if classes is None else np.array(classes)
        if self._classes.shape != (model.n_classes,):
            raise ValueError(f"the model needs {model.n_classes} labels, one a class")
        self._classes.flags.writeable = False
        self._labels = list(self._classes)  # indexing a list is the quickest way to one label
        self._names = model.feature_names

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the scores and probabilities."""
        return self._classes

    @property
    def n_features_in_(self) -> int:
        """The number of features in a row."""
        return self._n_features

    @property
    def feature_names_in_(self) -> NDArray[Any] | None:
        """The features' names, or None if the training rows had none."""
        return np.array(self._names, dtype=object) if self._names else None

    @property
    def dtype(self) -> str:
        """The precision of the weights: "float32", "float64" or "int8"."""
        return self._model.precision

    @property
    def n_bytes(self) -> int:
        """The size in bytes of all the numbers that prediction reads."""
        return self._model.n_bytes

    @property
    def has_probabilities(self) -> bool:
        """Whether the model can answer `predict_proba`."""
        return self._model.inverse_temperature > 0

    def predict(self, X: Features) -> NDArray[Any]:
        """Each row's label."""
        is_one_row = (
            type(X) is list and len(X) == 1 and type(X[0]) is str and len(X[0]) < 1000
            if self._reader.is_one_text
            else self._is_small and type(X) is np.ndarray and X.ndim == 2 and len(X) == 1
        )
        if is_one_row and (index := self._index_of_one(X[0])) >= 0:
            return self._classes[index : index + 1].copy()
        table, run, n_threads = self._classes, self._native.predict_labels, self._n_threads
        if table.dtype.hasobject:
            return table[self.predict_indices(X)]
        return self._fill(X, table.dtype, (), lambda rows, out: run(rows, n_threads, table, out))

    def predict_indices(self, X: Features, reject_below: float | None = None) -> NDArray[np.int32]:
        """Each row's position in `classes_`, or -1 where its confidence is under `reject_below`."""
        if reject_below is None:
            return self._run(X, "classes", np.int32)
        return self._indices_and_confidences(X, reject_below)[0]

    def confidence(self, X: Features) -> NDArray[Any]:
        """How sure each row's label is. The numbers are comparable across rows; higher is surer.

        If the model has probabilities, this is the label's probability. Otherwise it is the label's
        score plus that score's lead over the second best.
        """
        return self._run(X, "confidences", self._real)

    def predict_one(self, x: Features) -> Any:
        """The label of one row: an array, a list, a series, a dict by feature name, or a text.

        It is quickest for a float32 or float64 NumPy array.
        """
        index = self._index_of_one(x)
        return self._labels[index if index >= 0 else self._predict_converted(x)]

    def predict_top_k(self, X: Features, k: int) -> NDArray[Any]:
        """Each row's `k` best labels, of shape (n_rows, k), with the best first."""
        if not 1 <= operator.index(k) <= len(self._classes):
            raise ValueError(f"k must be from 1 to the number of classes, {len(self._classes)}")
        top: NDArray[np.int32] = self._run(X, "top", np.int32, k)
        return self._classes[top]

    def decision_function(self, X: Features) -> NDArray[Any]:
        """Each row's score for every class, of shape (n_rows, n_classes).

        The highest score wins. Among equal scores, the first wins.
        """
        return self._run(X, "scores", self._real, len(self._classes))

    def predict_proba(self, X: Features) -> NDArray[Any]:
        """Each row's probability for every class, of shape (n_rows, n_classes).

        The model must have been trained with `probability=True`, or imported with probabilities.
        """
        return self._run(X, "probabilities", self._real, len(self._classes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file. An existing file is replaced whole or not at all."""
        model = self._model.with_names(self._classes, self._names)
        with native_path(path) as encoded:
            model.save(encoded)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._model.to_bytes(), self._n_jobs, self._classes)

    def __repr__(self) -> str:
        shape = f"{len(self._classes)} classes, {self.n_features_in_} features"
        return f"<ecoc.Predictor: {shape}, {self.dtype}>"

    @property
    def _real(self) -> DTypeLike:
        return np.float64 if self.dtype == "float64" else np.float32

    def _outputs(self, X: Features) -> NDArray[Any]:
        """The margins, unless compiling folded the plan into the weights."""
        return self._run(X, "outputs", self._real, self._model.plan.n_columns)

    def _indices_and_confidences(
        self, X: Features, reject_below: float = -math.inf
    ) -> tuple[NDArray[np.int32], NDArray[Any]]:
        if math.isnan(reject_below):
            raise ValueError("reject_below must be a number, not NaN")
        parts = []

        def fill(rows: _core.Rows, out: NDArray[np.int32]) -> None:
            parts.append(np.empty(len(out), self._real))
            self._native.run(rows, self._n_threads, classes=out, confidences=parts[-1])

        indices, confidences = self._fill(X, np.int32, (), fill), np.concatenate(parts)
        with np.errstate(over="ignore"):  # a threshold may be past float32's range
            indices[confidences < confidences.dtype.type(reject_below)] = -1
        return indices, confidences

    def _predict_converted(self, x: Features) -> int:
        if isinstance(x, str | bytes):
            raise TypeError("predict_one takes a text only for a model whose one feature is text")
        if isinstance(x, Mapping):
            return self._index_of_one(self._cells_named(x))
        if not is_sparse(x) and not is_frame(x):
            if self._names and hasattr(x, "index") and hasattr(x, "to_frame"):
                self._check_names(x.index)
            x = np.array(x, object) if isinstance(x, list | tuple) else np.asanyarray(x)
            if x.dtype == object and (index := self._index_of_one(x.tolist())) >= 0:
                return index
        rows = x.reshape(1, -1) if len(x.shape) == 1 else x
        if len(rows.shape) != 2 or rows.shape[0] != 1:
            raise ValueError(f"predict_one takes one row, not shape {x.shape}; use predict")
        return int(self.predict_indices(rows)[0])

    def _cells_named(self, row: Mapping[str, Any]) -> list[Any]:
        if not self._names:
            raise ValueError("the model's features have no names; give the row as a list")
        for feature, name in enumerate(self._names):
            if name not in row and self._reader.reads(feature):
                raise ValueError(f"the row lacks the feature {name!r}; a missing value is None")
        return [row.get(name) for name in self._names]

    def _check_names(self, columns: Any) -> None:
        columns = columns.tolist() if hasattr(columns, "tolist") else columns
        if not self._names or columns == self._names:
            return
        for position, (given, expected) in enumerate(zip(columns, self._names, strict=False)):
            if (
                isinstance(given, str)
                and given != expected
                and composed(given) != composed(expected)
            ):
                raise ValueError(
                    f"column {position} is {given!r}, but the model was trained with {expected!r} "
                    "there; select the columns as X[list(predictor.feature_names_in_)]"
                )

    def _fill(
        self, X: Features, dtype: DTypeLike, width: tuple[int, ...], fill: _Filler
    ) -> NDArray[Any]:
        if self._reader.takes_as_it_is(X):
            out = np.empty((len(X), *width), dtype)
            fill(_core.Rows.dense(X), out)
            return out
        if is_frame(X):
            self._check_names(X.columns)
        else:
            X = self._reader.as_table(X)
        n_rows, n_features = X.shape
        check_width(n_features, self._n_features)
        out = np.empty((n_rows, *width), dtype)
        for first, block in row_blocks(X):
            numbers = None
            try:
                numbers = self._reader.numbers(block)
                rows = self._reader.with_texts(as_rows(numbers), block, self._names)
                fill(rows, out[first : first + rows.n_rows])
            except _core.RowError as error:
                self._reader.name_gap(error, numbers, self._names)
                raise moved_to(first + error.row, error) from None
        return out

    def _run(self, X: Features, result: str, dtype: DTypeLike, *width: int) -> NDArray[Any]:
        run, n_threads = self._native.run, self._n_threads
        return self._fill(X, dtype, width, lambda rows, out: run(rows, n_threads, **{result: out}))


def _unpickle(model_file: bytes, n_jobs: int | None, classes: NDArray[Any]) -> Predictor:
    """Stored pickles name this function and its arguments."""
    return Predictor(_core.Model.from_buffer(model_file, in_place=True), n_jobs, classes)


_unpickle.__module__ = "ecoc._predictor"


def load(
    source: str | os.PathLike[str] | Buffer, mmap: bool = False, n_jobs: int | None = 1
) -> Predictor:
    """Reads a model file, and returns its `Predictor`.

    Parameters
    ----------
    source : path, or bytes or another buffer
        The file, or its content.
    mmap : bool
        Uses the weights where they lie instead of copying them. The file or buffer must then not
        be rewritten while the predictor lives. `Predictor.save` to the same path is safe.
    n_jobs : int or None
        The number of threads that predict a batch. -1 uses every core.
    """
    if isinstance(source, str | os.PathLike):
        with native_path(source) as encoded:
            return Predictor(_core.Model.load(encoded, mmap), n_jobs)
    return Predictor(_core.Model.from_buffer(memoryview(source), in_place=mmap), n_jobs)
