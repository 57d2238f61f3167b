"""Imports a fitted scikit-learn estimator, search or pipeline."""

from __future__ import annotations

import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ecoc._importing.assembling import Assembly
from ecoc._importing.columns import Columns
from ecoc._importing.precision import assembled_for, compiled, precision_of
from ecoc._importing.probes import probes
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features

_N_CHECKED_ROWS = 64
_MOST_NEAR_TIES = 0.1  # the share of those rows that rounding may decide


def from_sklearn(
    fitted: Any, dtype: DTypeLike = "float32", *, sample: Features | None = None
) -> Predictor:
    """Imports a scikit-learn model as a `Predictor`, which takes the same raw rows.

    Parameters
    ----------
    fitted : a fitted classifier, search or Pipeline
        docs/importing.md lists the steps that can be imported. Any other step is refused, with a
        `ValueError` that names it.
    dtype : "float32", "float64" or "int8"
        The precision of the predictor.
    sample : rows, optional
        A few hundred typical rows. They give int8 the features' ranges, and bring a warning if
        `dtype` changes their labels.
    """
    # These bring in scikit-learn, which the other importers do without.
    from ecoc._importing.classifiers import raw_columns, source_of, takes_bare_texts
    from ecoc._importing.parts import Part
    from ecoc._sklearn.classifier import ECOCClassifier

    precision, part = precision_of(dtype), Part(fitted).unwrapped()
    if type(part.estimator) is ECOCClassifier and sample is None:
        return part.estimator.to_predictor(precision)  # which knows its own training rows
    assembly = assembled_for(precision, source_of(part, raw_columns(part)))
    _require_agreement(part.estimator, assembly, takes_bare_texts(part))
    return compiled(assembly, precision, sample)


def _require_agreement(fitted: Any, assembly: Assembly, takes_bare_texts: bool) -> None:
    """Guards against a release of scikit-learn in which a step has another meaning."""
    columns = assembly.source.columns
    rows = probes(columns, _N_CHECKED_ROWS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            given = list(rows[:, 0]) if takes_bare_texts else _as_fitted(rows.copy(), columns)
            expected = fitted.predict(given)
    except (ValueError, TypeError):
        return  # it asks more of its rows than we know, so made-up ones can't test it
    n_changed = np.count_nonzero(assembly.predictor().predict(rows) != expected)
    if n_changed > _MOST_NEAR_TIES * len(rows) + 1:
        raise ValueError(
            f"{type(fitted).__name__} can't be imported: its weights don't give its own labels on "
            f"{n_changed} of {len(rows)} made-up rows. Either rounding decides them, as when PCA "
            "whitens components that have no variance, or this release of scikit-learn is too new"
        )


def _as_fitted(rows: Any, columns: Columns) -> Features:
    names = columns.inputs.names
    if names and "pandas" in sys.modules:
        return sys.modules["pandas"].DataFrame(rows, columns=names).infer_objects()
    return rows
