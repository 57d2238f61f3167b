"""Learns a table stage from a few rows of each chunk."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.rows import Features, is_frame, is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc._sklearn.chunked_rows import stacked, tally
from ecoc._sklearn.parameters import Parameters
from ecoc._sklearn.table_stage import TrainingTable
from ecoc._training.chunks import Chunk, Chunks, in_chunk

MOST_VALUES_FOR_MEDIANS = 1 << 23


def table_of_chunks(
    clf: Parameters, chunks: Chunks, labels: NDArray[Any], n_features: int, names: Sequence[str]
) -> _core.Table | None:
    """These chunks hold the rows as they were given, with their words and gaps."""
    counted = tally(chunks, labels, clf.class_weight)
    step = 1 + counted.firsts[-1] * n_features // MOST_VALUES_FOR_MEDIANS

    def survey(chosen: Any) -> tuple[Features, NDArray[np.float64], list[set[int]]]:
        tell = partial(_telling_rows, chosen, clf.missing, names, counted.factors, step)
        calls = [partial(tell, first) for first in counted.firsts[:-1]]
        parts, weights, found = zip(*chunks.each("Finding categories", calls), strict=True)
        if is_frame(parts[0]):
            return sys.modules["pandas"].concat(parts), np.concatenate(weights), list(found)
        return stacked(parts, is_sparse(parts[0])), np.concatenate(weights), list(found)

    rows, weights, found = survey(clf.categorical_features)
    somewhere, everywhere = sorted(set.union(*found)), sorted(set.intersection(*found))
    if somewhere != everywhere:  # a chunk whose words all look like numbers listed none of them
        rows, weights, _ = survey(somewhere)
        TrainingTable.of(rows, everywhere, clf.missing, names)  # refuses a slip among numbers
    source = TrainingTable.of(rows, somewhere, clf.missing, names)
    return source.learn(weights, int(counted.counts[counted.has_weight].sum()))


def _telling_rows(
    chosen: Any,
    missing: str,
    names: Sequence[str],
    factors: NDArray[np.float64] | None,
    step: int,
    first_row: int,
    chunk: Chunk,
) -> tuple[Features, NDArray[np.float64], set[int]]:
    """Each category's first row and, for the medians, every step-th, among those with weight.

    Also the weight that each stands for, and the features that hold categories.
    """
    X, classes, given = chunk
    with in_chunk(first_row):
        source = TrainingTable.of(X, chosen, missing, names)
        if not source.imputes:
            source.refuse_gaps()
    values = source.X.values if isinstance(source.X, CodedTable) else source.X
    weights = np.ones(len(classes)) if factors is None else factors[classes]
    weights = weights if given is None else weights * given
    kept = np.flatnonzero(weights)
    shares = np.zeros(len(classes))
    for feature in source.categorical:
        shares[kept[np.unique(values[kept, feature], return_index=True)[1]]] = 1
    shares[kept[::step] if source.imputes else kept[:1]] = step
    rows = np.flatnonzero(shares)
    by_row: Any = X.tocsr() if is_sparse(X) else getattr(X, "iloc", X)
    return by_row[rows], (shares * weights)[rows], set(source.categorical)
