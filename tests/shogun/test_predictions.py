"""What any machine offers once it is trained: kernels, confidences, rejection and probabilities."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ecoc import shogun as sg

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
Y = RNG.choice(4, 160, p=[0.4, 0.3, 0.2, 0.1])
X, X_TEST = (2 * np.eye(4, 5)[y] + RNG.normal(size=(len(y), 5)) for y in (Y, Y[:40]))
TEST = sg.RealFeatures(X_TEST.T)


def linear(strategy, y=Y):
    learner = sg.create_machine("JointLinear", liblinear_solver_type="L2R_L2LOSS_SVC")
    return sg.LinearMulticlassMachine(strategy, sg.RealFeatures(X.T), learner, sg.Labels(y))


def with_kernel(kernel, rows=X):
    kernel.init(*[sg.create_features(rows.T)] * 2)
    return sg.MulticlassLibSVM(2, kernel, sg.Labels(Y))


def trained(machine):
    machine.train()
    return machine


def confidences(labels):
    return np.array([labels.get_multiclass_confidences(i) for i in range(labels.get_num_labels())])


MACHINES = {
    "one-vs-rest": lambda: linear(sg.MulticlassOneVsRestStrategy()),
    "ecoc": lambda: linear(sg.ECOCStrategy(sg.ECOCRandomDenseEncoder(5), sg.ECOCLLBDecoder())),
    "crammer-singer": lambda: sg.MulticlassLibLinear(1, sg.RealFeatures(X.T), sg.Labels(Y)),
    "gaussian": lambda: with_kernel(sg.GaussianKernel(8)),
    "polynomial": lambda: with_kernel(sg.PolyKernel(10, 2)),
    "coupled": lambda: linear(sg.MulticlassOneVsOneStrategy(sg.OVO_HASTIE)),
}


@pytest.fixture(params=MACHINES)
def machine(request):
    return trained(MACHINES[request.param]())


def test_apply_one_reads_the_features_last_applied_or_set(machine):
    def one_by_one():
        return [machine.apply_one(i) for i in range(8)]

    on_training = machine.apply().get_labels()[:8].tolist()
    assert one_by_one() == on_training
    on_test = machine.apply(sg.RealFeatures(X_TEST[::-1].T)).get_labels()[:8].tolist()
    assert one_by_one() == on_test != on_training
    again = sg.RealFeatures(X.T)
    if machine.has("kernel"):
        machine.get_kernel().init(again, again)
    else:
        machine.set_features(again)
    assert one_by_one() == on_training


def test_the_best_classes_begin_with_the_label(machine):
    best = machine.apply_multilabel_output(TEST, 4).get_labels()
    assert_array_equal(best[:, 0], machine.apply(TEST).get_labels())
    assert (np.sort(best) == np.arange(4)).all()
    assert_array_equal(machine.apply_multilabel_output(TEST, 2).get_label(3), best[3, :2])
    with pytest.raises(ValueError, match="from 1 to the 4 classes"):
        machine.apply_multilabel_output(TEST, 5)


def test_confidences_outlive_training_again_and_pickling(machine):
    expected, predicted = confidences(machine.apply(TEST)), machine.apply(TEST)
    assert_array_equal(confidences(pickle.loads(pickle.dumps(machine)).apply(TEST)), expected)
    machine.set_labels(sg.Labels(Y[::-1]))
    machine.train()
    stored = pickle.dumps([predicted, machine])
    assert b"ecoc.shogun._" not in stored
    assert_array_equal(confidences(pickle.loads(stored)[0]), expected)


def test_bad_rows_are_named(machine):
    bad = X_TEST.copy()
    bad[17, 2] = np.nan
    with pytest.raises(ValueError, match="row 17"):
        machine.apply(sg.RealFeatures(bad.T))
    with pytest.raises(ValueError, match=r"4 features.*5"):
        machine.apply(sg.RealFeatures(X_TEST.T[:4]))
    assert machine.apply(sg.RealFeatures(X_TEST[:0].T)).get_num_labels() == 0


def test_the_number_of_threads_is_shared_and_changes_nothing(monkeypatch):
    monkeypatch.setattr(type(sg.LibLinear.parallel), "_n_threads", 1)
    machine = trained(MACHINES["one-vs-rest"]())
    expected = confidences(machine.apply())
    sg.GaussianKernel().parallel.set_num_threads(3)
    assert_array_equal(confidences(trained(machine).apply()), expected)
    assert machine._trained.n_jobs == machine.parallel.get_num_threads() == 3
    with pytest.raises(ValueError, match="at least 1"):
        machine.parallel.set_num_threads(0)


def polynomial(degree, c):
    def gram(a, b):
        diagonals = [((rows**2).sum(axis=1) + c) ** degree for rows in (a, b)]
        return (a @ b.T + c) ** degree / np.sqrt(np.outer(*diagonals))

    return gram


@pytest.mark.parametrize("layout", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "gram"),
    [
        (sg.LinearKernel(), lambda a, b: a @ b.T),
        (sg.PolyKernel(TEST, TEST, 3, False), polynomial(3, 0)),
        (sg.PolyKernel(TEST, TEST, 2, True), polynomial(2, 1)),
        (sg.kernel("PolyKernel", degree=2, c=2.5), polynomial(2, 2.5)),
        (sg.GaussianKernel(8), lambda a, b: np.exp(-((a[:, None] - b) ** 2).sum(axis=2) / 8)),
    ],
)
def test_multiclass_libsvm_is_libsvm_under_each_kernel(kernel, gram, layout):
    # Mostly zeros, the rows stay sparse all the way.
    rows, test = (
        np.pad(part, ((0, 0), (0, 60 * (layout is not np.array)))) for part in (X, X_TEST)
    )
    predicted = trained(with_kernel(kernel, layout(rows))).apply(sg.features(layout(test).T))
    peer = SVC(C=2, kernel="precomputed", tol=1e-5, decision_function_shape="ovo")
    peer.fit(gram(X, X), Y)
    assert_allclose(confidences(predicted), peer.decision_function(gram(X_TEST, X)), atol=1e-3)
    assert_array_equal(predicted.get_labels(), peer.predict(gram(X_TEST, X)))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_homogeneous_polynomial_sees_only_directions(scale):
    plain, scaled = (trained(with_kernel(sg.PolyKernel(10, 3, False), s * X)) for s in (1, scale))
    assert_allclose(confidences(scaled.apply()), confidences(plain.apply()), atol=1e-3)


def test_only_a_linear_kernel_has_weights_and_a_polynomial_has_no_predictor():
    machine = trained(with_kernel(sg.LinearKernel()))
    margins = X_TEST @ machine.get_machine(2).get_w() + machine.get_machine(2).get_bias()
    assert_allclose(confidences(machine.apply(TEST))[:, 2], margins, atol=1e-12)
    assert_array_equal(machine.to_predictor().predict(X_TEST), machine.apply(TEST).get_labels())
    machine = trained(MACHINES["polynomial"]())
    with pytest.raises(ValueError, match="no weight vector"):
        machine.get_machine(0).get_w()
    with pytest.raises(ValueError, match="no polynomial kernel"):
        machine.to_predictor()


def test_a_row_is_rejected_when_no_margin_exceeds_the_threshold():
    machine = trained(linear(sg.MulticlassOneVsRestStrategy(sg.ThresholdRejectionStrategy())))
    margins = confidences(machine.apply(TEST))
    for threshold in (0, margins[5].max()):
        expected = np.where(margins.max(axis=1) > threshold, margins.argmax(axis=1), -2)
        assert 0 < np.mean(expected == -2) < 1
        assert_array_equal(machine.apply(TEST).get_labels(), expected)
        machine.set_rejection_strategy(sg.ThresholdRejectionStrategy(margins[5].max()))
    with pytest.warns(UserWarning, match="labels may differ"):
        machine.to_predictor()
    machine.set_rejection_strategy(None)
    assert_array_equal(machine.apply(TEST).get_labels(), margins.argmax(axis=1))


def test_rejection_that_would_mislead_says_so():
    for y in (Y - 2, np.array(list("abcd"))[Y]):
        strategy = sg.MulticlassOneVsRestStrategy(sg.ThresholdRejectionStrategy())
        with pytest.raises(ValueError, match="other than -2"):
            trained(linear(strategy, y)).apply()
    machine = trained(linear(sg.MulticlassOneVsOneStrategy()))
    machine.set_rejection_strategy(sg.ThresholdRejectionStrategy(100))
    with pytest.warns(UserWarning, match="rejects nothing"):
        assert machine.apply().get_labels().min() == 0


def platt(margins, is_positive, new_margins):
    n_positive, n_negative = is_positive.sum(), (~is_positive).sum()
    targets = np.where(is_positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    weights = 1e12 * np.r_[targets, 1 - targets]  # so that the penalty doesn't count
    fit = LogisticRegression(tol=1e-10).fit(
        np.tile(margins, 2)[:, None], np.repeat([1, 0], len(margins)), weights
    )
    return expit(fit.decision_function(new_margins[:, None]))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("heuristic", [sg.OVA_NORM, sg.OVA_SOFTMAX])
def test_the_heuristics_of_one_vs_rest(heuristic, n_classes):
    y = Y % n_classes
    machine = trained(linear(sg.MulticlassOneVsRestStrategy(), y))
    seen, new = confidences(machine.apply()), confidences(machine.apply(TEST))
    r = np.transpose([platt(seen[:, k], y == k, new[:, k]) for k in range(n_classes)])
    shares = r if heuristic == sg.OVA_NORM else r / (1 - r)
    machine.set_prob_heuris(heuristic)
    predicted = machine.apply(TEST)
    assert machine.get_prob_heuris() == heuristic
    assert_allclose(confidences(predicted), shares / shares.sum(axis=1)[:, None], atol=1e-5)
    assert_array_equal(predicted.get_labels(), shares.argmax(axis=1))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("heuristic", [sg.OVO_PRICE, sg.OVO_HASTIE, sg.OVO_HAMAMURA])
def test_the_heuristics_of_one_vs_one(heuristic, n_classes):
    y = Y % n_classes
    machine = trained(linear(sg.MulticlassOneVsOneStrategy(), y))
    seen, new = confidences(machine.apply()), confidences(machine.apply(TEST))
    r = np.full((len(new), n_classes, n_classes), np.nan)
    for column, (i, j) in enumerate(itertools.combinations(range(n_classes), 2)):
        rows = (y == i) | (y == j)
        r[:, i, j] = platt(seen[rows, column], y[rows] == i, new[:, column])
        r[:, j, i] = 1 - r[:, i, j]
    machine.set_prob_heuris(heuristic)
    p = confidences(machine.apply(TEST))
    assert_allclose(p.sum(axis=1), 1)
    if heuristic == sg.OVO_HASTIE:  # each class's expected wins are those observed
        sizes, chances = (
            np.add.outer(*[np.bincount(y)] * 2),
            p[..., None] / (p[..., None] + p[:, None]),
        )
        assert_allclose(np.nansum(sizes * (chances - r), axis=2) / len(y), 0, atol=2e-3)
    else:
        is_price = heuristic == sg.OVO_PRICE
        shares = 1 / (np.nansum(1 / r, axis=2) - n_classes + 2) if is_price else np.nanprod(r, 2)
        assert_allclose(p, shares / shares.sum(axis=1)[:, None], atol=1e-5)
    assert_array_equal(confidences(machine.apply(sg.RealFeatures(X_TEST[7:8].T))), p[7:8])
    assert_allclose(confidences(machine.apply(sg.RealFeatures(1e9 * X_TEST.T))).sum(axis=1), 1)


def test_a_heuristic_must_suit_the_code():
    with pytest.raises(ValueError, match="one of PROB_HEURIS_NONE, OVA_NORM, OVA_SOFTMAX, not 3"):
        sg.MulticlassOneVsRestStrategy(sg.OVO_PRICE)
    machine = trained(MACHINES["one-vs-rest"]())
    machine.put("multiclass_strategy", sg.MulticlassOneVsOneStrategy(sg.OVO_PRICE))
    with pytest.raises(ValueError, match="wasn't trained for OVO_PRICE"):
        machine.apply()
