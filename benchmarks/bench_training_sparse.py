"""Training on sparse text: WordNet-886, on one thread unless stated.

LIBLINEAR and scikit-learn train column after column, and would take many minutes over all of
them. They train an evenly spaced sample, and their time is scaled to the whole code.
"""

from __future__ import annotations

import multiprocessing
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

import ecoc
from data import Data, synthetic
from ecoc import _core
from ecoc._training.learners import LearnerSpec
from harness import Figure, median_seconds
from training_reference import (
    liblinear_reference,
    objectives,
    sample_of,
    thread_gain,
    timed,
    training_megabytes,
    training_set,
)

N_DENSE_COLUMNS = 72
N_SAMPLED = 18
N_TRIAL = 3
N_PAIRED_CLASSES = 40
N_UNSCALED_CLASSES = 8
N_SYNTHETIC_TOPICS = 10_000
AUTO = LearnerSpec("auto", tol=1e-4)


def against_liblinear(name, X, y, code, spec, at_least, n_sampled=N_SAMPLED):
    """Yields the figures, and returns our seconds, which include checking and copying the data."""
    sample = sample_of(code, n_sampled)
    reference = liblinear_reference(X, y, code[:, sample], spec, min(N_TRIAL, len(sample)))
    theirs = reference.seconds * code.shape[1] / len(sample)
    ours, weights = timed(lambda: spec.local().train(training_set(X, y), code))
    assert weights.converged.all()
    excess = objectives(X, y, code, weights, spec)[sample] / reference.objectives - 1
    yield Figure(
        f"{name}, against LIBLINEAR",
        theirs / ours,
        at_least=at_least,
        detail=f"{ours:.2f} s against {theirs:.2f} s (solver {reference.solver}, "
        f"timed on {len(sample)} of {code.shape[1]} columns)",
    )
    yield Figure(f"{name}, worst objective above LIBLINEAR's", 100 * excess.max(), "%", at_most=0.1)
    return ours


def against_scikit_learn(name, X, y, code, ours: float) -> Figure:
    sample = sample_of(code, N_SAMPLED // 2)
    svc = LinearSVC(tol=AUTO.tol, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        if code.shape[1] == N_DENSE_COLUMNS:
            peer = OutputCodeClassifier(
                svc, code_size=(len(sample) + 0.5) / len(code), random_state=0
            )
            seconds, _ = timed(lambda: peer.fit(X, y))
        else:
            # The rest as one more class lets a single fit share its data among the columns.
            peer = svc
            seconds, _ = timed(lambda: peer.fit(X, np.where(np.isin(y, sample), y, -1)))
    n_timed = len(sample) + (peer is svc)
    theirs = seconds * code.shape[1] / n_timed
    return Figure(
        f"{name}, against {type(peer).__name__}",
        theirs / ours,
        detail=f"{ours:.2f} s against {theirs:.1f} s (timed on {n_timed} columns)",
    )


def unscaled_problems(n_rows: int) -> Iterator[tuple[str, sparse.csr_matrix, np.ndarray]]:
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % N_UNSCALED_CLASSES

    def counts(n_features: int, per_row: int) -> sparse.csr_matrix:
        """Words by Zipf's law, a tenth of them from the class's own."""
        words = (n_features ** rng.random((n_rows, per_row))).astype(int) - 1
        own = 50 + 37 * y[:, None] + rng.integers(60, size=words.shape)
        words = np.where(rng.random(words.shape) < 0.1, own, words).ravel()
        rows = np.repeat(np.arange(n_rows), per_row)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, words)), (n_rows, n_features))

    # An age, a year, a latitude and an income.
    noise = rng.normal(size=(n_rows, 4)) + rng.normal(size=(N_UNSCALED_CLASSES, 4))[y]
    numbers = [40, 2010, 40.7, 5e4] + noise * [10, 6, 0.1, 1.5e4]
    yield "one-hot beside numbers", sparse.hstack([counts(400, 8).sign(), numbers]).tocsr(), y
    yield "word counts", counts(10_000, 80), y
    yield "lognormal scales", counts(3000, 20).sign() @ sparse.diags(rng.lognormal(0, 2, 3000)), y


def unscaled_hinge() -> Iterator[Figure]:
    """Whole fits at the default settings, on made-up rows."""
    ratios, excesses = {}, []
    spec = replace(AUTO, loss="hinge")
    for n_rows, encoder in product((600, 5000), ("ovr", "ovo")):
        for kind, X, y in unscaled_problems(n_rows):
            ours, theirs = (
                ecoc.ECOCClassifier(encoder, loss="hinge", solver=solver, random_state=0)
                for solver in ("auto", "liblinear")
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                seconds = median_seconds(
                    {"ours": partial(ours.fit, X, y), "theirs": partial(theirs.fit, X, y)}, rounds=3
                )
            ratios[f"{kind}, {n_rows} rows, {encoder}"] = seconds["ours"] / seconds["theirs"]
            reached, reference = (
                objectives(X, y, fit.codebook_.matrix, weights_of(fit), spec)
                for fit in (ours, theirs)
            )
            excesses.append((reached / reference).max() - 1)
    slowest = max(ratios, key=ratios.__getitem__)
    yield Figure(
        "Unscaled features, hinge: longest time over LIBLINEAR's",
        ratios[slowest],
        at_most=1.5,
        detail=f"{slowest}; the median of {len(ratios)} problems is "
        f"{np.median(list(ratios.values())):.2f}x",
    )
    yield Figure(
        "Unscaled features, hinge: worst objective above LIBLINEAR's",
        100 * max(excesses),
        "%",
        at_most=0.01,
    )


def weights_of(fitted: ecoc.ECOCClassifier) -> _core.ColumnWeights:
    ones = np.ones(len(fitted.intercept_))
    return _core.ColumnWeights(fitted.coef_, fitted.intercept_, ones, ones)


def tenth_and_all(X, y, code):
    return {"tenth": (X[::10], y[::10], code[: y[::10].max() + 1]), "all": (X, y, code)}


def time_growth(title, X, y, code) -> Figure:
    calls = {
        name: lambda s=s: AUTO.local().train(training_set(s[0], s[1]), s[2])
        for name, s in tenth_and_all(X, y, code).items()
    }
    passes = {name: call().iterations.max() for name, call in calls.items()}
    seconds = median_seconds(calls, rounds=5)
    return Figure(
        title,
        seconds["all"] / seconds["tenth"],
        at_most=12,
        detail=f"{seconds['all']:.2f} s for {passes['all']} passes over the rows, "
        f"against {seconds['tenth']:.3f} s for {passes['tenth']}",
    )


def memory_growth(X, y, code) -> Iterator[Figure]:
    if sys.platform != "linux":
        return
    megabytes = {}
    for name, arguments in tenth_and_all(X, y, code).items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            megabytes[name] = pool.submit(training_megabytes, *arguments, AUTO).result()
    yield Figure(
        "Memory for ten times the rows",
        megabytes["all"] / megabytes["tenth"],
        at_most=12,
        detail=f"{megabytes['all']:.0f} MB against {megabytes['tenth']:.0f} MB",
    )


def run(data: Data) -> Iterator[Figure]:
    X, y, _, _ = data.wordnet
    n_classes = int(y.max()) + 1
    encoder = ecoc.create_encoder("random_dense", n_columns=N_DENSE_COLUMNS, random_state=0)
    dense = encoder.create_codebook(n_classes).matrix
    one_vs_rest = ecoc.create_encoder("ovr").create_codebook(n_classes).matrix

    for name, code, target in (("72 dense columns", dense, 6), ("One-vs-rest", one_vs_rest, 4)):
        ours = yield from against_liblinear(name, X, y, code, AUTO, target)
        yield against_scikit_learn(name, X, y, code, ours)
        # LIBLINEAR's own default, at which it is at its quickest.
        yield from against_liblinear(f"{name}, tol 0.1", X, y, code, replace(AUTO, tol=0.1), target)
    for loss in ("hinge", "logistic"):
        spec = replace(AUTO, loss=loss)
        yield from against_liblinear(f"72 dense columns, {loss}", X, y, dense, spec, 1, N_TRIAL)

    few = y < N_PAIRED_CLASSES
    pairs = ecoc.create_encoder("ovo").create_codebook(N_PAIRED_CLASSES).matrix
    name = f"One-vs-one on {N_PAIRED_CLASSES} classes"
    yield from against_liblinear(name, X[few], y[few], pairs, AUTO, 1, pairs.shape[1])
    yield from against_liblinear("A single column", X, y, dense[:, :1], AUTO, 1)

    yield from unscaled_hinge()
    yield thread_gain("72 dense columns", X, y, dense, AUTO, rounds=5)
    yield time_growth("Time for ten times the rows", X, y, dense)
    made_up, topics, _, _ = synthetic(N_SYNTHETIC_TOPICS)
    yield time_growth("Time for ten times the synthetic rows", made_up, topics % n_classes, dense)
    yield from memory_growth(X, y, dense)
