"""Turns an estimator's X, y and weights into a training set."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ecoc import _core
from ecoc._runtime.rows import Features, as_rows, is_sparse
from ecoc._sklearn.table_stage import TrainingTable, checked_features, inputs_of, stays_dense

NO_WEIGHT = "every row's weight is zero, so no class is left to learn"


class LabelledRows(NamedTuple):
    """Rows of weight zero are gone, and so are the classes that had no others."""

    X: Features  # an array or a CSR matrix; with a table, its inputs
    data: _core.TrainingSet
    labels: NDArray[Any]
    table: _core.Table | None


def finite_features(X: Features) -> Features:
    """As `checked_features`, for rows that will never reach the core."""
    X = checked_features(X, min_rows=0)
    is_finite = np.isfinite(X.data if is_sparse(X) else X)
    if not is_finite.all():
        first = np.argmin(is_finite)
        row = np.searchsorted(X.indptr, first, "right") - 1 if is_sparse(X) else first // X.shape[1]
        raise ValueError(f"row {row} contains NaN or infinity")
    return X


def labelled_rows(
    source: TrainingTable,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    class_weight: Mapping[Any, float] | str | None,
    known_labels: NDArray[Any] | None = None,
    n_threads: int = 1,
) -> LabelledRows:
    X = source.X
    labels, classes = indexed_labels(y, X)
    weights = _row_weights(labels, classes, sample_weight, class_weight)

    is_present = np.bincount(classes, weights) > 0
    if known_labels is None:
        known_labels, index_of = labels[is_present], np.cumsum(is_present) - 1
    else:
        index_of = np.zeros(len(labels), np.intp)
        index_of[is_present] = _indices_in(known_labels, labels[is_present])
    if table := source.learn(weights):
        X = inputs_of(table, X)
    is_same = np.array_equal(index_of, np.arange(len(labels)))
    try:
        indices = classes if is_same else index_of.clip(0)[classes]
        data = _core.TrainingSet(
            as_rows(X), indices, len(known_labels), weights, stays_dense(table, X), n_threads
        )
    except ValueError:
        if not source.imputes:
            source.refuse_gaps()  # which names the feature and the cure
        raise
    if weights is not None and not weights.all():
        X, data = X[np.flatnonzero(weights)], _core.without_weightless_rows(data)
    return LabelledRows(X, data, known_labels, table)


def indexed_labels(y: ArrayLike, X: Features) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The distinct labels in order, and each row's place among them."""
    y = checked_labels(y)
    check_consistent_length(X, y)
    # Sorting a million labels takes as long as training on their rows.
    if y.dtype.kind in "iu" and y.size and 0 <= y.min() <= y.max() < len(y):
        labels = np.flatnonzero(np.bincount(y.astype(np.intp, copy=False))).astype(y.dtype)
        classes = y if labels[-1] == len(labels) - 1 else np.searchsorted(labels, y)
    else:
        labels, classes = np.unique(y, return_inverse=True)
    if labels.dtype.kind not in "biuU":
        check_classification_targets(
            labels.repeat(3)
        )  # repeated, so as not to look like regression
    return labels, classes.astype(np.int32)


def checked_weights(sample_weight: ArrayLike, n_rows: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight must have shape {(n_rows,)}, not {weights.shape}")
    weights = np.broadcast_to(weights, n_rows)
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"the weight of row {np.argmin(is_valid)} is negative, NaN or infinite")
    return weights


def checked_labels(y: ArrayLike) -> NDArray[Any]:
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU":
        return y  # scikit-learn's checks would take much of a small chunk's time
    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    labels: NDArray[Any] = column_or_1d(np.asarray(y) if hasattr(y, "iloc") else y, warn=True)
    if labels.dtype.kind == "O":
        is_text = [isinstance(label, str) for label in labels]
        if all(is_text):
            return labels
        if any(is_text):
            row = is_text.index(False)
            raise ValueError(f"the label of row {row} is {labels[row]!r}, but others are text")
        for row, label in enumerate(labels):
            if not isinstance(label, Real | np.bool_):
                raise ValueError(f"the label of row {row} is {label!r}, not a number or text")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError(f"the label of row {np.argmin(np.isfinite(labels))} is NaN or infinite")
    return labels


def _indices_in(known: NDArray[Any], labels: NDArray[Any]) -> list[int]:
    index_of = {label: index for index, label in enumerate(known.tolist())}
    try:
        return [index_of[label] for label in labels.tolist()]
    except KeyError as unknown:
        raise ValueError(f"the label {unknown} is not among the fitted classes") from None


def _row_weights(
    labels: NDArray[Any],
    classes: NDArray[Any],
    sample_weight: ArrayLike | None,
    class_weight: Mapping[Any, float] | str | None,
) -> NDArray[np.float64] | None:
    if sample_weight is None and class_weight is None:
        return None
    weights = checked_weights(1.0 if sample_weight is None else sample_weight, len(classes))
    if class_weight is not None:
        totals = np.bincount(classes, weights)
        weights = weights * class_weights(labels, totals, class_weight)[classes]
    if not weights.any():
        raise ValueError(NO_WEIGHT)
    return weights


def class_weights(
    labels: NDArray[Any], totals: NDArray[Any], class_weight: Mapping[Any, float] | str
) -> NDArray[np.float64]:
    if isinstance(class_weight, str):  # "balanced"
        share = totals.sum() / max(1, np.count_nonzero(totals))
        return np.asarray(share / np.where(totals > 0, totals, np.inf))
    present = set(labels.tolist())
    # A fold may lack a class. But a stray key beside a class without one looks like a slip.
    stray = [key for key in class_weight if key not in present]
    if stray and not present <= set(class_weight):
        raise ValueError(f"class_weight names {stray}, which y does not hold")
    weights = np.array([class_weight.get(label, 1) for label in labels.tolist()], np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("class_weight must hold finite numbers that are not negative")
    return weights
