"""The settings of binary learners. A learner can serve any number of machines."""

from __future__ import annotations

from typing import Any, ClassVar

from ecoc._runtime.warnings import warn
from ecoc._training.learners import LearnerSpec
from ecoc.shogun._object import Parameter, ShogunObject, flag, one_of, positive, whole_number
from ecoc.shogun._seeds import SEED, first_seed

# In the order of Shogun's constants: LIBLINEAR's own number, and the loss under an L2 penalty.
_SOLVERS = {
    "L2R_LR": (0, "logistic"),
    "L2R_L2LOSS_SVC_DUAL": (1, "squared_hinge"),
    "L2R_L2LOSS_SVC": (2, "squared_hinge"),
    "L2R_L1LOSS_SVC_DUAL": (3, "hinge"),
    "L1R_L2LOSS_SVC": (5, None),
    "L1R_LR": (6, None),
    "L2R_LR_DUAL": (7, "logistic"),
}
(
    L2R_LR,
    L2R_L2LOSS_SVC_DUAL,
    L2R_L2LOSS_SVC,
    L2R_L1LOSS_SVC_DUAL,
    L1R_L2LOSS_SVC,
    L1R_LR,
    L2R_LR_DUAL,
) = range(len(_SOLVERS))

_DEFAULT_ITERATIONS = 1000
# LIBLINEAR 2.50 can't be told to make more or fewer passes than this.
_LIBRARY_PASSES = 300


solver_name = one_of({name: number for number, name in enumerate(_SOLVERS)})


def l2_solver_name(name: str, value: Any) -> str:
    solver = solver_name(name, value)
    if _SOLVERS[solver][1] is None:
        raise ValueError(f"JointLinear has only the L2 penalty; use LibLinear for {solver}")
    return solver


class WithEpsilon(ShogunObject):
    def set_epsilon(self, epsilon: float) -> None:
        self.put("epsilon", epsilon)

    def get_epsilon(self) -> float:
        return float(self.get("epsilon"))


class WithOneC(WithEpsilon):
    """For multiclass machines that are their own learner."""

    def set_C(self, C: float) -> None:
        self.put("C", C)

    def get_C(self) -> float:
        return float(self.get("C"))


class BinaryLearner(WithEpsilon):
    _parameters: ClassVar = {
        "C1": Parameter(1.0, positive),
        "C2": Parameter(1.0, positive),
        "epsilon": Parameter(1e-5, positive),
        "seed": SEED,
    }

    def set_C(self, C1: float, C2: float | None = None) -> None:
        self._put_together(C1=C1, C2=C1 if C2 is None else C2)

    def get_C1(self) -> float:
        return float(self.get("C1"))

    def get_C2(self) -> float:
        return float(self.get("C2"))

    def set_bias_enabled(self, enabled: bool) -> None:
        self.put("use_bias", enabled)

    def get_bias_enabled(self) -> bool:
        return bool(self.get("use_bias"))


class LinearLearner(BinaryLearner):
    _parameters: ClassVar = {
        **BinaryLearner._parameters,
        "use_bias": Parameter(False, flag),
        "max_iterations": Parameter(_DEFAULT_ITERATIONS, whole_number(1)),
    }

    def set_liblinear_solver_type(self, solver_type: int | str) -> None:
        self.put("liblinear_solver_type", solver_type)

    def get_liblinear_solver_type(self) -> int:
        return list(_SOLVERS).index(self.get("liblinear_solver_type"))

    def set_max_iterations(self, max_iterations: int) -> None:
        self.put("max_iterations", max_iterations)

    def get_max_iterations(self) -> int:
        return int(self.get("max_iterations"))

    def _solver_settings(self) -> dict[str, Any]:
        return {"solver": "joint", "loss": _SOLVERS[self.get("liblinear_solver_type")][1]}

    def _spec(self, fallback_seed: int) -> LearnerSpec:
        return LearnerSpec(
            c_positive=self.get("C1"),
            c_negative=self.get("C2"),
            fit_intercept=self.get("use_bias"),
            tol=self.get("epsilon"),
            max_iter=self.get("max_iterations"),
            seed=first_seed(self.get("seed"), fallback_seed),
            **self._solver_settings(),
        )


def library_settings(name: str, limit: int) -> dict[str, Any]:
    """Under an L2 penalty, the joint solver trains what LIBLINEAR can't within `limit`."""
    number, loss = _SOLVERS[name]
    library = {"solver": "liblinear", "liblinear_solver": number}
    if loss is None:
        if limit != _DEFAULT_ITERATIONS:
            warn(
                f"max_iterations has no effect on {name}, because LIBLINEAR 2.50 has no "
                "parameter for it; change epsilon instead"
            )
        return library
    if limit < _LIBRARY_PASSES:
        return {"solver": "joint", "loss": loss}
    return {**library, "loss": loss, "finish": True}


def _always_on(name: str, value: Any) -> bool:
    if not flag(name, value):
        raise ValueError("scikit-learn's LIBSVM always fits a bias")
    return True


class KernelLearner(BinaryLearner):
    _parameters: ClassVar = {**BinaryLearner._parameters, "use_bias": Parameter(True, _always_on)}

    def _estimator(self, **kernel: Any) -> Any:
        from sklearn.svm import SVC

        costs = {-1: self.get("C1"), 1: self.get("C2")}
        return SVC(tol=self.get("epsilon"), class_weight=costs, random_state=0, **kernel)
