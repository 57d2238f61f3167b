"""Features. Shogun's matrices are features x samples."""

from __future__ import annotations

import copy
import operator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._runtime.rows import as_dense, as_matrix, is_sparse
from ecoc.shogun._files import CSVFile, File, LibSVMFile
from ecoc.shogun._object import Parameter, ShogunObject, instance_of


def _real_matrix(name: str, source: Any) -> Any:
    if isinstance(source, CSVFile):
        return source._read().T
    if isinstance(source, LibSVMFile):
        return source._read()[0].T
    if isinstance(source, Features):
        return source._rows.T
    if not is_sparse(source) and np.ndim(source) != 2:
        raise ValueError(f"{name} must be features x samples, not of shape {np.shape(source)}")
    matrix = as_matrix(source.T if hasattr(source, "T") else np.transpose(source)).T
    if matrix.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, not {matrix.dtype}")
    return matrix


def _dense(name: str, source: Any) -> NDArray[np.float64]:
    matrix = _real_matrix(name, source)
    return np.array(as_dense(matrix), np.float64, order="F")


def _sparse(name: str, source: Any) -> Any:
    from scipy.sparse import csc_matrix

    return csc_matrix(_real_matrix(name, source).astype(np.float64))


class Features(ShogunObject):
    """Holds a copy of the matrix, as Shogun does."""

    # A LIBSVM file doesn't say how many features there are beyond the last that it uses.
    _is_open_ended = False

    def __init__(self, matrix: ArrayLike | File | Features | None = None) -> None:
        self.put("feature_matrix", np.empty((0, 0)) if matrix is None else matrix)

    def put(self, name: str, value: Any) -> None:
        super().put(name, value)
        self._is_open_ended = isinstance(value, LibSVMFile)

    def _subset(self, samples: ArrayLike) -> Features:
        subset = copy.copy(self)
        subset._put_together(feature_matrix=self._rows[samples].T)
        return subset

    @property
    def _rows(self) -> Any:
        """Samples x features."""
        return self._values["feature_matrix"].T

    def get_num_vectors(self) -> int:
        return int(self._rows.shape[0])

    def get_num_features(self) -> int:
        return int(self._rows.shape[1])

    def get_feature_matrix(self) -> Any:
        return self._rows.T.copy()

    def get_feature_vector(self, i: int) -> NDArray[np.float64]:
        row = self._rows[[operator.index(i)]]
        return np.array(as_dense(row))[0]  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        shape = f"{self.get_num_features()} features x {self.get_num_vectors()} samples"
        return f"<{self.get_name()}: {shape}>"


class RealFeatures(Features):
    """Dense features, from a features x samples matrix or a file."""

    _parameters: ClassVar = {"feature_matrix": Parameter(None, _dense)}


class SparseRealFeatures(Features):
    """Sparse features, from a features x samples matrix, dense or SciPy's, or a file."""

    _parameters: ClassVar = {"feature_matrix": Parameter(None, _sparse)}

    def load_with_labels(self, file: LibSVMFile) -> NDArray[np.float64]:
        """Takes the file's features, and returns its labels."""
        instance_of(LibSVMFile, "a LibSVMFile")("file", file)
        rows, labels = file._read()
        self.put("feature_matrix", rows.T)
        self._is_open_ended = True
        return labels

    def get_full_feature_matrix(self) -> NDArray[np.float64]:
        return _dense("feature_matrix", self)


FEATURES = Parameter(None, instance_of(Features, "RealFeatures or SparseRealFeatures"))
