"""Dask's arrays and frames, as chunks to train on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ecoc import _core
from ecoc._runtime.rows import is_dask, is_frame
from ecoc._runtime.tables import holds_numbers
from ecoc._sklearn.chunk_table import table_of_chunks
from ecoc._sklearn.fitted import plain_table, table_from_plain
from ecoc._sklearn.labelled_rows import checked_labels, checked_weights
from ecoc._sklearn.lazy_answers import row_blocks_of, with_whole_rows
from ecoc._sklearn.parameters import Parameters, asks_for_table
from ecoc._sklearn.table_stage import inputs_of
from ecoc._training.chunks import Chunk, Chunks, LocalChunks, in_chunk


def _current_client() -> Any:
    """None under one of Dask's schedulers for a single machine."""
    return getattr(dask.base.get_scheduler(), "__self__", None)


def _where_they_lie(calls: Sequence[Callable[[Chunk], Any]], blocks: list[Any]) -> tuple[Any, ...]:
    """Calls each on its block. As plain tasks, they could make an idle worker fetch the block."""
    client = _current_client() if dask.base.is_dask_collection(blocks[0]) else None
    chunks = _as_chunks(client, blocks, [(_no_labels, None, None)] * len(blocks), verbose=False)
    return tuple(chunks.each("Surveying", calls))


def _no_labels(y: None, weights: None) -> tuple[None, None]:
    return y, weights


def _length(chunk: Chunk) -> int:
    return int(chunk.X.shape[0])


def _lengths(blocks: list[Any]) -> tuple[int, ...]:
    return _where_they_lie([_length] * len(blocks), blocks)


def _cut_like(
    name: str, values: Any, blocks: list[Any] | None, lengths: tuple[int, ...]
) -> list[Any]:
    """One value a row, in blocks of those lengths. `blocks` are those of a Dask collection."""
    if values is None or (blocks is None and np.ndim(values) == 0):
        return [values] * len(lengths)
    own = (len(values),) if blocks is None else _lengths(blocks)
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


def _distinct(first_row: int, labels: Chunk) -> NDArray[Any]:
    with in_chunk(first_row):
        return np.unique(checked_labels(labels.X))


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
        call, *given = self._labels[i]
        X, y, weights = dask.compute(self._blocks[i], *given)
        return Chunk(X, *call(y, weights))


def _as_chunks(client: Any, blocks: list[Any], classes: list[Any], verbose: bool) -> Chunks:
    if not client:
        return LocalChunks(_ComputedInTurn(blocks, classes), verbose)
    from ecoc._training.cluster_chunks import ClusterChunks

    blocks, *parts = (
        client.compute(list(tasks), optimize_graph=False, traverse=False)
        for tasks in (blocks, *zip(*classes, strict=True))
    )
    return ClusterChunks(client, blocks, list(zip(*parts, strict=True)))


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
    lengths = _lengths(blocks)
    if not sum(lengths):
        raise ValueError("X has no rows, and training needs some")
    ys = _cut_like("y", y, y_blocks, lengths)
    weights = _cut_like("sample_weight", sample_weight, weight_blocks, lengths)

    kept = np.flatnonzero(lengths).tolist()
    firsts = np.cumsum([0, *lengths]).tolist()
    distinct = _where_they_lie([partial(_distinct, firsts[i]) for i in kept], [ys[i] for i in kept])
    labels = np.unique(np.concatenate(distinct))
    check_classification_targets(labels.repeat(3))
    classes = [
        (partial(_in_chunk, firsts[i], _classes_and_weights, labels), ys[i], weights[i])
        for i in kept
    ]
    blocks, firsts = [blocks[i] for i in kept], [firsts[i] for i in kept]
    chunks, table = _as_chunks(client, blocks, classes, bool(clf.verbose)), None
    is_plain = all(map(holds_numbers, X.dtypes if is_frame(X) else [X.dtype]))
    if asks_for_table(clf) or not is_plain:
        table = table_of_chunks(clf, chunks, labels, int(X.shape[1]), names)
    if table:
        expand = partial(_inputs, plain_table(table))
        blocks = [
            dask.delayed(_in_chunk)(first, expand, block)
            for first, block in zip(firsts, blocks, strict=True)
        ]
        chunks = _as_chunks(client, blocks, classes, bool(clf.verbose))
    return chunks, labels, table
