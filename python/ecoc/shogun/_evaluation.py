"""Shogun's measures of predicted labels, on scikit-learn's metrics."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.warnings import warn
from ecoc.shogun._labels import (
    ANY_LABELS,
    LABELS,
    REJECTION_LABEL,
    BinaryLabels,
    DenseLabels,
    MulticlassLabels,
    signs_of,
)
from ecoc.shogun._object import Parameter, ShogunObject, flag, instance_of, one_of

_MEASURES = {
    "ACCURACY": 0,
    "ERROR_RATE": 10,
    "BAL": 20,
    "WRACC": 30,
    "F1": 40,
    "CROSS_CORRELATION": 50,
    "RECALL": 60,
    "PRECISION": 70,
    "SPECIFICITY": 80,
}
ACCURACY, ERROR_RATE, BAL, WRACC, F1, CROSS_CORRELATION, RECALL, PRECISION, SPECIFICITY = (
    _MEASURES.values()
)


class Evaluation(ShogunObject):
    def evaluate(self, predicted: Any, truth: Any) -> float:
        raise NotImplementedError

    def _kept(self, name: str) -> Any:
        """A result of the last evaluation."""
        if name not in vars(self):
            raise ValueError(f"the {self.get_name()} has no result yet; call evaluate first")
        return vars(self)[name]


def _comparable(predicted: DenseLabels, truth: DenseLabels) -> tuple[NDArray[Any], NDArray[Any]]:
    ours = ANY_LABELS.check("predicted", predicted).get("labels")
    theirs = ANY_LABELS.check("truth", truth).get("labels")
    if len(ours) != len(theirs) or len(ours) == 0:
        raise ValueError(f"can't compare {len(ours)} predicted labels with {len(theirs)} true")
    if ours.dtype.kind != theirs.dtype.kind:
        raise TypeError("can't compare labels that are strings with labels that are numbers")
    return ours, theirs


def _unrejected(predicted: MulticlassLabels, truth: MulticlassLabels) -> tuple[Any, Any, Any]:
    """Both vectors of labels, and which samples weren't rejected. -2 may also be a real class."""
    ours, theirs = _comparable(predicted, truth)
    classes = getattr(predicted, "_classes", None)
    if ours.dtype.kind != "f" or REJECTION_LABEL in (theirs if classes is None else classes):
        return ours, theirs, np.ones(len(ours), bool)
    return ours, theirs, ours != REJECTION_LABEL


class MulticlassAccuracy(Evaluation):
    """Leaves rejected samples out of the total or, with `ignore_rejects`, counts them as wrong."""

    _parameters: ClassVar = {"ignore_rejects": Parameter(False, flag)}

    def __init__(self, ignore_rejects: bool = False) -> None:
        super().__init__(ignore_rejects=ignore_rejects)

    def evaluate(self, predicted: MulticlassLabels, truth: MulticlassLabels) -> float:
        """The share of samples whose labels agree."""
        ours, theirs, is_kept = _unrejected(predicted, truth)
        self._n_rejects = int(np.sum(~is_kept))
        total = len(ours) if self.get("ignore_rejects") else int(is_kept.sum())
        if not total:
            warn("every sample was rejected, so the accuracy is NaN")
        return _ratio(int(np.sum((ours == theirs) & is_kept)), total)

    def get_rejects_num(self) -> int:
        return int(self._kept("_n_rejects"))

    @staticmethod
    def get_confusion_matrix(predicted: MulticlassLabels, truth: MulticlassLabels) -> NDArray[Any]:
        """Counts of unrejected samples: a row a true label, a column a predicted one, sorted."""
        from sklearn.metrics import confusion_matrix

        ours, theirs, is_kept = _unrejected(predicted, truth)
        classes = np.union1d(theirs, ours[is_kept])
        if not is_kept.any():
            return np.zeros((len(classes), len(classes)), np.int64)
        return np.asarray(confusion_matrix(theirs[is_kept], ours[is_kept], labels=classes))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


class BinaryClassEvaluation(Evaluation):
    """Compares `BinaryLabels`."""


class ContingencyTableEvaluation(BinaryClassEvaluation):
    """One measure of the counts of true and false positives and negatives."""

    _parameters: ClassVar = {"type": Parameter("ACCURACY", one_of(_MEASURES))}

    def __init__(self, measure: int | str | None = None) -> None:
        super().__init__(type=measure)

    def evaluate(self, predicted: BinaryLabels, truth: BinaryLabels) -> float:
        from sklearn.metrics import confusion_matrix

        _comparable(predicted, truth)
        signs = signs_of("truth", truth), signs_of("predicted", predicted)
        self._counts = confusion_matrix(*signs, labels=[-1, 1]).ravel().tolist()
        return self._measure(self.get("type"))

    def _measure(self, name: str) -> float:
        tn, fp, fn, tp = self._kept("_counts")
        recall, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
        spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        value = {
            "ACCURACY": _ratio(tp + tn, tn + fp + fn + tp),
            "ERROR_RATE": _ratio(fp + fn, tn + fp + fn + tp),
            "BAL": 1 - (recall + specificity) / 2,
            "WRACC": recall + specificity - 1,
            "F1": _ratio(2 * tp, 2 * tp + fp + fn),
            "CROSS_CORRELATION": _ratio(tp * tn - fp * fn, spread),
            "RECALL": recall,
            "PRECISION": _ratio(tp, tp + fp),
            "SPECIFICITY": specificity,
        }[name]
        if math.isnan(value):
            warn(f"{name} is NaN, because the true or the predicted labels lack one side")
        return value

    def get_accuracy(self) -> float:
        return self._measure("ACCURACY")

    def get_error_rate(self) -> float:
        return self._measure("ERROR_RATE")

    def get_BAL(self) -> float:
        return self._measure("BAL")

    def get_WRACC(self) -> float:
        return self._measure("WRACC")

    def get_F1(self) -> float:
        return self._measure("F1")

    def get_cross_correlation(self) -> float:
        return self._measure("CROSS_CORRELATION")

    def get_recall(self) -> float:
        return self._measure("RECALL")

    def get_precision(self) -> float:
        return self._measure("PRECISION")

    def get_specificity(self) -> float:
        return self._measure("SPECIFICITY")


class NamedMeasure(ContingencyTableEvaluation):
    def __init_subclass__(cls, measure: str | None = None) -> None:
        if measure:
            cls._parameters = {"type": Parameter(measure, one_of({measure: _MEASURES[measure]}))}


class AccuracyMeasure(NamedMeasure, measure="ACCURACY"):
    """The share of binary labels that are right."""


class ErrorRateMeasure(NamedMeasure, measure="ERROR_RATE"):
    """The share of binary labels that are wrong."""


class BALMeasure(NamedMeasure, measure="BAL"):
    """The balanced error: the mean of the two sides' error rates."""


class WRACCMeasure(NamedMeasure, measure="WRACC"):
    """Weighted relative accuracy: the rate of true positives less that of false positives."""


class F1Measure(NamedMeasure, measure="F1"):
    """The harmonic mean of precision and recall."""


class CrossCorrelationMeasure(NamedMeasure, measure="CROSS_CORRELATION"):
    """Matthews' correlation between the predicted and the true binary labels."""


class RecallMeasure(NamedMeasure, measure="RECALL"):
    """The share of positive samples that are predicted positive."""


class PrecisionMeasure(NamedMeasure, measure="PRECISION"):
    """The share of positive predictions that are right."""


class SpecificityMeasure(NamedMeasure, measure="SPECIFICITY"):
    """The share of negative samples that are predicted negative."""


class _CurveEvaluation(BinaryClassEvaluation):
    """The area, by trapezoids, under a curve that has a point for each distinct value."""

    def _trace(self, signs: NDArray[Any], values: NDArray[Any]) -> tuple[Any, Any, Any]:
        """The curve's x, y and thresholds, from the highest threshold down."""
        raise NotImplementedError

    def evaluate(self, predicted: BinaryLabels, truth: BinaryLabels) -> float:
        from scipy.integrate import trapezoid

        ours, _ = _comparable(predicted, truth)
        signs = signs_of("truth", truth)
        if len(np.unique(signs)) < 2:
            raise ValueError(f"{self.get_name()} needs true labels of both -1 and +1")
        values = predicted.get_values() if isinstance(predicted, BinaryLabels) else ours
        self._x, self._y, self._thresholds = self._trace(signs, values)
        self._area = float(trapezoid(self._y, self._x))
        return self._area

    def get_thresholds(self) -> NDArray[np.float64]:
        return np.array(self._kept("_thresholds"))


class ROCEvaluation(_CurveEvaluation):
    """The area under the curve of true positives against false positives."""

    _results: ClassVar = ("ROC", "auROC", "thresholds")

    def _trace(self, signs: NDArray[Any], values: NDArray[Any]) -> tuple[Any, Any, Any]:
        from sklearn.metrics import roc_curve

        false_rate, true_rate, thresholds = roc_curve(signs, values, drop_intermediate=False)
        return false_rate, true_rate, thresholds[1:]

    def get_ROC(self) -> NDArray[np.float64]:
        """Two rows: the rates of false positives and of true positives."""
        return np.array([self._kept("_x"), self._y])

    def get_auROC(self) -> float:
        return float(self._kept("_area"))


class PRCEvaluation(_CurveEvaluation):
    """The area under the curve of precision against recall."""

    _results: ClassVar = ("PRC", "auPRC", "thresholds")

    def _trace(self, signs: NDArray[Any], values: NDArray[Any]) -> tuple[Any, Any, Any]:
        from sklearn.metrics import precision_recall_curve

        precision, recall, thresholds = precision_recall_curve(signs, values)
        # Shogun's curve lacks scikit-learn's made-up point at a recall of 0.
        return recall[-2::-1], precision[-2::-1], thresholds[::-1]

    def get_PRC(self) -> NDArray[np.float64]:
        """Two rows: precision and recall."""
        return np.array([self._kept("_y"), self._x])

    def get_auPRC(self) -> float:
        return float(self._kept("_area"))


class MulticlassOVREvaluation(Evaluation):
    """The mean of a binary measure over the classes, each with its confidences against the rest."""

    _parameters: ClassVar = {
        "binary_evaluation": Parameter(
            None, instance_of(BinaryClassEvaluation, "a binary evaluation, such as ROCEvaluation")
        )
    }

    def __init__(self, binary_evaluation: BinaryClassEvaluation | None = None) -> None:
        super().__init__(binary_evaluation=binary_evaluation)

    def evaluate(self, predicted: MulticlassLabels, truth: MulticlassLabels) -> float:
        binary = self._needed("binary_evaluation")
        _, theirs = _comparable(LABELS.check("predicted", predicted), truth)
        if predicted._classes is None or not predicted._has_class_confidences:
            raise ValueError(
                "the predicted labels have no confidence for each class; they must come from a "
                "machine with one-vs-rest, or with one-vs-one and a probability heuristic"
            )
        results = []
        for label, values in zip(predicted._classes, predicted._confidences.T, strict=True):
            sides = BinaryLabels(np.where(theirs == label, 1, -1))
            try:
                results.append(binary.evaluate(BinaryLabels(values), sides))
            except ValueError as error:
                raise ValueError(f"for the class {label} against the rest, {error}") from None
        self._of_classes = results
        return float(np.mean(results))

    def get_last_results(self) -> NDArray[np.float64]:
        """One for each class, in sorted order."""
        return np.array(self._kept("_of_classes"))
