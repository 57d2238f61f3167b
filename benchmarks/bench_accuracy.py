"""Accuracy of the defaults and the kernel, each beside scikit-learn's."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from data import Data
from ecoc import ECOCClassifier
from ecoc.datasets import Split
from harness import Figure

BUNDLED = ("iris", "wine", "breast_cancer", "digits")


def small_sets(data: Data) -> dict[str, list[Split]]:
    """scikit-learn's bundled sets have no test rows of their own, so they get five folds."""
    sets = {"optdigits": [data.optdigits], "letter": [data.letter]}
    for name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
        sets[name] = [Split(X[train], y[train], X[test], y[test]) for train, test in folds]
    return sets


def accuracy(model, splits: list[Split]) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # everyone runs at their defaults
        return 100 * np.mean([model.fit(*split[:2]).score(*split[2:]) for split in splits])


def default_lead(name: str, splits: list[Split]) -> Figure:
    peers = {
        "LinearSVC": LinearSVC(random_state=0),
        "one-vs-one LinearSVC": OneVsOneClassifier(LinearSVC(random_state=0)),
        "LogisticRegression": LogisticRegression(),
    }
    theirs = {peer: accuracy(model, splits) for peer, model in peers.items()}
    ours = accuracy(ECOCClassifier(random_state=0), splits)
    detail = ", ".join(f"{who} {score:.2f}%" for who, score in {"ecoc": ours, **theirs}.items())
    lead = ours - max(theirs.values())
    return Figure(f"Default's lead over the best peer, {name}", lead, " points", detail=detail)


def mean_lead(title: str, leads: list[Figure]) -> Figure:
    mean = np.mean([figure.value for figure in leads])
    return Figure(f"Default's lead, mean of {title}", mean, " points", at_least=-0.2)


def kernel_figures(name: str, split: Split) -> Iterator[Figure]:
    X, y, X_test, y_test = split
    for C, standardize in ((1, False), (10, True)):
        scaler = StandardScaler(with_mean=standardize, with_std=standardize)
        svc = make_pipeline(scaler, SVC(C=C)).fit(X, y)
        clf = ECOCClassifier(kernel="rbf", C=C, standardize=standardize, random_state=0).fit(X, y)
        predictor, rows = clf.to_predictor(), X_test.astype(np.float32)
        ours = 100 * np.mean(predictor.predict(rows) == y_test)
        theirs = 100 * svc.score(X_test, y_test)
        detail = (
            f"{ours:.2f}% on {clf.coef_.shape[1]} landmarks; "
            f"SVC {theirs:.2f}% on {len(svc[-1].support_)} support vectors"
        )
        title = f"RBF kernel's lead over SVC, {name}, C={C}{', standardised' * standardize}"
        yield Figure(title, ours - theirs, " points", at_least=-0.5, detail=detail)


def run(data: Data) -> Iterator[Figure]:
    leads = [default_lead(name, splits) for name, splits in small_sets(data).items()]
    yield from leads
    yield mean_lead("those six", leads)
    for name in ("optdigits", "letter"):
        yield from kernel_figures(name, getattr(data, name))
