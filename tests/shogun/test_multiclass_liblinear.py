"""Crammer and Singer's machine, and LibLinear and LibSVM on their own."""

import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, LinearSVC

import ecoc
from ecoc import _core
from ecoc import shogun as sg
from ecoc._training.learners import CRAMMER_SINGER, LearnerSpec


def trained(X, y, **settings):
    machine = sg.create_machine("MulticlassLibLinear", labels=sg.create_labels(y), **settings)
    assert machine.train(sg.create_features(X.T))
    return machine


def weights(machine):
    return np.array([[*sub.get_w(), sub.get_bias()] for sub in machine.get("machines")])


def objective(W, X, y, C):
    scores, rows = X @ W[:, :-1].T + W[:, -1], np.arange(len(y))
    violations = scores - scores[rows, y, None] + (np.arange(len(W)) != y[:, None])
    return (W**2).sum() / 2 + C * violations.max(axis=1).sum()


def noise(n_rows=150):
    """Far from zero and without signal, which takes the solver very many passes."""
    rng = np.random.default_rng(0)
    return rng.normal(30, 1, (n_rows, 5)), rng.integers(4, size=n_rows)


@pytest.mark.parametrize("use_bias", [False, True])
def test_it_reaches_the_optimum_of_the_joint_objective(digits, use_bias):
    # Reversed, the classes don't first appear in sorted order.
    X, y = digits.X[::-1], digits.y[::-1]
    ours = weights(trained(X, y, C=0.05, epsilon=1e-6, use_bias=use_bias))
    peer = LinearSVC(C=0.05, multi_class="crammer_singer", fit_intercept=use_bias, tol=1e-6)
    peer.set_params(max_iter=10**5, random_state=0)
    theirs = np.c_[peer.fit(X, y).coef_, peer.intercept_ + np.zeros(10)]
    assert_allclose(ours, theirs, atol=1e-4)
    assert ours[:, -1].any() == use_bias
    nudges = np.random.default_rng(0).normal(0, 1e-3, (20, *ours.shape))
    nudges[..., -1] *= use_bias
    assert min(objective(ours + n, X, y, 0.05) for n in nudges) > objective(ours, X, y, 0.05)


@pytest.mark.filterwarnings("error")
def test_it_becomes_a_predictor_of_the_largest_margin(digits, tmp_path):
    machine = sg.MulticlassLibLinear(1.0, digits.features, digits.labels)
    settings = machine.get_epsilon(), machine.get_max_iter(), machine.get_use_bias()
    assert settings == (0.01, 10_000, False)
    machine.train()
    expected = (digits.X_test @ weights(machine)[:, :-1].T).argmax(axis=1)
    assert_array_equal(machine.apply(digits.test_features).get_labels(), expected)
    machine.to_predictor().save(tmp_path / "model.ecoc")
    assert_array_equal(ecoc.load(tmp_path / "model.ecoc").predict(digits.X_test), expected)


def test_two_classes_have_opposite_confidences(digits):
    machine = trained(digits.X, np.where(digits.y < 5, 7, 3), epsilon=1e-4)
    peer = LinearSVC(
        multi_class="crammer_singer", fit_intercept=False, max_iter=10**5, random_state=0
    )
    lead = peer.fit(digits.X, digits.y < 5).decision_function(digits.X[:1])[0]
    assert_allclose(machine.apply().get_multiclass_confidences(0), [-lead / 2, lead / 2], atol=1e-2)


def test_empty_rows_and_unused_features_change_nothing(digits):
    X = np.vstack([digits.X, np.zeros(64)])
    y = np.r_[digits.y, 3]
    wide = scipy.sparse.hstack([scipy.sparse.csr_array((401, 70_000)), X], "csr")
    assert_array_equal(weights(trained(wide, y))[:, 70_000:], weights(trained(X, y)))


def test_a_limit_stops_it_with_the_weights_of_that_pass(digits):
    X, y = digits.X, digits.y
    reached = []
    for limit in (5, 10, 30):
        with pytest.warns(ConvergenceWarning, match=f"within {limit} iterations"):
            reached.append(weights(trained(X, y, max_iter=limit, epsilon=1e-9)))
    assert_array_equal(reached[0], reached[1])
    optimum = weights(trained(X, y, epsilon=1e-6))
    errors = [np.linalg.norm(W - optimum) / np.linalg.norm(optimum) for W in reached[1:]]
    assert 0 < errors[1] < errors[0] < 0.5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_seed_gives_the_same_bits_beside_other_threads():
    def run(seed):
        return weights(trained(*noise(), max_iter=300, seed=seed)).tobytes()

    expected = [run(0), run(1)]
    assert expected[0] != expected[1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [0, 1] * 4)) == expected * 4


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_a_signal_stops_it_and_the_old_model_stays():
    def interrupt(*_):
        raise KeyboardInterrupt

    machine = trained(np.eye(3), [0, 1, 2], max_iter=100_000)
    X, y = noise(20_000)  # minutes of work
    machine.set_labels(sg.MulticlassLabels(y))
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            machine.train(sg.RealFeatures(X.T))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert machine.apply().get_labels().tolist() == [0, 1, 2]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore")
def test_another_thread_can_fork_while_it_trains():
    statuses = []

    def fork_children():
        for _ in range(5):
            time.sleep(0.03)
            if (child := os.fork()) == 0:
                os._exit(7)
            statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

    thread = threading.Thread(target=fork_children)
    thread.start()
    while thread.is_alive():
        trained(*noise(1000), max_iter=1000)
    assert statuses == [7] * 5


def test_the_core_refuses_what_the_objective_lacks():
    def train(code, n_features=3, **settings):
        rows = scipy.sparse.csr_array((np.ones(3), np.arange(3), np.arange(4)), (3, n_features))
        data = _core.TrainingSet(ecoc._runtime.rows.as_rows(rows), np.arange(3), 3)
        spec = LearnerSpec(liblinear_solver=CRAMMER_SINGER, **settings)
        return spec.local().train(data, np.array(code, np.int8))

    assert train([[-1], [-1], [1]]).coef.argmax() == 2
    with pytest.raises(ValueError, match="one class against the rest"):
        train([[1], [-1], [0]])
    with pytest.raises(ValueError, match="one C"):
        train([[1], [-1], [-1]], c_positive=2)
    with pytest.raises(ValueError, match="limited to 2147483647"):
        train([[1], [-1], [-1]], n_features=10**9)


@pytest.mark.parametrize("kind", [sg.LibLinear, sg.JointLinear])
def test_a_linear_learner_trains_alone(digits, kind):
    signs = np.where(digits.y < 3, 1, -1)
    machine = kind(0.5, digits.features, sg.BinaryLabels(signs))
    assert machine.get_liblinear_solver_type() == sg.L2R_L1LOSS_SVC_DUAL
    machine.set_liblinear_solver_type(sg.L2R_L2LOSS_SVC)
    machine.set_C(machine.get_C1(), 0.1)
    machine.set_bias_enabled(True)
    machine.train()
    peer = LinearSVC(tol=1e-8).fit(digits.X, signs, np.where(signs > 0, 0.5, 0.1))
    assert_allclose(
        np.r_[machine.get_w(), machine.get("bias")],
        np.r_[peer.coef_[0], peer.intercept_],
        atol=2e-3,
    )

    machine = pickle.loads(pickle.dumps(machine))
    margins = digits.X_test @ machine.get_w() + machine.get_bias()
    machine.set_features(digits.test_features)
    assert_allclose(machine.apply().get_values(), margins, atol=1e-12)
    assert_array_equal(machine.apply().get_labels(), np.sign(margins))
    assert_array_equal(machine.to_predictor("float64").predict(digits.X_test), np.sign(margins))
    assert machine.apply_one(9) == pytest.approx(margins[9])


def test_libsvm_trains_alone(digits):
    signs = np.where(digits.y < 3, 1, -1)
    kernel = sg.GaussianKernel(digits.features, digits.features, 8)
    machine = sg.LibSVM(2, kernel, sg.create_labels(signs))
    machine.train()
    kernel.init(digits.features, digits.test_features)
    expected = SVC(C=2, gamma=1 / 8, tol=1e-5).fit(digits.X, signs).decision_function(digits.X_test)
    assert_allclose(machine.apply().get_values(), expected, atol=1e-4)


def test_misuse_of_a_learner_alone(digits):
    with pytest.raises(ValueError, match="LibLinear isn't trained"):
        sg.LibLinear().get_w()
    with pytest.raises(ValueError, match="reads 0 as"):
        sg.LibLinear(1, digits.features, sg.BinaryLabels(digits.y % 2)).train()
    with pytest.raises(ValueError, match="only -1 and"):
        sg.LibLinear(1, digits.features, digits.labels).train()
    with pytest.raises(ValueError, match="the LibLinear has no features"):
        sg.LibLinear(1, None, sg.BinaryLabels([1, -1])).train()
