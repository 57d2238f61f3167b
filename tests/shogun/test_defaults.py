"""What a script gets if it sets no width and no limit, on features that nobody scaled."""

import dataclasses
import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import ecoc
from ecoc import shogun as sg

pytestmark = pytest.mark.filterwarnings("error")


def kernel_machine(kernel, X, y):
    strategy, labels = sg.MulticlassOneVsRestStrategy(), sg.create_labels(y)
    machine = sg.KernelMulticlassMachine(strategy, kernel, sg.LibSVM(), labels)
    machine.train(sg.create_features(X.T))
    return machine


def width_of(rows):
    return sg.create_kernel("GaussianKernel", lhs=sg.create_features(rows.T)).get_width()


def test_the_factorys_kernel_takes_its_width_from_each_training_set(optdigits):
    X, y, X_test, y_test = (part[:400] for part in optdigits)
    kernel = pickle.loads(pickle.dumps(sg.create_kernel("GaussianKernel")))
    expected = 2 * np.median(((X[:, None] - X) ** 2).sum(axis=2)[np.triu_indices(400, 1)])
    predictor = kernel_machine(kernel, X, y).to_predictor("float64")
    assert kernel.get_width() == expected
    assert np.mean(predictor.predict(X_test) == y_test) > 0.85
    given = kernel_machine(sg.GaussianKernel(expected), X, y).to_predictor("float64")
    assert_array_equal(predictor.decision_function(X_test), given.decision_function(X_test))

    smaller = kernel_machine(kernel, X / 4, y).to_predictor("float64")
    assert kernel.get_width() == expected / 16
    assert_allclose(smaller.decision_function(X_test / 4), given.decision_function(X_test))


def test_a_given_width_and_the_constructors_stay(digits):
    later = sg.create_kernel("GaussianKernel")
    later.set_width(1)
    for kernel in (sg.GaussianKernel(), sg.create_kernel("GaussianKernel", width=1), later):
        kernel.init(digits.features, digits.features)
        assert pickle.loads(pickle.dumps(kernel)).get_width() == 1


@pytest.mark.parametrize("layout", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("values", "width"), [([0, 1, 3], 8), ([0.1] * 9 + [2.1], 8), ([0] * 4, 1), ([5], 1)]
)
def test_equal_rows_dont_make_the_width_zero(layout, values, width):
    assert width_of(layout(np.c_[values, np.zeros(len(values))])) == pytest.approx(width)


def test_the_width_of_very_many_rows_comes_from_all_over_them():
    rows = np.linspace(0, 1, 10**6)[:, None]
    assert width_of(rows) == pytest.approx(2 * (1 - 0.5**0.5) ** 2, rel=0.05)


def weights(learner, X, y):
    machine = sg.LinearMulticlassMachine(
        sg.MulticlassOneVsRestStrategy(), sg.RealFeatures(X.T), learner, sg.MulticlassLabels(y)
    )
    machine.train()
    return np.array([sub.get_w() for sub in machine.get("machines")])


def limited(learner, max_iterations):
    learner.set_max_iterations(max_iterations)
    return learner


def test_columns_that_liblinear_gives_up_on_reach_the_optimum(letter):
    X, y = letter.X_train[:600], np.unique(letter.y_train[:600], return_inverse=True)[1]
    library = ecoc.ECOCClassifier("ovr", loss="hinge", solver="liblinear", fit_intercept=False)
    with pytest.warns(ConvergenceWarning, match="26 of 26"):
        library.set_params(tol=1e-5).fit(X, y)
    assert_array_equal(weights(sg.LibLinear(), X, y), weights(sg.JointLinear(), X, y))


def test_columns_that_liblinear_solves_keep_its_weights(letter):
    X, y = letter.X_train[:300], np.unique(letter.y_train[:300], return_inverse=True)[1]
    data = ecoc._core.TrainingSet(ecoc._core.Rows.dense(X / 30), y, 26)
    code = 2 * np.eye(26, dtype=np.int8) - 1
    spec = sg.LibLinear()._spec(0)
    library = dataclasses.replace(spec, finish=False).local().train(data, code)
    finished, joint = (one.local().train(data, code) for one in (spec, sg.JointLinear()._spec(0)))
    assert 0 < library.converged.sum() < 26
    assert finished.converged.all()
    expected = np.where(library.converged[:, None], library.coef, joint.coef)
    assert_array_equal(finished.coef, expected)


@pytest.mark.parametrize("solver", [sg.L2R_L1LOSS_SVC_DUAL, sg.L2R_L2LOSS_SVC, sg.L2R_LR_DUAL])
def test_max_iterations_limits_the_solver(digits, solver):
    full = weights(limited(sg.LibLinear(solver), 5000), digits.X, digits.y)
    with pytest.warns(ConvergenceWarning, match="within 1 iterations"):
        stopped = weights(limited(sg.LibLinear(solver), 1), digits.X, digits.y)
    assert np.abs(stopped - full).max() > 0.1


def test_an_l1_solver_says_that_it_has_no_iteration_limit(digits):
    with pytest.warns(UserWarning, match="no effect on L1R_LR") as caught:
        weights(limited(sg.LibLinear(sg.L1R_LR), 50), digits.X, digits.y)
    assert caught[0].filename == __file__
