import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from sklearn.datasets import load_breast_cancer, load_wine

import ecoc
from column_problems import Problem, joint, one_vs_one, stacked, varied
from ecoc import _core
from ecoc._training.learners import LOSSES, LearnerSpec

every_loss = pytest.mark.parametrize("loss", LOSSES)
costs = st.sampled_from([0.01, 0.3, 1.0, 20.0])


def blobs(n_rows=300, n_features=20, n_classes=4, spread=0.5, scale=1.0, n_columns=3, seed=0):
    """Gaussian classes, with random columns and one of two classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    centres = spread * rng.normal(size=(n_classes, n_features))
    X = scale * (centres[y] + rng.normal(size=(n_rows, n_features)))
    code = rng.choice([-1, 1], (n_classes, n_columns))
    code[:2] = [[1], [-1]]
    code[2:, -1] = 0
    return Problem(X, y, code.astype(np.int8))


# Each of these takes another way through the solver.
SHAPES = {
    "tiny": blobs(30, 5),
    "class matrices": blobs(600, 21),
    "one shared matrix": blobs(400, 18, n_classes=100),
    "separable": blobs(400, 30, spread=2, scale=10),
    "fewer rows than features": blobs(60, 110),
    "coordinate descent": blobs(700, 131, spread=0.2, scale=0.1),
    "descent, then Newton": blobs(420, 150, spread=0.1),
    "wide and separable": blobs(600, 130, spread=1),
    "rows that rest and return": blobs(2500, 100, spread=0.35),
    "far from the origin": (near := blobs(500, 140, spread=0.3, scale=0.3)).but(X=near.X + 1),
    "conjugate gradients": blobs(500, 450, spread=0.1, scale=0.1, n_columns=2),
    "too wide to factor": blobs(24, 5000, spread=0.1),
}
every_shape = pytest.mark.parametrize("problem", SHAPES.values(), ids=SHAPES)


def gap(column) -> float:
    """The share of the objective above a dual value, which is at most the optimum."""
    rows, limits, w = column.signed_rows, column.costs, column.w
    if not len(rows):
        return column.objective()
    if column.loss != "hinge":
        return column.gradient() @ column.gradient() / 2 / column.objective()
    shortfalls, bounds = 1 - rows @ w, []
    for width in (1e-7, 1e-5, 1e-3):
        # Rows at the corner get the dual values that best explain the weights.
        free = abs(shortfalls) < width
        duals = limits * (shortfalls >= width)
        if free.any():
            rest = w - duals @ rows
            duals[free] = optimize.lsq_linear(rows[free].T, rest, (0, limits[free]), "bvls").x
        bounds.append(duals.sum() - np.sum((duals @ rows) ** 2) / 2)
    return 1 - max(bounds) / column.objective()


def largest_gap(problem, spec, **options) -> float:
    return max(gap(column) for column in problem.solved(spec, **options))


@st.composite
def problems(draw):
    seed = draw(st.integers(0, 10_000))
    problem = blobs(
        n_rows=draw(st.integers(8, 400)),
        n_features=draw(st.integers(1, 70)),
        n_classes=draw(st.sampled_from([2, 5, 30])),
        spread=draw(st.sampled_from([0, 0.5, 3])),
        scale=draw(st.sampled_from([0.01, 1, 30])),
        seed=seed,
    )
    return varied(draw, problem, seed)


@given(problems(), st.sampled_from(["squared_hinge", "logistic"]), costs, costs, st.booleans())
def test_a_tight_tolerance_leaves_no_gradient(problem, loss, c_positive, c_negative, intercept):
    spec = LearnerSpec("joint", loss, c_positive, c_negative, intercept, tol=1e-9)
    for column in problem.solved(spec):
        at_zero = np.linalg.norm(column.gradient(0 * column.w))
        assert np.linalg.norm(column.gradient()) <= 1e-9 * at_zero


@every_loss
@given(problems(), costs, costs, st.booleans())
def test_the_tolerance_bounds_the_objective(loss, problem, c_positive, c_negative, intercept):
    spec = LearnerSpec("joint", loss, c_positive, c_negative, intercept, tol=1e-6)
    assert largest_gap(problem, spec) <= 2e-6


@every_loss
@every_shape
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_method_reaches_the_optimum(loss, problem, dtype):
    assert largest_gap(problem.but(X=problem.X.astype(dtype)), joint(loss, tol=1e-7)) <= 2e-7


@every_loss
@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
@pytest.mark.parametrize("tol", [1e-4, 10])
def test_unscaled_data_ends_within_a_thousandth(loss, load, tol):
    X, y = load(return_X_y=True)
    problem = Problem(X, y, 2 * np.eye(y.max() + 1, dtype=np.int8) - 1)
    best = problem.solved(joint(loss, tol=1e-8))
    for column, optimal in zip(problem.solved(joint(loss, tol=tol)), best, strict=True):
        assert gap(optimal) < 1e-6
        assert column.objective() <= optimal.objective() * (1 + min(tol, 1e-3))


@every_loss
def test_the_objective_is_at_most_liblinears(loss, optdigits):
    problem = Problem(optdigits.X_train, optdigits.y_train, one_vs_one(10)[:, ::6])
    spec = joint(loss, tol=1e-5)
    theirs = problem.columns(spec, problem.train(LearnerSpec("liblinear", loss, tol=1e-5)))
    for column, reference in zip(problem.solved(spec), theirs, strict=True):
        assert column.objective() <= reference.objective() * (1 + 1e-5)


@every_loss
@every_shape
def test_bits_depend_on_neither_threads_nor_company(loss, problem):
    whole = problem.train(joint(loss))
    assert stacked(problem.train(joint(loss), n_threads=3)).tobytes() == stacked(whole).tobytes()
    for chosen in ([-1], [1, 0]):
        part = problem.but(code=problem.code[:, chosen]).train(joint(loss))
        assert stacked(part).tobytes() == stacked(whole)[chosen].tobytes()
        assert list(part.iterations) == list(whole.iterations[chosen])


def test_data_too_large_to_be_copied_in_class_order():
    problem = blobs(40_000, 27, n_classes=5, n_columns=2)
    weights = np.random.default_rng(0).choice([0, 0.5, 2], len(problem.y))
    assert largest_gap(problem.but(weights=weights), joint()) <= 1e-4


@every_loss
@given(st.integers(0, 10_000), st.sampled_from([2, 30]))
def test_integer_weights_equal_repeated_rows(loss, seed, n_features):
    problem = blobs(15, n_features, n_classes=3, seed=seed)
    counts = np.random.default_rng(seed).integers(5, size=len(problem.y))
    rows = np.repeat(np.arange(len(counts)), counts)
    weighted = problem.but(weights=counts.astype(float)).train(joint(loss))
    repeated = problem.but(X=problem.X[rows], y=problem.y[rows]).train(joint(loss))
    np.testing.assert_allclose(stacked(weighted), stacked(repeated), rtol=1e-8, atol=1e-9)


@every_loss
@every_shape
def test_a_warm_start_reaches_the_same_optimum(loss, problem):
    start = problem.train(joint(loss, C=0.5))
    assert largest_gap(problem, joint(loss, tol=1e-7), start=start) <= 2e-7


@every_loss
def test_a_warm_start_saves_steps(loss):
    problem = SHAPES["separable"]
    warm = problem.train(joint(loss), start=problem.train(joint(loss, C=0.7)))
    assert warm.iterations.sum() < 0.7 * problem.train(joint(loss)).iterations.sum()


@every_loss
@pytest.mark.parametrize("shape", ["class matrices", "coordinate descent"])
@pytest.mark.parametrize("size", [0, 1, 1e150, 1e300])
def test_a_useless_start_does_no_harm(loss, shape, size):
    problem = SHAPES[shape]
    coef = size * np.random.default_rng(0).uniform(-1, 1, (3, problem.X.shape[1]))
    start = _core.ColumnWeights(coef, coef[:, 0], np.ones(3), np.ones(3))
    assert largest_gap(problem, joint(loss, tol=1e-7), start=start) <= 2e-7


@every_loss
@pytest.mark.parametrize("shape", [(40, 3), (40, 60), (90, 140)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("scale", "C"), [(1e-200, 1), (1e6, 1), (1e28, 1), (1, 1e-300), (1, 1e25), (1e28, 1e29)]
)
def test_extreme_scales_end_with_weights_no_worse_than_zero(loss, shape, intercept, scale, C):
    problem = blobs(*shape, scale=scale, n_columns=2)
    # Each row twice, the copy in another class, and each feature twice: singular and inseparable.
    twice = problem.but(X=np.tile(problem.X, (2, 2)), y=np.r_[problem.y, np.roll(problem.y, 1)])
    spec = joint(loss, C, fit_intercept=intercept, max_iter=10**9)
    for case in (problem, twice):
        trained = case.train(spec)
        assert trained.iterations.max() < 5000
        for column in case.columns(spec, trained):
            assert column.objective() <= column.objective(0 * column.w) * (1 + 1e-9)


@every_loss
@pytest.mark.parametrize("scale", [1e3, 1e12, 1e28])
def test_separable_rows_are_separated_at_any_scale(loss, scale):
    for column in blobs(200, 30, spread=3, scale=scale).solved(joint(loss)):
        assert (column.signed_rows @ column.w).min() > 0.999


@every_loss
@pytest.mark.parametrize(("scale", "C"), [(1e-30, 1), (1, 1e-30), (1e-200, 1)])
def test_tiny_values_keep_their_direction(loss, scale, C):
    problem = blobs()
    trained = problem.but(X=problem.X * scale).train(joint(loss, C, fit_intercept=False))
    slope_at_zero = {"squared_hinge": 2, "hinge": 1, "logistic": 0.5}[loss]
    expected = slope_at_zero * problem.code[problem.y].T @ problem.X
    np.testing.assert_allclose(trained.coef / (scale * C), expected, atol=1e-6)


@every_loss
def test_empty_and_one_sided_columns(loss):
    problem = blobs(n_classes=3).but(code=np.array([[0, 1, 1], [0, 1, -1], [0, 0, 1]], np.int8))
    for intercept in (True, False):
        assert not problem.solved(joint(loss, fit_intercept=intercept))[0].w.any()
        for X in (problem.X, 0 * problem.X):
            spec = joint(loss, fit_intercept=intercept, tol=1e-7)
            assert largest_gap(problem.but(X=X), spec) <= 2e-7
    assert not stacked(problem.but(weights=np.zeros(300)).train(joint(loss))).any()


@every_loss
@pytest.mark.parametrize("shape", ["class matrices", "coordinate descent"])
def test_costs_that_underflow_count_for_nothing(loss, shape):
    problem, spec = SHAPES[shape], joint(loss, C=0.01, tol=1e-9)
    kept = np.arange(len(problem.y)) % 3 > 0
    faint = problem.but(weights=np.where(kept, 1, 5e-324)).train(spec)
    without = problem.but(weights=kept.astype(float)).train(spec)
    np.testing.assert_allclose(stacked(faint), stacked(without), atol=1e-5)


@every_loss
def test_thousands_of_classes(loss):
    assert largest_gap(blobs(6000, 8, n_classes=3000), joint(loss, tol=1e-7)) <= 2e-7


@every_loss
@pytest.mark.parametrize("shape", ["separable", "descent, then Newton"])
@pytest.mark.parametrize("max_iter", [1, 2])
def test_the_iteration_limit_is_kept_and_reported(loss, shape, max_iter):
    trained = SHAPES[shape].train(joint(loss, C=100, tol=1e-8, max_iter=max_iter))
    assert not trained.converged.any()
    assert set(trained.iterations) == {max_iter}


@pytest.mark.parametrize("max_iter", range(1, 30, 3))
def test_a_column_cut_short_is_judged_on_all_its_rows(max_iter):
    problem, spec = SHAPES["rows that rest and return"], joint(max_iter=max_iter)
    trained = problem.train(spec)
    for column, converged in zip(problem.columns(spec, trained), trained.converged, strict=True):
        assert column.objective() < column.objective(0 * column.w)
        assert not converged or gap(column) <= 1e-7


@pytest.mark.parametrize("n_threads", [1, 3])
def test_progress_rises_to_the_end_on_the_calling_thread(n_threads):
    seen = []

    def record(done, total):
        seen.append((done, total, threading.current_thread()))

    blobs(n_columns=40).train(joint(), n_threads=n_threads, progress=record)
    done, totals, threads = zip(*seen, strict=True)
    assert list(done) == sorted(set(done))
    assert set(totals) == {done[-1]} == {40}
    assert set(threads) == {threading.main_thread()}


def test_ctrl_c_stops_a_column_in_mid_course():
    problem, finished = blobs(9000, 1500, spread=0.02, n_columns=2), []
    data, learner = problem.data, joint("hinge", C=100).native()
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        learner.train(data, problem.code, progress=lambda done, total: finished.append(done))
    assert not finished


@pytest.mark.parametrize("narrower", ["portable", "avx2"])
def test_narrower_kernels_reach_the_optimum_too(narrower):
    active = ecoc.instruction_set()
    if active == narrower or (narrower == "avx2" and not active.startswith("avx512")):
        pytest.skip("they are the kernels in use, or not this processor's")
    environment = {**os.environ, "ECOC_SIMD": narrower, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    result = subprocess.run(
        [*command, "-k", "every_method"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
