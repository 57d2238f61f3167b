"""Passes over chunks that lie on the workers of a Dask cluster."""

from __future__ import annotations

import asyncio
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from distributed import futures_of, wait
from numpy.typing import NDArray

from ecoc import _core
from ecoc._training.chunks import Chunk, Reading
from ecoc._training.cluster import require_this_release

T = TypeVar("T")

FAN_IN = 8  # the sums that one task adds up
FEWEST_SHARED_SUMS = 1 << 19  # with more, several workers each condense some of the columns
MOST_TRIES = 5
WAIT_SECONDS = 0.5


def call_on_chunk(call: Callable[[Chunk], T], X: Any, labels: tuple[Any, Any]) -> T:
    return call(Chunk(X, *labels))


def add_up(first: NDArray[np.float64], *others: NDArray[np.float64]) -> NDArray[np.float64]:
    total = first + others[0] if others else first
    for sums in others[1:]:
        total += sums
    return total


def condense(asked: _core.Pass, n_threads: int, *sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return asked.condense(sums, n_threads)


class ClusterChunks:
    """`blocks` are futures of rows. Each of `labels` is a function and its arguments, which may be
    futures, and gives a block's classes and weights."""

    def __init__(self, client: Any, blocks: Sequence[Any], labels: Sequence[Sequence[Any]]) -> None:
        require_this_release(client)
        self._client = client
        self._blocks, self._labels = blocks, labels
        self._placed: dict[int, tuple[str, Any]] = {}

    def __len__(self) -> int:
        return len(self._blocks)

    def each(self, title: str, calls: Sequence[Callable[[Chunk], T]]) -> Iterator[T]:
        return iter(self._gather(partial(self._submit_each, calls)))

    def run(self, reading: Reading, row_map: _core.RowMap, asked: _core.Pass) -> NDArray[Any]:
        return np.concatenate(self._gather(partial(self._submit_pass, reading, row_map, asked)))

    def _submit(self, function: Any, *arguments: Any, worker: str | None = None) -> Any:
        # Later tasks go first, since they free the sums of earlier ones.
        priority = function is not call_on_chunk
        return self._client.submit(
            function, *arguments, pure=False, workers=worker, priority=int(priority)
        )

    def _submit_each(
        self, calls: Sequence[Callable[[Chunk], Any]], holders: list[str]
    ) -> list[Any]:
        return [
            self._submit(
                call_on_chunk, call, self._blocks[i], self._labels_on(holder, i), worker=holder
            )
            for i, (call, holder) in enumerate(zip(calls, holders, strict=False))
        ]

    def _labels_on(self, holder: str, i: int) -> Any:
        """Made beside their rows. From elsewhere they would come again and again, since Dask drops
        the copies that a worker has fetched."""
        if i not in self._placed or self._placed[i][0] != holder:
            self._placed[i] = holder, self._submit(*self._labels[i], worker=holder)
        return self._placed[i][1]

    def _submit_pass(
        self, reading: Reading, row_map: _core.RowMap, asked: _core.Pass, holders: list[str]
    ) -> list[Any]:
        """The order of the additions follows from the number of chunks alone."""
        find = partial(reading.sums, row_map=row_map, asked=asked)
        sums = self._submit_each([find] * len(self), holders)
        while len(sums) > FAN_IN:
            groups = range(0, len(sums), FAN_IN)
            sums = [self._submit(add_up, *sums[g : g + FAN_IN], worker=holders[g]) for g in groups]
            holders = holders[::FAN_IN]

        workers = sorted(set(holders))
        n_parts = min(len(workers), asked.n_columns, 1 + asked.n_sums // FEWEST_SHARED_SUMS)
        cuts = [p * asked.n_columns // n_parts for p in range(n_parts + 1)]
        results, first = [], 0
        for worker, columns in zip(workers, pairwise(cuts), strict=False):
            part = asked.part(*columns)
            span = slice(first, first := first + part.n_sums)
            pieces = [
                self._submit(operator.getitem, whole, span, worker=holder) if n_parts > 1 else whole
                for whole, holder in zip(sums, holders, strict=True)
            ]
            results.append(self._submit(condense, part, reading.n_threads, *pieces, worker=worker))
        return results

    def _gather(self, submit: Callable[[list[str]], list[Any]]) -> list[Any]:
        """Tasks are bound to the workers that have their rows, or an idle one would fetch those.

        Such a task would wait for ever for a worker that has died, so then all begin again.
        """
        for _ in range(MOST_TRIES):
            holders = self._holders()
            tasks = submit(holders)
            try:
                if self._wait(tasks, set(holders)):
                    return [task.result() for task in tasks]
            finally:
                for task in tasks:
                    task.release()
        raise RuntimeError(
            f"Dask workers died {MOST_TRIES} times in one pass over the rows; "
            "if they ran out of memory, use smaller chunks"
        )

    def _holders(self) -> list[str]:
        """Waits until Dask has made any lost chunks anew."""
        while True:
            for future in (*self._blocks, *futures_of(list(self._labels))):
                if future.status != "finished":
                    wait(future)
                if future.status == "error":
                    future.result()
            known = self._client.who_has(self._blocks)
            if all(known.get(block.key) for block in self._blocks):
                return [min(known[block.key]) for block in self._blocks]
            time.sleep(WAIT_SECONDS)

    def _wait(self, tasks: list[Any], workers: set[str]) -> bool:
        """False once one of the workers is gone."""
        while True:
            try:
                wait(tasks, WAIT_SECONDS)
                return True
            except asyncio.TimeoutError:  # the built-in one only from Python 3.11
                if not workers <= self._client.nthreads().keys():
                    return False
