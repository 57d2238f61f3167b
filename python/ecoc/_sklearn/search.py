"""Cross-validated choice of an encoder, a decoder and C."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ecoc._codes.decoders import Decoder
from ecoc._codes.encoders import Encoder
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.rows import Features
from ecoc._runtime.tables import CodedTable
from ecoc._sklearn.classifier import ECOCClassifier
from ecoc._sklearn.labelled_rows import (
    checked_labels,
    labelled_rows,
)
from ecoc._sklearn.parameters import (
    check_parameters,
    draw_seed,
)
from ecoc._sklearn.search_grid import Grid
from ecoc._sklearn.table_stage import TrainingTable


def _has_probabilities(search: ECOCSearchCV) -> bool:
    return hasattr(search.estimator, "predict_proba")


class ECOCSearchCV(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Chooses an ECOCClassifier's encoder, decoder and C by cross-validation, then fits it.

    The candidates share their work. In each fold, the features are mapped only once. Each encoder's
    columns are trained once for each C, starting from the weights of the C before, and all the
    decoders use those same columns.

    Parameters
    ----------
    estimator : ECOCClassifier or None
        Gives every other setting, including `n_jobs`, `random_state` and `verbose`.
    encoders, decoders : sequence
        The candidates, each in any form that `ECOCClassifier` takes.
    Cs : sequence of float, or None
        The values of C to try. None means 0.01, 0.1, 1 and 10 times the estimator's C.
    cv : int, splitter or iterable
        The folds, as in `sklearn.model_selection.GridSearchCV`.
    scoring : str, callable or None
        A single metric, as in `GridSearchCV`. None means accuracy.

    Attributes
    ----------
    best_estimator_ : ECOCClassifier
        The best candidate, fitted to all the rows. The methods that predict use it.
    best_params_, best_score_, best_index_ : dict, float, int
        That candidate's settings, its mean score, and its position in `cv_results_`.
    cv_results_ : dict
        Every candidate's settings and scores, as in `GridSearchCV`. A candidate that can't be
        fitted scores NaN, with a warning.
    """

    def __init__(
        self,
        estimator: ECOCClassifier | None = None,
        *,
        encoders: Sequence[str | Encoder | ArrayLike] = ("auto", "ovr"),
        decoders: Sequence[str | Decoder] = ("auto", "loss_weighted"),
        Cs: Sequence[float] | None = None,
        cv: Any = 5,
        scoring: Any = None,
    ) -> None:
        self.estimator = estimator
        self.encoders = encoders
        self.decoders = decoders
        self.Cs = Cs
        self.cv = cv
        self.scoring = scoring

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> ECOCSearchCV:
        """Scores every candidate, and then fits the best one to all the rows.

        `sample_weight` weighs the rows in both training and scoring. `groups` goes to the splitter.
        """
        names = [str(name) for name in getattr(X, "columns", ())]
        return self._fit(X, y, sample_weight, groups, names)

    def _fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        names: Sequence[str] = (),
    ) -> ECOCSearchCV:
        if not isinstance(self.estimator, ECOCClassifier | None):
            raise TypeError(f"estimator must be an ECOCClassifier, not {self.estimator!r}")
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError("scoring must be one metric")
        if y is None:
            raise ValueError("ECOCSearchCV requires y to be passed, but the target y is None")
        base = ECOCClassifier() if self.estimator is None else clone(self.estimator)
        check_parameters(base)
        seed = draw_seed(base.random_state)  # so that a random code is the same in every fold
        grid = Grid(base._sharing_copy(verbose=False), self.encoders, self.decoders, self.Cs)
        source = TrainingTable.of(X, base.categorical_features, base.missing, names)
        scores = self._score(grid, seed, source, y, sample_weight, groups, base.verbose)

        means = scores.mean(axis=1)
        failures = "; ".join(grid.failures)
        if np.isnan(means).all():
            raise ValueError(f"no candidate could be fitted and scored. {failures}")
        if failures:
            warnings.warn(f"some candidates score NaN. {failures}", FitFailedWarning, stacklevel=2)
        candidates = [grid.parameters((e, d, c)) for e, d, c in np.ndindex(grid.shape)]
        best = int(np.nanargmax(means))
        base.set_params(**candidates[best], random_state=seed)

        self.best_estimator_: ECOCClassifier = base._fit(X, y, sample_weight, names)
        self.best_index_, self.best_params_ = best, candidates[best]
        self.best_score_ = float(means[best])
        self.cv_results_: dict[str, Any] = {
            "params": candidates,
            **{f"param_{name}": [one[name] for one in candidates] for name in candidates[0]},
            **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=1),
            "rank_test_score": rankdata(np.nan_to_num(-means, nan=np.inf), "min").astype(int),
        }
        return self

    def _score(
        self,
        grid: Grid,
        seed: int,
        source: TrainingTable,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        verbose: bool,
    ) -> NDArray[np.float64]:
        """Of shape (candidates, folds)."""
        base, X = grid.base, source.X
        labelled_rows(source, y, sample_weight, base.class_weight)  # names a bad row by its place
        labels = checked_labels(y)
        weights = (
            None if sample_weight is None else np.ones(len(labels)) * np.asarray(sample_weight)
        )
        folds = list(check_cv(self.cv, labels, classifier=True).split(X, labels, groups))
        scorer = check_scoring(base, self.scoring)
        scores = np.full((*grid.shape, len(folds)), np.nan)
        done = itertools.count(1)
        with progress_bar("Searching", verbose) as report:
            for fold, (train, test) in enumerate(folds):
                train_weights = None if weights is None else weights[train]
                extras = {} if weights is None else {"sample_weight": weights[test]}
                rows = labelled_rows(source[train], labels[train], train_weights, base.class_weight)
                X_test, y_test = X[test], labels[test]
                if callable(self.scoring) and isinstance(X_test, CodedTable):
                    X_test = X_test.cells()
                for position, clf in grid.fit_all(rows, seed):
                    scores[position][fold] = scorer(clf, X_test, y_test, **extras)
                    if report:
                        report(next(done), scores.size)
        return scores.reshape(-1, len(folds))

    def predict(self, X: Features) -> NDArray[Any]:
        """Each row's label, from the best estimator."""
        return self._best.predict(X)

    def decision_function(self, X: Features) -> NDArray[np.float64]:
        """The best estimator's scores, as `ECOCClassifier.decision_function` gives them."""
        return self._best.decision_function(X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Features) -> Any:
        """Each row's probability for every class. The estimator needs `probability=True`."""
        return self._best.predict_proba(X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Features) -> Any:
        """The logarithm of `predict_proba`."""
        return self._best.predict_log_proba(X)

    def confidence(self, X: Features) -> NDArray[np.float64]:
        """How sure each row's label is, as `Predictor.confidence` gives it."""
        return self._best.confidence(X)

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The best estimator's score on these rows, by the search's own `scoring`."""
        extras = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(check_scoring(self._best, self.scoring)(self._best, X, y, **extras))

    def to_predictor(
        self, dtype: DTypeLike = "float32", n_jobs: int | None = 1, keep_margins: bool = False
    ) -> Predictor:
        """The best estimator as a `Predictor`. See `ECOCClassifier.to_predictor`."""
        return self._best.to_predictor(dtype, n_jobs, keep_margins)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the scores and probabilities."""
        return self._best.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features in a row."""
        return int(self._best.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """The features' names, if the training rows had any."""
        return self._best.feature_names_in_

    @property
    def _best(self) -> ECOCClassifier:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_given = isinstance(self.estimator, ECOCClassifier)
        tags.input_tags.sparse = not is_given or get_tags(self.estimator).input_tags.sparse
        tags.input_tags.allow_nan = is_given and get_tags(self.estimator).input_tags.allow_nan
        return tags


ECOCSearchCV.__module__ = "ecoc"  # pickles use the public name
