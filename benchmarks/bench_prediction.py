"""Batch prediction on one thread, against the peers and the limit of the machine."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import LinearSVC

import ecoc
from data import Data
from ecoc.datasets import Split
from harness import Figure, median_seconds
from numpy_peer import numpy_predictors
from peers import PAIRS, onnx_linear_svc, output_code_classifier, repeat_rows, require_agreement

BATCH_VALUES = 6_400_000
SKLEARN_ROWS = 10_000  # it is slower a row in larger batches
FASHION_TRAINING_ROWS = 10_000  # prediction takes as long, and the peers train within a minute
NUMPY_TARGETS = {"optdigits": 3, "letter": 6}
LIMIT_TARGETS = {"optdigits": 70, "Fashion-MNIST": 70}


def batch_of(X: np.ndarray) -> np.ndarray:
    return repeat_rows(X, min(BATCH_VALUES // X.shape[1], 100_000))


def accuracy(predict: Callable, split: Split) -> str:
    return f"{np.mean(predict(split.X_test.astype(np.float32)) == split.y_test):.1%}"


def against_limit(
    title: str, predictor: ecoc.Predictor, X: np.ndarray, target: int | None
) -> Figure:
    square = np.ones((1024, 1024), np.float32)
    product, flat, model = np.empty_like(square), X.ravel(), predictor._model
    seconds = median_seconds(
        {
            "ecoc": lambda: predictor.predict(X),
            "sgemm": lambda: np.matmul(square, square, out=product),
            "stream": lambda: flat @ flat,
        }
    )
    multiply_adds = model.coef.size + (model.kernel[2].size if model.kernel else 0)
    arithmetic = len(X) * multiply_adds * seconds["sgemm"] / len(square) ** 3
    bound = "multiply-adds" if arithmetic > seconds["stream"] else "input bytes"
    share = 100 * max(arithmetic, seconds["stream"]) / seconds["ecoc"]
    return Figure(f"{title}: share of the limit", share, "%", target, detail=f"bound by {bound}")


def ratio(
    name: str,
    ours: Callable,
    peers: list[Callable],
    X: np.ndarray,
    target: float | None = None,
    note: str = "",
) -> Figure:
    calls = {index: lambda f=f: f(X) for index, f in enumerate([ours, *peers])}
    own, *others = (1e9 * seconds / len(X) for seconds in median_seconds(calls).values())
    detail = f"{own:,.1f} against {min(others):,.0f} ns a row; {note}".rstrip("; ")
    return Figure(name, min(others) / own, at_least=target, detail=detail)


def against_numpy(
    title: str, predictor: ecoc.Predictor, split: Split, X: np.ndarray, target: float | None
) -> Figure:
    peers = numpy_predictors(predictor)
    require_agreement(predictor.predict(X), peers[0](X))
    note = f"both {accuracy(predictor.predict, split)}"
    return ratio(f"{title}: against NumPy", predictor.predict, peers, X, target, note)


def against_other_models(title: str, clf: ecoc.ECOCClassifier, split: Split) -> Iterator[Figure]:
    X, y = split.X_train.astype(np.float32), split.y_train
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # everyone runs at their defaults
        plain = LinearSVC().fit(X, y)
        onnx = onnx_linear_svc(plain.coef_, plain.intercept_)
        peers = {
            "`OneVsOneClassifier`": OneVsOneClassifier(LinearSVC()).fit(X, y).predict,
            "`LinearSVC`": plain.predict,
            "`LinearSVC` on ONNX Runtime": lambda rows: plain.classes_[onnx(rows)],
        }
        if X.shape[1] < 100:  # wider rows take it many minutes to fit
            peers["`OutputCodeClassifier`"] = output_code_classifier(clf, X, y).predict
    default, rows = clf.to_predictor().predict, batch_of(split.X_test)
    for name, peer in peers.items():
        note = f"{accuracy(default, split)} against {accuracy(peer, split)}"
        some = rows if "ONNX" in name else rows[:SKLEARN_ROWS]
        yield ratio(f"{title}: against {name}", default, [peer], some, note=note)
    ovr = ecoc.ECOCClassifier("ovr").fit(X, y).to_predictor().predict
    name, peer = "`LinearSVC` on ONNX Runtime", peers["`LinearSVC` on ONNX Runtime"]
    note = f"{accuracy(ovr, split)} against {accuracy(peer, split)}"
    yield ratio(f"{title} replaced by ovr: against {name}", ovr, [peer], rows, 1.5, note)


def linear_models(name: str, split: Split) -> Iterator[Figure]:
    X, title = batch_of(split.X_test), f"{name}, default"
    clf = ecoc.ECOCClassifier().fit(*split[:2])
    predictor = clf.to_predictor()
    yield against_numpy(title, predictor, split, X, NUMPY_TARGETS.get(name))
    yield against_limit(title, predictor, X, LIMIT_TARGETS.get(name))
    yield from against_other_models(title, clf, split)
    two, large = clf.to_predictor(n_jobs=2).predict, repeat_rows(X, 5 * len(X))
    yield ratio(f"{title}: two threads against one", two, [predictor.predict], large, 1.7)
    for pair in PAIRS if name in NUMPY_TARGETS else ():
        other = ecoc.ECOCClassifier(*pair, random_state=0).fit(*split[:2]).to_predictor()
        yield against_numpy(f"{name}, {' + '.join(pair)}", other, split, X, 2)


def kernel_model(name: str, split: Split) -> Iterator[Figure]:
    clf = ecoc.ECOCClassifier(kernel="rbf", C=10, random_state=0, n_jobs=2).fit(*split[:2])
    predictor, title = clf.to_predictor(n_jobs=1), f"{name}, rbf"
    X = batch_of(split.X_test)[:4096]
    yield against_numpy(title, predictor, split, X, 2 if name == "letter" else None)
    yield against_limit(title, predictor, X, LIMIT_TARGETS.get(name))


def run(data: Data) -> Iterator[Figure]:
    X, y, X_test, y_test = data.fashion
    fashion = Split(X[:FASHION_TRAINING_ROWS], y[:FASHION_TRAINING_ROWS], X_test, y_test)
    sets = {"optdigits": data.optdigits, "letter": data.letter, "Fashion-MNIST": fashion}
    for models in (linear_models, kernel_model):
        for name, split in sets.items():
            yield from models(name, split)
