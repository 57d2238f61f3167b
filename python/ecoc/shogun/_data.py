"""Features, labels and their files. Shogun's matrices are features x samples."""

from __future__ import annotations

import operator
import os
import re
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._runtime.rows import as_matrix, is_sparse
from ecoc.shogun._object import Parameter, ShogunObject, instance_of

_SEPARATOR = re.compile(r"\s*,\s*|\s+")


class CSVFile:
    """Numbers separated by commas or spaces, one sample a line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)

    def _read(self) -> NDArray[np.float64]:
        with open(self._path, encoding="utf-8-sig") as lines:
            rows = (_SEPARATOR.sub(",", line.strip()) for line in lines)
            try:
                return np.loadtxt(rows, delimiter=",", ndmin=2, comments=None)
            except ValueError as error:
                raise ValueError(f"{self._path}: {error}") from None


def _real_matrix(name: str, source: Any) -> Any:
    if isinstance(source, CSVFile):
        return source._read().T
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
    return np.array(matrix.toarray() if is_sparse(matrix) else matrix, np.float64, order="F")


def _sparse(name: str, source: Any) -> Any:
    from scipy.sparse import csc_matrix

    return csc_matrix(_real_matrix(name, source).astype(np.float64))


class Features(ShogunObject):
    """Holds a copy of the matrix, as Shogun does."""

    def __init__(self, matrix: ArrayLike | CSVFile | Features) -> None:
        super().__init__()
        self.put("feature_matrix", matrix)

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
        return np.array(row.toarray() if is_sparse(row) else row)[0]  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        shape = f"{self.get_num_features()} features x {self.get_num_vectors()} samples"
        return f"<{self.get_name()}: {shape}>"


class RealFeatures(Features):
    """Dense features, from a features x samples matrix or a `CSVFile`."""

    _parameters: ClassVar = {"feature_matrix": Parameter(None, _dense)}


class SparseRealFeatures(Features):
    """Sparse features, from a features x samples matrix, dense or SciPy's, or a `CSVFile`."""

    _parameters: ClassVar = {"feature_matrix": Parameter(None, _sparse)}


def _label_vector(name: str, source: Any) -> NDArray[Any]:
    labels = source._read() if isinstance(source, CSVFile) else np.asarray(source)
    if labels.ndim != 1 and not (labels.ndim == 2 and 1 in labels.shape):
        raise ValueError(f"{name} must be a vector, not of shape {labels.shape}")
    labels = labels.flatten()
    if labels.dtype.kind in "OU" and all(isinstance(label, str) for label in labels):
        return labels.astype(str)
    if labels.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be all numbers or all strings, not {labels.dtype}")
    reals = labels.astype(np.float64)
    is_whole = (np.abs(reals) < 2**53) & (reals == np.round(reals))
    if not is_whole.all():
        row = np.argmin(is_whole)
        raise ValueError(f"the label of row {row} is {labels[row]}, not a whole number below 2^53")
    return reals


class MulticlassLabels(ShogunObject):
    """One label a sample, from a vector or a `CSVFile`: any whole numbers, or strings."""

    _parameters: ClassVar = {"labels": Parameter(None, _label_vector)}

    def __init__(self, labels: ArrayLike | CSVFile) -> None:
        super().__init__()
        self.put("labels", labels)

    def get_labels(self) -> NDArray[Any]:
        return np.array(self.get("labels"))

    def get_num_labels(self) -> int:
        return len(self.get("labels"))

    def get_int_labels(self) -> NDArray[np.int64]:
        return self.get_labels().astype(np.int64)

    def get_label(self, i: int) -> Any:
        return self.get("labels")[operator.index(i)].item()

    def get_num_classes(self) -> int:
        return len(np.unique(self.get("labels")))

    def __repr__(self) -> str:
        return f"<MulticlassLabels: {self.get_num_labels()} of {self.get_num_classes()} classes>"


Labels = MulticlassLabels  # its name in the first scripts that used ECOC


class BinaryLabels(ShogunObject):
    """One binary machine's margins, and their signs."""

    _parameters: ClassVar = {
        "labels": Parameter(None, _label_vector),
        "current_values": Parameter(None, lambda _, values: np.array(values, np.float64)),
    }

    def __init__(self, values: ArrayLike) -> None:
        super().__init__(labels=np.where(np.asarray(values) >= 0, 1, -1), current_values=values)

    def get_labels(self) -> NDArray[np.float64]:
        return np.array(self.get("labels"))

    def get_values(self) -> NDArray[np.float64]:
        return np.array(self.get("current_values"))

    def get_num_labels(self) -> int:
        return len(self.get("labels"))


FEATURES = Parameter(None, instance_of(Features, "RealFeatures or SparseRealFeatures"))
LABELS = Parameter(None, instance_of(MulticlassLabels, "MulticlassLabels"))


def _comparable(
    predicted: MulticlassLabels, truth: MulticlassLabels
) -> tuple[NDArray[Any], NDArray[Any]]:
    ours = LABELS.check("predicted", predicted).get("labels")
    theirs = LABELS.check("truth", truth).get("labels")
    if len(ours) != len(theirs) or len(ours) == 0:
        raise ValueError(f"can't compare {len(ours)} predicted labels with {len(theirs)} true")
    if ours.dtype.kind != theirs.dtype.kind:
        raise TypeError("can't compare labels that are strings with labels that are numbers")
    return ours, theirs


class MulticlassAccuracy(ShogunObject):
    def evaluate(self, predicted: MulticlassLabels, truth: MulticlassLabels) -> float:
        """The share of samples whose labels agree."""
        ours, theirs = _comparable(predicted, truth)
        return float(np.mean(ours == theirs))

    @staticmethod
    def get_confusion_matrix(predicted: MulticlassLabels, truth: MulticlassLabels) -> NDArray[Any]:
        """Counts of samples: a row a true label, a column a predicted one, in sorted order."""
        from sklearn.metrics import confusion_matrix

        ours, theirs = _comparable(predicted, truth)
        return np.asarray(confusion_matrix(theirs, ours))
