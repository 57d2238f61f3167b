"""Surveys an estimator's chunks: their classes, their census and a bounded sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ecoc import _core
from ecoc._runtime.rows import Features, as_dense, as_matrix, is_sparse
from ecoc._sklearn.labelled_rows import NO_WEIGHT, class_weights
from ecoc._training.chunks import Chunk, ChunkedRows, Chunks, Reading, in_chunk

# Of a sample's values, as float64. A small one only checks narrowing and gives training a start.
SMALL_SAMPLE_BYTES, LARGE_SAMPLE_BYTES = 1 << 24, 1 << 28
MOST_SAMPLED_ROWS = 200_000
FEWEST_SAMPLED_ROWS_A_CLASS = 10


class Tally(NamedTuple):
    by_chunk: list[tuple[int, Any, Any, Any]]  # from count_classes
    firsts: list[int]  # each chunk's first row, and then the number of rows
    counts: NDArray[np.int64]  # this and the rest are by class
    totals: NDArray[np.float64]
    factors: NDArray[np.float64] | None  # from class_weight
    has_weight: NDArray[np.bool_]


def tally(
    chunks: Chunks, labels: NDArray[Any], class_weight: Mapping[Any, float] | str | None
) -> Tally:
    count = partial(count_classes, n_classes=len(labels))
    tallies = list(chunks.each("Counting classes", [count] * len(chunks)))
    counts, totals = np.zeros(len(labels), np.int64), np.zeros(len(labels))
    for _, present, chunk_counts, chunk_totals in tallies:
        counts[present] += chunk_counts
        totals[present] += chunk_totals
    factors = None if class_weight is None else class_weights(labels, totals, class_weight)
    has_weight = (totals if factors is None else totals * factors) > 0
    if not has_weight.any():
        raise ValueError(NO_WEIGHT)
    firsts = np.cumsum([0, *(n_rows for n_rows, *_ in tallies)]).tolist()
    return Tally(tallies, firsts, counts, totals, factors, has_weight)


def chunked_rows(
    chunks: Chunks,
    labels: NDArray[Any],
    class_weight: Mapping[Any, float] | str | None,
    stays_dense: bool,
    sample_bytes: int,
    n_threads: int,
) -> tuple[ChunkedRows, NDArray[Any]]:
    """Also the labels that have weight. With no bytes there is no sample."""
    tallies, firsts, counts, totals, factors, has_weight = tally(chunks, labels, class_weight)
    index_of = None if has_weight.all() else (np.cumsum(has_weight) - 1).clip(0).astype(np.int32)
    reading = Reading(index_of, factors, int(has_weight.sum()), stays_dense, n_threads)

    census = _core.Census()
    for part in chunks.each("Measuring", [partial(_census, reading, r) for r in firsts[:-1]]):
        census.add(part)
    reading = replace(reading, stays_dense=not census.is_sparse)
    if not sample_bytes:
        return ChunkedRows(chunks, reading, census, None), labels[has_weight]

    quotas = _quotas(counts * has_weight, census, sample_bytes)
    seen, draws = np.zeros_like(counts), []
    for _, present, chunk_counts, _ in tallies:
        draws.append(partial(_draw, present, seen[present], quotas[present], counts[present]))
        seen[present] += chunk_counts
    sample = _joined(list(chunks.each("Drawing a sample", draws)), totals, census.is_sparse)
    return ChunkedRows(chunks, reading, census, reading.training_set(sample)), labels[has_weight]


def count_classes(chunk: Chunk, n_classes: int) -> tuple[int, Any, Any, Any]:
    """The number of rows, the classes present, and their weighted rows and weights."""
    _, classes, weights = chunk
    counts = np.bincount(classes if weights is None else classes[weights > 0], minlength=n_classes)
    totals = counts if weights is None else np.bincount(classes, weights, n_classes)
    present = np.flatnonzero(counts)
    return len(classes), present, counts[present], totals[present]


def _census(reading: Reading, first_row: int, chunk: Chunk) -> _core.Census:
    with in_chunk(first_row):
        data = reading.training_set(chunk)
    return _core.Census() if data is None else _core.Census(data, reading.n_threads)


def _quotas(counts: NDArray[np.int64], census: _core.Census, n_bytes: int) -> NDArray[np.int64]:
    """Each class's share of the sample, and a few rows more for rare ones."""
    row_bytes = (
        12 * census.n_nonzeros / census.n_rows if census.is_sparse else 8 * census.n_features
    )
    n_rows = min(MOST_SAMPLED_ROWS, n_bytes / (row_bytes + 12))
    quotas = np.maximum(counts * (n_rows / census.n_rows), FEWEST_SAMPLED_ROWS_A_CLASS)
    return np.asarray(np.minimum(quotas, counts), np.int64)


def _draw(
    present: NDArray[Any],
    n_before: NDArray[Any],
    quotas: NDArray[Any],
    counts: NDArray[Any],
    chunk: Chunk,
) -> Chunk:
    """Evenly spaced rows of each class, which don't depend on where the chunks are cut."""
    X, classes, weights = chunk
    rows = np.arange(len(classes)) if weights is None else np.flatnonzero(weights)
    rows = rows[np.argsort(classes[rows], kind="stable")]
    starts = np.searchsorted(classes[rows], present)
    sizes = np.diff([*starts, len(rows)])
    ranks = np.arange(len(rows)) + (n_before - starts).repeat(sizes)
    quota, count = quotas.repeat(sizes), counts.repeat(sizes)
    rows = np.sort(rows[ranks * quota % count < quota])
    X = as_matrix(X)
    X = X.tocsr()[rows] if is_sparse(X) else np.asarray(X[rows])
    return Chunk(X, classes[rows], np.ones(len(rows)) if weights is None else weights[rows])


def _joined(parts: list[Chunk], totals: NDArray[np.float64], as_sparse: bool) -> Chunk:
    """With weights that add up to each class's total."""
    classes = np.concatenate([part.classes for part in parts])
    weights = np.concatenate([np.asarray(part.weights) for part in parts])
    weights *= totals[classes] / np.bincount(classes, weights)[classes]
    return Chunk(stacked([part.X for part in parts], as_sparse), classes, weights)


def stacked(parts: Sequence[Features], as_sparse: bool) -> Features:
    if as_sparse:
        return sparse.vstack([sparse.csr_matrix(part) for part in parts], "csr")
    return np.concatenate([as_dense(part) for part in parts])


def narrowing_on(model_bytes: bytes, reading: Reading, chunk: Chunk) -> bytes:
    """The model, with what narrower precisions do to this chunk's labels."""
    if (data := reading.training_set(chunk)) is None:
        return model_bytes
    return _core.measure_narrowing(_core.Model.from_buffer(model_bytes), data, 1).to_bytes()
