"""How often exported C and ONNX give the Python predictor's label; their speed and size."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ecoc
from bench_embedded import build_c_loops
from harness import Figure, median_seconds
from peers import require_agreement

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exported import c_answers, onnx_answers

DTYPES = ("float32", "float64", "int8")
ROUTES = {"C header": c_answers, "ONNX Runtime": onnx_answers}
HEADER_LOOP = """#include "model.h"
void row_by_row(const float *x, size_t n_rows, size_t n_features, int32_t *classes) {
    for (size_t row = 0; row < n_rows; ++row) classes[row] = model_predict(x + row * n_features);
}"""
BUILDS = ("gcc -O2", "gcc -O3 -march=native", "clang -O2")


def header_speed(title, predictor, X, folder):
    ecoc.export.to_c(predictor, folder / "model.h")
    predictor.save(folder / "model.ecoc")
    (folder / "loop.c").write_text(HEADER_LOOP)
    runtime, out = build_c_loops(folder), np.empty(len(X), np.int32)
    runtime.open_model(bytes(folder / "model.ecoc"))
    arguments = [X.ctypes, *map(ctypes.c_size_t, X.shape), out.ctypes]
    calls = {
        "runtime": lambda: runtime.row_by_row(*arguments),
        "runtime in a batch": lambda: runtime.in_batches(*arguments, 1),
    }
    for number, build in enumerate(BUILDS):
        library = folder / f"loop{number}.so"
        subprocess.run(
            [*build.split(), "-shared", "-fPIC", folder / "loop.c", "-o", library], check=True
        )
        loop = ctypes.CDLL(str(library)).row_by_row
        calls[build] = lambda loop=loop: loop(*arguments)
        calls[build]()
        require_agreement(out, predictor.predict_indices(X))
    times = {name: 1e9 * seconds / len(X) for name, seconds in median_seconds(calls).items()}
    detail = "ns a row: " + "; ".join(f"{name} {time:,.0f}" for name, time in times.items())
    name = f"{title}: header at `{BUILDS[0]}` over the runtime, row by row"
    return Figure(name, times[BUILDS[0]] / times["runtime"], detail=detail)


def run(data):
    for name in ("optdigits", "letter"):
        X, y, X_test, _ = getattr(data, name)
        for settings in ({}, {"encoder": "ovr"}, {"kernel": "learned"}):
            clf = ecoc.ECOCClassifier(**settings, random_state=0).fit(X, y)
            for dtype in ("float32", "int8"):
                with tempfile.TemporaryDirectory() as folder:
                    title, rows = (
                        f"{name}, {settings or 'default'}, {dtype}",
                        X_test.astype(np.float32),
                    )
                    yield header_speed(title, clf.to_predictor(dtype), rows, Path(folder))
    yield from agreement(data)
    yield from pruned_sizes(data)


def pruned_sizes(data):
    X, y, X_test, y_test = data.wordnet_of(least_class_size=5)
    clf = ecoc.ECOCClassifier(random_state=0).fit(X, y)
    for dtype in DTYPES:
        predictor = clf.to_predictor(dtype)
        detail = f"test accuracy {np.mean(predictor.predict(X_test) == y_test):.1%}"
        for export, name in ((ecoc.export.to_onnx, "model.onnx"), (ecoc.export.to_c, "model.h")):
            with tempfile.TemporaryDirectory() as folder:
                export(predictor, path := Path(folder, name))
                megabytes = path.stat().st_size / 1e6
            yield Figure(f"WordNet-6109, {dtype}: {name}", megabytes, " MB", detail=detail)


def agreement(data):
    decoders = ["auto", *ecoc.decoders()]
    for name, encoder in (("optdigits", "random_dense"), ("letter", "ovo")):
        X_train, y_train, X_test, _ = getattr(data, name)
        trained = ecoc.ECOCClassifier(encoder, random_state=0).fit(X_train, y_train)
        classifiers = [trained.with_decoder(decoder, X_train, y_train) for decoder in decoders]
        predictors = [c.to_predictor(dtype) for c in classifiers for dtype in DTYPES]
        expected = np.array([predictor.predict_indices(X_test) for predictor in predictors])
        for route, answers_of in ROUTES.items():
            with tempfile.TemporaryDirectory() as folder:
                classes = [a.classes for a in answers_of(Path(folder), predictors, X_test)]
            differs = classes != expected
            yield Figure(
                f"{name}, {encoder}, {route}: labels equal to Python's, in the worst model",
                100 * (1 - differs.mean(axis=1).max()),
                "%",
                at_least=99.9,
                detail=f"{len(decoders)} decoders in {', '.join(DTYPES)}; "
                f"{differs.sum()} of {differs.size:,} labels differ",
            )
