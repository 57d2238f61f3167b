"""Rows that come in chunks, and passes over those that this process reads in turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.rows import Features, as_rows

T = TypeVar("T")


class Chunk(NamedTuple):
    X: Features  # numbers alone, unless a table stage is yet to be learned from them
    classes: NDArray[np.int32]
    weights: NDArray[np.float64] | None = None


@contextmanager
def in_chunk(first_row: int) -> Iterator[None]:
    """For errors that count rows from the start of a chunk."""
    try:
        yield
    except ValueError as error:
        if not first_row:
            raise
        raise ValueError(f"in the chunk that begins at row {first_row:,}: {error}") from None


@dataclass(frozen=True, eq=False)
class Reading:
    """Turns any chunk into the same kind of training set, wherever it lies."""

    index_of: NDArray[np.int32] | None  # each class's number among those that have weight
    class_weights: NDArray[np.float64] | None
    n_classes: int
    stays_dense: bool
    n_threads: int

    def weighed(self, chunk: Chunk) -> Chunk:
        X, classes, weights = chunk
        if self.class_weights is not None:
            weights = self.class_weights[classes] * (1 if weights is None else weights)
        return Chunk(X, classes if self.index_of is None else self.index_of[classes], weights)

    def training_set(self, chunk: Chunk) -> _core.TrainingSet | None:
        """None if no row has weight."""
        X, classes, weights = self.weighed(chunk)
        if len(classes) == 0 or (weights is not None and not weights.any()):
            return None
        rows = as_rows(X)
        return _core.TrainingSet(
            rows, classes, self.n_classes, weights, self.stays_dense, self.n_threads
        )

    def sums(self, chunk: Chunk, row_map: _core.RowMap, asked: _core.Pass) -> NDArray[np.float64]:
        sums = np.zeros(asked.n_sums)
        self.add_sums(chunk, row_map, asked, sums)
        return sums

    def add_sums(
        self, chunk: Chunk, row_map: _core.RowMap, asked: _core.Pass, sums: NDArray[np.float64]
    ) -> None:
        if (data := self.training_set(chunk)) is not None:
            asked.add_sums(row_map.apply(data, self.n_threads), sums, self.n_threads)


class Chunks(Protocol):
    """Wherever they lie. Functions and their results can be pickled."""

    def __len__(self) -> int: ...

    def each(self, title: str, calls: Sequence[Callable[[Chunk], T]]) -> Iterator[T]:
        """What each call gives for the chunk at its place. The calls may be fewer."""

    def run(self, reading: Reading, row_map: _core.RowMap, asked: _core.Pass) -> NDArray[Any]:
        """The pass's condensed sums."""


class LocalChunks:
    """`chunks` may read each one from a disk when it is asked for."""

    def __init__(self, chunks: Sequence[Chunk], verbose: bool = False) -> None:
        self._chunks = chunks
        self._verbose = verbose
        self._n_passes = 0

    def __len__(self) -> int:
        return len(self._chunks)

    def each(self, title: str, calls: Sequence[Callable[[Chunk], T]]) -> Iterator[T]:
        with progress_bar(title, self._verbose, transient=True) as report:
            for i, call in enumerate(calls):
                yield call(self._chunks[i])
                if report:
                    report(i + 1, len(calls))

    def run(self, reading: Reading, row_map: _core.RowMap, asked: _core.Pass) -> NDArray[Any]:
        self._n_passes += 1
        sums = np.zeros(asked.n_sums)
        title = f"Pass {self._n_passes}, for {asked.n_columns} column{'s' * (asked.n_columns > 1)}"
        calls = [lambda chunk: reading.add_sums(chunk, row_map, asked, sums)] * len(self)
        for _ in self.each(title, calls):
            pass
        return asked.condense([sums], reading.n_threads)


class ChunkedRows(NamedTuple):
    """All that training reads. Classes without weight are gone."""

    chunks: Chunks
    reading: Reading
    census: _core.Census
    sample: _core.TrainingSet | None  # each row weighs as all those that it stands for
