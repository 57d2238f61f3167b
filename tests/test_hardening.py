"""Forks, workers, leaks, and sizes past what the library or the machine can hold."""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import ecoc
from ecoc import ECOCClassifier
from ecoc._runtime.threads import thread_count

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's fork, limits and /proc")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def blobs(n_rows=3000, n_classes=6):
    random = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    return random.normal(size=(n_classes, 8))[y] + random.normal(size=(n_rows, 8)), y


def scores(X, y, n_jobs, solver="auto"):
    clf = ECOCClassifier("ovo", "llb", solver=solver, n_jobs=n_jobs, random_state=0)
    return clf.fit(X, y).decision_function(X)


def in_fork(function, *arguments):
    """What `function` returns or raises in a forked child, which has a minute."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), set_alarm) as pool:
        return pool.submit(function, *arguments).result()


def set_alarm():
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(60)


@on_linux
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("solver", ["joint", "liblinear"])
def test_threads_train_and_predict_on_both_sides_of_a_fork(layout, solver):
    X, y = blobs()
    expected = scores(layout(X), y, 2, solver)
    np.testing.assert_array_equal(in_fork(scores, layout(X), y, 2, solver), expected)


@on_linux
def test_a_predictor_that_is_busy_during_a_fork_works_in_the_child():
    X, y = blobs(100_000)
    predictor = ECOCClassifier("ovo", "llb", n_jobs=2).fit(X[:600], y[:600]).to_predictor()
    expected = predictor.predict(X)

    def check():
        set_alarm()
        np.testing.assert_array_equal(predictor.predict(X), expected)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.map(predictor.predict, [X] * 30)
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
        child.join()
        assert all(np.array_equal(labels, expected) for labels in busy)
    assert child.exitcode == 0


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_joblib_workers_share_the_cores(backend):
    X, y = blobs()
    unfitted = [ECOCClassifier("ovo", "llb", n_jobs=-1, random_state=0) for _ in range(2)]
    with joblib.Parallel(n_jobs=2, backend=backend) as parallel:
        results = parallel(joblib.delayed(clf.fit)(X, y) for clf in unfitted)
        predicted = parallel(joblib.delayed(clf.decision_function)(X) for clf in results)
        threads = parallel(joblib.delayed(thread_count)(-1) for _ in range(2))
    np.testing.assert_array_equal(predicted, [scores(X, y, 1)] * 2)
    assert sum(threads) <= max(2, joblib.cpu_count())


class MallocInfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_uint * 10),)


def resources_in_use():
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = MallocInfo
    fields = mallinfo().fields
    return {
        "bytes": fields[4] + fields[7],  # hblkhd and uordblks
        "objects": sys.getallocatedblocks(),
        "files": len(os.listdir("/proc/self/fd")),
        "threads": len(os.listdir("/proc/self/task")),
        "mappings": Path("/proc/self/maps").read_text().count("model.ecoc"),
    }


def growth_over_rounds(n_rounds, path):
    X, y = blobs(60, 4)

    def one_round(i):
        rows = sparse.csr_array(X) if i % 2 else X
        solver = "joint" if i % 3 else "liblinear"
        clf = ECOCClassifier("ovo", "llb", solver=solver, n_jobs=2).fit(rows, y)
        clf.to_predictor("float64").save(path)
        assert (ecoc.load(path, mmap=i % 5 == 0).predict(rows) == clf.predict(rows)).all()

    def growth_over(n):
        before = resources_in_use()
        for i in range(n):
            one_round(i)
        return {name: amount - before[name] for name, amount in resources_in_use().items()}

    growth_over(300)  # until every cache has filled
    growth = growth_over(n_rounds)
    # One of Python's own tables may double, by megabytes, but only a leak would do so again.
    return growth_over(n_rounds) if growth["bytes"] > 1_000_000 else growth


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc what is allocated")
def test_a_thousand_rounds_leak_nothing(tmp_path):
    growth = in_fork(growth_over_rounds, 1000, tmp_path / "model.ecoc")
    # Under one object and one smallest allocation a round.
    assert growth["objects"] < 1000
    assert growth["bytes"] < 32 * 1000
    assert max(growth["files"], growth["threads"], growth["mappings"]) <= 0


def cap_memory(spare_bytes):
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    hard_limit = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (in_use + spare_bytes, hard_limit))


def fit_empty_rows(n_classes, n_features, encoder="ovr"):
    X = sparse.csr_array((n_classes, n_features))
    ECOCClassifier(encoder, "hd").fit(X, np.arange(n_classes))


def fit_full_rows(n_classes, n_features, **settings):
    """Every feature occurs, in one row."""
    rows = np.arange(n_features) % n_classes
    X = sparse.csr_array((np.ones(n_features), (rows, np.arange(n_features))))
    ECOCClassifier(**settings).fit(X, np.arange(n_classes))


def fit_shared_rows(n_classes, **settings):
    X = sparse.random(n_classes, 5000, 0.01, "csr", random_state=np.random.default_rng(0))
    ECOCClassifier(solver="mined", **settings).fit(X / 4, np.arange(n_classes))


def fit_for_decoder(n_classes, encoder, decoder):
    class NeverTrained(GaussianNB):
        def fit(self, X, y):
            raise AssertionError("trained before the refusal")

    X, y = np.zeros((n_classes, 2)), np.arange(n_classes)
    with pytest.raises(ValueError, match=f"the {decoder} decoder"):
        ECOCClassifier(encoder, decoder, estimator=NeverTrained()).fit(X, y)
    ECOCClassifier(encoder, decoder).fit(
        X + 1e31, y
    )  # which the solver would refuse in other words


def load_file_that_claims(n_bytes):
    X, y = blobs(60)
    content = bytearray(ECOCClassifier().fit(X, y).to_predictor()._model.to_bytes())
    size = content.index(len(content).to_bytes(8, "little"))
    content[size : size + 8] = n_bytes.to_bytes(8, "little")
    ecoc.load(bytes(content))


TOO_LARGE = {
    "classes": (lambda: fit_empty_rows(1_000_001, 2), "1000000 classes"),
    "columns": (lambda: ecoc.create_encoder("ovo").create_codebook(1500), "1000000 columns"),
    "entries": (lambda: ecoc.create_encoder("ordinal").create_codebook(40_000), "1000000000"),
    "features": (lambda: fit_empty_rows(3, 1_000_000_001), "1000000000 features"),
    "weights": (
        lambda: fit_full_rows(4001, 1_000_000, encoder="ovr", prune=0),
        "4000000000|of memory",
    ),
    "kept weights": (lambda: fit_shared_rows(20_000, prune=1e-300), "raise prune"),
    "weights, by default": (lambda: fit_full_rows(50, 2_000_000), "of memory"),
    "kernel": (
        lambda: ECOCClassifier(kernel="rbf").fit(sparse.eye(4, 10**9), [0, 1, 2, 0]),
        "1000000000 features .* GB",
    ),
    "ihd": (lambda: fit_for_decoder(2001, "ovr", "ihd"), "2000 classes .* not 2001 x 2001"),
    "beta_density": (lambda: fit_for_decoder(7072, "ovr", "beta_density"), "not 50013184"),
    "learned": (lambda: fit_for_decoder(300, "ovo", "learned"), "not 300 classes x 44850"),
    "file": (lambda: load_file_that_claims((64 << 30) + 1), "64 GiB"),
}


def refuse_under_caps(case):
    attempt, message = TOO_LARGE[case]
    cap_memory(500_000_000)
    began = time.process_time()
    with pytest.raises(ValueError, match=message):
        attempt()
    return time.process_time() - began


@on_linux
@pytest.mark.parametrize("case", TOO_LARGE)
def test_past_a_limit_the_refusal_needs_little_memory_and_time(case):
    assert in_fork(refuse_under_caps, case) < 10


def fit_within(spare_bytes, X, y, settings):
    ECOCClassifier(**settings).fit(*blobs(300))  # so that everything is imported
    cap_memory(spare_bytes)
    return ECOCClassifier(**settings).fit(X, y).to_predictor().predict(X[:4]).tolist()


@on_linux
@pytest.mark.parametrize("decoder", ["auto", "probabilistic"])
def test_probabilities_hold_few_margins(decoder):
    X, y = blobs(20_000, 100)  # whose margins would take 790 MB
    settings = {"probability": True, "decoder": decoder, "random_state": 0}
    assert len(in_fork(fit_within, 150_000_000, X, y, settings)) == 4


@on_linux
def test_memory_follows_the_features_that_occur():
    X = sparse.csr_array((np.full(4, 3.0), [0, 5, 77, 10**8 - 1], range(5)), (4, 10**8))
    assert in_fork(fit_within, 100_000_000, X, range(4), {"standardize": True}) == [0, 1, 2, 3]


def run_out_of_memory(n_jobs):
    X, y = blobs(600)
    clf = ECOCClassifier("ovr", "llb", n_jobs=n_jobs).fit(X, y)
    expected = clf.predict(X)
    wide, many = (np.broadcast_to(X[0, 0], shape) for shape in ((600, 10**5), (10**8, 8)))
    cap_memory(30_000_000)
    with pytest.raises(MemoryError):
        clf.fit(wide, y)
    with pytest.raises(MemoryError):
        clf.to_predictor().decision_function(many)
    np.testing.assert_array_equal(clf.predict(X), expected)


@on_linux
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_running_out_of_memory_raises_memory_error_and_keeps_the_model(n_jobs):
    in_fork(run_out_of_memory, n_jobs)
