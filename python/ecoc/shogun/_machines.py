"""What all multiclass machines share: training by the core, and Shogun's ways to predict."""

from __future__ import annotations

import copy
import dataclasses
import operator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.narrowing import narrowed
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import as_rows
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import warn
from ecoc._runtime.weights import coef_of_every_feature
from ecoc._training.machine import Machine
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._labels import (
    LABELS,
    REJECTION_LABEL,
    BinaryLabels,
    MulticlassLabels,
    MultilabelLabels,
)
from ecoc.shogun._object import Parameter, ShogunObject, instance_of
from ecoc.shogun._probabilities import OVA_HEURISTICS
from ecoc.shogun._seeds import SEED, first_seed
from ecoc.shogun._strategies import MulticlassStrategy, ThresholdRejectionStrategy
from ecoc.shogun._trained import Trained


def _job_count(name: str, value: Any) -> Any:
    thread_count(value)
    return value


class Submachine(ShogunObject):
    """A copy of one trained column: its margin is `w . x + bias`."""

    _parameters: ClassVar = {
        "w": Parameter(None, lambda _, w: np.array(w, np.float64)),
        "bias": Parameter(0.0, lambda _, bias: float(bias)),
    }

    def get_w(self) -> NDArray[np.float64]:
        if self.get("w") is None:
            raise ValueError("a machine with a Gaussian or polynomial kernel has no weight vector")
        return np.array(self.get("w"))

    def get_bias(self) -> float:
        return float(self.get("bias"))


class MulticlassMachine(ShogunObject):
    _parameters: ClassVar = {
        "multiclass_strategy": Parameter(None, instance_of(MulticlassStrategy, "a strategy")),
        "labels": LABELS,
        "seed": SEED,
        "n_jobs": Parameter(None, _job_count),
    }

    _results: ClassVar = ("machines",)
    _rebuilt: ClassVar = ("_values", "_trained", "_last_applied")

    _trained: Trained | None = None
    # Those features, and the machine's own at that time.
    _last_applied: tuple[Features, Features | None] | None = None

    def set_labels(self, labels: MulticlassLabels) -> None:
        self.put("labels", labels)

    def get_labels(self) -> MulticlassLabels | None:
        return self.get("labels")  # type: ignore[no-any-return]

    def get_multiclass_strategy(self) -> MulticlassStrategy:
        return self._needed("multiclass_strategy")  # type: ignore[no-any-return]

    def set_prob_heuris(self, heuristic: int | str) -> None:
        self.get_multiclass_strategy().set_prob_heuris_type(heuristic)

    def get_prob_heuris(self) -> int:
        return self.get_multiclass_strategy().get_prob_heuris_type()

    def set_rejection_strategy(self, rejection: ThresholdRejectionStrategy | None) -> None:
        self.get_multiclass_strategy().set_rejection_strategy(rejection)

    def get_rejection_strategy(self) -> ThresholdRejectionStrategy | None:
        return self.get_multiclass_strategy().get_rejection_strategy()

    def train(self, features: Features | None = None) -> bool:
        """Trains on `features`, or on those given before. A failure changes nothing."""
        features = self._training_features() if features is None else features
        FEATURES.check("features", features)
        strategy, labels = self.get_multiclass_strategy(), self._needed("labels")
        if features.get_num_vectors() != labels.get_num_labels():
            raise ValueError(
                f"there are {labels.get_num_labels()} labels for {features.get_num_vectors()} "
                "samples; a feature matrix is features x samples"
            )
        classes, indices = np.unique(labels.get_labels(), return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"training needs two or more classes, but got only {len(classes)}")

        data = _core.TrainingSet(as_rows(features._rows), indices, len(classes))
        seed = first_seed(self.get("seed"))
        encoder, decoder = strategy._parts(features, labels, seed)
        machine = Machine(encoder, decoder, seed=seed, n_jobs=self._n_jobs)
        trained = self._train(machine, data, features)
        model = trained.model.with_names(classes, [])
        self._trained = Trained(model, self._n_jobs, trained.basis, copy.copy(features), indices)
        self._last_applied = None
        self._remember_training(features)
        return True

    def apply(self, features: Features | None = None) -> MulticlassLabels:
        """Each sample's predicted label, with its confidences."""
        self._require_trained()
        features = self._or_own(features)
        predicted = self._predict(features)
        self._last_applied = features, self._own_features()
        return predicted

    apply_multiclass = apply

    def apply_one(self, i: int) -> Any:
        """The label of sample `i` of the features last applied or set."""
        self._require_trained()
        return self._predict(self._current_features()._subset([operator.index(i)])).get_label(0)

    def apply_multilabel_output(
        self, features: Features | None = None, n_outputs: int = 5
    ) -> MultilabelLabels:
        """Each sample's `n_outputs` best classes. None is rejected."""
        trained, features = self._require_trained(), self._or_own(features)
        if not 1 <= operator.index(n_outputs) <= trained.model.n_classes:
            raise ValueError(f"n_outputs must be from 1 to the {trained.model.n_classes} classes")
        if heuristic := self._heuristic():
            order = np.argsort(-trained.probabilities(heuristic, features), kind="stable")
            best = trained.model.labels[order[:, :n_outputs]]
        else:
            best = trained.best_labels(features, n_outputs)
        return MultilabelLabels(best.astype(np.int64) if best.dtype.kind == "f" else best)

    def get_num_machines(self) -> int:
        """The code's length; 0 before training."""
        return 0 if self._trained is None else len(self._trained.model.bias)

    def get_machine(self, i: int) -> Submachine:
        trained, column = self._require_trained(), self._column(i)
        w = coef_of_every_feature(trained.model, column) if trained.is_linear else None
        return Submachine(w=w, bias=trained.model.bias[column])

    def get_machines(self) -> list[Submachine]:
        return [self.get_machine(i) for i in range(self.get_num_machines())]

    def get_submachine_outputs(self, i: int) -> BinaryLabels:
        """Column `i`'s margins on the features last applied or set."""
        margins = self._require_trained().margins(self._current_features())
        return BinaryLabels(margins[:, self._column(i)])

    def to_predictor(self, dtype: str = "float32", n_jobs: int | None = 1) -> Predictor:
        """The trained model, to save or export. It takes samples x features."""
        trained, strategy = self._require_trained(), self.get_multiclass_strategy()
        if trained.basis:
            raise ValueError("a predictor has no polynomial kernel; use a GaussianKernel")
        if strategy._heuristic or strategy._rejection():
            warn(
                "a predictor has neither Shogun's probability heuristics nor its rejection, so its "
                "labels may differ from those of apply()"
            )
        return Predictor(narrowed(trained.model, np.dtype(dtype).name), n_jobs)

    def _train(self, machine: Machine, data: _core.TrainingSet, features: Features) -> Trained:
        raise NotImplementedError

    def _training_features(self) -> Features:
        raise NotImplementedError

    def _remember_training(self, features: Features) -> None:
        raise NotImplementedError

    def _own_features(self) -> Features | None:
        """Those that `apply()` predicts."""
        raise NotImplementedError

    def _or_own(self, features: Features | None) -> Features:
        features = self._own_features() if features is None else features
        if features is None:
            raise ValueError(f"the {self.get_name()} has no features to predict; pass them here")
        return FEATURES.check("features", features)  # type: ignore[no-any-return]

    def _current_features(self) -> Features:
        applied, own_then = self._last_applied or (None, None)
        return self._or_own(applied if own_then is self._own_features() else None)

    def _predict(self, features: Features) -> MulticlassLabels:
        # The copy keeps these rows for the confidences, whatever becomes of the object.
        trained, features = self._require_trained(), copy.copy(features)
        classes, heuristic = trained.model.labels, self._heuristic()
        if heuristic:
            probabilities = trained.probabilities(heuristic, features)
            predicted = MulticlassLabels(classes[probabilities.argmax(axis=1)])
            predicted._confidences = probabilities
        else:
            predicted = MulticlassLabels(trained.labels(features))
            predicted._find_confidences = partial(trained.confidences, features)
        predicted._classes = classes
        predicted._has_class_confidences = bool(heuristic) or trained.model.encoder == "ovr"
        if rejection := self.get_multiclass_strategy()._rejection():
            if classes.dtype.kind != "f" or REJECTION_LABEL in classes:
                raise ValueError(
                    "rejection needs classes that are numbers other than -2, its label"
                )
            predicted.get("labels")[rejection._rejects(predicted._confidences)] = REJECTION_LABEL
        return predicted

    def _heuristic(self) -> str | None:
        heuristic = self.get_multiclass_strategy()._heuristic
        encoder = "ovr" if heuristic in OVA_HEURISTICS else "ovo"
        if heuristic and self._require_trained().model.encoder != encoder:
            raise ValueError(
                f"the {self.get_name()} wasn't trained for {heuristic}; train it again"
            )
        return heuristic

    @property
    def _n_jobs(self) -> int:
        return int(self.get("n_jobs") or self.parallel.get_num_threads())

    def _require_trained(self) -> Trained:
        if self._trained is None:
            raise ValueError(f"the {self.get_name()} isn't trained; call train() first")
        if self._trained.n_jobs != self._n_jobs:
            self._trained = dataclasses.replace(self._trained, n_jobs=self._n_jobs)
        return self._trained

    def _column(self, i: int) -> int:
        if not 0 <= operator.index(i) < self.get_num_machines():
            raise ValueError(f"there is no machine {i} among the {self.get_num_machines()}")
        return i

    def __getstate__(self) -> dict[str, Any]:
        trained = self._trained.state() if self._trained else {"model": None}
        return super().__getstate__() | trained

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state["model"] is not None:
            self._trained = Trained.from_state(state)
