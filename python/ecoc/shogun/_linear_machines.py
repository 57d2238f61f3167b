"""Multiclass machines with a weight vector for each column."""

from __future__ import annotations

import dataclasses
from typing import ClassVar

from ecoc import _core
from ecoc._training.learners import CRAMMER_SINGER, LearnerSpec
from ecoc._training.machine import Machine
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._labels import MulticlassLabels
from ecoc.shogun._learners import LinearLearner, WithOneC
from ecoc.shogun._machines import MulticlassMachine
from ecoc.shogun._object import Parameter, flag, instance_of, positive, whole_number
from ecoc.shogun._strategies import MulticlassOneVsRestStrategy, MulticlassStrategy
from ecoc.shogun._trained import Trained


class _LinearMachine(MulticlassMachine):
    _parameters: ClassVar = {**MulticlassMachine._parameters, "features": FEATURES}

    def set_features(self, features: Features) -> None:
        self.put("features", features)

    def get_features(self) -> Features | None:
        return self.get("features")  # type: ignore[no-any-return]

    def _spec(self, seed: int) -> LearnerSpec:
        raise NotImplementedError

    def _train(self, machine: Machine, data: _core.TrainingSet, features: Features) -> Trained:
        # Not from the random stream, so that the same code and data always give the same weights.
        learner = self._spec(self.get("seed") or 0)
        return Trained(dataclasses.replace(machine, learner=learner).train(data).model)

    def _training_features(self) -> Features:
        return self._needed("features")  # type: ignore[no-any-return]

    def _own_features(self) -> Features | None:
        return self.get_features()

    def _remember_training(self, features: Features) -> None:
        self.set_features(features)


class LinearMulticlassMachine(_LinearMachine):
    """Trains one linear `machine` for each column of the strategy's code."""

    _parameters: ClassVar = {
        **_LinearMachine._parameters,
        "machine": Parameter(None, instance_of(LinearLearner, "LibLinear or JointLinear")),
    }

    def __init__(
        self,
        strategy: MulticlassStrategy | None = None,
        features: Features | None = None,
        machine: LinearLearner | None = None,
        labels: MulticlassLabels | None = None,
    ) -> None:
        super().__init__(
            multiclass_strategy=strategy, features=features, machine=machine, labels=labels
        )

    def _spec(self, seed: int) -> LearnerSpec:
        learner: LinearLearner = self._needed("machine")
        return learner._spec(seed)


class MulticlassLibLinear(_LinearMachine, WithOneC):
    """LIBLINEAR's solver of Crammer and Singer's objective. The largest margin wins."""

    _parameters: ClassVar = {
        **_LinearMachine._parameters,
        "multiclass_strategy": Parameter(
            None, instance_of(MulticlassOneVsRestStrategy, "a MulticlassOneVsRestStrategy")
        ),
        "C": Parameter(1.0, positive),
        "epsilon": Parameter(0.01, positive),
        "max_iter": Parameter(10_000, whole_number(1)),
        "use_bias": Parameter(False, flag),
    }

    def __init__(
        self,
        C: float = 1.0,
        features: Features | None = None,
        labels: MulticlassLabels | None = None,
    ) -> None:
        strategy = MulticlassOneVsRestStrategy()
        super().__init__(multiclass_strategy=strategy, C=C, features=features, labels=labels)

    def set_max_iter(self, max_iter: int) -> None:
        """Passes over the samples. They are rounded up to a multiple of ten, and end at 100,000."""
        self.put("max_iter", max_iter)

    def get_max_iter(self) -> int:
        return int(self.get("max_iter"))

    def set_use_bias(self, use_bias: bool) -> None:
        self.put("use_bias", use_bias)

    def get_use_bias(self) -> bool:
        return bool(self.get("use_bias"))

    def _spec(self, seed: int) -> LearnerSpec:
        return LearnerSpec(
            "liblinear",
            c_positive=self.get_C(),
            c_negative=self.get_C(),
            fit_intercept=self.get_use_bias(),
            tol=self.get_epsilon(),
            max_iter=self.get_max_iter(),
            seed=seed,
            liblinear_solver=CRAMMER_SINGER,
        )
