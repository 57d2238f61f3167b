"""Imports the model files of LIBLINEAR and LIBSVM."""

from __future__ import annotations

import operator
import os
from dataclasses import replace
from typing import TextIO

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from ecoc._importing import decodings
from ecoc._importing.columns import Columns
from ecoc._importing.model_text import MOST_FEATURES, ModelText
from ecoc._importing.precision import precision_of, predictor_of
from ecoc._importing.source import Source
from ecoc._importing.support_vectors import SupportVectors
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features
from ecoc._runtime.warnings import warn

# The note of a model whose LIBSVM text counts features from 0.
ZERO_BASED = ("libsvm_first_index", "0")

_MOST_CLASSES = 1_000_000
_MOST_PAIRED_CLASSES = 1414  # a million duels
_MOST_VECTORS = 1_000_000_000
_LOGISTIC_SOLVERS = ("L2R_LR", "L1R_LR", "L2R_LR_DUAL")
_MARGIN_SOLVERS = ("L2R_L2LOSS_SVC_DUAL", "L2R_L2LOSS_SVC", "L2R_L1LOSS_SVC_DUAL", "L1R_L2LOSS_SVC")
_CRAMMER_SINGER = "MCSVM_CS"


def from_libsvm(
    path: str | os.PathLike[str],
    dtype: DTypeLike = "float32",
    *,
    sample: Features | None = None,
    n_features: int | None = None,
) -> Predictor:
    """Imports a model file of LIBLINEAR or LIBSVM as a `Predictor`.

    The file's feature 1 is column 0 of a row. `classes_` has the labels in the file's order.

    Parameters
    ----------
    path : str or path
        The model file. A LIBSVM model must have the linear or the RBF kernel.
    dtype : "float32", "float64" or "int8"
        The precision of the predictor.
    sample : rows, optional
        A few hundred typical rows. They give int8 the features' ranges, and bring a warning if
        `dtype` changes their labels.
    n_features : int, optional
        The width of the rows, if they have features after the last one that the file mentions.
    """
    precision = precision_of(dtype)
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        try:
            source = source_in(file, n_features)
        except ValueError as error:
            raise type(error)(f"{os.fsdecode(path)}: {error}") from None
    return predictor_of(source, precision, sample)


def source_in(file: TextIO, n_features: int | None) -> Source:
    if n_features is not None and not 1 <= operator.index(n_features) <= MOST_FEATURES:
        raise ValueError(f"a row has from 1 to {MOST_FEATURES:,} features, not {n_features:,}")
    text = ModelText(file)
    return (_liblinear if text.has("solver_type") else _libsvm)(text, n_features)


def _labels(text: ModelText, most: int) -> NDArray[np.int64]:
    labels = text.integers("label", text.count("nr_class", 2, most))
    if len(np.unique(labels)) < len(labels):
        raise text.fault("label", "names a class twice")
    return labels


def _width(needed: int, n_features: int | None) -> int:
    if n_features is not None and n_features < needed:
        raise ValueError(f"the model has {needed:,} features, which is more than {n_features:,}")
    return n_features or max(needed, 1)


def _liblinear(text: ModelText, n_features: int | None) -> Source:
    solver = text.word("solver_type")
    if solver not in (*_LOGISTIC_SOLVERS, *_MARGIN_SOLVERS, _CRAMMER_SINGER):
        raise text.fault("solver_type", f"is {solver!r}, which is not a known classifier")
    labels = _labels(text, _MOST_CLASSES)
    n_weighed, (bias,) = text.count("nr_feature", 1, MOST_FEATURES), text.reals("bias")
    is_single = len(labels) == 2 and solver != _CRAMMER_SINGER
    weights = text.weights(n_weighed + int(bias >= 0), 1 if is_single else len(labels))

    has_sigmoids = solver in _LOGISTIC_SOLVERS
    if len(labels) == 2:  # the first class wins where the first column's margin is positive
        weights, decoding = -weights[:, :1], decodings.two_classes(has_sigmoids, True)
    elif has_sigmoids:
        decoding = decodings.normalised_sigmoids(len(labels))
    else:
        decoding = decodings.largest_margin(len(labels))
    columns = Columns.raw(_width(n_weighed, n_features)).selected(np.arange(n_weighed))
    intercept = bias * weights[-1] if bias >= 0 else 0.0  # the bias is one more feature's value
    return Source(columns.mixed(weights[:n_weighed].T, intercept), decoding, labels)


def _libsvm(text: ModelText, n_features: int | None) -> Source:
    if (kind := text.word("svm_type")) not in ("c_svc", "nu_svc"):
        raise text.fault("svm_type", f"is {kind!r}, but only c_svc and nu_svc are classifiers")
    if (kernel := text.word("kernel_type")) not in ("linear", "rbf"):
        raise text.fault("kernel_type", f"is {kernel!r}, but only linear and rbf can be imported")
    gamma = float(text.reals("gamma")[0]) if kernel == "rbf" else None
    if gamma is not None and gamma <= 0:
        raise text.fault("gamma", "must be positive")
    labels = _labels(text, _MOST_PAIRED_CLASSES)
    n_classes, n_vectors = len(labels), text.count("total_sv", 1, _MOST_VECTORS)
    rho = text.reals("rho", n_classes * (n_classes - 1) // 2)
    counts = text.integers("nr_sv", n_classes)
    if counts.min() < 0 or sum(counts.tolist()) != n_vectors:
        raise text.fault("nr_sv", f"must be counts that add up to total_sv, {n_vectors:,}")

    weights, index_lists, values = text.vectors(n_vectors, n_classes - 1)
    indices = np.concatenate(index_lists)
    first = int(indices.min(initial=1))  # LIBSVM lets rows count from 0
    width = _width(int(indices.max(initial=0)) + 1 - first, n_features)
    entries = np.concatenate(values), indices - first, np.cumsum([0, *map(len, values)])
    vectors = sparse.csr_matrix(entries, (n_vectors, width))
    source = SupportVectors(vectors, counts, weights.T, -rho, gamma).source(
        Columns.raw(width), labels
    )
    if text.has("probA"):
        warn("the model's probabilities are left out, so its labels are those of svm-predict -b 0")
    return source if first else replace(source, notes=dict([ZERO_BASED]))
