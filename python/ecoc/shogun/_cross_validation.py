"""Cross-validation, on scikit-learn's splitters."""

from __future__ import annotations

import copy
import math
import operator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc.shogun._binary_machines import BinaryMachine
from ecoc.shogun._evaluation import Evaluation
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._labels import ANY_LABELS, DenseLabels
from ecoc.shogun._machines import MulticlassMachine
from ecoc.shogun._object import (
    Parameter,
    ShogunObject,
    flag,
    instance_of,
    probability,
    real,
    whole_number,
)
from ecoc.shogun._seeds import SEED, first_seed


class CrossValidationSplitting(ShogunObject):
    """Shuffles the samples into folds of equal size."""

    _splitter: ClassVar = "KFold"
    _parameters: ClassVar = {
        "labels": ANY_LABELS,
        "num_subsets": Parameter(None, whole_number(2)),
        "seed": SEED,
    }

    _folds: list[NDArray[Any]] | None = None
    _n_builds = 0  # so that each run of a seeded splitting has other folds

    def __init__(self, labels: DenseLabels | None = None, num_subsets: int | None = None) -> None:
        super().__init__(labels=labels, num_subsets=num_subsets)

    def get_num_subsets(self) -> int:
        return int(self._needed("num_subsets"))

    def build_subsets(self) -> None:
        """Draws new folds."""
        self._build(first_seed(self.get("seed")), self._n_builds)
        self._n_builds += 1

    def generate_subset_indices(self, i: int) -> NDArray[Any]:
        """The samples of fold `i`."""
        if self._folds is None:
            raise ValueError(f"the {self.get_name()} has no folds; call build_subsets() first")
        return np.array(self._folds[operator.index(i)])

    def generate_subset_inverse(self, i: int) -> NDArray[Any]:
        """The samples of all other folds."""
        held_out = self.generate_subset_indices(i)
        return np.delete(np.arange(self.get("labels").get_num_labels()), held_out)

    def _build(self, seed: int, run: int) -> None:
        from sklearn import model_selection

        labels, n_folds = self._needed("labels").get_labels(), self.get_num_subsets()
        if n_folds > len(labels):
            raise ValueError(f"{len(labels)} samples are too few for {n_folds} folds")
        stream = np.random.RandomState(np.random.MT19937([seed, run]))
        splitter = getattr(model_selection, self._splitter)
        pairs = splitter(n_folds, shuffle=True, random_state=stream).split(labels, labels)
        self._folds = [held_out for _, held_out in pairs]


class StratifiedCrossValidationSplitting(CrossValidationSplitting):
    """Shuffles the samples into folds that each have the same share of every class."""

    _splitter: ClassVar = "StratifiedKFold"


class CrossValidationResult(ShogunObject):
    """The mean of the runs' results and their standard deviation, which is 0 for one run."""

    _parameters: ClassVar = {
        name: Parameter(0.0, real)
        for name in ("mean", "std_dev", "conf_int_alpha", "conf_int_low", "conf_int_up")
    }

    mean = property(operator.methodcaller("get", "mean"))
    std_dev = property(operator.methodcaller("get", "std_dev"))
    conf_int_alpha = property(operator.methodcaller("get", "conf_int_alpha"))
    conf_int_low = property(operator.methodcaller("get", "conf_int_low"))
    conf_int_up = property(operator.methodcaller("get", "conf_int_up"))

    @property
    def has_conf_int(self) -> bool:
        return bool(self.conf_int_alpha)

    def get_mean(self) -> float:
        return float(self.mean)

    def get_std_dev(self) -> float:
        return float(self.std_dev)


class CrossValidation(ShogunObject):
    """Trains copies of a machine on all folds but one, and evaluates each on the fold left out."""

    _parameters: ClassVar = {
        "machine": Parameter(None, instance_of((MulticlassMachine, BinaryMachine), "a machine")),
        "features": FEATURES,
        "labels": ANY_LABELS,
        "splitting_strategy": Parameter(None, instance_of(CrossValidationSplitting, "a splitting")),
        "evaluation_criterion": Parameter(None, instance_of(Evaluation, "an evaluation")),
        "num_runs": Parameter(1, whole_number(1)),
        "conf_int_alpha": Parameter(0.0, probability),
        "autolock": Parameter(True, flag),
        "seed": SEED,
    }

    def __init__(
        self,
        machine: MulticlassMachine | BinaryMachine | None = None,
        features: Features | None = None,
        labels: DenseLabels | None = None,
        splitting_strategy: CrossValidationSplitting | None = None,
        evaluation_criterion: Evaluation | None = None,
        autolock: bool = True,
    ) -> None:
        super().__init__(
            machine=machine,
            features=features,
            labels=labels,
            splitting_strategy=splitting_strategy,
            evaluation_criterion=evaluation_criterion,
            autolock=autolock,
        )

    def set_num_runs(self, num_runs: int) -> None:
        self.put("num_runs", num_runs)

    def set_autolock(self, autolock: bool) -> None:
        """In Shogun this shares a kernel matrix among the folds. It changes no result."""
        self.put("autolock", autolock)

    def set_conf_int_alpha(self, alpha: float) -> None:
        """Asks for Student's interval of the mean, at the level `1 - alpha`."""
        self.put("conf_int_alpha", alpha)

    def get_machine(self) -> MulticlassMachine | BinaryMachine:
        return self._needed("machine")  # type: ignore[no-any-return]

    def evaluate(self) -> CrossValidationResult:
        """Each run draws new folds, and its result is the mean over them."""
        from scipy.special import stdtrit

        splitting = self._needed("splitting_strategy")
        n_samples = self._needed("features").get_num_vectors()
        for labels in (self._needed("labels"), splitting._needed("labels")):
            if labels.get_num_labels() != n_samples:
                raise ValueError(
                    f"there are {labels.get_num_labels()} labels for {n_samples} samples"
                )
        seed, runs = first_seed(splitting.get("seed"), self.get("seed")), []
        for run in range(self.get("num_runs")):
            splitting._build(seed, run)
            runs.append(np.mean([self._fold(i) for i in range(splitting.get_num_subsets())]))

        mean, alpha = np.mean(runs), self.get("conf_int_alpha")
        if len(runs) == 1:
            return CrossValidationResult(mean=mean)
        result = CrossValidationResult(mean=mean, std_dev=np.std(runs, ddof=1))
        if alpha:
            reach = stdtrit(len(runs) - 1, 1 - alpha / 2) * result.std_dev / math.sqrt(len(runs))
            result._put_together(
                conf_int_alpha=alpha, conf_int_low=mean - reach, conf_int_up=mean + reach
            )
        return result

    def _fold(self, i: int) -> float:
        features, labels = self.get("features"), self.get("labels")
        splitting, criterion = self.get("splitting_strategy"), self._needed("evaluation_criterion")
        train, test = splitting.generate_subset_inverse(i), splitting.generate_subset_indices(i)
        machine = copy.copy(self.get_machine())
        if machine.has("kernel"):  # training gives the kernel its features
            machine.put("kernel", copy.copy(machine._needed("kernel")))
        machine.put("labels", type(labels)(labels.get("labels")[train]))
        machine.train(features._subset(train))
        truth = type(labels)(labels.get("labels")[test])
        return float(criterion.evaluate(machine.apply(features._subset(test)), truth))
