"""One pass in chunks against `fit` and against river, and classes that come late."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
from river import linear_model, multiclass, preprocessing

from data import Data
from ecoc import ECOCClassifier, _core
from ecoc._runtime.rows import as_rows
from ecoc.datasets import Split
from harness import Figure, median_seconds

CHUNK_ROWS = 200


def streamed(split: Split, order: np.ndarray, clf: ECOCClassifier | None = None) -> ECOCClassifier:
    clf = clf or ECOCClassifier(random_state=0)
    for first in range(0, len(order), CHUNK_ROWS):
        rows = order[first : first + CHUNK_ROWS]
        clf.partial_fit(split[0][rows], split[1][rows])
    clf.predict(split[2][:1])  # which builds the model
    return clf


def accuracy(clf: ECOCClassifier, split: Split) -> float:
    return 100 * clf.score(split[2], split[3])


def against_fit(
    title: str, ours: float, whole: float, most: float | None, more: str = ""
) -> Figure:
    detail = f"{ours:.2f}% against {whole:.2f}%{more}"
    return Figure(f"{title}: behind fit", whole - ours, " points", at_most=most, detail=detail)


def against_river(name: str, split: Split) -> Figure:
    """River's rows are made dicts and standardised beforehand, which spares it that time."""
    scaler = preprocessing.StandardScaler()
    train, test = ([dict(enumerate(row)) for row in X.tolist()] for X in split[::2])
    for row in train:
        scaler.learn_one(row)
    train, test = ([scaler.transform_one(row) for row in rows] for rows in (train, test))
    theirs = multiclass.OneVsOneClassifier(linear_model.LogisticRegression())
    start = time.perf_counter()
    for row, label in zip(train, split[1].tolist(), strict=True):
        theirs.learn_one(row, label)
    their_rate = len(train) / (time.perf_counter() - start)
    their_accuracy = 100 * np.mean([theirs.predict_one(row) for row in test] == split[3])
    order = np.arange(len(train))
    rate = len(train) / median_seconds({"ours": lambda: streamed(split, order)}, 3)["ours"]
    detail = f"{rate:,.0f} against {their_rate:,.0f}; river scores {their_accuracy:.1f}%"
    title = f"{name}: rows a second against river's one-vs-one logistic regression"
    return Figure(title, rate / their_rate, at_least=10, detail=detail)


def late_classes(name: str, split: Split, whole: float, has_targets: bool) -> Iterator[Figure]:
    """Each of five classes in turn is the late one."""
    X, y = split[:2]
    order = np.random.default_rng(0).permutation(len(y))
    labels = np.unique(y)
    results = []
    for label in labels[np.linspace(0, len(labels) - 1, 5).astype(int)]:
        early, late = order[y[order] != label], order[y[order] == label]
        fitted = ECOCClassifier(random_state=0).fit(X[early], y[early])
        both = streamed(split, np.r_[early, late]), streamed(split, late, fitted)
        results.append([accuracy(clf, split) for clf in both])
    for way, scores in zip(("chunks", "fit"), np.transpose(results), strict=True):
        title, more = f"{name}, one class after {way}", f"; the worst is {scores.min():.2f}%"
        yield against_fit(title, scores.mean(), whole, 1.5 if has_targets else None, more)
    in_turn = streamed(split, order[np.argsort(y[order], kind="stable")])
    title = f"{name}, classes one after another"
    yield against_fit(title, accuracy(in_turn, split), whole, 4 if has_targets else None)


def moments_figure(name: str, split: Split) -> Figure:
    X, y = split[:2]
    labels, classes = np.unique(y, return_inverse=True)
    rows = _core.TrainingSet(as_rows(X), classes, len(labels))
    calls = {
        "fit": lambda: ECOCClassifier().fit(X, y),
        "moments": lambda: _core.ClassMoments.of(rows).to_bytes(),
    }
    times = median_seconds(calls, 3)
    share = 100 * times["moments"] / times["fit"]
    detail = f"{len(calls['moments']()):,} bytes"
    return Figure(f"{name}: the share of fit that takes the moments", share, "%", detail=detail)


def run(data: Data) -> Iterator[Figure]:
    for name, split, most in (
        ("letter", data.letter, 1),
        ("optdigits", data.optdigits, 1),
        ("Banking77", data.banking77, None),
        ("WordNet-886", data.wordnet, 2),
    ):
        is_dense, n_rows = isinstance(split[0], np.ndarray), len(split[1])
        start = time.perf_counter()
        fitted = ECOCClassifier().fit(*split[:2])
        middle = time.perf_counter()
        order = np.arange(n_rows) if is_dense else np.random.default_rng(0).permutation(n_rows)
        ours = streamed(split, order)
        more = f"; {time.perf_counter() - middle:.2f} s against {middle - start:.2f} s"
        whole = accuracy(fitted, split)
        yield against_fit(f"{name}, one pass", accuracy(ours, split), whole, most, more)
        if is_dense:
            yield against_river(name, split)
        if name != "WordNet-886":
            yield from late_classes(name, split, whole, name == "letter")
        yield moments_figure(name, split)
