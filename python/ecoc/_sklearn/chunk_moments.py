"""Finds the classes' moments where the chunks lie, so that `partial_fit` can follow `fit`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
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
    chosen, n_rows = set(), np.zeros(reading.n_classes, np.int64)
    totals, covered = np.zeros((2, reading.n_classes))
    for place in dict.fromkeys([*spread, *range(len(chunks))]):
        _, present, counts, weights = tallies[place]
        totals[present] += weights
        if place in spread or (n_rows[present] < FEWEST_ROWS_A_CLASS).any():
            chosen.add(place)
            n_rows[present] += counts
            covered[present] += weights

    measure = partial(_moments, reading, totals / covered)
    calls = [measure if place in chosen else _nothing for place in range(len(chunks))]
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


def _nothing(chunk: Chunk) -> bytes | None:
    return None


def _moments(reading: Reading, gains: NDArray[np.float64], chunk: Chunk) -> bytes | None:
    if (data := reading.training_set(chunk)) is None:
        return None
    weights = np.bincount(data.classes, data.weights, reading.n_classes) * gains
    moments = _core.ClassMoments.of(data, weights, reading.n_threads)
    return moments.to_bytes() if moments else None
