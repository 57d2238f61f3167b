"""The learners' problem in plain NumPy, and ways to judge weights without trusting any solver."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import optimize, sparse, special

from ecoc import _core
from ecoc._runtime.rows import as_rows
from ecoc._training.learners import LearnerSpec


@dataclass(frozen=True)
class Problem:
    X: Any
    y: np.ndarray
    code: np.ndarray
    weights: np.ndarray | None = None

    def but(self, **changes) -> Problem:
        return replace(self, **changes)

    @property
    def data(self) -> _core.TrainingSet:
        return _core.TrainingSet(as_rows(self.X), self.y, len(self.code), self.weights)

    def train(self, spec: LearnerSpec, **options) -> _core.ColumnWeights:
        return spec.native().train(self.data, self.code, **options)

    def solved(self, spec: LearnerSpec, **options) -> list[SolvedColumn]:
        """Trains, insists on convergence, and gives each column with its weights."""
        trained = self.train(spec, **options)
        assert trained.converged.all()
        return self.columns(spec, trained)

    def columns(self, spec: LearnerSpec, trained: _core.ColumnWeights) -> list[SolvedColumn]:
        assert np.isfinite(stacked(trained)).all()  # max() over the columns would skip a NaN
        X = self.X.toarray() if sparse.issparse(self.X) else self.X
        X = np.c_[X.astype(float), np.full(len(X), float(spec.fit_intercept))]
        weights = np.ones(len(X)) if self.weights is None else self.weights
        columns = []
        for sides, w in zip(self.code[self.y].T, stacked(trained), strict=True):
            costs = weights * np.where(sides > 0, spec.c_positive, spec.c_negative) * (sides != 0)
            columns.append(
                SolvedColumn(spec.loss, (X * sides[:, None])[costs > 0], costs[costs > 0], w)
            )
        return columns


@dataclass(frozen=True)
class SolvedColumn:
    loss: str
    signed_rows: np.ndarray
    costs: np.ndarray
    w: np.ndarray

    def objective(self, w=None) -> float:
        w = self.w if w is None else w
        margins = self.signed_rows @ w
        if self.loss == "logistic":
            return w @ w / 2 + self.costs @ np.logaddexp(0, -margins)
        power = 1 if self.loss == "hinge" else 2
        return w @ w / 2 + self.costs @ np.maximum(0, 1 - margins) ** power

    def gradient(self, w=None) -> np.ndarray:
        w = self.w if w is None else w
        margins = self.signed_rows @ w
        is_logistic = self.loss == "logistic"
        slopes = special.expit(-margins) if is_logistic else 2 * np.maximum(0, 1 - margins)
        return w - (self.costs * slopes) @ self.signed_rows

    def lower_bound(self) -> float:
        """A dual value, which no weights' objective can be below, however well SciPy did."""
        options = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 5000}
        if self.loss != "hinge":
            w = optimize.minimize(
                self.objective, self.w, jac=self.gradient, method="L-BFGS-B", options=options
            ).x
            return self.objective(w) - self.gradient(w) @ self.gradient(w) / 2

        def negated_dual(duals):
            w = duals @ self.signed_rows
            return w @ w / 2 - duals.sum(), self.signed_rows @ w - 1

        bounds = optimize.Bounds(0, self.costs)
        return -optimize.minimize(
            negated_dual, 0 * self.costs, jac=True, bounds=bounds, options=options
        ).fun

    def excess(self) -> float:
        """At least the share of the objective that lies above the optimum."""
        return 1 - self.lower_bound() / self.objective() if len(self.costs) else self.objective()


def stacked(trained: _core.ColumnWeights) -> np.ndarray:
    return np.c_[trained.coef, trained.intercept]


def text_like(seed=0, n_rows=200, n_features=120, n_classes=6, n_columns=5, zeros=0.0) -> Problem:
    """Rows of a few words each, which depend on the class, and a random code."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    topical = (y[:, None] * 7 + rng.integers(12, size=(n_rows, 2))) % n_features
    words = np.c_[topical, (n_features * rng.random((n_rows, 4)) ** 2).astype(int)]
    values = rng.uniform(0.1, 0.7, words.size)
    starts = np.arange(n_rows + 1) * words.shape[1]
    X = sparse.csr_matrix((values, words.ravel(), starts), shape=(n_rows, n_features))
    X.sum_duplicates()
    shares = [(1 - zeros) / 2, zeros, (1 - zeros) / 2]
    return Problem(X, y, rng.choice([-1, 0, 1], (n_classes, n_columns), p=shares).astype(np.int8))


def one_vs_one(n_classes: int, dtype=np.int8) -> np.ndarray:
    first, second = np.triu_indices(n_classes, 1)
    identity = np.eye(n_classes, dtype=dtype)
    return identity[:, first] - identity[:, second]


def joint(loss="squared_hinge", C=1.0, **settings) -> LearnerSpec:
    return LearnerSpec("joint", loss, C, C, **settings)


def varied(draw, problem: Problem, seed: int) -> Problem:
    """For a Hypothesis strategy: in either precision, and with or without weights."""
    problem = problem.but(X=problem.X.astype(draw(st.sampled_from(["float32", "float64"]))))
    if draw(st.booleans()):
        weights = np.random.default_rng(seed).choice([0, 0.2, 1, 3], len(problem.y))
        problem = problem.but(weights=weights)
    return problem
