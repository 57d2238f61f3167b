"""Turns what users pass as features into the core's view of rows."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecoc import _core

# An array-like, a data frame or a SciPy sparse matrix; the last two aren't imported to say so.
Features: TypeAlias = Any

_VALUES_CONVERTED = 1 << 19


def is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def is_frame(X: object) -> bool:
    return hasattr(X, "columns") and (hasattr(X, "to_numpy") or is_dask(X))


def is_dask(X: object) -> bool:
    return "dask" in sys.modules and hasattr(X, "to_delayed")


def composed(text: str) -> str:
    """One spelling for accents, which look the same as part of their letter or after it."""
    return unicodedata.normalize("NFC", text)


def is_readable_in_place(array: NDArray[Any]) -> bool:
    dtype = array.dtype
    is_supported = dtype.kind in "biu" or dtype.char in "fd"
    return is_supported and dtype.isnative and array.flags.aligned


def _readable(array: NDArray[Any]) -> NDArray[Any]:
    if is_readable_in_place(array):
        return array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: features must be real numbers")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"features must be real numbers, not {array.dtype}")
    return array.astype(np.float64)


def _index_array(indices: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(indices, np.int32 if indices.dtype == np.int32 else np.int64)


def as_matrix(X: Features) -> Any:
    """`X` as a two-dimensional NumPy array or SciPy matrix, in its own dtype and layout."""
    if "numpy.ma" in sys.modules and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        row = np.argwhere(np.ma.getmaskarray(X))[0][0]
        raise ValueError(f"row {row} has a masked value; fill it in first")
    matrix = X if is_sparse(X) else np.asarray(X)
    if matrix.dtype == object and hasattr(X, "iloc"):  # pandas' own missing value isn't a float
        matrix = X.to_numpy(np.float64, na_value=np.nan)
    if matrix.ndim != 2:
        raise ValueError(
            f"expected a 2D array of rows x features, got shape {matrix.shape}. "
            "Reshape your data with X.reshape(1, -1) if it is a single row"
        )
    return matrix


def as_rows(X: Features) -> _core.Rows:
    """A view of `X`, copied only if the core can't read its dtype or sparse format."""
    matrix = as_matrix(X)
    if not is_sparse(matrix):
        return _core.Rows.dense(_readable(matrix))
    matrix = matrix.tocsr()
    return _core.Rows.csr(
        np.ascontiguousarray(_readable(matrix.data)),
        _index_array(matrix.indices),
        _index_array(matrix.indptr),
        matrix.shape[1],
    )


def row_blocks(X: Features) -> Iterator[tuple[int, Features]]:
    """A matrix or frame as (first row, block), so that what must be converted never is whole.

    Sparse formats other than CSR can't be read by rows, and are converted once.
    """
    n_rows, n_features = X.shape
    step = max(16, _VALUES_CONVERTED // max(1, n_features))
    if n_rows <= step or is_sparse(X) or (isinstance(X, np.ndarray) and is_readable_in_place(X)):
        yield 0, X
        return
    sliceable: Any = getattr(X, "iloc", X)
    for first in range(0, n_rows, step):
        yield first, sliceable[first : first + step]


def moved_to(row: int, error: _core.RowError) -> _core.RowError:
    """The error in a part of some rows, for the whole, in which it is at `row`."""
    if row != error.row:
        error.row = row
        error.args = (f"row {row} {error.reason}",)
    return error


def from_core(features: NDArray[Any] | tuple[Any, ...]) -> Features:
    """Features that the core copied out, as an array or a CSR matrix."""
    if not isinstance(features, tuple):
        return features
    from scipy.sparse import csr_matrix

    return csr_matrix(features[:3], shape=features[3])


def as_dense(matrix: Features) -> Features:
    return matrix.toarray() if is_sparse(matrix) else matrix
