"""An ECOCClassifier's parameters: their checks, and the machine that they describe."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import has_fit_parameter

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, as_decoder
from ecoc._codes.encoders import Encoder, as_encoder
from ecoc._runtime.rows import Features
from ecoc._sklearn.labelled_rows import LabelledRows
from ecoc._training.estimators import EstimatorLearner, stored_like
from ecoc._training.learners import LearnerSpec
from ecoc._training.machine import Kernel, Machine

KERNELS = ("learned", "rbf")


class Parameters(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        encoder: str | Encoder | Codebook | ArrayLike = "auto",
        decoder: str | Decoder = "auto",
        *,
        loss: str = "squared_hinge",
        C: float = 1.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        fit_intercept: bool = True,
        solver: str = "auto",
        prune: float | str = "auto",
        standardize: bool = False,
        kernel: str | None = None,
        gamma: float | str = "scale",
        n_components: int | str = "auto",
        n_projections: int | str = "auto",
        max_bytes: int | None = None,
        categorical_features: str | ArrayLike | None = "from_dtype",
        missing: str = "error",
        estimator: Any = None,
        probability: bool = False,
        cost_matrix: ArrayLike | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.decoder = decoder
        self.loss = loss
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.prune = prune
        self.standardize = standardize
        self.kernel = kernel
        self.gamma = gamma
        self.n_components = n_components
        self.n_projections = n_projections
        self.max_bytes = max_bytes
        self.categorical_features = categorical_features
        self.missing = missing
        self.estimator = estimator
        self.probability = probability
        self.cost_matrix = cost_matrix
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


def is_auto(choice: object) -> bool:
    return isinstance(choice, str) and choice.lower() == "auto"


def asks_for_table(clf: Parameters) -> bool:
    """Even for rows of plain numbers."""
    chosen = clf.categorical_features
    return clf.missing == "impute" or not (chosen is None or isinstance(chosen, str))


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else generator.randint(2**31 - 1))


def check_parameters(clf: Parameters) -> None:
    """Those that neither the learner, the encoder nor the decoder checks."""
    for name in ("standardize", "probability", "warm_start"):
        check_scalar(getattr(clf, name), name, (bool, np.bool_))
    check_scalar(clf.verbose, "verbose", (Integral, np.bool_))
    for name, most in (("n_components", 20_000), ("n_projections", 4096)):
        if not is_auto(getattr(clf, name)):
            check_scalar(getattr(clf, name), name, Integral, min_val=1, max_val=most)
    if clf.max_bytes is not None:
        check_scalar(clf.max_bytes, "max_bytes", Integral, min_val=1, max_val=2**63)
    if clf.kernel not in (None, "linear", *KERNELS):
        raise ValueError(
            f'kernel must be None, "learned" or "rbf", not {clf.kernel!r}; '
            "for another one pass estimator=SVC(kernel=...)"
        )
    if not (isinstance(clf.missing, str) and clf.missing in ("error", "impute")):
        raise ValueError(f'missing must be "error" or "impute", not {clf.missing!r}')
    is_number = isinstance(clf.gamma, Real) and 0 < float(clf.gamma) < math.inf
    if not is_number and not (isinstance(clf.gamma, str) and clf.gamma in ("scale", "auto")):
        raise ValueError(f'gamma must be positive, "scale" or "auto", not {clf.gamma!r}')
    if not isinstance(clf.class_weight, Mapping) and not (
        isinstance(clf.class_weight, str | None) and clf.class_weight in (None, "balanced")
    ):
        raise ValueError(f'class_weight must be a dict or "balanced", not {clf.class_weight!r}')
    if clf.cost_matrix is not None and not clf.probability:
        raise ValueError("cost_matrix needs probability=True")
    if clf.estimator is None:
        return
    is_estimator = hasattr(clf.estimator, "fit") and not isinstance(clf.estimator, type)
    if not is_estimator or (
        hasattr(clf.estimator, "__sklearn_tags__") and is_regressor(clf.estimator)
    ):
        raise TypeError(f"estimator must be a scikit-learn classifier, not {clf.estimator!r}")
    if clf.max_bytes is not None:
        raise ValueError("max_bytes belongs to the built-in learner; leave it None with estimator=")
    if clf.standardize or clf.kernel in KERNELS:
        raise ValueError(
            "standardize and kernel belong to the built-in learner; "
            "with estimator=, put a StandardScaler or a Nystroem map in a Pipeline"
        )


def check_weights(clf: Parameters, rows: LabelledRows) -> None:
    takes_weights = clf.estimator is None or has_fit_parameter(clf.estimator, "sample_weight")
    if rows.data.weights is not None and not takes_weights:
        raise ValueError(
            f"{type(clf.estimator).__name__}.fit takes no sample_weight, "
            "so it can't honour row or class weights"
        )


def machine_for(
    clf: Parameters, rows: LabelledRows | None, table: _core.Table | None, n_classes: int, seed: int
) -> Machine:
    """For those rows, which have come through `table`. A decoder may need none."""
    X = rows.X if rows else np.empty((0, clf.n_features_in_))
    return unsuited_machine(clf, X, table, n_classes, seed).suited_to(rows.data if rows else None)


def unsuited_machine(
    clf: Parameters, X: Features, table: _core.Table | None, n_classes: int, seed: int
) -> Machine:
    """For rows like `X`, before its learner's "auto" is settled."""
    return Machine(
        None if is_auto(clf.encoder) else as_encoder(clf.encoder),
        None if is_auto(clf.decoder) else as_decoder(clf.decoder),
        LearnerSpec(
            clf.solver,
            clf.loss,
            clf.C,
            clf.C,
            clf.fit_intercept,
            clf.tol,
            clf.max_iter,
            seed,
            prune=clf.prune,
        ),
        None
        if clf.estimator is None
        else EstimatorLearner(clf.estimator, stored_like(X), clf.n_jobs),
        standardize=bool(clf.standardize),
        kernel=_kernel(clf, X.shape[1]),
        max_bytes=int(clf.max_bytes or 0),
        probability=bool(clf.probability),
        costs=_costs(clf, n_classes),
        seed=seed,
        n_jobs=clf.n_jobs,
        verbose=bool(clf.verbose),
        table=table,
    )


def _kernel(clf: Parameters, n_features: int) -> Kernel | None:
    if clf.kernel not in KERNELS:
        return None
    gamma = {"scale": None, "auto": 1 / n_features}.get(clf.gamma, clf.gamma)  # type: ignore[arg-type]
    m, p = (0 if is_auto(size) else int(size) for size in (clf.n_components, clf.n_projections))
    return Kernel(clf.kernel == "learned", m, p, None if gamma is None else float(gamma))


def _costs(clf: Parameters, n_classes: int) -> ArrayLike:
    if clf.cost_matrix is None:
        return ()
    costs = np.asarray(clf.cost_matrix, np.float64)
    if costs.shape != (n_classes, n_classes):
        raise ValueError(f"cost_matrix must have shape {(n_classes, n_classes)}, not {costs.shape}")
    return costs
