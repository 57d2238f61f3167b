"""What fitting an ECOCClassifier produces, whichever kind of learner it had."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features, as_dense, is_sparse, moved_to
from ecoc._runtime.warnings import warn
from ecoc._runtime.weights import sparse_coef
from ecoc._sklearn.labelled_rows import LabelledRows, finite_features
from ecoc._sklearn.table_stage import inputs_of
from ecoc._training.estimators import margins_of
from ecoc._training.machine import Machine, Trained

MARGINS_AT_ONCE = 1 << 20
MOST_DENSE_WEIGHTS = 4_000_000_000
MOST_CODE_ENTRIES = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Fitted:
    model: _core.Model  # not compiled; with `estimators`, its input rows are their margins
    estimators: list[Any] | None
    n_iter: int
    labels: NDArray[Any]
    seed: int
    # Of the training rows. Pickles of version 1 hold only their count and their features' means.
    fingerprint: int | tuple[int, NDArray[np.float64]]
    table: _core.Table | None = None  # comes before the model, or the estimators
    moments: _core.ClassMoments | None = None  # for partial_fit to go on from
    _predictors: dict[tuple[int, bool, bool], Predictor] = field(default_factory=dict, init=False)

    @cached_property
    def codebook(self) -> Codebook:
        return Codebook(cast("_core.Codebook", self.model.codebook))

    @cached_property
    def pruned_coef(self) -> Any:
        """Of every feature: an array wherever a model that isn't pruned could have one."""
        coef = sparse_coef(self.model, of_every_feature=True)
        n_columns = coef.shape[0]
        if (
            n_columns * self.model.n_kept_features > MOST_DENSE_WEIGHTS
            or n_columns * len(self.labels) > MOST_CODE_ENTRIES
        ):
            return coef.tocsr()
        try:
            coef = coef.toarray()
        except MemoryError:  # hashed features may be many more than those that occur
            return coef.tocsr()
        coef.flags.writeable = False
        return coef

    @property
    def whole_model(self) -> _core.Model:
        return (
            self.model.with_table(self.table) if self.table and not self.estimators else self.model
        )

    def predictor(self, n_threads: int, compiled: bool = True, has_table: bool = True) -> Predictor:
        """Takes `inputs(X)`. Only one that isn't compiled gives margins."""
        key = (n_threads, compiled, has_table and self.table is not None)
        if key not in self._predictors:
            model = self.whole_model if has_table else self.model
            model = model.compile("float64") if compiled else model
            self._predictors[key] = Predictor(model, n_threads, self.labels)
        return self._predictors[key]

    def inputs(self, X: Features) -> Features:
        if self.estimators is None:
            return X
        return margins_of(self.estimators, finite_features(self.table_inputs(X)))

    def table_inputs(self, X: Features) -> Features:
        return inputs_of(self.table, X) if self.table else X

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
                raise moved_to(first + error.row, error) from None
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
            found = np.ravel(as_dense(found))
            if not np.all(np.abs(found - known) <= noise):
                return False
        warn("these rows have the training rows' means and ranges, so they don't count as held out")
        return True

    def to_plain(self) -> dict[str, Any]:
        kept = ("estimators", "n_iter", "labels", "seed", "fingerprint")
        plain = {
            "model": self.model.to_bytes(),
            "table": plain_table(self.table),
            "moments": self.moments and self.moments.to_bytes(),
        }
        return plain | {name: getattr(self, name) for name in kept}

    @classmethod
    def from_plain(cls, state: dict[str, Any]) -> Fitted:
        state = state | {"model": _core.Model.from_buffer(state["model"])}
        if "fingerprint" not in state:
            state["fingerprint"] = state.pop("n_rows"), state.pop("feature_means")
        if moments := state.get("moments"):
            state["moments"] = _core.ClassMoments.from_bytes(moments)
        state["table"] = table_from_plain(state.get("table"))
        return cls(**state)


def plain_table(table: _core.Table | None) -> tuple[Any, ...] | None:
    if table is None:
        return None
    categories = [
        (c.feature, c.numbers, c.words, c.takes_missing, c.marks_missing, c.marks_unseen)
        for c in table.categories
    ]
    return table.n_features, table.number_features, table.fills, categories


def table_from_plain(plain: tuple[Any, ...] | None) -> _core.Table | None:
    if plain is None:
        return None
    n_features, numbers, fills, columns = plain
    categories = [_core.Categories(*column) for column in columns]
    return _core.Table(n_features, numbers, fills, categories)
