"""Threads within a column, and rows across the workers of a Dask cluster."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import NamedTuple

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import ecoc
from data import BLOCK_ROWS, Data, gaussian_block
from harness import Figure, median_seconds
from training_reference import fitted_objectives, timed

N_ROUNDS = 3


def gaussian_rows(n_rows: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    blocks = (gaussian_block(seed, n_classes) for seed in range(n_rows // BLOCK_ROWS))
    return tuple(map(np.concatenate, zip(*blocks, strict=True)))


def threads(n_classes: int, loss: str) -> Figure:
    X, y = gaussian_rows(1_000_000, n_classes)
    one, two = (ecoc.ECOCClassifier(loss=loss, n_jobs=n) for n in (1, 2))
    seconds = median_seconds({"one": lambda: one.fit(X, y), "two": lambda: two.fit(X, y)})
    assert np.array_equal(one.coef_, two.coef_)
    return Figure(
        f"Two threads against one: {n_classes} classes, a million rows, {loss}",
        seconds["one"] / seconds["two"],
        at_least=1.7 if n_classes == 2 else None,
        detail=f"{seconds['two']:.2f} s against {seconds['one']:.2f} s; the same bits; "
        f"training accuracy {one.score(X, y):.1%}",
    )


class Run(NamedTuple):
    clf: ecoc.ECOCClassifier
    seconds: float
    n_bytes: int  # that the workers sent to each other and to the client

    @property
    def n_passes(self) -> int:
        return int(np.max(self.clf.n_iter_)) + 1


def bytes_sent(client: Client) -> int:
    return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())


def spread(client: Client, array: np.ndarray, n_chunks: int) -> da.Array:
    """In equal chunks, which the workers hold in turn."""
    workers = sorted(client.nthreads()) * n_chunks
    return da.concatenate(
        [
            da.from_delayed(client.scatter(part, worker, hash=False), part.shape, part.dtype)
            for part, worker in zip(np.array_split(array, n_chunks), workers, strict=False)
        ]
    )


def on_cluster(n_workers: int, X: np.ndarray, y: np.ndarray, n_chunks: int) -> Run:
    """Starting the workers and giving them the rows isn't timed."""
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        ecoc.ECOCClassifier().fit(spread(client, X[:100, :2], 2), y[:100])  # for the imports
        rows = spread(client, X, n_chunks), spread(client, y, n_chunks)
        before = bytes_sent(client)
        seconds, clf = timed(lambda: ecoc.ECOCClassifier().fit(*rows))
        return Run(clf, seconds, bytes_sent(client) - before)


def workers(data: Data, n_chunks: int) -> Iterator[Figure]:
    X, y, X_test, y_test = data.fashion
    rounds = [
        (on_cluster(1, X, y, n_chunks), on_cluster(2, X, y, n_chunks)) for _ in range(N_ROUNDS)
    ]
    one, two = (
        statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)
    )
    clf = rounds[0][1].clf
    assert np.array_equal(clf.coef_, rounds[0][0].clf.coef_)
    local_seconds, local = timed(lambda: ecoc.ECOCClassifier().fit(X, y))
    yield Figure(
        f"Fashion-MNIST in {n_chunks} chunks: two workers against one",
        one / two,
        at_least=1.6,
        detail=f"{two:.1f} s against {one:.1f} s, for {rounds[0][1].n_passes} passes and "
        f"{rounds[0][1].n_bytes / 1e6:,.0f} MB; the same bits; test accuracy "
        f"{clf.score(X_test, y_test):.2%}; in memory {local_seconds:.1f} s and "
        f"{local.score(X_test, y_test):.2%}",
    )
    excess = 100 * (fitted_objectives(clf, X, y) / fitted_objectives(local, X, y) - 1)
    yield Figure(
        f"Fashion-MNIST in {n_chunks} chunks: objective above `fit`'s in memory",
        excess.max(),
        unit="%",
        at_most=0.1,
        detail=f"the worst of {len(excess)} columns",
    )


def traffic() -> Figure:
    few, many = (on_cluster(2, *gaussian_rows(n_rows, 10), 4) for n_rows in (400_000, 4_000_000))
    return Figure(
        "Traffic a pass, with chunks of a million rows against 100,000",
        (many.n_bytes / many.n_passes) / (few.n_bytes / few.n_passes),
        at_most=1.1,
        detail="; ".join(
            f"{run.n_bytes / 1e6:.1f} MB in {run.n_passes} passes and {run.seconds:.1f} s"
            for run in (many, few)
        ),
    )


def run(data: Data) -> Iterator[Figure]:
    for n_classes, loss in (
        (2, "squared_hinge"),
        (2, "logistic"),
        (2, "hinge"),
        (3, "squared_hinge"),
    ):
        yield threads(n_classes, loss)
    for n_chunks in (2, 4):
        yield from workers(data, n_chunks)
    yield traffic()
