"""Measures and cross-validation."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.svm import SVC

from ecoc import shogun as sg

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
SIGNS = np.where(RNG.random(60) < 0.3, 1, -1)
VALUES = SIGNS + RNG.normal(0, 2, 60)
PAIR = sg.BinaryLabels(VALUES), sg.BinaryLabels(SIGNS)


def test_rejected_samples_are_left_out_or_count_as_wrong():
    pair = sg.Labels([0, -2, 1, 1, -2]), sg.Labels([0, 0, 1, 0, 2])
    accuracy = sg.MulticlassAccuracy()
    assert (accuracy.evaluate(*pair), accuracy.get_rejects_num()) == (2 / 3, 2)
    assert sg.MulticlassAccuracy(True).evaluate(*pair) == 2 / 5
    assert_array_equal(accuracy.get_confusion_matrix(*pair), [[1, 1, 0], [0, 1, 0], [0, 0, 0]])
    assert accuracy.evaluate(sg.Labels([-2, -2, 0]), sg.Labels([-2, 0, 0])) == 2 / 3  # a real class
    with pytest.warns(UserWarning, match="every sample was rejected"):
        assert np.isnan(accuracy.evaluate(sg.Labels([-2]), sg.Labels([0])))


@pytest.mark.parametrize(
    ("measure", "name", "expected"),
    [
        (sg.ACCURACY, "AccuracyMeasure", metrics.accuracy_score),
        (sg.ERROR_RATE, "ErrorRateMeasure", metrics.zero_one_loss),
        (sg.BAL, "BALMeasure", lambda *pair: 1 - metrics.balanced_accuracy_score(*pair)),
        (sg.WRACC, "WRACCMeasure", lambda y, p: np.mean(p[y > 0] > 0) - np.mean(p[y < 0] > 0)),
        (sg.F1, "F1Measure", metrics.f1_score),
        (sg.CROSS_CORRELATION, "CrossCorrelationMeasure", metrics.matthews_corrcoef),
        (sg.RECALL, "RecallMeasure", metrics.recall_score),
        (sg.PRECISION, "PrecisionMeasure", metrics.precision_score),
        (sg.SPECIFICITY, "SpecificityMeasure", lambda y, p: metrics.recall_score(-y, -p)),
    ],
)
def test_each_measure_of_the_contingency_table(measure, name, expected):
    for evaluation in (sg.ContingencyTableEvaluation(measure), sg.evaluation(name)):
        assert evaluation.evaluate(*PAIR) == pytest.approx(expected(SIGNS, np.sign(VALUES)))


def test_the_curves_have_a_point_for_each_sample():
    hits = np.cumsum(SIGNS[np.argsort(-VALUES)] > 0)
    ranks, n_positive = np.arange(1, 61), hits[-1]
    roc, prc = sg.ROCEvaluation(), sg.create("PRCEvaluation")
    wins = VALUES[SIGNS > 0, None] > VALUES[SIGNS < 0]
    assert roc.evaluate(*PAIR) == roc.get_auROC() == pytest.approx(wins.mean())
    rates = [np.r_[0, ranks - hits] / (60 - n_positive), np.r_[0, hits] / n_positive]
    assert_allclose(roc.get_ROC(), rates)

    precision, recall = hits / ranks, hits / n_positive
    area = np.diff(recall) @ (precision[1:] + precision[:-1]) / 2
    assert prc.evaluate(*PAIR) == prc.get("auPRC") == pytest.approx(area)
    assert_allclose(prc.get_PRC(), [precision, recall])
    for curve in (roc, prc):
        assert_array_equal(curve.get_thresholds(), np.sort(VALUES)[::-1])


def test_a_measure_that_has_no_value_says_why():
    one_sided = sg.BinaryLabels([-1, -1])
    with pytest.warns(UserWarning, match="PRECISION is NaN"):
        assert np.isnan(sg.PrecisionMeasure().evaluate(one_sided, one_sided))
    with pytest.raises(ValueError, match="both -1 and"):
        sg.ROCEvaluation().evaluate(one_sided, one_sided)
    with pytest.raises(ValueError, match="call evaluate first"):
        sg.ROCEvaluation().get_ROC()
    with pytest.raises(ValueError, match="2 predicted labels with 60"):
        sg.F1Measure().evaluate(one_sided, PAIR[1])
    with pytest.raises(ValueError, match="row 1 is NaN"):
        sg.BinaryLabels([1, np.nan])


def test_one_vs_rest_evaluation_is_the_mean_over_classes(digits):
    labels = sg.Labels(2 * digits.y + 1)
    machine = sg.MulticlassLibLinear(0.001, digits.features, labels)
    machine.train()
    margins = machine.to_predictor("float64").decision_function(digits.X)
    expected = [metrics.roc_auc_score(digits.y == k, margins[:, k]) for k in range(10)]
    evaluation = sg.MulticlassOVREvaluation(sg.ROCEvaluation())
    assert evaluation.evaluate(machine.apply(), labels) == pytest.approx(np.mean(expected))
    assert_allclose(evaluation.get_last_results(), expected)
    with pytest.raises(ValueError, match=r"class 1\.0 against the rest"):
        evaluation.evaluate(machine.apply(), sg.Labels(2 * digits.y + 3))


def test_three_duels_are_not_taken_for_three_classes(digits):
    labels, evaluation = sg.Labels(digits.y % 3), sg.MulticlassOVREvaluation(sg.ROCEvaluation())
    machine = sg.MulticlassLibSVM(1, sg.GaussianKernel(8), labels)
    machine.train(digits.features)
    with pytest.raises(ValueError, match="no confidence for each class"):
        evaluation.evaluate(machine.apply(), labels)
    machine.set_prob_heuris(sg.OVO_PRICE)
    assert evaluation.evaluate(machine.apply(), labels) > 0.95


@pytest.mark.parametrize("name", ["CrossValidationSplitting", "StratifiedCrossValidationSplitting"])
def test_folds_share_out_the_samples(name):
    y = np.repeat([0, 1, 2], [50, 30, 20])
    splitting = sg.splitting_strategy(name, labels=sg.Labels(y), num_subsets=5, seed=1)
    splitting.build_subsets()
    folds = [splitting.generate_subset_indices(i) for i in range(5)]
    assert_array_equal(np.sort(np.concatenate(folds)), np.arange(100))
    assert_array_equal(splitting.generate_subset_inverse(0), np.sort(np.concatenate(folds[1:])))
    is_even = all(np.bincount(y[fold]).tolist() == [10, 6, 4] for fold in folds)
    assert is_even == name.startswith("Stratified")
    splitting.build_subsets()
    assert not np.array_equal(splitting.generate_subset_indices(0), folds[0])


def test_cross_validation_is_a_loop_over_runs_and_folds(digits):
    X, y = digits.X[:150], digits.y[:150] % 2
    features, labels = sg.RealFeatures(X.T), sg.Labels(y)
    splitting = sg.StratifiedCrossValidationSplitting(labels, 3)
    splitting.put("seed", 5)
    machine = sg.MulticlassLibSVM(1, sg.GaussianKernel(8))
    validation = sg.CrossValidation(machine, features, labels, splitting, sg.MulticlassAccuracy())
    validation.set_autolock(False)
    validation.set_num_runs(4)
    validation.set_conf_int_alpha(0.1)
    result = sg.CrossValidationResult.obtain_from_generic(validation.evaluate())

    def score(i):
        train, test = splitting.generate_subset_inverse(i), splitting.generate_subset_indices(i)
        return SVC(gamma=1 / 8, tol=1e-5).fit(X[train], y[train]).score(X[test], y[test])

    runs = []
    for _ in range(4):
        splitting.build_subsets()
        runs.append(np.mean([score(i) for i in range(3)]))
    assert (result.mean, result.std_dev) == pytest.approx((np.mean(runs), np.std(runs, ddof=1)))
    interval = scipy.stats.t.interval(0.9, 3, np.mean(runs), scipy.stats.sem(runs))
    assert (result.conf_int_low, result.conf_int_up) == pytest.approx(interval)
    assert machine.get_num_machines() == 0
    assert machine.get_labels() is machine.get_kernel().get("lhs") is None


@pytest.mark.parametrize("kind", [sg.RealFeatures, sg.SparseRealFeatures])
def test_cross_validation_holds_its_folds_out(kind):
    # Each sample has a feature of its own, so only a machine that saw it can tell its label.
    labels = sg.BinaryLabels(SIGNS)
    validation = sg.machine_evaluation(
        "CrossValidation",
        machine=sg.LibLinear(sg.L2R_L2LOSS_SVC),
        features=kind(np.eye(60)),
        labels=labels,
        splitting_strategy=sg.StratifiedCrossValidationSplitting(labels, 3),
        evaluation_criterion=sg.ROCEvaluation(),
    )
    result = validation.evaluate()
    assert (result.get_mean(), result.get_std_dev(), result.has_conf_int) == (0.5, 0, False)
    validation.put("splitting_strategy", sg.CrossValidationSplitting(sg.Labels([0, 1]), 2))
    with pytest.raises(ValueError, match="2 labels for 60 samples"):
        validation.evaluate()
    validation.put("splitting_strategy", sg.CrossValidationSplitting(labels, 61))
    with pytest.raises(ValueError, match="too few for 61 folds"):
        validation.evaluate()
