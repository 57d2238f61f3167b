"""The kernel maps at their defaults against SVC, on one thread and standardised features."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import ecoc
from bench_prediction import ratio
from data import Data
from ecoc.datasets import Split
from harness import Figure
from training_reference import timed

SEEDS = (0, 1, 2)


def standardised(split: Split) -> Split:
    scaler = StandardScaler().fit(split.X_train)
    X, X_test = (scaler.transform(rows).astype(np.float32) for rows in split[::2])
    return Split(X, split.y_train, X_test, split.y_test)


def percent(model, split: Split) -> float:
    return 100 * float(np.mean(model.predict(split.X_test) == split.y_test))


def fitted(split: Split, **settings) -> tuple[float, ecoc.ECOCClassifier]:
    return timed(lambda: ecoc.ECOCClassifier(**settings).fit(*split[:2]))


def learned(name: str, split: Split, least: float, seeds=SEEDS, **settings):
    """Yields the mean accuracies, and returns the median seconds and the first classifier."""
    runs = [fitted(split, kernel="learned", random_state=seed, **settings) for seed in seeds]
    wide, narrow = (
        np.array([percent(clf.to_predictor(dtype), split) for _, clf in runs])
        for dtype in ("float32", "int8")
    )
    first = runs[0][1]
    m, p = first._fitted.model.kernel[2].shape
    seconds = float(np.median([seconds for seconds, _ in runs]))
    sizes = [first.to_predictor(dtype).n_bytes for dtype in ("float32", "int8")]
    scores = narrow if first.max_bytes else wide
    detail = f"{scores.min():.2f} to {scores.max():.2f}% by seed; {m} landmarks, {p} projections; "
    detail += f"{sizes[0]:,} bytes, or {sizes[1]:,} as int8; fits in {seconds:.2g} s"
    yield Figure(f"{name}: accuracy", scores.mean(), "%", least, detail=detail)
    yield Figure(f"{name}: lost in int8", (wide - narrow).mean(), " points", at_most=0.5)
    return seconds, first


def against_svc(name: str, split: Split, least: float | None, speed: float) -> Iterator[Figure]:
    runs = [timed(lambda: SVC(C=10).fit(*split[:2])) for _ in SEEDS]
    their_seconds, svc = float(np.median([seconds for seconds, _ in runs])), runs[0][1]
    theirs = percent(svc, split)
    seconds, clf = yield from learned(name, split, least or round(theirs - 0.3, 2))
    note = f"SVC is {theirs:.2f}% right, on {len(svc.support_):,} support vectors"
    rbf_seconds, rbf = fitted(split, kernel="rbf", C=10, random_state=0)
    rows = split.X_test[:1024]
    for title, predictor, target in (
        (name, clf.to_predictor(), speed),
        (f"{name}, int8", clf.to_predictor("int8"), None),
        (f"{name}, rbf", rbf.to_predictor(), None),
    ):
        yield ratio(
            f"{title}: predicting against SVC", predictor.predict, [svc.predict], rows, target, note
        )
    for title, ours, most, model in (
        (name, seconds, 1, clf),
        (f"{name}, rbf", rbf_seconds, 3, rbf),
    ):
        detail = f"{ours:.2g} against {their_seconds:.2g} s; {percent(model, split):.2f}% right; "
        detail += f"{model.to_predictor().n_bytes:,} bytes"
        most = most if name == "letter" else None
        yield Figure(
            f"{title}: time to fit over SVC's", ours / their_seconds, at_most=most, detail=detail
        )


def fashion(split: Split) -> Iterator[Figure]:
    seconds, clf = yield from learned("Fashion-MNIST", split, 89)
    rbf_seconds, rbf = fitted(split, kernel="rbf", C=10, random_state=0)
    note = f"rbf is {percent(rbf, split):.2f}% right, in {rbf.to_predictor().n_bytes:,} bytes"
    ours, theirs = clf.to_predictor().predict, rbf.to_predictor().predict
    yield ratio(
        "Fashion-MNIST: predicting against rbf", ours, [theirs], split.X_test[:4096], 20, note
    )
    detail = f"{seconds:.3g} against {rbf_seconds:.3g} s"
    yield Figure(
        "Fashion-MNIST: fitting against rbf", rbf_seconds / seconds, at_least=10, detail=detail
    )


def few_rows(name: str, split: Split) -> Iterator[Figure]:
    for n_rows in (100, 300, 1000):
        leads = []
        for seed in SEEDS:
            rows = np.random.default_rng(seed).choice(len(split.y_train), n_rows, replace=False)
            some = Split(split.X_train[rows], split.y_train[rows], *split[2:])
            ours = fitted(some, kernel="learned", random_state=seed)[1]
            size = ours.coef_.shape[1]
            fixed = fitted(some, kernel="rbf", n_components=size, C=10, random_state=seed)[1]
            leads.append(percent(ours, some) - percent(fixed, some))
        title = f"{name}, {n_rows} rows: lead over as many k-means landmarks at C=10"
        yield Figure(title, np.mean(leads), " points", at_least=0)


def run(data: Data) -> Iterator[Figure]:
    letter, optdigits = standardised(data.letter), standardised(data.optdigits)
    yield from against_svc("letter", letter, 97.5, 500)
    for max_bytes, least in ((16384, 97), (4096, 93)):
        name = f"letter, max_bytes={max_bytes}"
        yield from learned(name, data.letter, least, standardize=True, max_bytes=max_bytes)
    yield from against_svc("optdigits", optdigits, None, 100)
    yield from few_rows("letter", letter)
    yield from few_rows("optdigits", optdigits)
    yield from fashion(standardised(data.fashion))
