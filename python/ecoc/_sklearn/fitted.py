"""What fitting an ECOCClassifier produces, whichever kind of learner it had."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._runtime.predictor import Predictor, _counting_rows_from
from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.warnings import feature_called, warn
from ecoc._sklearn.labelled_rows import LabelledRows, finite_features
from ecoc._training.binary_estimators import BinaryEstimators
from ecoc._training.machine import Machine

MARGINS_AT_ONCE = 1 << 20
MOST_MEANS = 1 << 16


@dataclass(frozen=True, eq=False)
class Fitted:
    model: _core.Model  # not compiled; with `estimators`, its input rows are their margins
    labels: NDArray[Any]
    estimators: list[Any] | None
    n_iter: int
    seed: int
    # These two recognise the training rows when they come back for another decoder.
    n_rows: int
    feature_means: NDArray[np.float64]
    _predictors: dict[tuple[bool, int], Predictor] = field(default_factory=dict, init=False)

    @cached_property
    def codebook(self) -> Codebook:
        return Codebook(self.model.codebook)

    def predictor(self, n_threads: int, compiled: bool = True) -> Predictor:
        """Takes `inputs(X)`. Only one that isn't compiled gives margins."""
        key = (compiled, n_threads)
        if key not in self._predictors:
            model = self.model.compile("float64") if compiled else self.model
            self._predictors[key] = Predictor(model, n_threads, self.labels)
        return self._predictors[key]

    def inputs(self, X: Features) -> Features:
        if self.estimators is None:
            return X
        return self._columns.margins(finite_features(X))

    def margins(self, X: Features, n_threads: int) -> NDArray[np.float64]:
        if self.estimators is None:
            return self.predictor(n_threads, compiled=False)._outputs(X)
        return np.asarray(self.inputs(X))

    def sign_bits(self, X: Features, n_threads: int) -> NDArray[np.uint8]:
        n_columns = self.codebook.n_columns
        X = X.tocsr() if is_sparse(X) else X
        bits = np.empty((X.shape[0], -(-n_columns // 8)), np.uint8)
        step = max(1, MARGINS_AT_ONCE // n_columns)
        for first in range(0, len(bits), step):
            try:
                margins = self.margins(X[first : first + step], n_threads)
            except ValueError as error:
                raise ValueError(_counting_rows_from(first, str(error))) from None
            bits[first : first + step] = np.packbits(margins >= 0, axis=1, bitorder="little")
        return bits

    def decoded_by(self, machine: Machine, rows: LabelledRows | None) -> _core.Model:
        seen = rows is not None and self._was_trained_on(rows.data)
        if self.estimators is None:
            return machine.change_decoder(self.model, rows.data if rows else None, seen)
        evidence = self._columns.evidence(rows.X, rows.data, seen, machine.n_jobs) if rows else None
        return self._columns.decode(machine, evidence)

    def tried_narrowed(self, data: _core.TrainingSet, n_threads: int) -> Fitted:
        """With a record of what float32 and int8 do to these rows' labels."""
        if self.estimators is not None:
            return self
        return replace(self, model=_core.measure_narrowing(self.model, data, n_threads))

    def _was_trained_on(self, data: _core.TrainingSet) -> bool:
        noise = 1e-6 * np.abs(self.feature_means).max() + 1e-12
        means = self.feature_means
        return data.n_rows == self.n_rows and np.allclose(
            _core.feature_means(data, len(means)), means, rtol=0, atol=noise
        )

    @property
    def _columns(self) -> BinaryEstimators:
        assert self.estimators is not None
        return BinaryEstimators(self.codebook, self.estimators)

    def to_plain(self) -> dict[str, Any]:
        return {
            "model": self.model.to_bytes(),
            "labels": self.labels,
            "estimators": self.estimators,
            "n_iter": self.n_iter,
            "seed": self.seed,
            "n_rows": self.n_rows,
            "feature_means": self.feature_means,
        }

    @classmethod
    def from_plain(cls, state: dict[str, Any]) -> Fitted:
        return cls(**{**state, "model": _core.Model.from_buffer(state["model"])})


class Training:
    """One set of rows, on which columns are trained and then given any number of decoders."""

    def __init__(
        self, rows: LabelledRows, machine: Machine, estimator: Any, names: Sequence[str] = ()
    ) -> None:
        self._rows, self._machine, self._estimator, self._names = rows, machine, estimator, names
        machine.decoding.validate(rows.data.n_classes)

    @cached_property
    def _space(self) -> _core.FeatureSpace:
        space = self._machine.feature_space(self._rows.data)
        if space.dominant_feature is not None:
            warn(
                f"{feature_called(space.dominant_feature, self._names)} is on a far larger scale "
                "than many others, which the kernel will hardly see; pass standardize=True"
            )
        return space

    @cached_property
    def _means(self) -> NDArray[np.float64]:
        return _core.feature_means(self._rows.data, MOST_MEANS)

    def train_columns(self, machine: Machine, start: _core.Model | None = None) -> None:
        X, data, _ = self._rows
        if self._estimator is None:
            self._linear = machine.train_columns(data, lambda: self._space, start)
            return
        self._others = BinaryEstimators.fit(
            self._estimator,
            machine.create_codebook(data),
            X,
            data.classes,
            data.weights,
            machine.n_jobs,
            machine.verbose,
        )
        self._evidence = self._others.evidence(X, data, n_jobs=machine.n_jobs)

    def decode(self, machine: Machine) -> Fitted:
        """The columns last trained, with the machine's decoder."""
        _, data, labels = self._rows
        if self._estimator is None:
            model, estimators = machine.decode(self._linear), None
            n_iter = max(self._linear.iterations)
        else:
            model, estimators = (
                self._others.decode(machine, self._evidence),
                self._others.estimators,
            )
            n_iter = max(_iterations(one) for one in estimators)
        return Fitted(
            model, labels, estimators, max(1, int(n_iter)), machine.seed, data.n_rows, self._means
        )


def _iterations(estimator: Any) -> int:
    counts = getattr(estimator, "n_iter_", None)
    return 1 if counts is None else int(np.max(counts))
