from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ecoc import _core
from ecoc._codes import codebook_display


def _as_entries(matrix: ArrayLike) -> NDArray[np.int8]:
    """`matrix` as int8, refusing whatever the conversion would change."""
    array = np.asarray(matrix)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a codebook must be a matrix of -1, 0 and +1, not of {array.dtype}")
    if array.ndim != 2:
        raise ValueError(f"a codebook must be classes x columns, but has shape {array.shape}")
    is_entry = (array == 0) | (np.abs(array) == 1)
    if not is_entry.all():
        row, column = np.argwhere(~is_entry)[0]
        raise ValueError(
            f"row {row}, column {column} of the codebook is {array[row, column]}, not -1, 0 or +1"
        )
    return array.astype(np.int8, copy=False)


def code_word(code: _core.CodeMatrix, k: int) -> NDArray[np.int8]:
    """One row, without writing a sparse code out."""
    _, word, starts, classes, values = code.sparse_form()
    (places,) = np.nonzero(classes == k)
    word[np.searchsorted(starts, places, "right") - 1] = values[places]
    return np.asarray(word)


class Codebook:
    """An immutable code: a row for each class, a column for each binary learner.

    A learner tells the classes at +1 from those at -1, and never sees those at 0. Rows must differ
    and not be all zeros, and each column needs a +1 and a -1.

    Parameters
    ----------
    matrix : array-like of shape (n_classes, n_columns), or Codebook
        The entries, each -1, 0 or +1.
    """

    __slots__ = ("_native",)
    __module__ = "ecoc"  # pickles use the public name
    _native: _core.Codebook

    def __init__(self, matrix: ArrayLike | Codebook | _core.Codebook) -> None:
        if isinstance(matrix, Codebook):
            matrix = matrix._native
        elif not isinstance(matrix, _core.Codebook):
            matrix = _core.Codebook(_as_entries(matrix))
        object.__setattr__(self, "_native", matrix)

    @property
    def matrix(self) -> NDArray[np.int8]:
        """The entries, as a read-only array of shape (n_classes, n_columns).

        This is refused for a code of over a billion entries.
        """
        return self._native.matrix

    @property
    def n_classes(self) -> int:
        """The number of rows, one for each class."""
        return self._native.n_classes

    @property
    def n_columns(self) -> int:
        """The number of columns, one for each binary learner."""
        return self._native.n_columns

    @property
    def shape(self) -> tuple[int, int]:
        """The pair (n_classes, n_columns)."""
        return self.n_classes, self.n_columns

    @property
    def row_distances(self) -> NDArray[np.int64]:
        """For each two classes, the number of columns that put them on opposite sides."""
        return self._native.row_distances().astype(np.int64)

    @property
    def min_distance(self) -> int:
        """The least distance d between two rows. The code corrects (d - 1) // 2 wrong learners."""
        return self._native.min_distance()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:
            return np.asarray(self.matrix, dtype)
        return np.array(self.matrix, dtype, copy=copy)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Codebook is immutable; make another from book.matrix.copy()")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Codebook is immutable")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Codebook):
            return NotImplemented
        return self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[bytes, ...]:
        code = self._native.code  # equal codes are stored alike
        parts = code.sparse_form() if code.is_sparse else (self.shape, self.matrix)
        return tuple(np.asarray(part).tobytes() for part in parts)

    def __getstate__(self) -> dict[str, Any]:
        if self._native.code.is_sparse:
            return {"version": 2, "sparse": self._native.code.sparse_form()}
        return {"version": 1, "shape": self.shape, "entries": self.matrix.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "sparse" in state:
            Codebook.__init__(self, _core.Codebook.of(_core.CodeMatrix.sparse(*state["sparse"])))
        else:
            entries = np.frombuffer(state["entries"], np.int8)
            Codebook.__init__(self, entries.reshape(state["shape"]))

    def __repr__(self) -> str:
        return f"<{codebook_display.title(self._native)}>"

    def __str__(self) -> str:
        return codebook_display.as_text(self._native)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return codebook_display.as_html(self._native)
