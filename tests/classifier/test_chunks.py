"""Training from sums over chunks, against training on all the rows at once."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from chunked import bits, blobs, cut, objectives, words
from column_problems import Problem, stacked
from ecoc import ECOCClassifier, _core
from ecoc._runtime.rows import as_rows
from ecoc._sklearn import chunk_fitting, chunked_rows
from ecoc._training.chunks import LocalChunks
from ecoc._training.learners import LearnerSpec

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
LOSSES = ["squared_hinge", "hinge", "logistic"]


def both_ways(X, y, size=250, weights=None, **settings):
    clf = ECOCClassifier(random_state=0, **settings)
    chunked = clone(clf)._fit_chunks(cut(X, y, size, weights), np.unique(y))
    return chunked, clf.fit(X, y, weights)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_is_that_of_fit(loss, seed):
    rng = np.random.default_rng(seed)
    if seed % 3 == 2:
        X, y = words(seed, n_features=int(rng.choice([200, 3000])))
    else:
        X, y = blobs(seed, 500, int(rng.integers(1, 40)), 4, spread=rng.choice([0.1, 1, 3]))
        X = (X * 10 ** rng.uniform(-1, 1, X.shape[1])).astype(rng.choice(["f4", "f8"]))
    weights = rng.choice([0, 0.3, 1, 5], len(y)) if seed % 2 else None
    chunked, whole = both_ways(
        X,
        y,
        int(rng.integers(60, 400)),
        weights,
        loss=loss,
        C=10 ** rng.uniform(-2, 1),
        encoder=str(rng.choice(["ovo", "ovr"])),
        fit_intercept=seed % 4 != 3,
        solver="joint",
    )
    excess = objectives(chunked, X, y, weights) / objectives(whole, X, y, weights) - 1
    assert excess.max() < (3e-4 if loss == "hinge" else 1e-5)


@pytest.mark.parametrize("make", [blobs, words])
def test_standardizing_and_class_weights_come_from_all_the_rows(make):
    X, y = make()
    X = X * 30 if sparse.issparse(X) else X * [1, 10, 100, 0.01, 1, 1, 0] + [1e6, 0, 5, 0, 0, 0, 3]
    order = np.argsort(y, kind="stable")[:-100]
    X, y = X[order], y[order]
    chunked, whole = both_ways(
        X, y, 100, standardize=True, class_weight="balanced", C=0.01, tol=1e-7
    )
    np.testing.assert_allclose(chunked.binary_outputs(X), whole.binary_outputs(X), atol=1e-3)
    for ours, theirs in zip(
        *(c._fitted.model.feature_summary for c in (chunked, whole)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    assert chunked._fitted.fingerprint == whole._fitted.fingerprint


def test_a_class_without_weight_is_absent():
    X, y = blobs(n_classes=4)
    order = np.argsort(y, kind="stable")
    chunked, whole = both_ways(X[order], y[order], 100, class_weight={0: 2, 1: 0, 2: 1, 3: 1})
    assert chunked.classes_.tolist() == [0, 2, 3]
    np.testing.assert_allclose(chunked.coef_, whole.coef_, atol=1e-3)


def test_unused_features_are_dropped_and_weights_pruned():
    X, y = words(n_classes=5)
    X = sparse.csr_matrix((X.data, X.indices * 1000, X.indptr), shape=(len(y), 3_000_000))
    chunked, whole = both_ways(X, y, prune=0.2)
    models = chunked._fitted.model, whole._fitted.model
    np.testing.assert_array_equal(*(model.kept_features for model in models))
    assert (
        0
        < np.count_nonzero(chunked.coef_)
        == pytest.approx(np.count_nonzero(whole.coef_), rel=0.01)
    )
    assert np.mean(chunked.predict(X) == whole.predict(X)) > 0.99


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "rbf", "n_components": 30},
        {"kernel": "learned", "n_components": 16},
        {"encoder": "similarity"},
        {"encoder": "random_dense", "decoder": "learned"},
        {"probability": True},
    ],
    ids=str,
)
def test_a_sample_serves_what_needs_rows(settings, monkeypatch):
    monkeypatch.setattr(chunked_rows, "MOST_SAMPLED_ROWS", 500)
    X, y = blobs(n_rows=3000, n_classes=5)
    chunked, whole = both_ways(X, y, **settings)
    assert chunked.score(X, y) > whole.score(X, y) - 0.02
    if chunked.probability:
        assert np.abs(chunked.predict_proba(X) - whole.predict_proba(X)).mean() < 0.02


def test_the_sample_is_bounded_and_stands_for_each_class(monkeypatch):
    monkeypatch.setattr(chunked_rows, "MOST_SAMPLED_ROWS", 200)
    X, y = blobs(n_rows=5000)
    y[[7, 4000]] = 3
    samples = [
        chunked_rows.chunked_rows(
            LocalChunks(cut(X, y, size)), np.arange(4), None, False, 10**6, 1
        )[0].sample
        for size in (300, 1700)
    ]
    assert 190 < samples[0].n_rows <= 202
    np.testing.assert_allclose(np.bincount(samples[0].classes, samples[0].weights), np.bincount(y))
    np.testing.assert_array_equal(*(sample.copy_features() for sample in samples))


def test_a_warm_start_saves_passes():
    X, y = blobs(spread=0.5)
    clf = ECOCClassifier(warm_start=True)
    cold = clf._fit_chunks(cut(X, y, 200), np.arange(3)).n_iter_
    assert clf._fit_chunks(cut(X, y, 200), np.arange(3)).n_iter_ <= 2 < cold


def test_errors_name_the_cause_and_leave_the_model():
    X, y = blobs()
    clf = ECOCClassifier().fit(X, y)
    before, X[620, 3] = bits(clf), np.nan
    with pytest.raises(ValueError, match="begins at row 500: training row 120 contains NaN"):
        clf._fit_chunks(cut(X, y, 250), np.arange(3))
    assert bits(clf) == before
    for settings, name in ({"solver": "liblinear"}, "solver"), ({"max_bytes": 999}, "max_bytes"):
        with pytest.raises(ValueError, match=name):
            ECOCClassifier(**settings)._fit_chunks(cut(X, y, 250), np.arange(3))
    with pytest.warns(ConvergenceWarning, match="within 2 iterations"):
        ECOCClassifier(max_iter=2)._fit_chunks(cut(X[:500], y[:500], 250), np.arange(3))


def test_a_census_of_chunks_can_be_pickled():
    X, y = words(n_features=100_000)
    total = _core.Census()
    for part, classes, _ in cut(X, y, 170):
        census = _core.Census(_core.TrainingSet(as_rows(part), classes, 3), 1)
        total.add(pickle.loads(pickle.dumps(census)))
    assert (total.n_rows, total.is_sparse) == (len(y), True)
    assert total.fingerprint == _core.TrainingSet(as_rows(X), y, 3).fingerprint()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n_features", [200, 3000])
def test_sparse_chunks_give_the_same_bits_on_any_threads(loss, n_features):
    X, y = words(n_rows=3000, n_features=n_features, n_classes=20)
    one, three = (
        ECOCClassifier("ovr", loss=loss, n_jobs=n)._fit_chunks(cut(X, y, 700), np.unique(y))
        for n in (1, 3)
    )
    assert bits(one) == bits(three)


@pytest.mark.parametrize("loss", LOSSES)
def test_tall_columns_have_the_same_bits_on_any_threads_and_in_any_company(loss):
    X, y = blobs(n_rows=120_000, n_features=30, spread=4)
    problem = Problem(X, y, np.array([[1, 1], [-1, -1], [-1, 0]], np.int8))
    spec = LearnerSpec("joint", loss)
    trained = problem.train(spec)
    assert stacked(trained).tobytes() == stacked(problem.train(spec, n_threads=3)).tobytes()
    alone = problem.but(code=problem.code[:, 1:]).train(spec, n_threads=2)
    assert stacked(alone).tobytes() == stacked(trained)[1:].tobytes()
    # Repeating each row's cost gives the same problem to the solver of short columns.
    third = problem.but(X=X[:20_000], y=y[:20_000], weights=np.full(20_000, 6.0))
    tall = problem.but(X=np.tile(third.X, (6, 1)), y=np.tile(third.y, 6))
    for short, summed in zip(third.solved(spec), tall.solved(spec), strict=True):
        assert summed.objective() == pytest.approx(short.objective(), rel=2e-4)


@pytest.mark.parametrize(("dtype", "standardize"), [("u1", False), (">f4", False), ("f8", True)])
def test_a_memory_map_gives_the_model_of_its_array(tmp_path, monkeypatch, dtype, standardize):
    monkeypatch.setattr(chunk_fitting, "FEWEST_MAPPED_BYTES", 0)
    monkeypatch.setattr(chunk_fitting, "MAPPED_CHUNK_BYTES", 10_000)
    X, y = blobs()
    np.save(tmp_path / "X.npy", (X + 9).astype(dtype))
    X, y = np.load(tmp_path / "X.npy", mmap_mode="r"), np.array(["b", "a", "c"])[y]
    clf = ECOCClassifier(standardize=standardize, tol=1e-7)
    assert chunk_fitting.chunk_source(clf, X, y, None, ()) is not None
    np.testing.assert_allclose(clf.fit(X, y).coef_, clone(clf).fit(np.array(X), y).coef_, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"missing": "impute", "categorical_features": [2], "standardize": True},
        {"kernel": "rbf", "n_components": 12},
    ],
)
def test_a_large_memory_map_goes_through_a_table_or_a_kernel_in_chunks(
    tmp_path, monkeypatch, settings
):
    X, y = blobs()
    X[:, 2] = X[:, 2].round()
    if "missing" in settings:
        X[::7, 1:3] = np.nan
    np.save(tmp_path / "X.npy", X.astype("f4"))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    clf = ECOCClassifier(tol=1e-7, random_state=0, **settings)
    monkeypatch.setattr(chunk_fitting, "FEWEST_MAPPED_BYTES", 0)
    monkeypatch.setattr(chunk_fitting, "MAPPED_CHUNK_BYTES", 10_000)
    assert chunk_fitting.chunk_source(clf, X, y, None, ()) is None
    whole = clone(clf).fit(X, y)
    monkeypatch.setattr(chunk_fitting, "LARGE_SAMPLE_BYTES", 8 * X.size - 1)
    assert len(chunk_fitting.chunk_source(clf, X, y, None, ()).chunks) > 1
    assert clf.fit(X, y).score(X, y) > whole.score(X, y) - 0.02
    if "missing" in settings:  # a kernel's landmarks come from the sample, and so differ
        np.testing.assert_allclose(clf.coef_, whole.coef_, atol=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the data segment")
@pytest.mark.parametrize(("dtype", "standardize"), [("f8", False), ("f8", True), ("i4", False)])
def test_a_memory_map_is_not_copied(tmp_path, dtype, standardize):
    script = f"""
import re, resource, numpy as np, ecoc
y = np.arange(200_000) % 2
X = np.lib.format.open_memmap({str(tmp_path / "X.npy")!r}, "w+", "{dtype}", (len(y), 128))
rows = np.random.default_rng(0).integers(20, size=(10_000, 128)) + y[:10_000, None]
for first in range(0, len(y), len(rows)):
    X[first : first + len(rows)] = rows
X = np.load(X.filename, mmap_mode="r")
clf = ecoc.ECOCClassifier(standardize={standardize}).fit(rows[:200], y[:200])
used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (150 << 20),) * 2)
assert clf.fit(X, y).score(rows, y[:10_000]) > 0.7
"""
    subprocess.run([sys.executable, "-c", script], check=True)
