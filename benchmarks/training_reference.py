"""What the training benchmarks compare with: the objective in NumPy, and LIBLINEAR's own time."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ecoc import _core
from ecoc._runtime.rows import as_rows
from ecoc._training.learners import LearnerSpec
from harness import Figure, median_seconds

LIBLINEAR_SOLVERS = {"squared_hinge": (2, 1), "hinge": (3,), "logistic": (0, 7)}
LOSSES = {
    "squared_hinge": lambda margins: np.maximum(0, 1 - margins) ** 2,
    "hinge": lambda margins: np.maximum(0, 1 - margins),
    "logistic": lambda margins: np.logaddexp(0, -margins),
}
COLUMNS_AT_ONCE, ROWS_AT_ONCE = 64, 50_000


def timed(call: Callable[[], object]):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def sample_of(code: np.ndarray, size: int) -> np.ndarray:
    return np.linspace(0, code.shape[1] - 1, min(size, code.shape[1])).astype(int)


def resident_kilobytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def training_megabytes(X, y, code, spec: LearnerSpec) -> float:
    """Linux only. Run it in a new process, whose allocator has little freed memory to reuse."""
    learner = spec.local()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_kilobytes("VmRSS")
    learner.train(training_set(X, y), code)
    return (resident_kilobytes("VmHWM") - before) / 1024


def training_set(X, y) -> _core.TrainingSet:
    """`y` holds class indices."""
    return _core.TrainingSet(as_rows(X), y, int(np.max(y)) + 1)


def objectives(X, y, code, weights: _core.ColumnWeights, spec: LearnerSpec) -> np.ndarray:
    """Each column's objective. `code` is classes x columns."""
    values = ((weights.coef**2).sum(axis=1) + weights.intercept**2) / 2
    for first in range(0, code.shape[1], COLUMNS_AT_ONCE):
        block = slice(first, first + COLUMNS_AT_ONCE)
        sides = code[y, block]
        margins = sides * (X @ weights.coef[block].T + weights.intercept[block])
        costs = spec.c_positive * (sides > 0) + spec.c_negative * (sides < 0)
        values[block] += (costs * LOSSES[spec.loss](margins)).sum(axis=0)
    return values


def fitted_objectives(clf, X, y) -> np.ndarray:
    """The same for an `ECOCClassifier`, over so many rows that they are taken in blocks."""
    values = ((clf.coef_**2).sum(axis=1) + clf.intercept_**2) / 2
    for first in range(0, len(y), ROWS_AT_ONCE):
        block = slice(first, first + ROWS_AT_ONCE)
        sides = np.asarray(clf.codebook_)[y[block]]
        losses = LOSSES[clf.loss](sides * (X[block] @ clf.coef_.T + clf.intercept_))
        values += clf.C * (losses * (sides != 0)).sum(axis=0)
    return values


@dataclass(frozen=True)
class Reference:
    solver: int
    seconds: float  # inside LIBLINEAR's train, without converting the data
    objectives: np.ndarray


def liblinear_run(X, y, code, spec: LearnerSpec, solver: int) -> Reference:
    learner = replace(spec, solver="liblinear", liblinear_solver=solver).local()
    data = training_set(X, y)
    before = _core.seconds_inside_liblinear()
    weights = learner.train(data, code)
    seconds = _core.seconds_inside_liblinear() - before
    return Reference(solver, seconds, objectives(X, y, code, weights, spec))


def liblinear_reference(X, y, code, spec: LearnerSpec, trial_columns: int = 0) -> Reference:
    """The run of whichever LIBLINEAR solver for the loss is fastest, on one thread.

    With `trial_columns`, that many evenly spaced columns choose the solver, and it alone runs all.
    """
    solvers = LIBLINEAR_SOLVERS[spec.loss]
    if trial_columns and len(solvers) > 1:
        trial = code[:, sample_of(code, trial_columns)]
        solvers = (min(solvers, key=lambda s: liblinear_run(X, y, trial, spec, s).seconds),)
    runs = [liblinear_run(X, y, code, spec, solver) for solver in solvers]
    return min(runs, key=lambda run: run.seconds)


def thread_gain(name: str, X, y, code, spec: LearnerSpec, rounds: int) -> Figure:
    data, learner = training_set(X, y), spec.local()
    calls = {str(n): lambda n=n: learner.train(data, code, n_threads=n) for n in (1, 2)}
    seconds = median_seconds(calls, rounds=rounds)
    return Figure(f"{name}, two threads against one", seconds["1"] / seconds["2"], at_least=1.7)
