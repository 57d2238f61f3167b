import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from column_problems import Problem, stacked, text_like
from ecoc import _core
from ecoc._training.learners import LearnerSpec

LOSS_OF_SOLVER = {
    0: "logistic",
    1: "squared_hinge",
    2: "squared_hinge",
    3: "hinge",
    5: "squared_hinge",
    6: "logistic",
    7: "logistic",
}
every_solver = pytest.mark.parametrize("solver", LOSS_OF_SOLVER)
SETTINGS = _core.LearnerSettings(1, 1, True, 0.1, 1000, 0)


def liblinear(solver, **settings):
    return LearnerSpec("liblinear", LOSS_OF_SOLVER[solver], liblinear_solver=solver, **settings)


@pytest.mark.parametrize("solver", [0, 1, 2, 3, 7])
@pytest.mark.parametrize("intercept", [True, False])
def test_l2_solvers_reach_the_optimum(solver, intercept):
    problem = text_like(n_classes=3)
    # The last three columns have rows on one side only, or none.
    code = np.array([[1, -1, 1, -1, 0], [-1, 0, 1, 0, 0], [1, 1, 0, -1, 0]], np.int8)
    spec = liblinear(solver, c_positive=0.6, c_negative=0.2, fit_intercept=intercept, tol=1e-5)
    problem = problem.but(code=code)
    assert max(c.excess() for c in problem.columns(spec, problem.train(spec))) < 1e-4


@pytest.mark.parametrize("solver", [5, 6])
def test_l1_solvers_meet_their_optimality_conditions(solver):
    for column in text_like().solved(liblinear(solver, c_positive=2, c_negative=1, tol=1e-5)):
        loss_gradient, is_zero = column.gradient() - column.w, column.w == 0
        assert 0 < is_zero.sum() < len(is_zero)
        assert np.abs(loss_gradient[is_zero]).max() <= 1.01
        np.testing.assert_allclose(loss_gradient[~is_zero], -np.sign(column.w[~is_zero]), atol=0.01)


@every_solver
def test_bits_depend_on_neither_threads_nor_company(solver):
    problem, spec = text_like(n_columns=8, zeros=0.3), liblinear(solver, tol=0.1, seed=3)
    whole = stacked(problem.train(spec))
    assert stacked(problem.train(spec, n_threads=4)).tobytes() == whole.tobytes()
    part = problem.but(code=problem.code[:, [6, 1]]).train(spec)
    assert stacked(part).tobytes() == whole[[6, 1]].tobytes()
    with ThreadPoolExecutor(4) as pool:
        for trained in pool.map(problem.train, [spec] * 4):
            assert stacked(trained).tobytes() == whole.tobytes()


def test_the_seed_reaches_the_solvers_that_shuffle():
    first, second = (text_like().train(liblinear(1, tol=0.1, seed=seed)) for seed in (0, 1))
    assert not np.array_equal(first.coef, second.coef)


def test_non_convergence_is_reported_and_nothing_is_printed(optdigits, capfd):
    X, y = optdigits[0][:200], optdigits[1][:200]
    problem = Problem(X, y, np.c_[np.where(np.arange(10) % 2, 1, -1), np.zeros(10)].astype(np.int8))
    stuck = problem.train(liblinear(3, tol=1e-6))
    assert list(stuck.converged) == [False, True]
    assert stuck.iterations[0] == 300
    # This dual solver runs out too, but hands over to the primal one.
    assert problem.train(liblinear(1, tol=1e-3)).converged.all()
    assert capfd.readouterr() == ("", "")


def test_primal_solvers_take_a_warm_start():
    problem, spec = text_like(), liblinear(2)
    cold = problem.train(spec)
    assert cold.iterations.min() > 0
    assert problem.train(spec, start=cold).iterations.max() == 0


def test_time_inside_train_is_counted():
    before = _core.seconds_inside_liblinear()
    text_like().train(LearnerSpec("joint"))
    assert _core.seconds_inside_liblinear() == before
    text_like().train(liblinear(2))
    assert _core.seconds_inside_liblinear() > before


def test_row_weights_are_refused_with_the_way_out():
    with pytest.raises(ValueError, match=r"can't weigh rows.*joint"):
        text_like().but(weights=np.arange(200.0)).train(liblinear(2))


@every_solver
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("value", [1e-200, 1e29])
def test_one_extreme_row_among_zeros_returns(solver, intercept, value):
    X = np.zeros((30, 2))
    X[0] = value
    problem = Problem(X, np.arange(30) % 2, np.array([[1], [-1]], np.int8))
    assert np.isfinite(stacked(problem.train(liblinear(solver, fit_intercept=intercept)))).all()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_in_mid_training_can_train():
    problem, spec = text_like(n_rows=1000, n_columns=4), liblinear(3)
    expected = stacked(problem.train(spec))
    stop = threading.Event()

    def keep_training():
        while not stop.is_set():
            problem.train(spec)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(keep_training)
        try:
            for _ in range(3):
                time.sleep(0.02)
                if (child := os.fork()) == 0:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(60)
                    os._exit(0 if np.array_equal(stacked(problem.train(spec)), expected) else 1)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            stop.set()
        running.result()


def test_a_missing_library_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"can't load LIBLINEAR from .*absent"):
        _core.Learner.liblinear(str(tmp_path / "absent"), 2, SETTINGS)


# Solves the loader's two-row probe, reading the parameters as each release does.
STAND_IN = """
struct parameter { int solver; double eps, C; THREADS int nr_weight; int *label; double *weight,
                   p, nu, *init_sol; int regularize_bias; char w_recalc; };
static double w;
void *train(void *problem, struct parameter *p) { w = p->nr_weight ? 4.0 : 0.0; return &w; }
const char *check_parameter(void *problem, struct parameter *p) { return RECALC ? "no" : 0; }
double get_decfun_coef(double *model, int feature, int label) { return *model; }
double get_decfun_bias(void *model, int label) { return 0; }
void free_and_destroy_model(void **model) {}
void set_print_string_function(void *print) {}
"""


def stand_in(folder, source=STAND_IN, threads="", recalc="p->w_recalc"):
    path = folder / "library.so"
    source = source.replace("THREADS", threads).replace("RECALC", recalc)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return str(path)


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("cc"), reason="needs cc")
class TestOtherLibraries:
    def test_the_stand_in_passes_with_the_official_layout(self, tmp_path):
        assert isinstance(_core.Learner.liblinear(stand_in(tmp_path), 2, SETTINGS), _core.Learner)

    @pytest.mark.parametrize(
        ("changes", "reason"),
        [
            ({"threads": "int nr_thread;"}, "multicore"),
            ({"recalc": "0"}, "lays its parameters out differently"),
            ({"source": STAND_IN + "int liblinear_version = 230;"}, "version is 230"),
            ({"source": "int unrelated;"}, "no function train"),
        ],
    )
    def test_others_are_refused(self, tmp_path, changes, reason):
        with pytest.raises(ValueError, match=reason):
            _core.Learner.liblinear(stand_in(tmp_path, **changes), 2, SETTINGS)
