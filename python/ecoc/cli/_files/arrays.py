"""Files of named arrays: .npz through NumPy, and MATLAB's .mat through SciPy."""

from __future__ import annotations

import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from ecoc._runtime.rows import is_sparse
from ecoc.cli._files.types import Block, FileError, Request, listed, quoted

_MATRIX_NAMES = ("x", "data", "features")
_LABEL_NAMES = ("y", "labels", "label", "target")
_SPARSE_PARTS = ("format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets")
_MOST_HEADER_BYTES = 10_000
_MATLAB_OBJECTS = (
    "the file holds a MATLAB string array, categorical array, table or other object, which "
    "can't be read; save labels with cellstr(labels), and features with table2array(features)"
)


class _NoSuchArrayError(FileError):
    pass


def read_npz(stream: IO[bytes], request: Request) -> Iterator[Block]:
    yield _block(npz_arrays(stream), request, rows_come_first=True)


def npz_arrays(stream: IO[bytes]) -> dict[str, Any]:
    """A matrix that SciPy saved in parts is put together, as "X"."""
    try:
        with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            arrays = {name: _member(archive, name) for name in archive}
        if {"format", "shape", "data"} <= arrays.keys():
            from scipy.sparse import load_npz

            arrays = {name: array for name, array in arrays.items() if name not in _SPARSE_PARTS}
            stream.seek(0)
            arrays["X"] = load_npz(stream)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise FileError(f"this is not a whole .npz file: {error}") from None
    return arrays


def _member(archive: Any, name: str) -> Any:
    try:
        return np.asarray(archive[name])
    except ValueError:
        with archive.zip.open(name if name in archive.zip.namelist() else f"{name}.npy") as member:
            if b"'|O'" not in member.read(_MOST_HEADER_BYTES):  # the header's code for objects
                raise
        raise FileError(
            f"{quoted(name)} holds pickled objects, which aren't safe to load; "
            "save it with .astype(str) or .astype(float)"
        ) from None


def mat_arrays(stream: IO[bytes]) -> dict[str, Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        with warnings.catch_warnings():  # either kind of sparse matrix will do
            warnings.filterwarnings("ignore", "The default value for `spmatrix`")
            variables = loadmat(stream)
    except NotImplementedError:
        raise FileError("MATLAB's v7.3 format isn't read; save it with save(..., '-v7')") from None
    except (MatReadError, zlib.error, ValueError, TypeError, IndexError, OSError) as error:
        raise FileError(f"this is not a whole .mat file: {error}") from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def read_mat(stream: IO[bytes], request: Request) -> Iterator[Block]:
    arrays = mat_arrays(stream)
    readable = {name: value for name, value in arrays.items() if not _holds_objects(value)}
    has_objects = len(readable) < len(arrays)
    try:
        block = _block(readable, request, rows_come_first=False)
    except _NoSuchArrayError as error:
        raise FileError(f"{error}; {_MATLAB_OBJECTS}") if has_objects else error from None
    is_guess = block.labels and request.options.label is None
    if has_objects and is_guess and block.label_source.lower() not in map(quoted, _LABEL_NAMES):
        warnings.warn(
            f"the labels are taken from {block.label_source}, but {_MATLAB_OBJECTS}", stacklevel=1
        )
    yield block


def _holds_objects(variable: Any) -> bool:
    """Whether SciPy left a variable, or one of its cells, undecoded."""
    from scipy.io.matlab import MatlabOpaque

    is_cells = isinstance(variable, np.ndarray) and variable.dtype == object
    return any(isinstance(v, MatlabOpaque) for v in (variable.flat if is_cells else [variable]))


def _is_matrix(array: Any) -> bool:
    return bool(array.ndim == 2 and array.dtype.kind in "biuf")


def _is_vector(array: Any) -> bool:
    is_flat = array.ndim == 1 or (array.ndim == 2 and 1 in array.shape)
    return is_flat and not is_sparse(array) and array.dtype.kind in "biufUSO"


def _choose(
    arrays: dict[str, Any], fitting: Sequence[str], usual: Sequence[str], what: str, option: str
) -> str:
    for names in (fitting, [name for name in fitting if name.lower() in usual]):
        if len(names) == 1:
            return names[0]
    shapes = [f"{name}: {' x '.join(map(str, array.shape))}" for name, array in arrays.items()]
    if fitting:
        raise FileError(f"the {what} could be any of {listed(fitting)}; pass {option}")
    raise _NoSuchArrayError(f"no array can be the {what}; there is {listed(shapes) or 'nothing'}")


def _block(arrays: dict[str, Any], request: Request, rows_come_first: bool) -> Block:
    options = request.options
    for name in (options.matrix, options.label if request.needs_labels else None):
        if name is not None and name not in arrays:
            raise _NoSuchArrayError(f"there is no array {quoted(name)}, only {listed(arrays)}")
    matrices = [n for n in arrays if _is_matrix(arrays[n]) and options.matrix in (None, n)]
    matrices = [n for n in matrices if n != options.label]
    wide = [n for n in matrices if n.lower() in _MATRIX_NAMES or not _is_vector(arrays[n])]
    name = _choose(arrays, wide or matrices, _MATRIX_NAMES, "features", "--matrix")
    X = arrays[name]

    labels: list[str] = []
    label_name = ""
    if request.needs_labels:
        vectors = [n for n in arrays if n != name and options.label in (None, n)]
        vectors = [n for n in vectors if _is_vector(arrays[n]) and arrays[n].size in X.shape]
        what = f"labels of {quoted(name)}"
        label_name = _choose(arrays, vectors, _LABEL_NAMES, what, "--label")
        labels = _label_texts(arrays[label_name])

    shape = [len(labels) or request.n_labels, request.schema.n_features if request.schema else None]
    X = _checked(_oriented(X, name, shape, options.transpose, rows_come_first))
    return Block(X, labels, np.arange(1, X.shape[0] + 1), label_source=quoted(label_name))


def _oriented(
    X: Any, name: str, shape: Sequence[int | None], transpose: bool | None, rows_come_first: bool
) -> Any:
    """`X` as rows x features, going by what is known of that `shape`."""
    ways = [
        is_turned
        for is_turned in ((False, True) if transpose is None else (transpose,))
        if shape[0] in (None, X.shape[is_turned]) and shape[1] in (None, X.shape[not is_turned])
    ]
    described = f"{quoted(name)} is {X.shape[0]} x {X.shape[1]}"
    if not ways:
        needs = [f"{n} {what}" for n, what in zip(shape, ("rows", "features"), strict=True) if n]
        raise FileError(f"{described}, which doesn't give {' and '.join(needs)}")
    if len(ways) == 2 and not rows_come_first and X.shape != (1, 1):
        raise FileError(
            f"{described}; pass --transpose if each column is a sample, or --no-transpose"
        )
    return X.T if ways[0] else X


def _checked(X: Any) -> Any:
    if is_sparse(X):
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        X = X.tocsr()
        entries = np.flatnonzero(~np.isfinite(X.data))[:1]
        places = [(np.searchsorted(X.indptr, e, side="right") - 1, X.indices[e]) for e in entries]
    else:
        places = [(row, column) for row, column in np.argwhere(np.isinf(X))[:1]]
    for row, column in places:
        raise FileError(
            f"row {row + 1}, column {column + 1}: {X[row, column]} is not a finite number; "
            "correct it or remove the row"
        )
    return X


def _label_texts(vector: Any) -> list[str]:
    texts = []
    for row, value in enumerate(vector.ravel(), 1):
        if isinstance(value, np.ndarray):  # one of MATLAB's cells
            value = value.ravel()[0] if value.size == 1 else ""
        if isinstance(value, np.floating):  # MATLAB's whole numbers are doubles too
            value = "" if np.isnan(value) else int(value) if value.is_integer() else value
        texts.append((value.decode() if isinstance(value, bytes) else str(value)).strip())
        if not texts[-1]:
            raise FileError(f"row {row}: the label is missing; fill it in or remove the row")
    return texts
