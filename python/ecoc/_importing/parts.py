"""A part of a fitted scikit-learn model, and the refusals that name it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.validation import check_is_fitted

from ecoc._importing.inputs import UnsupportedError
from ecoc._sklearn.search import ECOCSearchCV

_Reader = TypeVar("_Reader")
_ANSWERING_METHODS = {"transform", "_transform", "predict", "decision_function", "predict_proba"}


@dataclass(frozen=True)
class Part:
    estimator: Any
    path: str = ""  # as in set_params

    def child(self, name: str, estimator: Any) -> Part:
        return Part(estimator, f"{self.path}__{name}" if self.path else name)

    @contextmanager
    def named_in_refusals(self) -> Iterator[None]:
        kind = type(self.estimator).__name__
        called = f"the step {self.path!r} ({kind})" if self.path else kind
        try:
            yield
        except UnsupportedError as reason:
            raise ValueError(f"{called} can't be imported: {reason}") from None
        except NotFittedError:
            raise NotFittedError(f"{called} can't be imported: it isn't fitted") from None

    def unwrapped(self) -> Part:
        """The estimator that does the work of a search, or of a frozen one."""
        wrapper = self.estimator
        if not isinstance(wrapper, FrozenEstimator | BaseSearchCV | ECOCSearchCV):
            return self
        with self.named_in_refusals():
            self.require_own_methods()
            if isinstance(wrapper, FrozenEstimator):
                return Part(wrapper.estimator, self.path).unwrapped()
            if not getattr(wrapper, "refit", True):
                raise UnsupportedError("with refit=False it holds no fitted model")
            check_is_fitted(wrapper, "best_estimator_")
        return Part(wrapper.best_estimator_, self.path).unwrapped()

    def reader(self, readers: Mapping[type, _Reader], otherwise: str) -> _Reader:
        """The entry for this kind of estimator, once it is known to answer as that kind does."""
        kinds = [kind for kind in type(self.estimator).__mro__ if kind in readers]
        if not kinds:
            raise UnsupportedError(otherwise)
        self.require_own_methods()
        # A pipeline's steps are checked one by one. scikit-learn 1.6 never finds hashing fitted.
        if not hasattr(self.estimator, "steps") and kinds[0] is not HashingVectorizer:
            check_is_fitted(self.estimator)
        return readers[kinds[0]]

    def require_own_methods(self, names: Set[str] = _ANSWERING_METHODS) -> None:
        kinds = type(self.estimator).__mro__
        others = [k for k in kinds if k.__module__.partition(".")[0] not in ("sklearn", "ecoc")]
        for owner in (self.estimator, *others):
            if replaced := sorted(names & vars(owner).keys()):
                raise UnsupportedError(f"it has its own {replaced[0]}, which may do anything")
