"""How well scores rank rows and probabilities fit them, and what probabilities cost."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from sklearn.svm import LinearSVC

from data import Data, real_data
from ecoc import ECOCClassifier
from ecoc.datasets import Split
from harness import Figure, median_seconds

N_TAILS = 3


def ranking_figures(name: str, split: Split) -> Iterator[Figure]:
    X, y, X_test, y_test = split
    truth = y_test[:, None] == np.unique(y)

    def quality(model) -> tuple[float, float, float]:
        scores = model.fit(X, y).decision_function(X_test)
        calibrated = 100 * CalibratedClassifierCV(model).fit(X, y).score(X_test, y_test)
        return roc_auc_score(truth, scores), average_precision_score(truth, scores), calibrated

    peer_auc, peer_precision, peer_accuracy = quality(LinearSVC(random_state=0))
    for encoder in ("auto", "ovr"):
        auc, precision, accuracy = quality(ECOCClassifier(encoder))
        yield Figure(
            f"{name}, {encoder}: macro AUC",
            auc,
            "",
            at_least=round(peer_auc - 0.01, 4),
            detail=f"LinearSVC {peer_auc:.4f}; "
            f"average precision {precision:.3f} against {peer_precision:.3f}",
        )
        yield Figure(
            f"{name}, {encoder}: accuracy inside `CalibratedClassifierCV`",
            accuracy,
            "%",
            at_least=round(peer_accuracy - 1, 2),
            detail=f"LinearSVC {peer_accuracy:.2f}%",
        )


def probability_figure(name: str, splits: list[Split]) -> Figure:
    """The worst of the splits."""
    results, n_changed = [], 0
    for X, y, X_test, y_test in splits:
        clf = ECOCClassifier(probability=True, random_state=0).fit(X, y)
        n_changed += np.sum(
            clf.predict(X_test) != ECOCClassifier(random_state=0).fit(X, y).predict(X_test)
        )
        peer = LogisticRegression(max_iter=2000).fit(X, y)
        ours, theirs = (log_loss(y_test, model.predict_proba(X_test)) for model in (clf, peer))
        results.append((ours / theirs, ours, theirs, 100 * clf.score(X_test, y_test)))
    ratio, ours, theirs, accuracy = max(results)
    detail = f"{ours:.3f} against {theirs:.3f}; accuracy {accuracy:.1f}%; "
    detail += f"{n_changed} labels differ from the plain model's"
    return Figure(
        f"{name}: log loss against `LogisticRegression`", ratio, at_most=1.1, detail=detail
    )


def cost_of_probabilities() -> Figure:
    rng = np.random.default_rng(0)
    y = np.arange(20_000) % 100
    X = rng.normal(0.5 * rng.normal(size=(100, 50))[y])
    calls = {str(p): lambda p=p: ECOCClassifier(probability=p).fit(X, y) for p in (False, True)}
    plain, calibrated = median_seconds(calls, rounds=3).values()
    title = "20,000 x 50 Gaussian rows, 100 classes: time to fit with probabilities against without"
    return Figure(
        title, calibrated / plain, at_most=7, detail=f"{calibrated:.1f} against {plain:.1f} s"
    )


def embedding_figure(split: Split) -> Figure:
    default, paired = (ECOCClassifier(encoder).fit(*split[:2]) for encoder in ("auto", "ovo"))
    ours, theirs = (100 * clf.score(*split[2:]) for clf in (default, paired))
    detail = f"{default.encoder_.name}; ovo scores {theirs:.2f}% with "
    detail += f"{paired.coef_.size // default.coef_.size} times the weights"
    return Figure(
        "Banking77 as sentence embeddings: the default's accuracy", ours, "%", detail=detail
    )


def run(data: Data) -> Iterator[Figure]:
    sets = {"letter": data.letter, "optdigits": data.optdigits, "Banking77": data.banking77}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the peers', on raw features
        for name, split in sets.items():
            yield from ranking_figures(name, split)
            yield probability_figure(name, [split])
            tails = [real_data.long_tailed(split, seed) for seed in range(N_TAILS)]
            yield probability_figure(f"{name}, long-tailed", tails)
    yield cost_of_probabilities()
    yield embedding_figure(data.banking77_embeddings)
