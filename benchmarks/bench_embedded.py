"""Single rows, small batches, skipped learners, the runtime's size and start-up. Needs cc."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import ecoc
from data import Data
from harness import Figure, median_seconds
from peers import (
    onnx_linear_svc,
    onnx_session,
    output_code_classifier,
    repeat_rows,
    require_agreement,
)

N_SMALL_BATCHES = 100

# Run in a new process, whose peak memory nothing else has raised.
MEMORY_PROBE = """
import re, sys, numpy as np, ecoc
def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
predictor = ecoc.load(sys.argv[1])
X = np.ones((int(sys.argv[2]), predictor.n_features_in_), np.uint8, order="F")
predictor.predict(X[:100])
before = kilobytes("VmRSS")
labels = predictor.predict(X)
print(kilobytes("VmHWM") - before - labels.nbytes // 1024)
"""


def build_c_loops(folder: Path) -> ctypes.CDLL:
    (libraries,) = ecoc.get_library_dirs()
    source, built = Path(__file__).with_name("c_api_cost.c"), folder / "loops.so"
    flags = [f"-I{ecoc.get_include()}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lecoc"]
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, *flags, "-o", built], check=True)
    return ctypes.CDLL(str(built))


def c_api_cost(title: str, loops: ctypes.CDLL, model: Path, X: np.ndarray) -> Figure:
    alone, together = np.empty((2, len(X)), np.int32)
    shape = [X.ctypes, *map(ctypes.c_size_t, X.shape)]
    calls = {
        "one": lambda: loops.row_by_row(*shape, alone.ctypes),
        "batch": lambda: loops.in_batches(*shape, together.ctypes, 1),
    }
    if loops.open_model(bytes(model)) or any(call() for call in calls.values()):
        raise RuntimeError("the C API failed")
    require_agreement(alone, together)
    one, batch = (1e9 * seconds / len(X) for seconds in median_seconds(calls).values())
    detail = f"{one:.0f} against {batch:.1f} ns"
    return Figure(
        f"{title}: one row in C against a row of a batch", one / batch, at_most=3, detail=detail
    )


def single_rows(
    title: str, clf: ecoc.ECOCClassifier, split: tuple, folder: Path
) -> Iterator[Figure]:
    predictor, X = clf.to_predictor(), split.X_test.astype(np.float32)
    ecoc.export.to_onnx(predictor, folder / "model.onnx")
    session = onnx_session(str(folder / "model.onnx"))
    label, input_name = [session.get_outputs()[0].name], session.get_inputs()[0].name
    require_agreement(predictor.predict(X), session.run(label, {input_name: X})[0])
    peer = output_code_classifier(clf, split.X_train[:3000], split.y_train[:3000])
    # Our own graph also checks its input, so the leanest graph of this shape stands in if quicker.
    lean = onnx_linear_svc(np.ones((len(clf.classes_), X.shape[1])), np.ones(len(clf.classes_)))
    row, batch = X[0], X[:1]
    seconds = median_seconds(
        {
            "ecoc": lambda: predictor.predict_one(row),
            "ONNX Runtime": lambda: session.run(label, {input_name: batch}),
            "lean": lambda: lean(batch),
            "`OutputCodeClassifier`": lambda: peer.predict(batch),
        }
    )
    seconds["ONNX Runtime"] = min(seconds["ONNX Runtime"], seconds["lean"])
    for name, target in (("ONNX Runtime", 8), ("`OutputCodeClassifier`", 1000)):
        detail = f"{seconds['ecoc'] * 1e6:.2f} against {seconds[name] * 1e6:,.1f} µs"
        yield Figure(
            f"{title}: `predict_one` against {name}",
            seconds[name] / seconds["ecoc"],
            at_least=target,
            detail=detail,
        )


def small_batches(title: str, loops: ctypes.CDLL, X: np.ndarray) -> Iterator[Figure]:
    """Of the model that `loops` has open."""
    out, n_features = np.empty(len(X), np.int32), ctypes.c_size_t(X.shape[1])

    def in_batches(size: int) -> None:
        loops.in_batches(X.ctypes, ctypes.c_size_t(size), n_features, out.ctypes, N_SMALL_BATCHES)

    seconds = median_seconds({n: partial(in_batches, n) for n in range(1, 17)}, 15, 0.002)
    for name, allowed in (
        ("16 rows", lambda n: seconds[16]),
        ("its rows alone", lambda n: n * seconds[1]),
    ):
        worst, size = max((seconds[n] / allowed(n), n) for n in range(2, 16))
        name = f"{title}: slowest batch of 2 to 15 rows against {name}"
        yield Figure(name, worst, at_most=1, detail=f"{size} rows")


def large_one_vs_one() -> Figure:
    rng, n_classes, n_features = np.random.default_rng(0), 150, 256
    centres, y = rng.normal(size=(n_classes, n_features)), np.arange(3200) % n_classes
    X = (centres[y] + 4 * rng.normal(size=(len(y), n_features))).astype(np.float32)
    predictor = ecoc.ECOCClassifier("ovo", "hd", n_jobs=2).fit(X[:3000], y[:3000]).to_predictor()
    rows = X[3000:]
    calls = {
        "skipping": lambda: [predictor.predict_one(x) for x in rows],
        "all": lambda: [predictor.decision_function(x[None]).argmax() for x in rows],
    }
    if calls["skipping"]() != calls["all"]():
        raise AssertionError("skipping learners changed a label")
    skipping, every = (1e6 * seconds / len(rows) for seconds in median_seconds(calls).values())
    accuracy = np.mean(predictor.predict(rows) == y[3000:])
    detail = f"{skipping:.0f} against {every:.0f} µs; Gaussian classes, {accuracy:.0%} right"
    name = "ovo + hd, 150 classes, 256 features: one row against all 11,175 learners"
    return Figure(name, every / skipping, at_least=5, detail=detail)


def footprint(model: Path) -> Iterator[Figure]:
    stripped = model.with_name("stripped.so")
    subprocess.run(
        ["strip", "-o", stripped, Path(ecoc.get_library_dirs()[0], "libecoc.so")], check=True
    )
    yield Figure("Stripped runtime library", stripped.stat().st_size / 1000, " KB", at_most=300)

    def python(script: str, *arguments: object) -> bytes:
        return subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)])

    ours, numpy = median_seconds(
        {
            "ecoc": lambda: python("import sys, ecoc; ecoc.load(sys.argv[1])", model),
            "numpy": lambda: python("import numpy"),
        },
        rounds=15,
    ).values()
    yield Figure("`import ecoc; ecoc.load(...)` against `import numpy`", ours / numpy, at_most=1.5)

    small, large = (int(python(MEMORY_PROBE, model, n)) / 1024 for n in (1_000_000, 10_000_000))
    name = "Memory beyond input and output, growth from 1 to 10 million rows"
    yield Figure(name, large - small, " MB", at_most=2, detail=f"{small:.1f} and {large:.1f} MB")


def run(data: Data) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        loops, model = build_c_loops(folder), folder / "model.ecoc"
        for dataset in ("optdigits", "letter"):
            split = getattr(data, dataset)
            for encoder in ("auto", "ovr"):
                title = f"{dataset}, {encoder}"
                clf = ecoc.ECOCClassifier(encoder).fit(split.X_train, split.y_train)
                clf.to_predictor().save(model)
                yield from single_rows(title, clf, split, folder)
                yield c_api_cost(title, loops, model, repeat_rows(split.X_test, 10_000))
                yield from small_batches(title, loops, repeat_rows(split.X_test, 16))
        yield from footprint(model)
    yield large_one_vs_one()
