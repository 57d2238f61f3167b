"""Labels: those to train on, and those that a machine predicts."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc.shogun._files import CSVFile
from ecoc.shogun._object import Parameter, ShogunObject, instance_of

REJECTION_LABEL = -2


def _vector(name: str, source: Any) -> NDArray[Any]:
    values = source._read() if isinstance(source, CSVFile) else np.asarray(source)
    if values.ndim != 1 and not (values.ndim == 2 and 1 in values.shape):
        raise ValueError(f"{name} must be a vector, not of shape {values.shape}")
    return values.flatten()


def _label_vector(name: str, source: Any) -> NDArray[Any]:
    labels = _vector(name, source)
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


def _value_vector(name: str, source: Any) -> NDArray[np.float64]:
    values = _vector(name, source).astype(np.float64)
    if np.isnan(values).any():
        raise ValueError(f"the value of row {np.isnan(values).argmax()} is NaN")
    return values


class DenseLabels(ShogunObject):
    _parameters: ClassVar = {"labels": Parameter(np.empty(0), _label_vector)}

    def get_labels(self) -> NDArray[Any]:
        return np.array(self.get("labels"))

    def get_num_labels(self) -> int:
        return len(self.get("labels"))

    def get_int_labels(self) -> NDArray[np.int64]:
        return self.get_labels().astype(np.int64)

    def get_label(self, i: int) -> Any:
        return self.get("labels")[operator.index(i)].item()


class MulticlassLabels(DenseLabels):
    """One label a sample, from a vector or a `CSVFile`: any whole numbers, or strings."""

    REJECTION_LABEL: ClassVar = REJECTION_LABEL
    _rebuilt: ClassVar = ("_values", "_find_confidences")

    # Set by a machine. Confidences can be far larger than labels, so they are found on demand.
    _find_confidences: Callable[[], NDArray[np.float64]] | None = None
    _classes: NDArray[Any] | None = None
    _has_class_confidences = False  # rather than one for each column of some other code

    def __init__(self, labels: ArrayLike | CSVFile | None = None) -> None:
        super().__init__(labels=labels)

    @cached_property
    def _confidences(self) -> NDArray[np.float64]:
        find = self._find_confidences
        return find() if find else np.empty((self.get_num_labels(), 0))

    def get_multiclass_confidences(self, i: int) -> NDArray[np.float64]:
        """Sample `i`'s margins, or its probabilities under a heuristic. Empty unless predicted."""
        return np.array(self._confidences[operator.index(i)])

    def get_num_classes(self) -> int:
        return len(np.unique(self.get("labels")))

    def __getstate__(self) -> dict[str, Any]:
        if self._find_confidences:
            vars(self)["_confidences"] = self._confidences
        return super().__getstate__()

    def __repr__(self) -> str:
        return f"<MulticlassLabels: {self.get_num_labels()} of {self.get_num_classes()} classes>"


Labels = MulticlassLabels  # its name in the first scripts that used ECOC


class BinaryLabels(DenseLabels):
    """Values such as margins, and their signs as labels of -1 and +1. Zero counts as +1."""

    _parameters: ClassVar = {
        **DenseLabels._parameters,
        "current_values": Parameter(None, _value_vector),
    }

    def __init__(self, values: ArrayLike | CSVFile = ()) -> None:
        super().__init__(current_values=values)
        self.put("labels", np.where(self.get("current_values") >= 0, 1, -1))

    def get_values(self) -> NDArray[np.float64]:
        return np.array(self.get("current_values"))

    def get_value(self, i: int) -> float:
        return float(self.get("current_values")[operator.index(i)])


class MultilabelLabels(ShogunObject):
    """Each sample's best few classes, as `apply_multilabel_output` gives them."""

    _parameters: ClassVar = {"labels": Parameter(None, lambda _, labels: np.array(labels))}

    def __init__(self, labels: ArrayLike = ()) -> None:
        super().__init__(labels=labels)

    def get_labels(self) -> NDArray[Any]:
        """A row for each sample, with its best class first."""
        return np.array(self.get("labels"))

    def get_label(self, i: int) -> NDArray[Any]:
        return np.array(self.get("labels")[operator.index(i)])

    def get_num_labels(self) -> int:
        return len(self.get("labels"))


LABELS = Parameter(None, instance_of(MulticlassLabels, "MulticlassLabels"))
ANY_LABELS = Parameter(None, instance_of(DenseLabels, "BinaryLabels or MulticlassLabels"))


def signs_of(name: str, labels: DenseLabels) -> NDArray[np.float64]:
    """`create_labels` and Shogun 2's `Labels` give signs as `MulticlassLabels`, so those pass."""
    signs: NDArray[np.float64] = ANY_LABELS.check(name, labels).get_labels()
    if signs.dtype.kind != "f" or (np.abs(signs) != 1).any():
        raise ValueError(f"{name} must be BinaryLabels, or hold only -1 and +1")
    return signs
