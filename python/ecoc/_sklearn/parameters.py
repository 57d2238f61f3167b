"""Checks an ECOCClassifier's parameters, and turns them into a machine."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_regressor
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import has_fit_parameter

from ecoc._codes.decoders import Decoder, as_decoder
from ecoc._codes.encoders import Encoder, as_encoder
from ecoc._sklearn import auto
from ecoc._sklearn.labelled_rows import LabelledRows
from ecoc._training.learners import LearnerSpec
from ecoc._training.machine import Machine

if TYPE_CHECKING:
    from ecoc._sklearn.classifier import ECOCClassifier


def is_auto(choice: object) -> bool:
    return isinstance(choice, str) and choice.lower() == "auto"


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else generator.randint(2**31 - 1))


def check_parameters(clf: ECOCClassifier) -> None:
    """Those that neither the learner, the encoder nor the decoder checks."""
    for name in ("standardize", "probability", "warm_start"):
        check_scalar(getattr(clf, name), name, (bool, np.bool_))
    check_scalar(clf.verbose, "verbose", (Integral, np.bool_))
    check_scalar(clf.n_components, "n_components", Integral, min_val=1, max_val=20_000)
    if clf.kernel not in (None, "linear", "rbf"):
        raise ValueError(
            f'kernel must be None or "rbf", not {clf.kernel!r}; '
            "for another one pass estimator=SVC(kernel=...)"
        )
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
    if clf.standardize or clf.kernel == "rbf":
        raise ValueError(
            "standardize and kernel belong to the built-in learner; "
            "with estimator=, put a StandardScaler or a Nystroem map in a Pipeline"
        )


def build_machine(clf: ECOCClassifier, rows: LabelledRows, seed: int) -> Machine:
    data = rows.data
    takes_weights = clf.estimator is None or has_fit_parameter(clf.estimator, "sample_weight")
    if data.weights is not None and not takes_weights:
        raise ValueError(
            f"{type(clf.estimator).__name__}.fit takes no sample_weight, "
            "so it can't honour row or class weights"
        )
    encoder = (
        auto.choose_encoder(rows, _n_landmarks(clf), bool(clf.standardize))
        if is_auto(clf.encoder)
        else as_encoder(clf.encoder)
    )
    return machine_for(clf, encoder, data.n_classes, data.n_features, seed)


def machine_for(
    clf: ECOCClassifier, encoder: Encoder, n_classes: int, n_features: int, seed: int
) -> Machine:
    gamma = {"scale": None, "auto": 1 / n_features}.get(clf.gamma, clf.gamma)  # type: ignore[arg-type]
    challenger = None
    if clf.probability and is_auto(clf.decoder):
        challenger = auto.choose_challenger(encoder, n_classes, _n_landmarks(clf) or n_features)
    return Machine(
        encoder,
        _decoder(clf, encoder),
        LearnerSpec(
            clf.solver, clf.loss, clf.C, clf.C, clf.fit_intercept, clf.tol, clf.max_iter, seed
        ),
        standardize=bool(clf.standardize),
        n_landmarks=_n_landmarks(clf),
        gamma=None if gamma is None else float(gamma),
        probability=bool(clf.probability),
        costs=_costs(clf, n_classes),
        seed=seed,
        n_jobs=clf.n_jobs,
        verbose=bool(clf.verbose),
        challenger=challenger,
    )


def _n_landmarks(clf: ECOCClassifier) -> int:
    return int(clf.n_components) if clf.kernel == "rbf" else 0


def _decoder(clf: ECOCClassifier, encoder: Encoder) -> Decoder:
    if is_auto(clf.decoder):
        return auto.choose_decoder(encoder, clf.estimator is not None)
    return as_decoder(clf.decoder)


def _costs(clf: ECOCClassifier, n_classes: int) -> NDArray[np.float64] | None:
    if clf.cost_matrix is None:
        return None
    costs = np.asarray(clf.cost_matrix, np.float64)
    if costs.shape != (n_classes, n_classes):
        raise ValueError(f"cost_matrix must have shape {(n_classes, n_classes)}, not {costs.shape}")
    return costs
