"""Any scikit-learn binary classifier as the learner of a code's columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.progress import Report
from ecoc._runtime.rows import Features, as_dense, from_core, is_sparse

Presenter = Callable[[Any], Features]  # from the rows that the core copies out


def stored_like(X: Features) -> Presenter:
    """The core picks its own layout, but an estimator must train on the kind that it predicts."""
    dtype, sparse_type = X.dtype, type(X) if is_sparse(X) else None

    def present(features: Any) -> Features:
        rows = from_core(features).astype(dtype, copy=False)
        if sparse_type:
            return sparse_type(rows)
        return as_dense(rows)

    return present


@dataclass(frozen=True)
class Column:
    """A fitted estimator, as the core calls it for margins."""

    estimator: Any
    present: Presenter

    def __call__(self, features: Any) -> Any:
        return _margin(self.estimator, self.present(features))


@dataclass(frozen=True)
class EstimatorLearner:
    """The function behind a `_core.Learner` that fits a clone to labels -1 and +1 a column."""

    estimator: Any
    present: Presenter
    n_jobs: int | None

    def __call__(
        self,
        data: _core.TrainingSet,
        code: _core.CodeMatrix,
        start: _core.ColumnWeights | None,
        progress: Report | None,
    ) -> _core.ColumnWeights:
        from joblib.parallel import get_active_backend
        from sklearn.utils.parallel import Parallel, delayed

        X, classes, weights = self.present(data.copy_features()), data.classes, data.weights
        columns = code.to_array()
        jobs = (delayed(_fit)(self.estimator, X, sides[classes], weights) for sides in columns.T)
        n_columns, fitted = columns.shape[1], []
        streams = get_active_backend()[0].supports_return_generator
        for one in Parallel(self.n_jobs, return_as="generator" if streams else "list")(jobs):
            fitted.append(Column(one, self.present))
            if progress:
                progress(len(fitted), n_columns)
        iterations = [_iterations(column.estimator) for column in fitted]
        no_weights = np.empty((n_columns, 0)), np.zeros(n_columns)
        return _core.ColumnWeights(*no_weights, np.ones(n_columns), iterations, classifiers=fitted)


def margins_of(estimators: Sequence[Any], X: Features) -> NDArray[np.float64]:
    """Of shape (n_rows, n_columns). An estimator that several columns share is asked once."""
    margins = np.empty((X.shape[0], len(estimators)))
    first_column: dict[int, int] = {}
    for j, estimator in enumerate(estimators if len(margins) else ()):
        first = first_column.setdefault(id(estimator), j)
        margins[:, j] = _margin(estimator, X) if first == j else margins[:, first]
    return margins


def _fit(estimator: Any, X: Features, sides: NDArray[Any], weights: Any) -> Any:
    from sklearn.base import clone

    rows = slice(None) if sides.all() else np.flatnonzero(sides)
    extras = {} if weights is None else {"sample_weight": weights[rows]}
    fresh = clone(estimator)
    fresh.fit(X[rows], sides[rows].astype(int), **extras)
    return fresh


def _iterations(estimator: Any) -> int:
    counts = getattr(estimator, "n_iter_", None)
    return 1 if counts is None else max(1, int(np.max(counts)))


def _margin(estimator: Any, X: Features) -> Any:
    if hasattr(estimator, "decision_function"):
        return np.ravel(estimator.decision_function(X))
    if hasattr(estimator, "predict_proba"):
        return 2 * estimator.predict_proba(X)[:, 1] - 1
    return estimator.predict(X)
