"""Dask's arrays and frames, as chunks to train on."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ecoc import _core
from ecoc._runtime.rows import is_dask, is_frame, is_sparse
from ecoc._runtime.tables import CodedTable, holds_numbers
from ecoc._sklearn.chunked_rows import stacked
from ecoc._sklearn.fitted import plain_table, table_from_plain
from ecoc._sklearn.labelled_rows import checked_labels, checked_weights
from ecoc._sklearn.lazy_answers import row_blocks_of, with_whole_rows
from ecoc._sklearn.parameters import Parameters, asks_for_table
from ecoc._sklearn.table_stage import TrainingTable, inputs_of
from ecoc._training.chunks import Chunk, Chunks, LocalChunks, in_chunk

MOST_VALUES_FOR_MEDIANS = 1 << 23


def _current_client() -> Any:
    """None under one of Dask's schedulers for a single machine."""
    return getattr(dask.base.get_scheduler(), "__self__", None)


def _length(block: Any) -> int:
    return int(block.shape[0])


def _cut_like(
    name: str, values: Any, blocks: list[Any] | None, lengths: tuple[int, ...]
) -> list[Any]:
    """One value a row, in blocks of those lengths. `blocks` are those of a Dask collection."""
    if values is None or (blocks is None and np.ndim(values) == 0):
        return [values] * len(lengths)
    own = (len(values),) if blocks is None else dask.compute(*map(dask.delayed(_length), blocks))
    if sum(own) != sum(lengths):
        raise ValueError(f"X has {sum(lengths):,} rows, but {name} has {sum(own):,}")
    if blocks is not None and own == lengths:
        return blocks
    ends = np.cumsum(lengths).tolist()
    if blocks is None:
        values = checked_labels(values) if name == "y" else np.asarray(values)
        return [values[end - n : end] for n, end in zip(lengths, ends, strict=True)]
    pieces = list(zip(blocks, own, np.cumsum([0, *own]).tolist(), strict=False))
    return [
        dask.delayed(_join)(
            [
                (block, max(end - n - first, 0), end - first)
                for block, size, first in pieces
                if first < end and first + size > end - n
            ]
        )
        for n, end in zip(lengths, ends, strict=True)
    ]


def _join(pieces: list[tuple[Any, int, int]]) -> NDArray[Any]:
    return np.concatenate([np.asarray(block)[a:b] for block, a, b in pieces] or [np.empty(0)])


def _in_chunk(first_row: int, function: Callable[..., Any], *arguments: Any) -> Any:
    with in_chunk(first_row):
        return function(*arguments)


def _distinct(y: Any) -> NDArray[Any]:
    return np.unique(checked_labels(y))


def _classes_and_weights(labels: NDArray[Any], y: Any, weights: Any) -> tuple[Any, Any]:
    if len(y) == 0:
        return np.empty(0, np.int32), None
    classes = np.searchsorted(labels, checked_labels(y)).astype(np.int32)
    return classes, None if weights is None else np.array(checked_weights(weights, len(classes)))


class _ComputedInTurn(Sequence[Chunk]):
    def __init__(self, blocks: list[Any], labels: list[Any]) -> None:
        self._blocks, self._labels = blocks, labels

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, i: Any) -> Any:
        X, labels = dask.compute(self._blocks[i], self._labels[i])
        return Chunk(X, *labels)


def _telling_rows(block: Any, chosen: Any, missing: str, names: Sequence[str], step: int) -> Any:
    """Each category's first row and, for the medians, every step-th; and what each stands for."""
    source = TrainingTable.of(block, chosen, missing, names)
    if not source.imputes:
        source.refuse_gaps()
    values = source.X.values if isinstance(source.X, CodedTable) else source.X
    weights = np.zeros(block.shape[0])
    for feature in source.categorical:
        weights[np.unique(values[:, feature], return_index=True)[1]] = 1
    weights[:: step if source.imputes else len(weights)] = step
    rows = np.flatnonzero(weights)
    return (block.tocsr() if is_sparse(block) else getattr(block, "iloc", block))[rows], weights[
        rows
    ]


def _learn_table(
    clf: Parameters, X: Any, blocks: list[Any], at_row: list[Any], n_rows: int, names: Sequence[str]
) -> _core.Table | None:
    is_plain = all(map(holds_numbers, X.dtypes if is_frame(X) else [X.dtype]))
    if is_plain and not asks_for_table(clf):
        return None
    settings = clf.categorical_features, clf.missing, names
    step = 1 + n_rows * int(X.shape[1]) // MOST_VALUES_FOR_MEDIANS
    tasks = [
        at(_telling_rows, block, *settings, step) for at, block in zip(at_row, blocks, strict=True)
    ]
    parts, weights = zip(*dask.compute(*tasks), strict=True)
    joined = (
        sys.modules["pandas"].concat(parts) if is_frame(X) else stacked(parts, is_sparse(parts[0]))
    )
    source = TrainingTable.of(joined, *settings)
    if is_frame(X) and isinstance(settings[0], str):  # joining forgets that they were categoricals
        listed = TrainingTable.of(parts[0], *settings).categorical
        source = TrainingTable.of(joined, sorted({*source.categorical, *listed}), *settings[1:])
    return source.learn(np.concatenate(weights))


def _inputs(plain: Any, block: Any) -> Any:
    return inputs_of(cast("_core.Table", table_from_plain(plain)), block)


def dask_chunks(
    clf: Parameters, X: Any, y: Any, sample_weight: Any, names: Sequence[str]
) -> tuple[Chunks, NDArray[Any], _core.Table | None]:
    """Also the labels and the table. Without a client, each pass computes the chunks in turn."""
    client = _current_client()
    given = [with_whole_rows(X), y, sample_weight]
    if client:  # together, since they often come from the same tasks
        held = iter(client.persist([part for part in given if is_dask(part)]))
        given = [next(held) if is_dask(part) else part for part in given]
    blocks, y_blocks, weight_blocks = (row_blocks_of(p) if is_dask(p) else None for p in given)
    assert blocks is not None
    lengths = dask.compute(*map(dask.delayed(_length), blocks))
    if not sum(lengths):
        raise ValueError("X has no rows, and training needs some")
    ys = _cut_like("y", y, y_blocks, lengths)
    weights = _cut_like("sample_weight", sample_weight, weight_blocks, lengths)

    kept = np.flatnonzero(lengths).tolist()
    at_row = [
        partial(dask.delayed(_in_chunk), first) for first in np.cumsum([0, *lengths]).tolist()
    ]
    labels = np.unique(np.concatenate(dask.compute(*(at_row[i](_distinct, ys[i]) for i in kept))))
    check_classification_targets(labels.repeat(3))
    classes = [at_row[i](_classes_and_weights, labels, ys[i], weights[i]) for i in kept]
    blocks, at_row = [blocks[i] for i in kept], [at_row[i] for i in kept]
    if table := _learn_table(clf, X, blocks, at_row, sum(lengths), names):
        expand = partial(_inputs, plain_table(table))
        blocks = [at(expand, block) for at, block in zip(at_row, blocks, strict=True)]
    if not client:
        return LocalChunks(_ComputedInTurn(blocks, classes), bool(clf.verbose)), labels, table
    from ecoc._training.cluster_chunks import ClusterChunks

    futures = [client.compute(tasks, optimize_graph=False) for tasks in (blocks, classes)]
    return ClusterChunks(client, *futures), labels, table
