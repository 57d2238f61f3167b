"""Exact kernel machines, trained by scikit-learn's LIBSVM."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.rows import as_dense, from_core, is_sparse
from ecoc._training.estimators import EstimatorLearner, stored_like
from ecoc._training.machine import Machine
from ecoc.shogun._features import Features
from ecoc.shogun._kernels import KERNEL, GaussianKernel, Kernel, PolyKernel
from ecoc.shogun._labels import MulticlassLabels
from ecoc.shogun._learners import KernelLearner, WithOneC
from ecoc.shogun._machines import MulticlassMachine
from ecoc.shogun._object import Parameter, instance_of, positive
from ecoc.shogun._strategies import MulticlassOneVsOneStrategy, MulticlassStrategy
from ecoc.shogun._trained import Basis, Trained


class _Duals(NamedTuple):
    """Each support vector appears once, however many columns it supports."""

    vectors: Any
    coef: NDArray[np.float64]  # columns x vectors
    intercept: NDArray[np.float64]
    decoding: _core.Model

    def model(self, coef: NDArray[np.float64]) -> _core.Model:
        model = _core.Model.linear(coef, self.intercept, self.decoding.plan)
        return model.with_code(self.decoding.codebook, self.decoding.encoder)


def _solve(
    machine: Machine, data: _core.TrainingSet, X: Any, svc: Any, prepare: Callable[[Any], Any]
) -> _Duals:
    """LIBSVM sees the rows `X` after `prepare`, and that is how the vectors come back."""
    as_stored, classes = stored_like(X), data.classes
    learner = EstimatorLearner(svc, lambda rows: prepare(as_stored(rows)), machine.n_jobs)
    decoding, svms, _ = replace(machine, estimator=learner).train(data)
    assert svms is not None
    assert decoding.codebook is not None
    supports = [
        np.flatnonzero(column[classes])[svm.support_]
        for column, svm in zip(decoding.codebook.matrix.T, svms, strict=True)
    ]
    shared = np.unique(np.concatenate(supports))
    coef = np.zeros((len(svms), len(shared)))
    for row, support, svm in zip(coef, supports, svms, strict=True):
        row[np.searchsorted(shared, support)] = as_dense(svm.dual_coef_)[0]
    return _Duals(prepare(X[shared]), coef, np.array([svm.intercept_[0] for svm in svms]), decoding)


class _KernelMachine(MulticlassMachine):
    _parameters: ClassVar = {**MulticlassMachine._parameters, "kernel": KERNEL}

    def set_kernel(self, kernel: Kernel) -> None:
        self.put("kernel", kernel)

    def get_kernel(self) -> Kernel | None:
        return self.get("kernel")  # type: ignore[no-any-return]

    def _learner(self) -> KernelLearner:
        raise NotImplementedError

    def _train(self, machine: Machine, data: _core.TrainingSet, features: Features) -> Trained:
        kernel, svc = self._needed("kernel"), self._learner()._estimator
        X = from_core(data.copy_features())
        if isinstance(kernel, PolyKernel):
            degree = kernel._needed("degree")
            kernel = PolyKernel(degree=degree, inhomogeneous=kernel.get("c"))
            estimator = svc(kernel="poly", degree=degree, gamma=1.0)
            duals = _solve(machine, data, X, estimator, kernel._directions)
            return Trained(duals.model(duals.coef), basis=Basis(kernel, duals.vectors))

        # LIBSVM works from products of rows, which lose the digits of a far feature. Its bias is
        # free, so moving the origin changes no solution.
        origin = np.zeros(data.n_features) if is_sparse(X) else X[0].astype(np.float64)

        def moved(rows: Any) -> Any:
            return rows if is_sparse(X) else rows - origin

        if isinstance(kernel, GaussianKernel):
            # With the support vectors as landmarks, the predictor's RBF map is the exact kernel.
            gamma = 1 / kernel._width_for(features)
            duals = _solve(machine, data, X, svc(gamma=gamma), moved)
            vectors = as_dense(duals.vectors)
            centre, scale = vectors.mean(axis=0), np.full(data.n_features, np.sqrt(gamma))
            landmarks = (vectors - centre) * scale
            model = duals.model(duals.coef).with_kernel(origin + centre, scale, landmarks)
        else:
            duals = _solve(machine, data, X, svc(kernel="linear"), moved)
            weights = duals.coef @ duals.vectors
            model = duals._replace(intercept=duals.intercept - weights @ origin).model(weights)
        return Trained(_core.measure_narrowing(model, data, machine.n_threads))

    def _training_features(self) -> Features:
        features: Features | None = self._needed("kernel").get("lhs")
        if features is None:
            raise ValueError("the kernel has no features; pass them here, or call kernel.init")
        return features

    def _own_features(self) -> Features | None:
        return self._needed("kernel").get("rhs")  # type: ignore[no-any-return]

    def _remember_training(self, features: Features) -> None:
        kernel = self.get("kernel")
        if features is not kernel.get("lhs"):
            kernel.init(features, features)


class KernelMulticlassMachine(_KernelMachine):
    """Trains one `LibSVM` for each column of the strategy's code."""

    _parameters: ClassVar = {
        **_KernelMachine._parameters,
        "machine": Parameter(None, instance_of(KernelLearner, "LibSVM")),
    }

    def __init__(
        self,
        strategy: MulticlassStrategy | None = None,
        kernel: Kernel | None = None,
        machine: KernelLearner | None = None,
        labels: MulticlassLabels | None = None,
    ) -> None:
        super().__init__(
            multiclass_strategy=strategy, kernel=kernel, machine=machine, labels=labels
        )

    def _learner(self) -> KernelLearner:
        return self._needed("machine")  # type: ignore[no-any-return]


class MulticlassLibSVM(_KernelMachine, WithOneC):
    """LIBSVM's own way with many classes: one-vs-one votes."""

    _parameters: ClassVar = {
        **_KernelMachine._parameters,
        "C": Parameter(1.0, positive),
        "epsilon": KernelLearner._parameters["epsilon"],
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: Kernel | None = None,
        labels: MulticlassLabels | None = None,
    ) -> None:
        strategy = MulticlassOneVsOneStrategy()
        super().__init__(multiclass_strategy=strategy, C=C, kernel=kernel, labels=labels)

    def _learner(self) -> KernelLearner:
        return KernelLearner(C1=self.get_C(), C2=self.get_C(), epsilon=self.get_epsilon())
