"""The experiment behind `ecoc compare`."""

from __future__ import annotations

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.frontier import unbeaten
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.rows import Features
from ecoc._sklearn.classifier import ECOCClassifier
from ecoc.cli._files import Schema, display_name, read_labelled
from ecoc.cli._files.types import listed
from ecoc.cli._options import ReadOptions
from ecoc.cli._parameters import parameters_for
from ecoc.cli._training_data import TrainingData
from ecoc.datasets import load_optdigits

DEFAULT_TEST_SHARE = 0.25


@dataclass(frozen=True)
class Result:
    """Times are summed over the folds. A pair that can't be used has only its names."""

    encoder: str
    decoder: str
    code_length: int | None = None
    train_seconds: float | None = None
    predict_seconds: float | None = None
    accuracy: float | None = None
    row_nanoseconds: float | None = None
    n_bytes: int | None = None
    kernel: str = "linear"
    unbeaten: bool = False  # on accuracy and time a row together


class Entry(NamedTuple):
    """Columns to train once, and the decoders to try on them."""

    name: str
    encoder: Any
    decoders: dict[str, Any]
    kernel: str


class _Fold(NamedTuple):
    X_train: Features
    y_train: NDArray[Any]
    X_test: Features
    y_test: NDArray[Any]


class _Trial(NamedTuple):
    code_length: int
    train_seconds: float
    predict_seconds: float
    n_correct: int
    n_rows: int
    n_bytes: int


@dataclass(frozen=True)
class Experiment:
    title: str
    data: TrainingData
    n_folds: int
    fold: Callable[[int], _Fold]

    @staticmethod
    def prepare(
        file: str | None,
        reading: ReadOptions,
        test: str | None,
        share: float | None,
        n_folds: int | None,
        seed: int,
        test_labels: str | None = None,
    ) -> Experiment:
        data = _optdigits() if file is None else TrainingData.read(file, reading)
        if data.schema.texts:
            raise ValueError(
                "compare doesn't take text; 'ecoc search' compares encoders and decoders on it"
            )
        n_rows, n_classes = len(data.y), len(data.schema.classes)
        title = (
            f"{'optdigits' if file is None else display_name(file)}: "
            f"{data.schema.n_features:,} features, {n_classes:,} classes"
        )
        if data.categories:
            title += f", {len(data.categories):,} features as categories"
        if data.n_missing:
            title += f", {data.n_missing:,} missing cells imputed"
        if test is not None:
            reading = replace(reading, labels=test_labels)
            given = _Fold(data.X, data.y, *_test_rows(test, reading, data.schema))
            title += f"; {n_rows:,} rows train, {len(given.y_test):,} test"
            return Experiment(title, data, 1, lambda _: given)

        # Each row's fold is the one that tests it.
        if n_folds is not None:
            if n_folds > n_rows:
                raise ValueError(f"--cv {n_folds} needs that many rows, and there are {n_rows}")
            folds = _core.stratified_folds(data.y, n_folds, seed)
            title += f"; {n_rows:,} rows in {n_folds} folds"
        else:
            if file is None and share is None:
                is_test = np.arange(n_rows) >= n_rows // 2
            else:
                is_test = _held_out(data.y, share or DEFAULT_TEST_SHARE, seed)
            folds = np.where(is_test, 0, -1)
            title += f"; {np.sum(~is_test):,} rows train, {np.sum(is_test):,} test"

        def fold(index: int) -> _Fold:
            train, held = np.flatnonzero(folds != index), np.flatnonzero(folds == index)
            return _Fold(data.X[train], data.y[train], data.X[held], data.y[held])

        return Experiment(title, data, n_folds or 1, fold)

    def run(self, entries: list[Entry], learner: dict[str, Any], has_bar: bool) -> list[Result]:
        parameters = parameters_for(self.data, learner)
        trials: dict[tuple[int, str], list[_Trial]] = defaultdict(list)
        failures: dict[str, str] = {}
        with progress_bar("Comparing", has_bar) as report:
            for index in range(self.n_folds):
                fold = self.fold(index)
                for position, entry in enumerate(entries):
                    if report:
                        report(index * len(entries) + position, self.n_folds * len(entries))
                    for decoder, trial in _try(entry, parameters, fold, failures):
                        trials[position, decoder].append(trial)

        results = [
            self._result(entry, decoder, trials[position, decoder])
            for position, entry in enumerate(entries)
            for decoder in entry.decoders
        ]
        if all(result.accuracy is None for result in results):
            raise ValueError(next(iter(failures.values())))
        for name, reason in failures.items():
            warnings.warn(f"no result for {name}: {reason}", stacklevel=1)
        accuracy, cost = np.array([(r.accuracy, r.row_nanoseconds) for r in results], float).T
        marks = unbeaten(accuracy, cost).tolist()
        return [replace(result, unbeaten=mark) for result, mark in zip(results, marks, strict=True)]

    def _result(self, entry: Entry, decoder: str, trials: list[_Trial]) -> Result:
        if len(trials) < self.n_folds:
            return Result(entry.name, decoder, kernel=entry.kernel)
        lengths, training, predicting, n_correct, n_rows, sizes = zip(*trials, strict=True)
        return Result(
            entry.name,
            decoder,
            max(lengths),
            round(sum(training), 6),
            round(sum(predicting), 6),
            sum(n_correct) / sum(n_rows),
            round(1e9 * sum(predicting) / sum(n_rows), 1),
            max(sizes),
            entry.kernel,
        )


def _try(
    entry: Entry, parameters: dict[str, Any], fold: _Fold, failures: dict[str, str]
) -> Iterator[tuple[str, _Trial]]:
    """Trains the entry's columns once, and tests them under each decoder that suits the code."""
    parameters = parameters | {"kernel": entry.kernel}
    if isinstance(weights := parameters["class_weight"], dict):
        present = {k: weight for k, weight in weights.items() if k in fold.y_train}
        parameters = parameters | {"class_weight": present}
    name = (
        entry.name if entry.kernel == "linear" else f"{entry.name} with the {entry.kernel} kernel"
    )
    is_auto = list(entry.decoders.values()) == ["auto"]  # a budget then chooses it with the code
    start = time.perf_counter()
    try:
        trained = ECOCClassifier(entry.encoder, "auto" if is_auto else "llb", **parameters)
        trained.fit(*fold[:2])
    except ValueError as error:
        failures[name] = str(error)
        return
    column_seconds = time.perf_counter() - start

    dtype = "int8" if trained.max_bytes else "float32"
    for decoder_name, decoder in entry.decoders.items():
        learns = getattr(decoder, "evidence", "none") != "none"
        try:
            start = time.perf_counter()
            rows = fold[:2] if learns else ()
            decoded = trained if is_auto else trained.with_decoder(decoder, *rows)
            predictor = decoded.to_predictor(dtype, parameters["n_jobs"])
            train_seconds = column_seconds + time.perf_counter() - start
            n_correct = int(np.sum(predictor.predict(fold.X_test) == fold.y_test))
        except ValueError as error:
            failures[f"{name} + {decoder_name}"] = str(error)
            continue
        seconds = train_seconds, _predict_seconds(predictor, fold.X_test)
        counts = n_correct, len(fold.y_test), predictor.n_bytes
        yield decoder_name, _Trial(trained.codebook_.n_columns, *seconds, *counts)


def _predict_seconds(predictor: Predictor, X: Features) -> float:
    """The best of a few calls, since a quick one is easily disturbed."""
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.02:
        start = time.perf_counter()
        predictor.predict(X)
        times.append(time.perf_counter() - start)
    return min(times)


def _optdigits() -> TrainingData:
    halves = load_optdigits()
    X, y = np.vstack(halves[::2]), np.concatenate(halves[1::2])
    return TrainingData(X, y, Schema(X.shape[1], [], list("0123456789")), "the last column")


def _test_rows(path: str, reading: ReadOptions, schema: Schema) -> tuple[Features, NDArray[Any]]:
    rows = read_labelled(path, reading, schema)
    classes = schema.classes_of(rows.labels)
    if unknown := {label for label, k in zip(rows.labels, classes, strict=True) if k < 0}:
        message = f"{display_name(path)}: no training row has the label {listed(sorted(unknown))}"
        if np.all(classes < 0):
            raise ValueError(f"{message}; if the labels are elsewhere, pass --label")
        warnings.warn(f"{message}; those rows count as errors", stacklevel=1)
    return rows.X, classes


def _held_out(classes: NDArray[Any], share: float, seed: int) -> NDArray[np.bool_]:
    """A random `share` of each class, which always leaves the class a row to train on."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    counts = np.bincount(classes)
    ranks = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    quotas = np.minimum(np.floor(counts * share + 0.5), counts - 1)
    is_test = np.zeros(len(classes), bool)
    is_test[order] = ranks < np.repeat(quotas, counts)
    if not is_test.any():
        raise ValueError("the classes have too few rows to hold any out; pass --test or --cv")
    return is_test
