"""Training on a real Dask cluster, whose workers are processes on this machine."""

import os
import sys
import time

import joblib
import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from column_problems import Problem, stacked, text_like
from documents import documents
from ecoc import ECOCClassifier, _core
from ecoc._training import cluster
from ecoc._training.learners import LearnerSpec

distributed = pytest.importorskip("distributed")


@pytest.fixture
def on_dask(client):
    client.wait_for_workers(2, timeout=120)
    return lambda: joblib.parallel_config(backend="dask")


def blocks_trained(client):
    def count(dask_worker):
        finished = [event for event in dask_worker.state.log if event[1] == "put-in-memory"]
        return sum("train_block" in str(event[0]) for event in finished)

    return client.run(count)


def assert_identical(first, second):
    assert stacked(first).tobytes() == stacked(second).tobytes()
    assert list(first.converged) == list(second.converged)
    assert list(first.iterations) == list(second.iterations)


@pytest.mark.parametrize(
    "spec",
    [
        LearnerSpec("joint"),
        LearnerSpec("joint", "hinge", max_iter=3),
        LearnerSpec("liblinear", "hinge"),
    ],
    ids=["joint", "unconverged", "liblinear"],
)
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_the_weights_are_identical(client, on_dask, optdigits, spec, layout):
    problem = text_like(n_classes=10, n_columns=7, zeros=0.3)
    if layout == "dense":
        problem = Problem(optdigits[0][:200].astype(np.float32), optdigits[1][:200], problem.code)
    before = sum(blocks_trained(client).values())
    with on_dask():
        remote = problem.train(spec)
    assert sum(blocks_trained(client).values()) >= before + 2
    assert_identical(remote, problem.train(spec))


def test_weights_a_start_and_progress_travel(on_dask):
    problem = text_like(n_columns=200).but(weights=np.linspace(0, 2, 200))
    start, spec, seen = problem.train(LearnerSpec(c_positive=0.5)), LearnerSpec(), []
    with on_dask():
        remote = problem.train(spec, start=start, progress=lambda done, _: seen.append(done))
    assert_identical(remote, problem.train(spec, start=start))
    assert len(seen) > 2
    assert seen[-1] == 200


def test_the_classifier_is_identical(client, on_dask, optdigits):
    X, y = optdigits[0][:400], optdigits[1][:400]
    before = sum(blocks_trained(client).values())
    with on_dask():
        remote = ECOCClassifier("random_dense", random_state=0).fit(X, y)
    assert sum(blocks_trained(client).values()) > before
    local = ECOCClassifier("random_dense", random_state=0).fit(X, y)
    assert remote.coef_.tobytes() == local.coef_.tobytes()
    assert remote.decision_function(X).tobytes() == local.decision_function(X).tobytes()


@pytest.mark.parametrize("solver", ["joint", "mined"])
def test_pruned_weights_are_identical(client, on_dask, solver):
    X, y = documents(300, 3)
    before = sum(blocks_trained(client).values())
    with on_dask():
        remote = ECOCClassifier(solver=solver, prune=0.05, random_state=0).fit(X, y)
    assert sum(blocks_trained(client).values()) >= before + 2
    local = ECOCClassifier(solver=solver, prune=0.05, random_state=0).fit(X, y)
    assert remote._fitted.model.to_bytes() == local._fitted.model.to_bytes()


def test_a_workers_error_reaches_the_caller(on_dask):
    with on_dask(), pytest.raises(ValueError, match="can't weigh rows"):
        text_like().but(weights=np.arange(200.0)).train(LearnerSpec("liblinear"))


@pytest.fixture
def spoil_a_worker(client, on_dask):
    """Gives one worker another release of ecoc, or none, until the test ends."""
    address = min(client.nthreads())

    def spoil(release, dask_worker):
        import ecoc._training.cluster

        names = [name for name in sys.modules if name.split(".")[0] == "ecoc"]
        dask_worker.unspoilt = ecoc.__version__, {name: sys.modules[name] for name in names}
        if release:
            ecoc.__version__ = release
        else:
            sys.modules.update(dict.fromkeys(names))

    def restore(dask_worker):
        release, modules = dask_worker.unspoilt
        sys.modules.update(modules)
        modules["ecoc"].__version__ = release

    yield lambda release: next(iter(client.run(spoil, release, workers=[address])))
    client.run(restore, workers=[address])


@pytest.mark.parametrize(("release", "fault"), [(None, "can't import ecoc"), ("0", "has ecoc 0;")])
def test_a_worker_without_this_release_is_named(on_dask, spoil_a_worker, release, fault):
    address = spoil_a_worker(release)
    with on_dask(), pytest.raises(ImportError, match=f"worker {address} {fault}"):
        ECOCClassifier().fit(np.eye(3), [0, 1, 2])


def test_a_block_refuses_a_worker_of_another_release(monkeypatch):
    problem = text_like()
    shipment = cluster.Shipment(LearnerSpec(), problem.data)
    monkeypatch.setattr(cluster, "__version__", "0")
    with pytest.raises(ImportError, match="a worker has ecoc 0;"):
        cluster.train_block(
            shipment, cluster.Block(slice(0, 1), _core.CodeMatrix(problem.code), None)
        )


def test_another_backend_gets_blocks_too():
    class Recording(joblib.parallel.ThreadingBackend):
        n_calls = 0

        def configure(self, *args, **kwargs):
            self.n_calls += 1
            return super().configure(*args, **kwargs)

    problem, backend = text_like(n_columns=9), Recording()
    with joblib.parallel_config(backend=backend, n_jobs=3):
        remote = problem.train(LearnerSpec())
    assert backend.n_calls == 1
    assert_identical(remote, problem.train(LearnerSpec()))


def test_the_data_goes_to_each_worker_once(client, on_dask):
    class CountingSpec(LearnerSpec):  # it travels with the data, and nowhere else
        def __setstate__(self, state):
            self.__dict__.update(state)
            os.environ["ARRIVALS"] = os.environ.get("ARRIVALS", "") + "x"

    before = sum(blocks_trained(client).values())
    with on_dask():
        text_like(n_rows=3000, n_columns=400).train(CountingSpec())
    assert sum(blocks_trained(client).values()) >= before + 8
    assert set(client.run(lambda: os.environ.get("ARRIVALS")).values()) == {"x"}


def test_a_search_on_dask_trains_inside_its_own_tasks(client, on_dask, optdigits):
    before = blocks_trained(client)
    search = GridSearchCV(
        ECOCClassifier("ovr", "llb"), {"C": [0.1, 1]}, cv=2, refit=False, n_jobs=-1
    )
    with on_dask():
        search.fit(optdigits[0][:200], optdigits[1][:200])
    assert search.best_score_ > 0.8
    assert blocks_trained(client) == before


@pytest.mark.parametrize("backend", cluster.LOCAL_BACKENDS)
def test_backends_of_one_machine_leave_the_work_to_threads(backend):
    def stays_local():
        return cluster.cluster_learner(LearnerSpec(), -1) is None

    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert stays_local()
    assert all(joblib.Parallel(2, backend="threading")([joblib.delayed(stays_local)()]))


def test_a_worker_killed_in_mid_run_changes_nothing(client, on_dask, tmp_path):
    own_process = os.getpid()

    class FatalSpec(LearnerSpec):
        """Ends the worker that first held the data, as it begins a block."""

        def local(self):
            if (tmp_path / "holder").read_text() == str(os.getpid()):
                (tmp_path / "killed").touch()
                os._exit(1)
            time.sleep(0.1)  # so that this worker can't finish everything first
            return super().local()

        def __setstate__(self, state):
            self.__dict__.update(state)
            if os.getpid() != own_process and not (tmp_path / "holder").exists():
                (tmp_path / "holder").write_text(str(os.getpid()))

    problem = text_like(n_rows=1000, n_columns=400)
    with on_dask():
        remote = problem.train(FatalSpec())
    assert (tmp_path / "killed").exists()
    assert_identical(remote, problem.train(LearnerSpec()))


def test_a_block_that_kills_every_worker_is_an_error(client, on_dask, monkeypatch):
    class FatalSpec(LearnerSpec):
        def local(self):
            os._exit(1)

    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    with on_dask(), pytest.raises(distributed.KilledWorker):
        text_like(n_columns=1).train(FatalSpec())


@pytest.mark.parametrize("sizes", [(1, 10, 8), (72, 24_000, 2), (5000, 10**5, 3), (3, 10**9, 2)])
def test_blocks_cover_each_column_once(sizes):
    spans = cluster.block_spans(*sizes)
    assert all(span.stop > span.start for span in spans)
    assert [j for span in spans for j in range(span.start, span.stop)] == list(range(sizes[0]))
