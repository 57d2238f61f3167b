"""Inputs that broke other libraries, on each of ecoc.shogun's machines."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from ecoc import shogun as sg

CLASSES = np.tile(np.arange(3), 10)
X = np.eye(3, 4)[CLASSES] * 3 + np.random.default_rng(0).normal(0, 0.3, (30, 4))


@pytest.fixture(params=["LibLinear", "JointLinear", "LibSVM"])
def learner(request):
    return request.param


def train(learner, X, y, encoder="ECOCOVOEncoder", solver="L2R_L2LOSS_SVC", **settings):
    strategy = sg.ECOCStrategy(sg.create_ecoc_encoder(encoder), sg.ECOCLLBDecoder())
    if learner == "LibSVM":
        machine = sg.KernelMulticlassMachine(strategy, sg.GaussianKernel(width=4), sg.LibSVM())
    else:
        binary = sg.create_machine(learner, liblinear_solver_type=solver)
        machine = sg.LinearMulticlassMachine(strategy, None, binary)
    for name, value in {"labels": sg.create_labels(y), **settings}.items():
        machine.put(name, value)
    machine.train(sg.create_features(X.T))
    return machine


def margins(machine, X):
    machine.apply(sg.create_features(X.T))
    columns = range(machine.get_num_machines())
    return np.transpose([machine.get_submachine_outputs(i).get_values() for i in columns])


@pytest.mark.parametrize("encoder", [sg.ECOCRandomDenseEncoder, sg.ECOCRandomSparseEncoder])
def test_random_codes_for_three_classes(encoder):
    for _ in range(20):
        book = encoder(maxiter=1).create_codebook(3)
        assert len(np.unique(book, axis=1).T) == 3
        assert len(np.unique(np.vstack([book, -book]), axis=0)) == 2 * len(book)
        assert (np.ptp(book, axis=1) == 2).all()


@pytest.mark.parametrize("names", [[1, 2, 3], [0, 2, 18], [-5, 7, 9], ["b", "ä", "007"]])
@pytest.mark.parametrize("encoder", ["ECOCOVREncoder", "ECOCForestEncoder"])
def test_the_same_labels_come_back(learner, encoder, names):
    y = np.array(names)[CLASSES]
    assert_array_equal(train(learner, X, y, encoder).apply().get_labels(), y)


def test_few_rows_and_few_classes(learner):
    lonely = [*np.flatnonzero(CLASSES < 2), 2]
    assert train(learner, X[lonely], CLASSES[lonely], "ECOCOVREncoder").get_num_machines() == 3
    for encoder in ("ECOCOVREncoder", "ECOCOVOEncoder", "ECOCRandomDenseEncoder"):
        machine = train(learner, X, CLASSES == 0, encoder)
        assert machine.get_num_machines() == 1
        assert_array_equal(machine.apply().get_labels(), CLASSES == 0)
    with pytest.raises(ValueError, match="two or more classes"):
        train(learner, X, 0 * CLASSES)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_non_finite_row_is_named_and_the_old_model_survives(learner, value):
    bad = X.copy()
    bad[17, 2] = value
    machine = train(learner, X, CLASSES, "ECOCDiscriminantEncoder")
    before = machine.apply().get_labels()
    for call in (machine.train, machine.apply):
        with pytest.raises(ValueError, match="row 17"):
            call(sg.RealFeatures(bad.T))
    assert_array_equal(machine.apply().get_labels(), before)


def test_tiny_features_return(learner):
    tiny = np.zeros((30, 2))
    tiny[0] = 1e-200
    assert np.isfinite(margins(train(learner, tiny, CLASSES, solver="L2R_LR"), tiny)).all()


def test_huge_features_give_a_model_or_an_error_about_scale(learner):
    if learner == "LibSVM":
        assert np.isfinite(margins(train(learner, X * 1e80, CLASSES), X * 1e80)).all()
    else:
        with pytest.raises(ValueError, match="scale"):
            train(learner, X * 1e80, CLASSES)


def scrambled_csr(dense):
    """With 64-bit indices in falling order, and each value stored as two halves."""
    n_rows, n_features = dense.shape
    indices = np.tile(np.arange(n_features)[::-1], 2 * n_rows)
    starts = np.arange(n_rows + 1) * 2 * n_features
    matrix = scipy.sparse.csr_array((np.tile(dense[:, ::-1] / 2, 2).ravel(), indices, starts))
    assert matrix.indices.dtype == np.int64
    return matrix


def strided_read_only(dense):
    view = np.repeat(dense, 2, axis=1)[:, ::2]
    view.flags.writeable = False
    return view


@pytest.mark.parametrize(
    "layout", [scrambled_csr, scipy.sparse.csc_matrix, np.asfortranarray, strided_read_only]
)
@pytest.mark.parametrize("padding", [0, 60], ids=["full", "mostly zeros"])
def test_any_layout_gives_the_same_model(learner, layout, padding):
    dense = np.pad(X, ((0, 0), (0, padding)))
    given = layout(dense)
    stored = given.data.copy() if scipy.sparse.issparse(given) else given.copy()
    expected = margins(train(learner, dense, CLASSES), dense)
    assert_array_equal(margins(train(learner, given, CLASSES), dense), expected)
    assert_array_equal(given.data if scipy.sparse.issparse(given) else given, stored)


def test_a_row_alone_has_the_bits_it_has_in_a_batch(learner):
    machine = train(learner, X, CLASSES)
    assert_array_equal(margins(machine, X[11:12]), margins(machine, X)[11:12])


@pytest.mark.parametrize("learner", ["LibLinear", "JointLinear"])
def test_one_seed_gives_the_same_bits_on_any_thread_count(learner):
    settings = {"encoder": "ECOCRandomSparseEncoder", "solver": "L2R_L1LOSS_SVC_DUAL", "seed": 3}
    one, four = (train(learner, X, CLASSES, n_jobs=n, **settings) for n in (1, 4))
    assert_array_equal(margins(one, X), margins(four, X))


def test_tied_one_vs_one_votes_go_by_margin():
    data = sg.RealFeatures(X.T), sg.LibLinear(sg.L2R_L2LOSS_SVC), sg.MulticlassLabels(CLASSES)
    machine = sg.LinearMulticlassMachine(sg.MulticlassOneVsOneStrategy(), *data)
    machine.train()
    # Each class wins one duel, and one of them by far. With no bias, unit rows give the weights.
    wanted = np.array([[3, -0.1, 0.2], [0.1, -0.2, 3], [0.2, -3, 0.1]])
    rows = wanted @ np.linalg.pinv(margins(machine, np.eye(4)))
    assert machine.apply(sg.RealFeatures(rows.T)).get_labels().tolist() == [0, 1, 2]
