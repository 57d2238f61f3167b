"""Trains blocks of columns on other machines, through the joblib backend that the user chose."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Protocol

import joblib
import numpy as np
from joblib import parallel

from ecoc import __version__, _core
from ecoc._runtime.rows import as_rows, from_core

# On one machine our threads do better than these, since they share the data.
LOCAL_BACKENDS = ("loky", "multiprocessing", "threading", "sequential")
# More blocks than slots balance the load and lose less with a worker; narrow ones share less work.
MOST_BLOCKS_A_SLOT = 4
GOOD_BLOCK_WIDTH = 48
MOST_WEIGHTS_A_BLOCK = 2**25

WeightArrays = tuple[Any, ...]  # coef, which is three arrays if pruned, and then the rest
TrainedBlocks = Generator[tuple[slice, WeightArrays], None, None]


class Spec(Protocol):
    """Describes a learner, and can be pickled."""

    @property
    def is_sparse(self) -> bool: ...

    def local(self) -> _core.Learner: ...


def _arrays(weights: _core.ColumnWeights) -> WeightArrays:
    return weights.coef, weights.intercept, weights.converged, weights.iterations


class Shipment:
    """What every block needs."""

    def __init__(self, spec: Spec, data: _core.TrainingSet) -> None:
        self.release = __version__
        self.spec = spec
        self.features = data.copy_features()
        self.labels = (data.classes, data.n_classes, data.weights)
        self.is_dense = not data.is_sparse

    def arrive(self) -> Shipment:
        return self


class Block:
    def __init__(self, span: slice, code: _core.CodeMatrix, start: WeightArrays | None) -> None:
        self.span = span
        part = code.select_columns(range(span.start, span.stop))
        self.columns = part.sparse_form() if part.is_sparse else part.to_array()
        self.start = None if start is None else tuple(array[span] for array in start)


def train_block(shipment: Shipment, block: Block) -> tuple[slice, WeightArrays]:
    if shipment.release != __version__:  # a worker that joined late, or one that isn't Dask's
        raise ImportError(f"a worker has ecoc {__version__}; install ecoc {shipment.release} there")
    rows = as_rows(from_core(shipment.features))
    data = _core.TrainingSet(rows, *shipment.labels, stays_dense=shipment.is_dense)
    start = None if block.start is None else _core.ColumnWeights(*block.start)
    is_sparse = isinstance(block.columns, tuple)
    columns = _core.CodeMatrix.sparse(*block.columns) if is_sparse else block.columns
    return block.span, _arrays(shipment.spec.local().train(data, columns, start))


def block_spans(n_columns: int, n_features: int, n_slots: int) -> list[slice]:
    blocks_a_slot = min(MOST_BLOCKS_A_SLOT, math.ceil(n_columns / (GOOD_BLOCK_WIDTH * n_slots)))
    for_memory = math.ceil(n_columns * n_features / MOST_WEIGHTS_A_BLOCK)
    n = min(n_columns, max(blocks_a_slot * n_slots, for_memory))
    return [slice(b * n_columns // n, (b + 1) * n_columns // n) for b in range(n)]


def _is_inside_dask_task() -> bool:
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True


def require_this_release(client: Any) -> None:
    """A worker that can't unpickle a task quits without a word, and the task waits for another."""

    def release() -> str:  # nested, so that it travels as code and not as a name in this package
        import importlib

        try:
            importlib.import_module("ecoc._training.cluster")
            return f"has ecoc {importlib.import_module('ecoc').__version__}"
        except ImportError as error:
            return f"can't import ecoc ({error})"

    workers = client.run(release, on_error="ignore")  # Dask deals with those that have died
    found = {f"worker {address}": answer for address, answer in workers.items()}
    found["scheduler"] = client.run_on_scheduler(release)
    for process, answer in found.items():
        if answer != f"has ecoc {__version__}":
            raise ImportError(
                f"the Dask {process} {answer}; "
                f"install ecoc {__version__} on the scheduler and on every worker"
            )


def _on_dask(backend: Any, shipment: Shipment, blocks: list[Block]) -> TrainedBlocks:
    """Straight to the client, since joblib waits for ever on a task that Dask gave up on."""
    client = backend.client
    require_this_release(client)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task's result, workers fetch it once, and the scheduler can make it anew.
        sent = client.submit(Shipment.arrive, shipment, pure=False)
        options = {"pure": False, **backend.submit_kwargs}
        tasks = [client.submit(train_block, sent, block, **options) for block in blocks]
    try:
        for task in sys.modules["distributed"].as_completed(tasks, loop=client.loop):
            yield task.result()
            task.release()
    finally:
        for task in (*tasks, sent):
            task.release()


def _on_joblib(backend: Any, n_jobs: int, shipment: Shipment, blocks: list[Block]) -> TrainedBlocks:
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    run = joblib.Parallel(n_jobs, backend, return_as, pre_dispatch="all", batch_size=1)
    yield from run(joblib.delayed(train_block)(shipment, block) for block in blocks)


class ClusterTrainer:
    """The function behind a `_core.Learner` that trains through `backend`."""

    def __init__(self, spec: Spec, backend: Any, n_jobs: int) -> None:
        self.spec = spec
        self.backend = backend
        self.n_jobs = n_jobs

    def __call__(
        self,
        data: _core.TrainingSet,
        columns: _core.CodeMatrix,
        start: _core.ColumnWeights | None,
        progress: Callable[[int, int], object] | None,
    ) -> _core.ColumnWeights:
        n_columns = columns.n_columns
        n_slots = max(1, self.backend.effective_n_jobs(self.n_jobs))
        start_arrays = None if start is None else _arrays(start)
        spans = block_spans(n_columns, 1 if self.spec.is_sparse else data.n_features, n_slots)
        work = Shipment(self.spec, data), [Block(span, columns, start_arrays) for span in spans]
        if type(self.backend).__name__ == "DaskDistributedBackend":
            results = _on_dask(self.backend, *work)
        else:
            results = _on_joblib(self.backend, self.n_jobs, *work)

        coef = np.empty((n_columns, 0 if self.spec.is_sparse else data.n_features))
        pruned, rest = {}, np.empty((3, n_columns))
        n_done = 0
        with closing(results):
            for span, (part, *others) in results:
                rest[:, span] = others
                if self.spec.is_sparse:
                    pruned[span.start] = part
                else:
                    coef[span] = part
                n_done += span.stop - span.start
                if progress is not None:
                    progress(n_done, n_columns)
        if not pruned:
            return _core.ColumnWeights(coef, *rest)
        values, inputs, starts = zip(*(pruned[first] for first in sorted(pruned)), strict=True)
        ends = np.concatenate([[0], *map(np.diff, starts)]).cumsum()
        whole = np.concatenate(values), np.concatenate(inputs), ends
        return _core.ColumnWeights.pruned(whole, data.n_features, *rest)


def cluster_learner(spec: Spec, n_jobs: int | None) -> _core.Learner | None:
    """None unless the user has chosen a backend beyond this machine, and this is not its worker."""
    backend, configured_jobs = parallel.get_active_backend()
    is_local = type(backend) in (parallel.BACKENDS.get(name) for name in LOCAL_BACKENDS)
    if is_local or backend.nesting_level or _is_inside_dask_task():
        return None
    n_jobs = configured_jobs or n_jobs or -1
    return _core.Learner.from_callable(ClusterTrainer(spec, backend, n_jobs))
