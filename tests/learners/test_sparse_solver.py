import os
import signal
import subprocess
import sys
import threading
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from column_problems import joint, one_vs_one, stacked, text_like, varied
from ecoc import ECOCClassifier, _core
from ecoc._training.learners import LOSSES, LearnerSpec

every_loss = pytest.mark.parametrize("loss", LOSSES)
smooth_losses = pytest.mark.parametrize("loss", ["squared_hinge", "logistic"])
costs = st.sampled_from([0.01, 0.3, 1.0, 20.0])


def mixed_problem(n_columns):
    """Columns that go into lanes and, with two of 24 classes, columns that don't."""
    problem = text_like(n_rows=360, n_classes=24, n_columns=n_columns, zeros=0.3)
    return problem.but(code=np.c_[problem.code, one_vs_one(24)[:, ::60]])


@st.composite
def problems(draw):
    seed = draw(st.integers(0, 10_000))
    n_classes = draw(st.sampled_from([2, 5, 30]))
    zeros = draw(st.sampled_from([0, 0.5, 0.9]))
    problem = text_like(seed, draw(st.integers(30, 120)), 90, n_classes, 3, zeros)
    problem = varied(draw, problem, seed)
    assert problem.data.is_sparse
    return problem


@given(problems(), st.sampled_from(["squared_hinge", "logistic"]), costs, costs, st.booleans())
def test_a_tight_tolerance_leaves_no_gradient(problem, loss, c_positive, c_negative, intercept):
    spec = LearnerSpec("joint", loss, c_positive, c_negative, intercept, tol=1e-9)
    for column in problem.solved(spec):
        at_zero = np.linalg.norm(column.gradient(0 * column.w))
        assert np.linalg.norm(column.gradient()) <= 1e-6 * at_zero + 1e-12


@given(problems(), st.sampled_from(LOSSES), costs, costs, st.booleans())
def test_the_default_tolerance_bounds_the_objective(
    problem, loss, c_positive, c_negative, intercept
):
    for column in problem.solved(LearnerSpec("joint", loss, c_positive, c_negative, intercept)):
        assert column.excess() <= (1.1e-4 if loss == "hinge" else 2e-7)


@every_loss
def test_no_tolerance_is_looser_than_a_thousandth_of_the_objective(loss):
    assert max(c.excess() for c in mixed_problem(3).solved(joint(loss, tol=10))) < 1e-3


def test_the_hinge_reaches_a_tight_tolerance():
    assert max(c.excess() for c in mixed_problem(3).solved(joint("hinge", tol=1e-9))) < 1e-8


@every_loss
@pytest.mark.parametrize("tol", [1e-3, 1e-8])
def test_bits_depend_on_neither_threads_nor_company(loss, tol):
    problem, spec = mixed_problem(53), joint(loss, tol=tol)
    whole = problem.train(spec)
    for n_threads in (2, 5):
        assert (
            stacked(problem.train(spec, n_threads=n_threads)).tobytes() == stacked(whole).tobytes()
        )
    rng = np.random.default_rng(0)
    for width in (1, 9, 20, 41, 48):
        chosen = rng.choice(problem.code.shape[1], width, replace=False)
        part = problem.but(code=problem.code[:, chosen]).train(spec)
        assert stacked(part).tobytes() == stacked(whole)[chosen].tobytes()
        assert list(part.iterations) == list(whole.iterations[chosen])


@every_loss
def test_integer_weights_equal_repeated_rows(loss):
    problem, spec = text_like(), joint(loss, tol=1e-10)
    counts = np.random.default_rng(0).integers(4, size=len(problem.y))
    rows = np.repeat(np.arange(len(counts)), counts)
    weighted = problem.but(weights=counts.astype(float)).train(spec)
    repeated = problem.but(X=problem.X[rows], y=problem.y[rows]).train(spec)
    np.testing.assert_allclose(
        stacked(weighted), stacked(repeated), atol=1e-4 if loss == "hinge" else 1e-7
    )


@smooth_losses
def test_a_warm_start_reaches_the_same_optimum_sooner(loss):
    problem, spec = text_like(n_rows=600), joint(loss, C=8)
    start = problem.train(joint(loss, C=6))
    warm = problem.train(spec, start=start)
    assert warm.iterations.sum() < problem.train(spec).iterations.sum()
    assert max(c.excess() for c in problem.columns(spec, warm)) < 2e-7

    last = _core.ColumnWeights(start.coef[-1:], start.intercept[-1:], [True], [0])
    alone = problem.but(code=problem.code[:, -1:]).train(spec, start=last)
    assert stacked(alone).tobytes() == stacked(warm)[-1:].tobytes()


@every_loss
@pytest.mark.parametrize("size", [0, 1, 1e300])
def test_a_useless_start_does_no_harm(loss, size):
    problem = mixed_problem(2)
    n = problem.code.shape[1]
    coef = size * np.random.default_rng(0).uniform(-1, 1, (n, problem.X.shape[1]))
    start = _core.ColumnWeights(coef, coef[:, 0], np.ones(n), np.ones(n))
    assert max(c.excess() for c in problem.solved(joint(loss), start=start)) < 1.1e-4


@every_loss
def test_unevenly_scaled_features_are_solved(loss):
    problem = text_like(n_rows=150, n_columns=2)
    scales = np.exp(np.random.default_rng(0).normal(0, 2, problem.X.shape[1]))
    problem = problem.but(X=problem.X @ sparse.diags(scales))
    assert max(c.excess() for c in problem.solved(joint(loss, C=3))) < 1e-3


def unscaled(kind):
    problem, rng = text_like(n_rows=400, n_features=300, n_columns=3), np.random.default_rng(0)
    X, y = problem.X.sign(), problem.y
    if kind == "lognormal features":
        return problem.but(X=X @ sparse.diags(rng.lognormal(0, 2, 300)))
    if kind == "lognormal values":
        X.data = rng.lognormal(0, 2, X.nnz)
        return problem.but(X=X)
    means, spreads = {
        "incomes": ([40, 5e4], [10, 2e4]),
        "collinear": ([40.7, -74, 2010, 1.7e9], [0.1, 0.1, 6, 1e7]),
    }[kind]
    numbers = means + spreads * (rng.normal(size=(400, len(means))) + y[:, None] / 3)
    return problem.but(X=sparse.hstack([X, numbers]).tocsr())


every_unscaled_kind = pytest.mark.parametrize(
    "kind", ["lognormal features", "lognormal values", "incomes", "collinear"]
)


@every_unscaled_kind
@pytest.mark.parametrize("weighted", [False, True])
def test_auto_solves_the_hinge_on_unscaled_features_within_its_passes(kind, weighted):
    weights = np.random.default_rng(0).choice([0, 0.2, 1, 3], 400) if weighted else None
    problem = unscaled(kind).but(weights=weights)
    tight = problem.columns(joint("hinge"), problem.train(joint("hinge", tol=1e-7)))
    for column, best in zip(problem.solved(LearnerSpec("auto", "hinge")), tight, strict=True):
        assert column.objective() <= best.objective() * (1 + 1e-4)


@every_unscaled_kind
@every_loss
def test_unscaled_features_end_no_worse_than_with_liblinear(kind, loss):
    problem, spec = unscaled(kind), LearnerSpec("liblinear", loss)
    reference = problem.columns(spec, problem.train(spec))
    for ours, theirs in zip(problem.solved(LearnerSpec("auto", loss)), reference, strict=True):
        assert ours.objective() <= theirs.objective() * (1 + 1e-6)


def with_large_numbers():
    """A problem that is dense, and the same made sparse by empty features."""
    problem = text_like(n_rows=150, n_features=60, n_columns=2)
    numbers = np.random.default_rng(0).normal([30, -25, 800], 1, (150, 3))
    dense = problem.but(X=sparse.hstack([numbers, problem.X]).tocsr())
    padded = dense.but(X=sparse.hstack([dense.X, sparse.csr_matrix((150, 200))]).tocsr())
    assert padded.data.is_sparse
    assert not dense.data.is_sparse
    return dense, padded


@every_loss
def test_rotated_features_reach_the_dense_solvers_optimum(loss):
    dense, padded = with_large_numbers()
    optimal = dense.solved(joint(loss, tol=1e-7))
    for column, best in zip(padded.solved(joint(loss)), optimal, strict=True):
        assert column.objective() == pytest.approx(
            best.objective(), rel=1e-4 if loss == "hinge" else 2e-7
        )


def test_rotated_features_take_a_start():
    _, problem = with_large_numbers()
    start = problem.train(joint("logistic", tol=1e-8))
    assert problem.train(joint("logistic"), start=start).iterations.max() == 1


@every_unscaled_kind
def test_unscaled_bits_depend_on_neither_threads_nor_company(kind):
    problem, spec = unscaled(kind), LearnerSpec("auto", "hinge")
    whole = stacked(problem.train(spec))
    assert stacked(problem.train(spec, n_threads=3)).tobytes() == whole.tobytes()
    last = problem.but(code=problem.code[:, -1:]).train(spec)
    assert stacked(last).tobytes() == whole[-1:].tobytes()


def test_auto_says_where_it_leaves_the_hinge_and_joint_goes_on():
    problem = text_like(n_rows=600, n_features=100, n_classes=3)
    X, y = problem.X * 100, np.random.default_rng(0).permutation(problem.y)
    settings = {"encoder": "ovr", "loss": "hinge", "max_iter": 480}
    with pytest.warns(ConvergenceWarning, match='solver="joint"'):
        assert ECOCClassifier(**settings).fit(X, y).n_iter_ == 80
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        ECOCClassifier(solver="joint", **settings).fit(X, y)
        ECOCClassifier(tol=5e-5, **settings).fit(X, y)


def test_the_intercept_hardly_slows_a_column_of_few_rows():
    problem = text_like(n_rows=1500, n_features=2000, n_classes=24)
    problem = problem.but(code=one_vs_one(24)[:, ::20])
    with_it, without = (problem.train(joint(C=10, fit_intercept=b)) for b in (True, False))
    assert with_it.iterations.sum() <= 1.5 * without.iterations.sum()


def test_the_intercept_costs_a_block_no_passes():
    problem = text_like(n_rows=3000, n_features=2000, n_classes=200)
    with_it, without = (problem.train(joint(C=10, fit_intercept=b)) for b in (True, False))
    assert with_it.iterations.sum() <= without.iterations.sum()


def test_a_feature_that_stands_in_for_the_intercept_hardly_slows_a_block():
    problem = text_like(n_rows=3000, n_features=2000, n_classes=200)
    one_vs_rest = 2 * np.eye(200, 5, dtype=np.int8) - 1
    doubled = problem.but(X=sparse.hstack([problem.X, np.ones((3000, 1))]), code=one_vs_rest)
    with_it, without = (doubled.train(joint(fit_intercept=b)) for b in (True, False))
    assert with_it.iterations.sum() <= 1.25 * without.iterations.sum()


def test_hopeless_coordinate_descent_is_abandoned_early():
    problem = text_like(n_rows=2000, n_columns=4)
    ages = np.random.default_rng(0).normal(40, 10, (2000, 1))
    trained = problem.but(X=sparse.hstack([problem.X, ages])).train(joint("logistic"))
    assert trained.converged.all()
    assert np.median(trained.iterations) < 250


@every_loss
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("scale", "C"),
    [(1e-200, 1), (1e-20, 1), (1e4, 1), (1e25, 1), (1, 1e-300), (1, 1e9), (1, 1e25), (1e25, 1e25)],
)
def test_extreme_scales_give_finite_weights_no_worse_than_zero(loss, intercept, scale, C):
    problem = text_like(n_rows=40, n_columns=2)
    # Each row twice, the copy in another class: singular, and inseparable.
    twice = problem.but(X=sparse.vstack([problem.X] * 2), y=np.r_[problem.y, np.roll(problem.y, 1)])
    spec = joint(loss, C, fit_intercept=intercept, max_iter=60)
    for case in (problem, twice):
        scaled = case.but(X=case.X * scale)
        for column in scaled.columns(spec, scaled.train(spec)):
            assert column.objective() <= column.objective(0 * column.w) * (1 + 1e-3)


@every_loss
@pytest.mark.parametrize(("scale", "C"), [(1e-30, 1), (1, 1e-30), (1e-200, 1)])
def test_tiny_problems_keep_their_direction(loss, scale, C):
    problem = text_like()
    trained = problem.but(X=problem.X * scale).train(joint(loss, C, fit_intercept=False))
    slope_at_zero = {"squared_hinge": 2, "hinge": 1, "logistic": 0.5}[loss]
    expected = slope_at_zero * (problem.X.T @ problem.code[problem.y]).T
    np.testing.assert_allclose(trained.coef / (scale * C), expected, atol=1e-6)


@every_loss
def test_empty_rows_features_and_columns(loss):
    problem = text_like(n_classes=3)
    keep = sparse.diags((np.arange(200) % 3 > 0).astype(float))
    X = sparse.hstack([sparse.csr_matrix((200, 50)), keep @ problem.X])
    code = np.array([[0, 1, 1], [0, 1, -1], [0, 0, 1]], np.int8)
    problem = problem.but(X=X, code=code)
    for intercept in (True, False):
        columns = problem.solved(joint(loss, fit_intercept=intercept))
        assert not columns[0].w.any()
        assert max(c.excess() for c in columns) < 1.1e-4
    assert not stacked(problem.but(weights=np.zeros(200)).train(joint(loss))).any()
    blank = problem.but(X=sparse.csr_matrix(X.shape)).solved(joint(loss))
    assert max(c.excess() for c in blank) < 1.1e-4


@every_loss
@pytest.mark.parametrize("max_iter", [1, 2, 3])
def test_the_iteration_limit_is_kept_and_reported(loss, max_iter):
    trained = mixed_problem(3).train(joint(loss, C=100, tol=1e-8, max_iter=max_iter))
    assert not trained.converged.any()
    assert trained.iterations.max() == max_iter


@pytest.mark.parametrize("solver", ["joint", "liblinear"])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_progress_rises_to_the_end_on_the_calling_thread(solver, n_threads):
    problem, seen = mixed_problem(60), []

    def record(done, total):
        seen.append((done, total, threading.current_thread()))

    problem.train(LearnerSpec(solver), n_threads=n_threads, progress=record)
    done, totals, threads = zip(*seen, strict=True)
    assert list(done) == sorted(set(done))
    assert set(totals) == {done[-1]} == {problem.code.shape[1]}
    assert set(threads) == {threading.main_thread()}


@pytest.mark.parametrize("scale", [1, 1e6], ids=["in lanes", "alone"])
def test_ctrl_c_stops_a_column_in_mid_course(scale):
    problem = text_like(n_rows=200_000, n_features=5000, n_columns=1)
    problem = problem.but(X=problem.X * scale)
    data, learner = problem.data, joint("hinge", C=1e3, tol=1e-12, max_iter=10**6).local()
    finished = []
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        learner.train(data, problem.code, progress=lambda *counts: finished.append(counts))
    timer.join()
    assert not finished


def test_the_seed_only_changes_the_way_to_the_optimum():
    problem, spec = text_like(), joint()
    first, second = (stacked(problem.train(replace(spec, seed=seed))) for seed in (0, 1))
    assert not np.array_equal(first, second)
    np.testing.assert_allclose(first, second, atol=5e-3)


def test_the_portable_kernels_reach_the_optimum():
    script = """
from column_problems import *
import ecoc
assert ecoc.instruction_set() == "portable"
for loss in ("squared_hinge", "hinge", "logistic"):
    columns = text_like(n_columns=11, zeros=0.3).solved(LearnerSpec("joint", loss))
    print(max(column.excess() for column in columns[::5]))
"""
    environment = {**os.environ, "ECOC_SIMD": "portable", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert np.all(np.array(printed.split(), float) < [2e-7, 1.1e-4, 2e-7])
