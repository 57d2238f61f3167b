"""Stored rows as the solver takes them: in chunks of numbers, through a table stage."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.tables import MAX_CATEGORIES
from ecoc._runtime.warnings import feature_called
from ecoc._sklearn.table_stage import TrainingTable, inputs_of, medians_of, suits_dense_inputs
from ecoc._training.chunks import Chunk
from ecoc.cli._files.types import values_of
from ecoc.cli._stored_rows import StoredRows

_RARE_SHARE = 0.1  # of rows, below which a sample has too few of a feature's values


class StoredChunks(Sequence[Chunk]):
    def __init__(self, rows: StoredRows, table: _core.Table | None) -> None:
        self._rows, self._table = rows, table
        self._spans = rows.spans(table.n_inputs if table and suits_dense_inputs(table) else 0)

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: int) -> Chunk:  # type: ignore[override]
        X, classes = self._rows.part(self._spans[index])
        return Chunk(inputs_of(self._table, X) if self._table else X, classes)


def learned_table(
    rows: StoredRows,
    sample: Features,
    categorical: Sequence[int],
    imputes: bool,
    names: Sequence[str],
) -> _core.Table | None:
    """The categories are those of all rows, and the medians those of the sample."""
    if not categorical and not imputes:
        return None
    source = TrainingTable(sample, categorical, imputes, names)
    numeric = source.numeric
    fills = np.full(len(numeric), np.nan)
    if imputes:
        fills = medians_of(values_of(sample), numeric, None)
    if imputes and not is_sparse(sample):
        n_known = rows.n_rows - rows.gaps[numeric]
        if (is_rare := (n_known > 0) & (n_known < _RARE_SHARE * rows.n_rows)).any():
            shares = len(sample) / n_known[is_rare]
            fills[is_rare] = _medians_of_own_samples(rows, numeric[is_rare], shares)
    return source.stage(fills, _distinct_values(rows, categorical, names), rows.n_rows)


def _medians_of_own_samples(
    rows: StoredRows, features: NDArray[np.intp], shares: NDArray[np.float64]
) -> list[float]:
    rng = np.random.default_rng(0)
    values, places = [], []
    for X, y in rows.parts("Finding medians"):
        cells = values_of(X)[:, features]
        is_drawn = ~np.isnan(cells) & (rng.random((len(y), 1)) < shares)
        values.append(cells[is_drawn])
        places.append(np.nonzero(is_drawn)[1])
    owners = np.concatenate(places)
    ends = np.cumsum(np.bincount(owners, minlength=len(features)))
    samples = np.split(np.concatenate(values)[np.argsort(owners)], ends[:-1])
    return [medians_of(sample[:, None], np.arange(1), None)[0] for sample in samples]


def _distinct_values(
    rows: StoredRows, features: Sequence[int], names: Sequence[str]
) -> list[NDArray[np.float64]]:
    found = [np.empty(0)] * len(features)
    for X, _ in rows.parts("Finding categories") if features else ():
        for at, feature in enumerate(features):
            found[at] = np.union1d(found[at], values_of(X)[:, feature])
            if len(found[at]) > MAX_CATEGORIES + 1:  # and NaN
                raise ValueError(
                    f"{feature_called(feature, names)} has more than the limit of "
                    f"{MAX_CATEGORIES:,} categories"
                )
    return found
