"""Describes a learner in plain values, which can be pickled and sent to other machines."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path

from ecoc import _core

SOLVERS = ("auto", "joint", "liblinear", "mined")
# LIBLINEAR's primal solvers where the loss has one, since only they can run side by side.
LIBLINEAR_SOLVER_OF_LOSS = {"squared_hinge": 2, "hinge": 3, "logistic": 0}
CRAMMER_SINGER = 4  # LIBLINEAR's solver for all columns of one-vs-rest at once
LOSSES = tuple(LIBLINEAR_SOLVER_OF_LOSS)
MOST_ITERATIONS = 2**32 - 1
DEFAULT_TOL = 1e-4


def liblinear_path() -> str:
    suffix = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
    return str(Path(_core.__file__).with_name("_liblinear" + suffix))


@dataclass(frozen=True)
class LearnerSpec:
    """`liblinear_solver` is one of LIBLINEAR's solver numbers; if given, it overrides `loss`.

    With `finish`, the joint solver takes the columns that LIBLINEAR gives up on, under `loss`.
    `prune` is a threshold, or "auto" for the rule that suits each column, in a model of any size.
    """

    solver: str = "auto"
    loss: str = "squared_hinge"
    c_positive: float = 1.0
    c_negative: float = 1.0
    fit_intercept: bool = True
    tol: float = DEFAULT_TOL
    max_iter: int = 1000
    seed: int = 0
    liblinear_solver: int | None = None
    finish: bool = False
    prune: float | str = 0

    def __post_init__(self) -> None:
        for name, value, known in (("solver", self.solver, SOLVERS), ("loss", self.loss, LOSSES)):
            if not isinstance(value, str) or value not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}, not {value!r}")
        for name, number in (("C", self.c_positive), ("C", self.c_negative), ("tol", self.tol)):
            if not isinstance(number, Real):
                raise TypeError(f"{name} must be a number, not {number!r}")
        if not isinstance(self.max_iter, Integral):
            raise TypeError(f"max_iter must be an integer, not {self.max_iter!r}")
        if self.max_iter < 1:
            raise ValueError(f"max_iter must be at least 1, not {self.max_iter}")
        if self.fit_intercept not in (True, False):
            raise TypeError(f"fit_intercept must be True or False, not {self.fit_intercept!r}")
        if self.liblinear_solver is not None and self.solver == "joint":
            raise ValueError("the joint solver takes a loss, not one of LIBLINEAR's solvers")
        is_threshold = isinstance(self.prune, Real) and 0 <= float(self.prune) < math.inf
        is_auto = isinstance(self.prune, str) and self.prune == "auto"
        if not (is_threshold or is_auto) or isinstance(self.prune, bool):
            raise ValueError(f'prune must be "auto", a threshold or 0 for none, not {self.prune!r}')
        self._settings().validate()

    def suited_to(
        self, data: _core.TrainingSet | None, features: _core.FeatureSettings
    ) -> LearnerSpec:
        """As an estimator means "auto": only large models are pruned, and only slow ones mined."""
        if data is None or not _core.auto_prunes(data, features):
            return replace(self, prune=0) if self.prune == "auto" else self
        may_mine = self.solver == "auto" and self.prune != 0
        mines = may_mine and _core.auto_mines(data, self._loss, self._settings())
        return replace(self, solver="mined") if mines else self

    @property
    def is_sparse(self) -> bool:
        """Whether its weights come as a sparse matrix."""
        return self.prune != 0 or self.solver == "mined"

    @property
    def heeds_max_iter(self) -> bool:
        uses_library = self.solver == "liblinear" or self.liblinear_solver is not None
        return not uses_library or self.finish or self.liblinear_solver == CRAMMER_SINGER

    def _settings(self, max_hinge_passes: int = 0) -> _core.LearnerSettings:
        return _core.LearnerSettings(
            float(self.c_positive),
            float(self.c_negative),
            bool(self.fit_intercept),
            float(self.tol),
            min(int(self.max_iter), MOST_ITERATIONS),
            int(self.seed) % 2**64,
            max_hinge_passes,
        )

    @property
    def _loss(self) -> _core.Loss:
        return _core.Loss.__members__[self.loss]

    @property
    def max_hinge_passes(self) -> int:
        """Where "auto" leaves the hinge on sparse rows, to keep to LIBLINEAR's time. 0 is never."""
        return _core.auto_hinge_passes(self._loss, self._settings()) if self.solver == "auto" else 0

    @property
    def _pruning(self) -> _core.Pruning:
        is_automatic = self.prune == "auto"
        return _core.Pruning(0 if is_automatic else float(self.prune), is_automatic)

    def for_chunks(self) -> tuple[_core.Loss, _core.LearnerSettings, _core.Pruning | None]:
        return self._loss, self._settings(), self._pruning if self.prune else None

    def local(self) -> _core.Learner:
        """The learner that trains in this process."""
        if self.solver == "mined":
            return _core.Learner.mined(self._loss, self._settings(), self._pruning)
        return self._exact().pruned_by(self._pruning) if self.prune else self._exact()

    def _exact(self) -> _core.Learner:
        number = self.liblinear_solver
        joint = _core.Learner.joint(self._loss, self._settings(self.max_hinge_passes))
        if number is None and self.solver != "liblinear":
            return joint
        if number is None:
            number = LIBLINEAR_SOLVER_OF_LOSS[self.loss]
        library = _core.Learner.liblinear(liblinear_path(), number, self._settings())
        return library.finished_by(joint) if self.finish else library

    def native(self, n_jobs: int | None = None) -> _core.Learner:
        """The learner for here and now: on a cluster, if a joblib backend for one is active."""
        if "joblib" not in sys.modules:  # then nobody has chosen a backend
            return self.local()
        from ecoc._training.cluster import cluster_learner

        return cluster_learner(self, n_jobs) or self.local()
