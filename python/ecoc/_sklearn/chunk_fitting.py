"""Decides whether an estimator trains over chunks, and does so."""

from __future__ import annotations

import mmap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._codes.decoders import as_decoder
from ecoc._codes.encoders import as_encoder
from ecoc._runtime.rows import Features, is_dask
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import warn
from ecoc._sklearn.chunk_moments import moments_of_chunks
from ecoc._sklearn.chunk_table import table_of_chunks
from ecoc._sklearn.chunked_rows import (
    LARGE_SAMPLE_BYTES,
    SMALL_SAMPLE_BYTES,
    chunked_rows,
    narrowing_on,
)
from ecoc._sklearn.fitted import Fitted
from ecoc._sklearn.labelled_rows import checked_weights, indexed_labels
from ecoc._sklearn.parameters import KERNELS, Parameters, asks_for_table, is_auto, unsuited_machine
from ecoc._sklearn.table_stage import inputs_of, suits_dense_inputs
from ecoc._training.chunks import Chunk, Chunks, LocalChunks, in_chunk
from ecoc._training.machine import Machine
from ecoc._training.online import moments_for

MAPPED_CHUNK_BYTES = 1 << 23  # as float64
FEWEST_MAPPED_BYTES = 1 << 24  # a copy of less is no burden, and trains sooner


class ChunkSource(NamedTuple):
    chunks: Chunks
    labels: NDArray[Any]
    table: _core.Table | None = None  # that the chunks came through
    is_at_hand: bool = True  # whether a sample costs no traffic


def setting_against_chunks(clf: Parameters) -> str | None:
    """One that needs all the rows in memory."""
    if clf.estimator is not None:
        return "estimator="
    if clf.max_bytes is not None:
        return "max_bytes"
    return f"solver={clf.solver!r}" if clf.solver in ("liblinear", "mined") else None


def _learns_from_sample(clf: Parameters) -> bool:
    return bool(
        clf.kernel in KERNELS
        or clf.probability
        or (not is_auto(clf.encoder) and as_encoder(clf.encoder).needs_data)
        or (not is_auto(clf.decoder) and as_decoder(clf.decoder).evidence != "none")
    )


def chunk_source(
    clf: Parameters, X: Features, y: ArrayLike, sample_weight: Any, names: Sequence[str]
) -> ChunkSource | None:
    """For Dask's rows, and for a memory map that training in memory would copy."""
    obstacle = setting_against_chunks(clf)
    if is_dask(X) and obstacle:
        warn(f"{obstacle} needs all the rows in one process, so they are fetched from Dask")
    elif is_dask(X):
        from ecoc._sklearn.dask_rows import dask_chunks

        return ChunkSource(*dask_chunks(clf, X, y, sample_weight, names), is_at_hand=False)
    elif not obstacle and _is_large_map(X) and _would_be_copied(clf, X, sample_weight):
        return _mapped_source(clf, X, y, sample_weight, names)
    return None


class _MappedChunks(Sequence[Chunk]):
    """Each goes through the table when it is asked for, so that only one is in memory."""

    def __init__(self, whole: Chunk, table: _core.Table | None) -> None:
        self._whole, self._table = whole, table
        width = table.n_inputs if table and suits_dense_inputs(table) else whole.X.shape[1]
        self._step = max(1, MAPPED_CHUNK_BYTES // (8 * width))

    def __len__(self) -> int:
        return -(-len(self._whole.classes) // self._step)

    def __getitem__(self, index: int) -> Chunk:  # type: ignore[override]
        first = range(len(self))[index] * self._step
        span = slice(first, first + self._step)
        X, classes, weights = self._whole
        with in_chunk(first):
            X = inputs_of(self._table, X[span]) if self._table else X[span]
        return Chunk(X, classes[span], None if weights is None else weights[span])


def _mapped_source(
    clf: Parameters, X: NDArray[Any], y: ArrayLike, sample_weight: Any, names: Sequence[str]
) -> ChunkSource:
    labels, classes = indexed_labels(y, X)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(classes))
    whole, verbose, table = Chunk(X, classes, weights), bool(clf.verbose), None
    if asks_for_table(clf):
        given = LocalChunks(_MappedChunks(whole, None), verbose)
        table = table_of_chunks(clf, given, labels, X.shape[1], names)
    return ChunkSource(LocalChunks(_MappedChunks(whole, table), verbose), labels, table)


def _is_large_map(X: Features) -> bool:
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.dtype.kind not in "biuf":
        return False
    owner: Any = X
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap) and X.nbytes >= FEWEST_MAPPED_BYTES


def _would_be_copied(clf: Parameters, X: NDArray[Any], sample_weight: Any) -> bool:
    if asks_for_table(clf) or clf.kernel in KERNELS:
        # Chunks are mapped anew in every pass, which pays only for more rows than a sample holds.
        return 8 * X.size > LARGE_SAMPLE_BYTES
    is_borrowed = X.dtype in (np.float32, np.float64) and X.flags.c_contiguous and X.flags.aligned
    factors = clf.class_weight.values() if isinstance(clf.class_weight, Mapping) else ()
    drops_rows = 0 in factors or (sample_weight is not None and not np.all(sample_weight))
    copies_folds = _learns_from_sample(clf) and X.nbytes > LARGE_SAMPLE_BYTES
    return bool(not is_borrowed or clf.standardize or drops_rows or copies_folds)


def fit_chunks(
    clf: Parameters,
    source: ChunkSource,
    names: Sequence[str],
    seed: int,
    start: _core.Model | None,
) -> tuple[Fitted, Machine]:
    if obstacle := setting_against_chunks(clf):
        raise ValueError(f"{obstacle} needs all the rows in memory, so it can't train in chunks")
    chunks, labels, table, is_at_hand = source
    small = SMALL_SAMPLE_BYTES if is_at_hand else 0
    rows, labels = chunked_rows(
        chunks,
        labels,
        clf.class_weight,
        stays_dense=bool(table and table.categories and suits_dense_inputs(table)),
        sample_bytes=LARGE_SAMPLE_BYTES if _learns_from_sample(clf) else small,
        n_threads=thread_count(clf.n_jobs),
    )
    machine = unsuited_machine(clf, np.empty((0, rows.census.n_features)), table, len(labels), seed)
    machine = replace(machine, feature_names=names).suited_to_chunks(rows.census)
    trained = machine.train_in_chunks(rows, start)
    if rows.sample is None:
        (measured,) = chunks.each(
            "Trying narrower precisions",
            [partial(narrowing_on, trained.model.to_bytes(), rows.reading)],
        )
        trained = trained._replace(model=_core.Model.from_buffer(measured))
    moments = moments_for(trained, lambda: moments_of_chunks(rows, machine.n_threads))
    return Fitted(*trained, labels, seed, rows.census.fingerprint, table, moments), machine
