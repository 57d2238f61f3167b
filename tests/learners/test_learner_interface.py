import pickle

import numpy as np
import pytest

from column_problems import stacked, text_like
from ecoc import _core
from ecoc._training.learners import LearnerSpec

both_solvers = pytest.mark.parametrize("solver", ["joint", "liblinear"])


@pytest.mark.parametrize(
    ("settings", "error", "reason"),
    [
        ({"solver": "sgd"}, ValueError, "auto, joint, liblinear"),
        ({"loss": ["hinge"]}, ValueError, "loss must be one of"),
        ({"c_positive": 0}, ValueError, "C must be positive"),
        ({"c_negative": np.inf}, ValueError, "C must be positive"),
        ({"c_negative": "1"}, TypeError, "C must be a number"),
        ({"tol": np.nan}, ValueError, "tolerance"),
        ({"max_iter": -1}, ValueError, "at least 1"),
        ({"max_iter": 2.5}, TypeError, "integer"),
        ({"fit_intercept": "no"}, TypeError, "True or False"),
        ({"liblinear_solver": 8}, ValueError, "are 0 to 7"),
        ({"solver": "joint", "liblinear_solver": 1}, ValueError, "takes a loss"),
    ],
)
def test_bad_settings_name_their_cause(settings, error, reason):
    with pytest.raises(error, match=reason):
        LearnerSpec(**settings).native()


@both_solvers
def test_bad_problems_name_their_cause(solver):
    problem, spec = text_like(), LearnerSpec(solver)
    with pytest.raises(ValueError, match="scale"):
        problem.but(X=problem.X * 1e80).train(spec)
    with pytest.raises(ValueError, match="scale"):
        problem.train(LearnerSpec(solver, c_positive=1e200))
    with pytest.raises(ValueError, match="entries must be"):
        problem.but(code=2 * problem.code).train(spec)
    with pytest.raises(ValueError, match="has 5 rows, but the data has 6 classes"):
        spec.native().train(problem.data, problem.code[:5])
    with pytest.raises(ValueError, match="another shape"):
        problem.train(spec, start=problem.but(code=problem.code[:, :2]).train(spec))
    start = problem.train(spec)
    start.coef[0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        problem.train(spec, start=start)


@both_solvers
def test_dense_and_sparse_input_train_the_same_bits(solver):
    problem, spec = text_like(), pickle.loads(pickle.dumps(LearnerSpec(solver)))
    from_dense = problem.but(X=problem.X.toarray()).train(spec)
    assert stacked(from_dense).tobytes() == stacked(problem.train(spec)).tobytes()


def test_auto_takes_row_weights():
    problem = text_like().but(weights=np.linspace(0, 2, 200))
    assert max(column.excess() for column in problem.solved(LearnerSpec("auto"))) < 2e-7


def test_a_callable_can_be_a_learner():
    problem, inner, seen = text_like(), LearnerSpec().local(), []
    learner = _core.Learner.from_callable(
        lambda data, columns, start, progress: inner.train(data, columns, start, 1, progress)
    )
    trained = learner.train(
        problem.data, problem.code, progress=lambda *counts: seen.append(counts)
    )
    assert stacked(trained).tobytes() == stacked(problem.train(LearnerSpec())).tobytes()
    assert seen[-1] == (5, 5)


def test_a_callable_must_return_fitting_weights():
    problem = text_like()
    wrong = problem.but(code=problem.code[:, :1]).train(LearnerSpec())
    with pytest.raises(ValueError, match="columns x features"):
        _core.Learner.from_callable(lambda *_: wrong).train(problem.data, problem.code)
    with pytest.raises(TypeError, match="must return"):
        _core.Learner.from_callable(lambda *_: None).train(problem.data, problem.code)
