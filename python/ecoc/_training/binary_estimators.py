"""Any scikit-learn binary classifier as the learner of a code's columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.rows import Features
from ecoc._training.machine import Machine


@dataclass(frozen=True)
class BinaryEstimators:
    codebook: Codebook
    estimators: list[Any]  # one a column, fitted to labels -1 and +1; repeated columns share one

    @classmethod
    def fit(
        cls,
        estimator: Any,
        codebook: Codebook,
        X: Features,
        classes: NDArray[Any],
        weights: NDArray[Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> BinaryEstimators:
        """`X` is an array or a CSR matrix, and `classes` are indices of the code's rows."""
        first, position = _core.distinct_columns(codebook._native)
        jobs = (
            delayed(_fit_column)(estimator, X, codebook.matrix[classes, j], weights) for j in first
        )
        fitted = []
        with progress_bar("Training columns", verbose) as report:
            for one in Parallel(n_jobs, return_as="generator")(jobs):
                fitted.append(one)
                if report:
                    report(len(fitted), len(first))
        return cls(codebook, [fitted[p] for p in position])

    def margins(self, X: Features) -> NDArray[np.float64]:
        """Of shape (n_rows, n_columns)."""
        first, position = _core.distinct_columns(self.codebook._native)
        margins = np.empty((X.shape[0], len(first)))
        for p, j in enumerate(first if len(margins) else ()):
            margins[:, p] = _margin(self.estimators[j], X)
        return margins if len(first) == len(position) else margins[:, position]

    def evidence(
        self,
        X: Features,
        data: _core.TrainingSet,
        trained_on: bool = True,
        n_jobs: int | None = None,
    ) -> _core.EvidenceSource:
        """For decoders that learn from rows. `data` holds the classes and weights of `X`."""

        def retrain(train: list[int]) -> Callable[[list[int]], NDArray[np.float64]]:
            weights = None if data.weights is None else data.weights[train]
            fold = self.fit(
                self.estimators[0], self.codebook, X[train], data.classes[train], weights, n_jobs
            )
            return lambda rows: fold.margins(X[rows])

        return _core.EvidenceSource(
            data,
            self.codebook.n_columns,
            lambda rows: self.margins(X[rows]),
            retrain if trained_on else None,
        )

    def decode(self, machine: Machine, evidence: _core.EvidenceSource | None = None) -> _core.Model:
        """A model with the machine's decoder, whose input rows are these estimators' margins."""
        return _core.decode_margins(
            self.codebook._native,
            machine.decoder._native(),
            machine.decoding,
            evidence,
            machine.n_threads,
        )


def _fit_column(estimator: Any, X: Features, sides: NDArray[Any], weights: Any) -> Any:
    rows = slice(None) if sides.all() else np.flatnonzero(sides)
    extras = {} if weights is None else {"sample_weight": weights[rows]}
    fresh = clone(estimator)
    fresh.fit(X[rows], sides[rows].astype(int), **extras)
    return fresh


def _margin(estimator: Any, X: Features) -> Any:
    if hasattr(estimator, "decision_function"):
        return np.ravel(estimator.decision_function(X))
    if hasattr(estimator, "predict_proba"):
        return 2 * estimator.predict_proba(X)[:, 1] - 1
    return estimator.predict(X)
