"""int8 against float32: speed from rows of floats and of bytes, and accuracy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

import ecoc
from bench_prediction import batch_of
from data import Data
from ecoc.datasets import Split
from harness import Figure, median_seconds


def figures(title: str, clf: ecoc.ECOCClassifier, split: Split) -> Iterator[Figure]:
    models = {dtype: clf.to_predictor(dtype, n_jobs=1) for dtype in ("float32", "int8")}
    before, after = (
        100 * np.mean(p.predict(split.X_test) == split.y_test) for p in models.values()
    )
    detail = f"{after:.2f}% against {before:.2f}%"
    yield Figure(f"{title}: accuracy lost", before - after, " points", at_most=0.5, detail=detail)

    floats = batch_of(split.X_test)
    inputs = {"floats": floats, "bytes": floats.astype(np.uint8)}
    seconds = median_seconds(
        {
            f"{dtype} from {kind}": partial(model.predict, rows)
            for dtype, model in models.items()
            for kind, rows in inputs.items()
        },
        rounds=15,
    )
    for kind, target in (("floats", 1), ("bytes", 2 if floats.shape[1] >= 64 else 1)):
        own, other = (1e9 * seconds[f"{t} from {kind}"] / len(floats) for t in ("int8", "float32"))
        detail = f"{own:.1f} against {other:.1f} ns a row"
        yield Figure(f"{title}: from {kind}", other / own, at_least=target, detail=detail)


def run(data: Data) -> Iterator[Figure]:
    for name, split, C in (
        ("optdigits", data.optdigits, 1),
        ("letter", data.letter, 1),
        ("Fashion-MNIST", data.fashion_bytes, 1 / 255**2),  # the problem of bytes / 255
    ):
        for encoder in ("auto", "ovr"):
            clf = ecoc.ECOCClassifier(encoder, C=C, n_jobs=2).fit(*split[:2])
            yield from figures(f"{name}, {encoder}", clf, split)
