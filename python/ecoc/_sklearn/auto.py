"""What encoder="auto" and decoder="auto" mean. docs/choosing.md states the same rule."""

from __future__ import annotations

import numpy as np

from ecoc import _core
from ecoc._codes.decoders import Decoder, create_decoder
from ecoc._codes.encoders import Encoder, create_encoder
from ecoc._runtime.rows import is_sparse
from ecoc._sklearn.labelled_rows import LabelledRows

MOST_PAIRED_CLASSES = 100
MOST_PAIRED_WEIGHTS = 4_000_000
MOST_WEIGHTS = 250_000_000
FEWEST_SHORT_COLUMNS = 64
MOST_LEARNED_CLASSES = 50
MOST_LEARNED_FEATURES = 256

FEWEST_EMBEDDING_CLASSES = 20
FEWEST_EMBEDDING_FEATURES = 64
MOST_DUEL_ROWS_A_FEATURE = 4
LONGEST_EMBEDDING = 1.5
ROWS_MEASURED = 1000


def _are_embeddings(rows: LabelledRows) -> bool:
    """Whether the rows are wide and short, and each pair of classes has few of them.

    The penalty then holds a duel's weights near zero, while one-vs-rest learns from every row.
    """
    X, data, _ = rows
    if data.n_classes < FEWEST_EMBEDDING_CLASSES or data.n_features < FEWEST_EMBEDDING_FEATURES:
        return False
    if 2 * data.n_rows / data.n_classes > MOST_DUEL_ROWS_A_FEATURE * data.n_features:
        return False
    sample = X[:: -(-data.n_rows // ROWS_MEASURED)]
    sample = (sample.toarray() if is_sparse(sample) else sample).astype(np.float64)
    with np.errstate(over="ignore"):
        return bool(np.median(np.linalg.norm(sample, axis=1)) <= LONGEST_EMBEDDING)


def choose_encoder(rows: LabelledRows, n_landmarks: int, standardize: bool) -> Encoder:
    data = rows.data
    n_classes, width = data.n_classes, n_landmarks or _core.count_kept_features(data)
    n_pairs = n_classes * (n_classes - 1) // 2
    pairs_fit = n_classes <= MOST_PAIRED_CLASSES and n_pairs * width <= MOST_PAIRED_WEIGHTS
    # Kernels, sparse features and embeddings can cut a class from the rest; other rows seldom can.
    is_dense = not n_landmarks and not data.is_sparse
    if n_classes > 2 and pairs_fit and is_dense and (standardize or not _are_embeddings(rows)):
        return create_encoder("ovo")
    n_columns = max(FEWEST_SHORT_COLUMNS, MOST_WEIGHTS // max(width, n_classes))
    if n_classes <= n_columns:
        return create_encoder("ovr")
    return create_encoder("similarity", n_columns=n_columns)


def choose_decoder(encoder: Encoder, has_estimator: bool) -> Decoder:
    if encoder.name == "ovr":
        return create_decoder("llb")
    if encoder.name == "ovo" and has_estimator:  # whose margins may have any scale
        return create_decoder("hd", break_ties=True)
    return create_decoder("loss_weighted", loss="squared_hinge")


def choose_challenger(encoder: Encoder, n_classes: int, width: int) -> Decoder | None:
    """Probabilities hold rows out anyway, and weak columns gain much from being weighed anew."""
    are_weak = encoder.name != "ovo" and width <= MOST_LEARNED_FEATURES
    return create_decoder("learned") if are_weak and 2 < n_classes <= MOST_LEARNED_CLASSES else None
