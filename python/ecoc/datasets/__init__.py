"""The two data sets that ship with ecoc. CREDITS.txt, beside them, gives their licence."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["Split", "load_letter", "load_optdigits"]


class Split(NamedTuple):
    """A data set, divided into rows for training and rows for testing.

    Attributes
    ----------
    X_train, X_test : array of shape (n_rows, n_features)
        The features, in float64.
    y_train, y_test : array of shape (n_rows,)
        The labels.
    """

    X_train: NDArray[np.float64]
    y_train: NDArray[Any]
    X_test: NDArray[np.float64]
    y_test: NDArray[Any]


def _load(name: str, label_type: str, n_train: int) -> Split:
    cells = np.loadtxt(Path(__file__).with_name(f"{name}.csv.gz"), delimiter=",", dtype="U2")
    X, y = cells[:, :-1].astype(np.float64), cells[:, -1].astype(label_type)
    return Split(X[:n_train], y[:n_train], X[n_train:], y[n_train:])


def load_optdigits() -> Split:
    """Loads the handwritten digits of Alpaydin and Kaynak, as a `Split`.

    There are 2,810 rows for training and 2,810 for testing, with 64 features and 10 classes.
    """
    return _load("optdigits", "int64", 2810)


def load_letter() -> Split:
    """Loads Slate's capital letters, as a `Split`.

    There are 16,000 rows for training and 4,000 for testing, with 16 features. The classes are the
    letters from "A" to "Z".
    """
    return _load("letter", "U1", 16000)
