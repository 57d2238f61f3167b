"""Dask's arrays and frames, on a real cluster of processes and without one."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from chunked import bits, blobs, objectives, words
from ecoc import ECOCClassifier, _core
from ecoc._sklearn import chunk_moments

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
cluster_chunks = pytest.importorskip("ecoc._training.cluster_chunks")


@pytest.fixture(autouse=True)
def _two_workers(client):
    client.wait_for_workers(2, timeout=120)


def in_blocks(X, size):
    return da.from_array(X, chunks=(size, -1), asarray=False)


def bytes_between_workers(client):
    return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())


@pytest.mark.parametrize("make", [blobs, words])
def test_arrays_reach_the_optimum_of_fit(make):
    X, y = make(n_features=200) if make is words else make()
    weights, y = np.random.default_rng(0).uniform(0, 2, len(y)), np.array(["c", "a", "b"])[y]
    clf = ECOCClassifier().fit(in_blocks(X, 250), da.from_array(y, 170), weights)
    whole = clone(clf).fit(X, y, weights)
    np.testing.assert_allclose(*(objectives(c, X, y, weights) for c in (clf, whole)), rtol=1e-6)

    for method in ("predict", "decision_function", "confidence", "binary_outputs", "encode"):
        lazy = getattr(clf, method)(in_blocks(X, 400))
        expected = getattr(clf, method)(X)
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(lazy.compute(), expected)


def test_a_frame_may_have_words_gaps_and_empty_partitions():
    X, y = blobs(n_features=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        colour=np.array(["red", "green", "blue"])[(y + (X[:, 0] > 1)) % 3],
        size=pd.Categorical(np.arange(len(y)) // 200),
        label=y,
    )
    frame.loc[::17, "b"] = np.nan
    lazy = dd.from_pandas(frame, npartitions=3)
    lazy, frame = lazy[lazy["size"].astype(int) > 1], frame[400:]
    clf = ECOCClassifier(missing="impute", standardize=True)
    clf.fit(lazy.drop(columns="label"), lazy["label"])
    whole = clone(clf).fit(frame.drop(columns="label"), frame["label"])
    assert clf.input_names_.tolist() == whole.input_names_.tolist()
    np.testing.assert_allclose(clf.coef_, whole.coef_, atol=1e-3)
    assert clf.score(lazy.drop(columns="label"), lazy["label"]) == whole.score(
        frame.drop(columns="label"), frame["label"]
    )


def test_categories_are_found_where_a_partition_has_only_those_that_look_like_numbers():
    X, y = blobs(n_rows=400)
    frame = pd.DataFrame({"a": X[:, 0], "seats": [*"1234" * 50, *["more", "none"] * 100]})
    clf = ECOCClassifier().fit(dd.from_pandas(frame, npartitions=2), y)
    assert clf.input_names_.tolist() == clone(clf).fit(frame, y).input_names_.tolist()


@pytest.mark.filterwarnings("error:.*like an identifier")
def test_categories_are_counted_against_all_the_rows():
    X, y = blobs()
    frame = pd.DataFrame({"a": X[:, 0], "town": [f"town {row % 30}" for row in range(len(y))]})
    assert len(ECOCClassifier().fit(dd.from_pandas(frame, npartitions=1), y).input_names_) == 31


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 0, 1: 5}])
def test_categories_and_medians_heed_the_weights(class_weight):
    X, y = blobs(n_features=3)
    weights = np.random.default_rng(0).uniform(0, 2, len(y)) * (np.arange(len(y)) >= 500)
    X[:, 2], X[:500], X[::7, 0] = y, 1000, np.nan
    clf = ECOCClassifier(missing="impute", categorical_features=[2], class_weight=class_weight)
    whole = clone(clf).fit(X, y, weights)
    assert clf.fit(in_blocks(X, 300), y, weights).input_names_.tolist() == list(whole.input_names_)
    np.testing.assert_array_equal(clf._fitted.table.fills, whole._fitted.table.fills)


@pytest.mark.parametrize("kernel", ["rbf", "learned"])
def test_a_kernel_travels_to_the_workers(kernel):
    X, y = blobs(n_rows=400)
    clf = ECOCClassifier(kernel=kernel, n_components=12, standardize=True, random_state=0)
    scores = clf.fit(in_blocks(X, 200), y).binary_outputs(X)
    np.testing.assert_allclose(scores, clone(clf).fit(X, y).binary_outputs(X), atol=0.01)


def test_the_bits_depend_on_the_chunks_alone(client, monkeypatch):
    X, y = blobs()
    monkeypatch.setattr(cluster_chunks, "FAN_IN", 2)
    clf = ECOCClassifier(loss="logistic")
    first = bits(clf.fit(in_blocks(X, 200), y))

    monkeypatch.setattr(cluster_chunks, "FEWEST_SHARED_SUMS", 1)
    submit, n_passes = cluster_chunks.ClusterChunks._submit_pass, []

    def kill_in_third_pass(self, *arguments):
        n_passes.append(1)
        if len(n_passes) == 3:
            victim = arguments[-1][0]
            os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGTERM)
        return submit(self, *arguments)

    monkeypatch.setattr(cluster_chunks.ClusterChunks, "_submit_pass", kill_in_third_pass)
    before = set(client.nthreads())
    assert bits(clf.fit(in_blocks(X, 200), y)) == first
    assert before - set(client.nthreads())


@pytest.mark.parametrize("labels_are_lazy", [True, False])
def test_rows_stay_on_their_workers(client, labels_are_lazy):
    def traffic(n_rows):
        blocks = [
            client.submit(
                lambda s: np.random.default_rng(s).normal(size=(n_rows, 20)), s, workers=w
            )
            for s, w in enumerate([*client.nthreads()] * 2)
        ]
        X = da.concatenate([da.from_delayed(block, (n_rows, 20), float) for block in blocks])
        X, y = client.persist([X, X[:, 0] + X[:, 1] * X[:, 2] > 0])
        y.sum().compute()
        y = y if labels_are_lazy else y.compute()
        before = bytes_between_workers(client)
        clf = ECOCClassifier().fit(X, y)
        return (bytes_between_workers(client) - before) / (clf.n_iter_ + 1)

    assert 0 < traffic(100_000) < 1.5 * traffic(2_000)


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("make", [blobs, words])
def test_partial_fit_goes_on_from_it(make, is_sorted):
    X, y = make(n_rows=8000, n_classes=4)
    X, y, test = X[:4000], y[:4000], (X[4000:], y[4000:])
    old = np.flatnonzero(y < 3)
    old = old[np.argsort(y[old], kind="stable")] if is_sorted else old
    weights = np.random.default_rng(0).uniform(0, 2, len(old))
    clf = ECOCClassifier(class_weight={1: 2}, random_state=0)
    clf.fit(in_blocks(X[old], 300), y[old], weights)
    totals = np.bincount(y[old], weights) * [1, 2, 1]
    np.testing.assert_allclose(clf._fitted.moments.weights, totals)
    clf.partial_fit(X[y == 3], y[y == 3])
    in_memory = clone(clf).fit(X[old], y[old], weights).partial_fit(X[y == 3], y[y == 3])
    assert clf.score(*test) > in_memory.score(*test) - 0.02


def test_rows_without_weight_leave_no_mark_on_what_partial_fit_goes_on_from():
    X, y = blobs(n_rows=2000, n_classes=4)
    rows, weights = X[y < 3], np.ones(np.count_nonzero(y < 3))
    rows[::3], weights[::3] = 1e13, 0
    clf = ECOCClassifier(standardize=True, random_state=0)
    clf.fit(in_blocks(rows, 500), y[y < 3], weights).partial_fit(X[y == 3], y[y == 3])
    assert clf.score(X, y) > clone(clf).fit(X, y).score(X, y) - 0.015


def test_a_rare_class_does_not_make_every_chunk_send_the_common_ones(monkeypatch):
    X, y = blobs(n_rows=7000, n_classes=2)
    y[::1000] = 2
    moments_of, n_sent = chunk_moments._moments, np.zeros(3)

    def counted(*arguments):
        stored = moments_of(*arguments)
        n_sent[_core.ClassMoments.from_bytes(stored).weights > 0] += 1
        return stored

    monkeypatch.setattr(chunk_moments, "_moments", counted)
    with dask.config.set(scheduler="synchronous"):
        clf = ECOCClassifier().fit(in_blocks(X, 1000), y)
    assert n_sent.tolist() == [3, 3, 7]
    np.testing.assert_allclose(clf._fitted.moments.weights, np.bincount(y))


def test_without_a_cluster_chunks_are_computed_in_turn():
    X, y = blobs()
    with dask.config.set(scheduler="synchronous"):
        clf = ECOCClassifier(probability=True).fit(da.from_array(X, (300, 4)), y)
        found = clf.predict_proba(da.from_array(X, (300, 4))).compute()
    np.testing.assert_allclose(found, clone(clf).fit(X, y).predict_proba(X), atol=0.05)


def test_a_learner_of_whole_rows_fetches_them_with_a_warning():
    X, y = blobs()
    clf = ECOCClassifier(estimator=LogisticRegression())
    with pytest.warns(UserWarning, match="estimator= needs all the rows"):
        clf.fit(in_blocks(X, 300), da.from_array(y, 300))
    np.testing.assert_array_equal(clf.predict(in_blocks(X, 300)), clone(clf).fit(X, y).predict(X))


def test_bad_input_is_named():
    X, y = blobs()
    with pytest.raises(ValueError, match="X has 900 rows, but y has 899"):
        ECOCClassifier().fit(in_blocks(X, 300), y[1:])
    with pytest.raises(ValueError, match="6 features"):
        ECOCClassifier().fit(X, y).predict(in_blocks(X[:, 1:], 300))
    X[620, 3] = np.inf
    with pytest.raises(ValueError, match="begins at row 600: training row 20 contains NaN"):
        ECOCClassifier().fit(in_blocks(X, 300), y)
