"""Training rows that stay in the cache, and are read back a part at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc.cli._files import Block
from ecoc.cli._files.cache import Cache, Spool
from ecoc.cli._files.types import bytes_of, stacked, values_of

RECORD_BYTES = 1 << 24
RECORD_ROWS = 1 << 17  # as training keeps several numbers for each row of a part
SAMPLE_ROWS = 100_000
_SAMPLE_BYTES = 1 << 24
# Dense data is often kept in a sparse format. It should get the model that its CSV would.
_LEAST_DENSE_SHARE = 0.25

Part = tuple[Features, NDArray[np.int32]]
Span = tuple[int, slice]  # some rows of a record


@dataclass
class Extent:
    """The size of all the blocks so far."""

    n_rows: int = 0
    n_features: int = 0
    n_values: int = 0

    def add(self, X: Features) -> None:
        self.n_rows += X.shape[0]
        self.n_features = max(self.n_features, X.shape[1])
        self.n_values += values_of(X).size  # of a sparse matrix, those that are stored

    @property
    def is_dense(self) -> bool:
        return self.n_values >= _LEAST_DENSE_SHARE * self.n_rows * self.n_features


class StoredRows:
    """A record is as it was read, since classes and the width aren't known until the end."""

    def __init__(
        self, cache: Cache, blocks: Iterator[tuple[Block, NDArray[np.int32]]], extent: Extent
    ) -> None:
        """Each block comes with codes for its labels. `extent` is complete once they end."""
        self._cache, self.extent = cache, extent
        self._records: Spool[Part] = cache.spool()
        self._sizes: list[int] = []  # in rows
        self._n_bytes = 0
        self._last: tuple[int, Part] | None = None
        self.gaps: Any = 0  # for each feature of dense blocks
        self.class_of_code: NDArray[np.int32] | None = None
        run: list[Part] = []
        n_bytes = n_rows = 0
        for block, codes in blocks:
            if n_bytes >= RECORD_BYTES or n_rows >= RECORD_ROWS:
                self._store(run)
                run, n_bytes, n_rows = [], 0, 0
            run.append((values := values_of(block.X), codes))
            n_bytes, n_rows = n_bytes + bytes_of(values), n_rows + len(codes)
        self._store(run)
        self._block = block  # any one has the file's names and words
        self.gaps += np.zeros(extent.n_features if extent.is_dense else 0, np.intp)
        cache.end_bar()

    def _store(self, run: list[Part]) -> None:
        X, codes = stacked([X for X, _ in run]), np.concatenate([codes for _, codes in run])
        if not is_sparse(X):
            self.gaps += np.count_nonzero(np.isnan(X), axis=0)
        self._records.append((X, codes), n_bytes := bytes_of(X) + codes.nbytes)
        self._sizes.append(len(codes))
        self._n_bytes += n_bytes

    @property
    def n_rows(self) -> int:
        return self.extent.n_rows

    def describe(self) -> str:
        return f"{max(0.1, self._n_bytes / 1e6):,.1f} MB in {self._cache.folder}"

    def spans(self, n_inputs: int = 0) -> list[Span]:
        """Records, cut so that they stay small when they are dense with that many inputs."""
        width = max(n_inputs, self.extent.n_features) if self.extent.is_dense else 0
        spans = []
        for record, size in enumerate(self._sizes):
            n_spans = 1 + 8 * size * width // (2 * RECORD_BYTES)
            step = -(-size // n_spans)
            spans += [(record, slice(start, start + step)) for start in range(0, size, step)]
        return spans

    def part(self, span: Span) -> Part:
        """The rows at their full width, and their classes."""
        record, rows = span
        if not self._last or self._last[0] != record:
            self._last = None  # frees its memory first
            self._last = record, self._records[record]
        X, codes = self._last[1]
        if is_sparse(X):
            X = X if rows.stop - rows.start >= len(codes) else X[rows]
            X.resize(X.shape[0], self.extent.n_features)
            X = X.toarray() if self.extent.is_dense else X
        else:
            X = X[rows]
        classes = codes[rows] if self.class_of_code is None else self.class_of_code[codes[rows]]
        return self._with_words(X), classes

    def parts(self, title: str) -> Iterator[Part]:
        spans = self.spans()
        for done, span in enumerate(spans, 1):
            yield self.part(span)
            self._cache.show(title, done, len(spans))
        self._cache.end_bar()

    def sample(self) -> tuple[Block, NDArray[np.int32]]:
        """Rows from all over the file, in its order, and their classes. A small file is whole."""
        extent, rng = self.extent, np.random.default_rng(0)
        n_bytes = 8 * extent.n_rows * extent.n_features if extent.is_dense else self._n_bytes
        share = min(SAMPLE_ROWS / extent.n_rows, _SAMPLE_BYTES / max(1, n_bytes))
        chosen, classes = list[Features](), []
        for X, y in self.parts("Sampling"):
            is_drawn = rng.random(len(y)) < share
            is_drawn[0] |= not chosen
            chosen.append(values_of(X)[np.flatnonzero(is_drawn)])
            classes.append(y[is_drawn])
        X = self._with_words(stacked(chosen))
        return replace(self._block, X=X, row_numbers=np.empty(0, np.int64)), np.concatenate(classes)

    def _with_words(self, X: Features) -> Features:
        return CodedTable(X, self._block.X.words) if isinstance(self._block.X, CodedTable) else X
