"""Binary learners, which serve multiclass machines and also train alone."""

from __future__ import annotations

import copy
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc._codes.codebook import Codebook
from ecoc._runtime.predictor import Predictor
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._kernel_machines import KernelMulticlassMachine
from ecoc.shogun._kernels import KERNEL, Kernel
from ecoc.shogun._labels import ANY_LABELS, BinaryLabels, DenseLabels, MulticlassLabels, signs_of
from ecoc.shogun._learners import (
    L2R_L1LOSS_SVC_DUAL,
    KernelLearner,
    LinearLearner,
    l2_solver_name,
    library_settings,
    solver_name,
)
from ecoc.shogun._linear_machines import LinearMulticlassMachine
from ecoc.shogun._machines import MulticlassMachine
from ecoc.shogun._object import Parameter, ShogunObject
from ecoc.shogun._strategies import ECOCStrategy


class BinaryMachine(ShogunObject):
    """Trains as the one column of a multiclass machine, whose classes are -1 and +1."""

    _results: ClassVar = ("w", "bias")
    _kind: ClassVar[type[MulticlassMachine]]
    _source: ClassVar[str]  # the parameter that holds the rows, in both machines

    _whole: MulticlassMachine | None = None

    def set_labels(self, labels: DenseLabels) -> None:
        self.put("labels", labels)

    def get_labels(self) -> DenseLabels | None:
        return self.get("labels")  # type: ignore[no-any-return]

    def train(self, features: Features | None = None) -> bool:
        """Trains on `features`, or on those given before. A failure changes nothing."""
        signs = signs_of("labels", self._needed("labels"))
        if len(np.unique(signs)) < 2:
            raise ValueError("training needs labels of both -1 and +1; BinaryLabels reads 0 as +1")
        if features is None or self._source == "kernel":
            self._needed(self._source)
        learner, whole = copy.copy(self), self._kind()
        learner._whole = None
        whole.put("multiclass_strategy", ECOCStrategy(Codebook([[-1], [1]]), "llb"))
        whole._put_together(machine=learner, labels=MulticlassLabels(signs))
        self._share_source(whole).train(features)
        self._whole = whole
        self.put(self._source, whole.get(self._source))
        return True

    def apply(self, features: Features | None = None) -> BinaryLabels:
        """Each sample's margin, and its sign."""
        whole = self._require_trained()
        features = whole._or_own(features)
        margins = whole._require_trained().margins(features)
        whole._last_applied = features, whole._own_features()
        return BinaryLabels(margins)

    apply_binary = apply

    def apply_one(self, i: int) -> float:
        """As in Shogun, the margin and not the label, of the features last applied or set."""
        whole = self._require_trained()
        return float(whole._require_trained().margins(whole._current_features()._subset([i]))[0, 0])

    def get_w(self) -> NDArray[np.float64]:
        return self._require_trained().get_machine(0).get_w()

    def get_bias(self) -> float:
        return self._require_trained().get_machine(0).get_bias()

    def to_predictor(self, dtype: str = "float32", n_jobs: int | None = 1) -> Predictor:
        """The trained model, to save or export. It takes samples x features."""
        return self._require_trained().to_predictor(dtype, n_jobs)

    def _share_source(self, whole: MulticlassMachine) -> MulticlassMachine:
        if self.get(self._source) is not None:
            whole.put(self._source, self.get(self._source))
        return whole

    def _require_trained(self) -> MulticlassMachine:
        if self._whole is None:
            raise ValueError(f"the {self.get_name()} isn't trained; call train() first")
        return self._share_source(self._whole)


class _LinearBinaryMachine(LinearLearner, BinaryMachine):
    _kind = LinearMulticlassMachine
    _source = "features"
    _parameters: ClassVar = {
        **LinearLearner._parameters,
        "features": FEATURES,
        "labels": ANY_LABELS,
    }

    def __init__(
        self,
        liblinear_solver_type: float | str = L2R_L1LOSS_SVC_DUAL,
        features: Features | None = None,
        labels: DenseLabels | None = None,
    ) -> None:
        """Takes a solver type alone, or `(C, features, labels)`."""
        C = None
        if features is not None or labels is not None:
            C, liblinear_solver_type = liblinear_solver_type, L2R_L1LOSS_SVC_DUAL
        super().__init__(
            liblinear_solver_type=liblinear_solver_type,
            C1=C,
            C2=C,
            features=features,
            labels=labels,
        )

    def set_features(self, features: Features) -> None:
        self.put("features", features)

    def get_features(self) -> Features | None:
        return self.get("features")  # type: ignore[no-any-return]


class LibLinear(_LinearBinaryMachine):
    """The LIBLINEAR library. C1 weighs the +1 side and C2 the -1 side; the bias starts off.

    Under an L2 penalty the joint solver trains what the library can't within `max_iterations`.
    """

    _parameters: ClassVar = {
        **_LinearBinaryMachine._parameters,
        "liblinear_solver_type": Parameter(None, solver_name),
    }

    def _solver_settings(self) -> dict[str, Any]:
        return library_settings(self.get("liblinear_solver_type"), self.get("max_iterations"))


class JointLinear(_LinearBinaryMachine):
    """Stands in for `LibLinear`, and reaches its optimum by training all columns together."""

    _parameters: ClassVar = {
        **_LinearBinaryMachine._parameters,
        "liblinear_solver_type": Parameter(None, l2_solver_name),
    }


class LibSVM(KernelLearner, BinaryMachine):
    """LIBSVM's C-SVC. As in Shogun, and unlike LibLinear, C1 weighs the -1 side."""

    _kind = KernelMulticlassMachine
    _source = "kernel"
    _parameters: ClassVar = {**KernelLearner._parameters, "kernel": KERNEL, "labels": ANY_LABELS}

    def __init__(
        self, C: float = 1.0, kernel: Kernel | None = None, labels: DenseLabels | None = None
    ) -> None:
        """As in Shogun, a multiclass machine's own kernel and labels replace these."""
        super().__init__(C1=C, C2=C, kernel=kernel, labels=labels)

    def set_kernel(self, kernel: Kernel) -> None:
        self.put("kernel", kernel)

    def get_kernel(self) -> Kernel | None:
        return self.get("kernel")  # type: ignore[no-any-return]
