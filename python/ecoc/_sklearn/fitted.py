"""What fitting an ECOCClassifier produces, whichever kind of learner it had."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._runtime.predictor import Predictor, counting_from
from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.warnings import warn
from ecoc._sklearn.labelled_rows import LabelledRows, finite_features
from ecoc._training.estimators import margins_of
from ecoc._training.machine import Machine, Trained

MARGINS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Fitted:
    model: _core.Model  # not compiled; with `estimators`, its input rows are their margins
    estimators: list[Any] | None
    n_iter: int
    labels: NDArray[Any]
    seed: int
    # Of the training rows. Pickles of version 1 hold only their count and their features' means.
    fingerprint: int | tuple[int, NDArray[np.float64]]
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
        return margins_of(self.estimators, finite_features(X))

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
            except _core.RowError as error:
                raise counting_from(first, error) from None
            bits[first : first + step] = np.packbits(margins >= 0, axis=1, bitorder="little")
        return bits

    def decoded_by(self, machine: Machine, rows: LabelledRows | None) -> Fitted:
        trained = Trained(self.model, self.estimators, self.n_iter)
        data, seen = (rows.data, self._was_trained_on(rows)) if rows else (None, False)
        return replace(self, model=machine.change_decoder(trained, data, seen).model)

    def _was_trained_on(self, rows: LabelledRows) -> bool:
        if isinstance(self.fingerprint, int):
            return rows.data.fingerprint() == self.fingerprint or self._warns_of_near_copy(rows)
        n_rows, means = self.fingerprint
        found = np.ravel(rows.X.astype(np.float64).mean(axis=0))
        found = np.bincount(np.arange(len(found)) % len(means), found)  # wide rows share places
        noise = 1e-6 * np.abs(means).max() + 1e-12
        return rows.data.n_rows == n_rows and np.allclose(found, means, rtol=0, atol=noise)

    def _warns_of_near_copy(self, rows: LabelledRows) -> bool:
        """Rows that were rounded on their way through a file must not pass for held-out ones."""
        if self.model.feature_summary is None:
            return False
        least, most, means, _ = self.model.feature_summary
        X = rows.X[:, self.model.kept_features] if self.model.kept_features.size else rows.X
        X = X.astype(np.float64)
        noise = 1e-4 * (most - least) + 1e-7 * np.abs(means)
        for found, known in (
            (X.mean(axis=0), means),
            (X.min(axis=0), least),
            (X.max(axis=0), most),
        ):
            found = np.ravel(found.toarray() if is_sparse(found) else found)
            if not np.all(np.abs(found - known) <= noise):
                return False
        warn("these rows have the training rows' means and ranges, so they don't count as held out")
        return True

    def to_plain(self) -> dict[str, Any]:
        kept = ("estimators", "n_iter", "labels", "seed", "fingerprint")
        return {"model": self.model.to_bytes()} | {name: getattr(self, name) for name in kept}

    @classmethod
    def from_plain(cls, state: dict[str, Any]) -> Fitted:
        state = state | {"model": _core.Model.from_buffer(state["model"])}
        if "fingerprint" not in state:
            state["fingerprint"] = state.pop("n_rows"), state.pop("feature_means")
        return cls(**state)
