"""Training on dense rows: optdigits, letter and Fashion-MNIST, on one thread unless stated.

LIBLINEAR and scikit-learn train column after column. Where all columns would take them long, they
train an evenly spaced sample and their time is scaled; ECOC_ALL_COLUMNS=1 makes them train all.
"""

from __future__ import annotations

import multiprocessing
import os
import statistics
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

import ecoc
from data import Data
from ecoc._training.learners import LearnerSpec
from harness import Figure, median_seconds
from training_reference import (
    liblinear_reference,
    liblinear_run,
    objectives,
    thread_gain,
    timed,
    training_megabytes,
    training_set,
)

ALL_COLUMNS = os.environ.get("ECOC_ALL_COLUMNS") == "1"
FINE = LearnerSpec("auto", tol=1e-5)
DEFAULT = LearnerSpec("auto", tol=1e-4)


@dataclass(frozen=True)
class Work:
    name: str
    X: np.ndarray
    y: np.ndarray
    code: np.ndarray

    def train(self, spec: LearnerSpec, n_threads: int = 1):
        """Includes checking the data."""
        return spec.local().train(training_set(self.X, self.y), self.code, n_threads=n_threads)

    def sample(self, size: int) -> np.ndarray:
        n_columns = self.code.shape[1]
        size = n_columns if ALL_COLUMNS else min(size, n_columns)
        return ((np.arange(size) + 0.5) * n_columns / size).astype(int)

    def n_trial_columns(self, n_sampled: int) -> int:
        """How many choose LIBLINEAR's solver."""
        return min(n_sampled // 2, 15) if self.X.size < 1e6 else 2

    def tenth(self) -> Work:
        return replace(self, X=np.ascontiguousarray(self.X[::10]), y=self.y[::10])


def work_on(name: str, split, encoder: str) -> Work:
    classes, y = np.unique(split.y_train, return_inverse=True)
    options = {"random_state": 0} if encoder == "random_dense" else {}
    code = ecoc.create_encoder(encoder, **options).create_codebook(len(classes)).matrix
    kind = "one-vs-one" if encoder == "ovo" else f"{code.shape[1]} dense columns"
    return Work(f"{name}, {kind}", split.X_train, y, code)


def against_liblinear(work: Work, spec: LearnerSpec, target, n_sampled: int, rounds: int):
    """Yields the figures, and returns our seconds."""
    sample, n_columns = work.sample(n_sampled), work.code.shape[1]
    problem = (work.X, work.y, work.code[:, sample], spec)
    reference = liblinear_reference(*problem, trial_columns=work.n_trial_columns(len(sample)))
    our_times, their_times = [], [reference.seconds]
    for turn in range(rounds):
        seconds, weights = timed(lambda: work.train(spec))
        our_times.append(seconds)
        if turn:
            their_times.append(liblinear_run(*problem, reference.solver).seconds)
    ours = statistics.median(our_times)
    theirs = statistics.median(their_times) * n_columns / len(sample)
    assert weights.converged.all()

    name = f"{work.name}, {spec.loss.replace('_', ' ')}"
    yield Figure(
        f"{name}, against LIBLINEAR",
        theirs / ours,
        at_least=target,
        detail=f"{ours:.3g} s against {theirs:.3g} s (solver {reference.solver}, "
        f"timed on {len(sample)} of {n_columns} columns)",
    )
    excess = objectives(work.X, work.y, work.code, weights, spec)[sample] / reference.objectives - 1
    yield Figure(f"{name}, worst objective above LIBLINEAR's", 100 * excess.max(), "%", at_most=0.1)
    return ours


def against_scikit_learn(work: Work, spec: LearnerSpec, ours: float, n_sampled: int):
    sample, svc = work.sample(n_sampled), LinearSVC(tol=spec.tol, random_state=0)
    sides = work.code[work.y].T
    fits = {"LinearSVC": lambda: [svc.fit(work.X[s != 0], s[s != 0]) for s in sides[sample]]}
    if work.code.all():  # it draws a dense code of its own
        size = (len(sample) + 0.5) / len(work.code)
        peer = OutputCodeClassifier(svc, code_size=size, random_state=0)
        fits["OutputCodeClassifier"] = lambda: peer.fit(work.X, work.y)
    for name, fit in fits.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            theirs = timed(fit)[0] * len(sides) / len(sample)
        yield Figure(
            f"{work.name}, against {name}",
            theirs / ours,
            detail=f"{ours:.3g} s against {theirs:.3g} s "
            f"(timed on {len(sample)} of {len(sides)} columns)",
        )


def time_growth(work: Work, spec: LearnerSpec, whole_seconds: float) -> Figure:
    tenth = work.tenth()
    seconds = median_seconds({"tenth": lambda: tenth.train(spec)}, rounds=1)["tenth"]
    return Figure(
        f"{work.name}, time for ten times the rows",
        whole_seconds / seconds,
        at_most=12,
        detail=f"{whole_seconds:.3g} s against {seconds:.3g} s",
    )


def peak_megabytes(work: Work, spec: LearnerSpec) -> float:
    """What training adds to the peak of a new process, which has little freed memory to reuse."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(training_megabytes, work.X, work.y, work.code, spec).result()


def memory(work: Work) -> Iterator[Figure]:
    # A peak depends on neither the number of columns nor, for LIBLINEAR, the tolerance.
    work = replace(work, code=work.code[:, :2])
    ours, tenth = peak_megabytes(work, DEFAULT), peak_megabytes(work.tenth(), DEFAULT)
    theirs = peak_megabytes(work, LearnerSpec("liblinear", tol=0.5))
    yield Figure(
        "Fashion-MNIST, peak memory of training over LIBLINEAR's",
        ours / theirs,
        at_most=0.5,
        detail=f"{ours:.0f} MB against {theirs:.0f} MB, "
        f"each beside the caller's {work.X.nbytes / 2**20:.0f} MB of rows",
    )
    yield Figure(
        "Fashion-MNIST, memory for ten times the rows",
        ours / tenth,
        at_most=12,
        detail=f"{ours:.0f} MB against {tenth:.0f} MB",
    )


def small_sets(data: Data) -> Iterator[Figure]:
    for name, split in (("optdigits", data.optdigits), ("letter", data.letter)):
        for encoder, target, n_sampled in (("random_dense", 10, 8), ("ovo", 4, sys.maxsize)):
            work = work_on(name, split, encoder)
            ours = yield from against_liblinear(work, FINE, target, n_sampled, rounds=5)
            yield from against_scikit_learn(work, FINE, ours, n_sampled)
            for loss in ("logistic", "hinge"):
                spec = replace(FINE, loss=loss)
                yield from against_liblinear(work, spec, 3, n_sampled // 2, rounds=3)
            if name == "letter":
                yield thread_gain(work.name, work.X, work.y, work.code, FINE, rounds=9)
                yield time_growth(work, FINE, ours)


def fashion(data: Data) -> Iterator[Figure]:
    default = work_on("Fashion-MNIST", data.fashion, "ovo")
    yield from against_liblinear(default, DEFAULT, None, sys.maxsize, rounds=1)
    work = work_on("Fashion-MNIST", data.fashion, "random_dense")
    ours = yield from against_liblinear(work, DEFAULT, 15, sys.maxsize, rounds=1)
    yield from against_scikit_learn(work, DEFAULT, ours, n_sampled=1)
    on_two_threads, _ = timed(lambda: work.train(DEFAULT, n_threads=2))
    yield Figure(f"{work.name}, two threads against one", ours / on_two_threads, at_least=1.7)
    yield time_growth(work, DEFAULT, ours)
    if sys.platform == "linux":
        yield from memory(work)


def run(data: Data) -> Iterator[Figure]:
    yield from small_sets(data)
    yield from fashion(data)
