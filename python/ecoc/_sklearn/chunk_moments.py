"""Finds the classes' moments where the chunks lie, so that `partial_fit` can follow `fit`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.rows import as_rows
from ecoc._sklearn.chunked_rows import count_classes
from ecoc._training.chunks import Chunk, ChunkedRows, Reading

SPREAD_CHUNKS = 3  # the first, the middle and the last, in case the rows drift
FEWEST_ROWS_A_CLASS = 256


def moments_of_chunks(rows: ChunkedRows, n_threads: int) -> _core.ClassMoments | None:
    """From the sample, or else from a few chunks that are weighted to stand for them all."""
    if rows.sample is not None:
        return _core.ClassMoments.of(rows.sample, (), n_threads)
    chunks, reading = rows.chunks, rows.reading
    tallies = list(chunks.each("Counting classes", [partial(_tally, reading)] * len(chunks)))
    spread = np.linspace(0, len(chunks) - 1, SPREAD_CHUNKS).astype(int).tolist()
    wanted: dict[int, NDArray[np.intp]] = {}  # the classes to summarise, by chunk
    n_rows = np.zeros(reading.n_classes, np.int64)
    totals, covered = np.zeros((2, reading.n_classes))
    for place in dict.fromkeys([*spread, *range(len(chunks))]):
        _, present, counts, weights = tallies[place]
        totals[present] += weights
        # A rare class may need every chunk, and the common ones needn't travel with it each time.
        is_wanted = (n_rows[present] < FEWEST_ROWS_A_CLASS) | (place in spread)
        wanted[place] = present[is_wanted]
        n_rows[wanted[place]] += counts[is_wanted]
        covered[wanted[place]] += weights[is_wanted]

    gains = totals / covered
    calls = [partial(_moments, reading, wanted[i], gains[wanted[i]]) for i in range(len(chunks))]
    merged = None
    for seed, stored in enumerate(chunks.each("Summarising classes", calls)):
        if stored is None:
            continue
        part = _core.ClassMoments.from_bytes(stored)
        if merged is None:
            merged = part
        elif ghosts := part.ghosts([1.0] * reading.n_classes, seed):
            merged = merged.with_rows(ghosts, n_threads) or merged
    return merged if merged and merged.weights.all() else None


def _tally(reading: Reading, chunk: Chunk) -> tuple[int, Any, Any, Any]:
    return count_classes(reading.weighed(chunk), reading.n_classes)


def _moments(
    reading: Reading, wanted: NDArray[np.intp], gains: NDArray[np.float64], chunk: Chunk
) -> bytes | None:
    """Of the wanted classes, each of which stands for its gain times as many rows."""
    if not len(wanted):
        return None
    X, classes, given = reading.weighed(chunk)
    factors = np.zeros(reading.n_classes)
    factors[wanted] = gains
    weights = np.where(factors[classes] > 0, 1.0 if given is None else given, 0.0)
    data = _core.TrainingSet(
        as_rows(X), classes, reading.n_classes, weights, reading.stays_dense, reading.n_threads
    )
    if not weights.all():  # such rows may hold anything, and would shift the moments' origin
        data = _core.without_weightless_rows(data)
    totals = np.bincount(classes, weights, reading.n_classes) * factors
    moments = _core.ClassMoments.of(data, totals, reading.n_threads)
    return moments.to_bytes() if moments else None
