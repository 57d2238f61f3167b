"""Imports linear learners from their bare weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, as_decoder, create_decoder
from ecoc._codes.encoders import create_encoder
from ecoc._importing import decodings
from ecoc._importing.columns import Columns
from ecoc._importing.precision import precision_of, predictor_of
from ecoc._importing.source import Decoding, Source, dense, require_room
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features, is_frame, is_sparse


def from_weights(
    coef: Features,
    intercept: ArrayLike | None = None,
    codebook: Codebook | ArrayLike | None = None,
    decoder: str | Decoder = "auto",
    classes: ArrayLike | None = None,
    dtype: DTypeLike = "float32",
    *,
    sample: Features | None = None,
    feature_names: Sequence[str] | None = None,
) -> Predictor:
    """Makes a `Predictor` whose learners' margins are `coef @ x + intercept`.

    Parameters
    ----------
    coef : array or sparse matrix of shape (n_columns, n_features)
        A row of weights for each binary learner.
    intercept : array of shape (n_columns,), optional
        Each learner's intercept. The default is zeros.
    codebook : Codebook, matrix of shape (n_classes, n_columns), "ovr" or "ovo", optional
        The code that the learners were trained on. The default is one-vs-rest. With a single row of
        weights, a positive margin gives the second of two classes.
    decoder : "auto", a name from `ecoc.decoders()`, or Decoder
        "auto" chooses as `ECOCClassifier` does. A decoder that learns from rows is refused.
    classes : array-like, optional
        The labels, in the order of the code's rows. The default is 0, 1, 2 and so on.
    dtype : "float32", "float64" or "int8"
        The precision of the predictor.
    sample : rows, optional
        A few hundred typical rows. They give int8 the features' ranges, and bring a warning if
        `dtype` changes their labels.
    feature_names : sequence of str, optional
        The default is the names of the columns of `coef`, if it is a data frame.
    """
    precision = precision_of(dtype)
    if feature_names is None and is_frame(coef) and all(isinstance(n, str) for n in coef.columns):
        feature_names = coef.columns
    source = source_of_weights(coef, intercept, codebook, decoder, classes, feature_names)
    return predictor_of(source, precision, sample)


def source_of_weights(
    coef: Features,
    intercept: ArrayLike | None,
    codebook: Codebook | ArrayLike | None,
    decoder: str | Decoder,
    classes: ArrayLike | None,
    feature_names: Sequence[str] | None,
) -> Source:
    weights = _finite(coef, "coef")
    weights = weights.reshape(1, -1) if weights.ndim == 1 else weights
    if weights.ndim != 2 or 0 in weights.shape:
        raise ValueError(f"coef must be learners x features, not of shape {weights.shape}")
    n_columns, n_features = weights.shape
    if not is_sparse(weights):
        require_room(n_columns, n_features, "weights")
    bias = np.zeros(n_columns) if intercept is None else _finite(intercept, "intercept")
    bias = _one_each(dense(bias), n_columns, "intercept", "rows of coef")
    names = [] if feature_names is None else list(feature_names)
    if feature_names is not None and len(names) != n_features:
        raise ValueError(f"coef has {n_features} features, but there are {len(names)} names")
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError("the features' names must be strings that all differ")
    decoding = _decoding(codebook, decoder, n_columns)
    labels = _labels(classes, len(decoding.plan.constant))
    return Source(Columns.raw(n_features, names).mixed(weights, bias), decoding, labels)


def _finite(values: Any, name: str) -> Any:
    if hasattr(values, "check_format"):
        values.check_format(full_check=True)  # SciPy trusts the indices that it is given
    array = values.tocsr() if is_sparse(values) else np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if not np.isfinite(array.data if is_sparse(array) else array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def _one_each(values: NDArray[Any], count: int, name: str, of: str) -> NDArray[Any]:
    """MATLAB's vectors are matrices of one row or one column."""
    if values.size != count or np.squeeze(values).ndim > 1:
        raise ValueError(
            f"{name} must have one value for each of the {count} {of}, not shape {values.shape}"
        )
    return values.ravel()


def _labels(classes: ArrayLike | None, n_classes: int) -> NDArray[Any]:
    if classes is None:
        return np.arange(n_classes)
    labels = _one_each(np.asarray(classes), n_classes, "classes", "classes")
    if len(set(labels.tolist())) < n_classes:
        raise ValueError("classes must all differ")
    if (labels != labels).any():
        raise ValueError("classes holds NaN")
    return labels


def _decoding(codebook: Any, decoder: str | Decoder, n_columns: int) -> Decoding:
    codebook = dense(codebook) if is_sparse(codebook) else codebook
    encoder = "ovr" if codebook is None else codebook if isinstance(codebook, str) else "fixed"
    if encoder == "ovr" and decoder == "auto":
        return decodings.largest_margin(n_columns) if n_columns > 1 else decodings.two_classes()
    book = Codebook(codebook) if encoder == "fixed" else _named_code(encoder, n_columns)
    if book.n_columns != n_columns:
        raise ValueError(
            f"coef has {n_columns} rows, but the codebook has {book.n_columns} columns. coef must "
            "be learners x features and the codebook classes x learners; is one transposed?"
        )
    if decoder == "auto":
        choice = _core.auto_decoder(encoder, True)
        decoder = create_decoder(choice.name, **choice.options)
    chosen = as_decoder(decoder)
    if chosen.evidence != "none":
        raise ValueError(
            f"the {chosen.name} decoder learns from labelled rows, which bare weights lack; "
            "choose one that needs none, such as loss_weighted or hd"
        )
    plan = _core.plan_for_model(book._native, chosen._native())
    return Decoding(plan, encoder, chosen.name, codebook=book._native)


def _named_code(name: str, n_columns: int) -> Codebook:
    if name == "ovr" and n_columns <= 2:
        return Codebook([[-1], [1]] if n_columns == 1 else [[1, -1], [-1, 1]])
    if name not in ("ovr", "ovo"):
        raise ValueError(f"codebook must be a matrix, 'ovr' or 'ovo', not {name!r}")
    n_classes = n_columns if name == "ovr" else (1 + math.isqrt(1 + 8 * n_columns)) // 2
    if name == "ovo" and math.comb(n_classes, 2) != n_columns:
        raise ValueError(f"coef has {n_columns} rows, but no number of classes has that many pairs")
    return create_encoder(name).create_codebook(n_classes)
