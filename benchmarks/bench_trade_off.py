"""Accuracy on letter against time a row and against bytes. It redraws docs/pictures/letter.svg.

Each size of each peer is tuned on a fifth of the training rows, and then fitted to all of them.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lightgbm import LGBMClassifier
from matplotlib import pyplot
from matplotlib.ticker import EngFormatter
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import ecoc
from bench_learned_kernel import standardised
from data import Data
from harness import Figure, median_seconds
from peers import onnx_network, onnx_session, require_agreement

PICTURE = Path(__file__).parents[1] / "docs/pictures/letter.svg"
STYLES = {
    "ecoc, learned kernel": ("#0072b2", "o-"),
    "ecoc, learned kernel, int8": ("#56b4e9", "o-"),
    "MLPClassifier": ("#d55e00", "s-"),
    "LightGBM": ("#009e73", "^-"),
    "SVC": ("#cc79a7", "D"),
}


class Model(NamedTuple):
    family: str
    size: str
    routes: list[Callable]  # the quickest counts
    n_bytes: int


def tuned(estimator, grid: dict, X: np.ndarray, y: np.ndarray):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        search = GridSearchCV(
            estimator, grid, cv=ShuffleSplit(1, test_size=0.2, random_state=0), n_jobs=2
        )
        return search.fit(X, y).best_estimator_


def peer(family: str, size: str, fitted, graph) -> Model:
    content = graph.SerializeToString()
    session = onnx_session(content)
    first = [session.get_outputs()[0].name]

    def in_chunks(n_rows: int) -> Callable:
        return lambda X: np.concatenate(
            [session.run(first, {"X": X[at : at + n_rows]})[0] for at in range(0, len(X), n_rows)]
        )

    return Model(family, size, [fitted.predict, in_chunks(256), in_chunks(4096)], len(content))


def models(X: np.ndarray, y: np.ndarray) -> Iterator[Model]:
    for m in (48, 64, 96, 128, 192, 256, 512):
        clf = ecoc.ECOCClassifier(kernel="learned", n_components=m, random_state=0).fit(X, y)
        for family, dtype in zip(STYLES, ("float32", "int8"), strict=False):
            predictor = clf.to_predictor(dtype)
            yield Model(family, f"{m} landmarks", [predictor.predict], predictor.n_bytes)
    for layers in ((32,), (64,), (128,), (256,), (128, 128), (256, 256)):
        network = MLPClassifier(layers, learning_rate_init=0.003, random_state=0)
        network = tuned(network, {"alpha": [1e-3, 1e-2]}, X, y)
        for weights in network.coefs_:  # dead units decay to subnormal numbers, which are slow
            weights[np.abs(weights) < 1e-8] = 0
        yield peer("MLPClassifier", f"layers {layers}", network, onnx_network(network))
    for n_rounds, rates in ((10, [0.15, 0.3]), (30, [0.1, 0.2]), (200, [0.05, 0.1])):
        trees = LGBMClassifier(
            n_estimators=n_rounds, reg_lambda=0.1, n_jobs=1, verbose=-1, random_state=0
        )
        trees = tuned(trees, {"learning_rate": rates, "num_leaves": [31, 63]}, X, y)
        types = [("X", FloatTensorType([None, X.shape[1]]))]
        graph = convert_lightgbm(trees, initial_types=types, zipmap=False)
        graph.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "rows"  # it declares one
        yield peer("LightGBM", f"{n_rounds} rounds", trees, graph)
    svc = tuned(SVC(), {"C": [10, 100], "gamma": [1 / 16, 1 / 8, 1 / 4]}, X, y)
    yield peer("SVC", f"C={svc.C}, gamma={svc.gamma}", svc, to_onnx(svc, X[:1]))


def draw(
    families: np.ndarray, accuracy: np.ndarray, seconds: np.ndarray, sizes: np.ndarray
) -> None:
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": ""}
    figure, axes = pyplot.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    for ax, cost, name, unit in zip(
        axes, (seconds, sizes), ("Time a row", "Size"), "sB", strict=True
    ):
        for family, (colour, style) in STYLES.items():
            own = families == family
            ax.plot(cost[own], accuracy[own], style, color=colour, label=family, markersize=4)
        ax.set(xscale="log", xlabel=name, ylim=(90, 99))
        ax.xaxis.set_major_formatter(EngFormatter(unit))
        ax.grid(color="#e8e8e8")
    axes[0].set_ylabel("Accuracy on letter, %")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


def run(data: Data) -> Iterator[Figure]:
    X, y, X_test, y_test = standardised(data.letter)
    y, y_test = (np.searchsorted(np.unique(y), labels) for labels in (y, y_test))
    found = list(models(X, y))
    calls = {}
    for index, model in enumerate(found):
        for number, route in enumerate(model.routes):
            require_agreement(route(X_test), model.routes[0](X_test))
            calls[index, number] = lambda route=route: route(X_test)
    times = median_seconds(calls, rounds=5)
    seconds = np.array(
        [min(times[i, n] for n in range(len(m.routes))) for i, m in enumerate(found)]
    )
    seconds /= len(X_test)
    accuracy = np.array([100 * np.mean(model.routes[0](X_test) == y_test) for model in found])
    for model, right, cost in zip(found, accuracy, seconds, strict=True):
        detail = f"{1e9 * cost:,.0f} ns a row; {model.n_bytes:,} bytes"
        yield Figure(f"{model.family}, {model.size}", right, "%", detail=detail)

    families = np.array([model.family for model in found])
    draw(families, accuracy, seconds, np.array([model.n_bytes for model in found]))
    is_ours = np.char.startswith(families, "ecoc")
    beats = (accuracy[~is_ours, None] > accuracy) & (seconds[~is_ours, None] < seconds)
    n_beaten = np.sum(beats.any(axis=0) & is_ours & (accuracy > 90))
    yield Figure("Our models above 90% that a peer beats on both counts", n_beaten, "", at_most=0)
