"""What training leaves behind: a model, and what is needed to put Shogun's features through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.tables import check_width
from ecoc.shogun._features import Features
from ecoc.shogun._kernels import PolyKernel, largest_magnitudes
from ecoc.shogun._probabilities import Sigmoids

_MOST_KERNEL_VALUES = 1 << 22


class Basis(NamedTuple):
    """The core has no polynomial map, so such a model's inputs are these vectors' kernel values."""

    kernel: PolyKernel
    directions: Any


@dataclass(frozen=True)
class Trained:
    model: _core.Model  # float64, with the margins as its outputs
    n_jobs: int | None = None
    basis: Basis | None = None
    # For fitting sigmoids, since a script may choose its heuristic after training.
    features: Features | None = None
    classes: NDArray[Any] | None = None

    @cached_property
    def _plain(self) -> Predictor:
        return Predictor(self.model, self.n_jobs)

    @cached_property
    def _compiled(self) -> Predictor:
        return Predictor(self.model.compile("float64"), self.n_jobs)

    @property
    def is_linear(self) -> bool:
        return self.basis is None and self.model.kernel is None

    def labels(self, features: Features) -> NDArray[Any]:
        return self._run(self._compiled.predict, features)

    def best_labels(self, features: Features, count: int) -> NDArray[Any]:
        return self._run(lambda rows: self._compiled.predict_top_k(rows, count), features)

    def margins(self, features: Features) -> NDArray[np.float64]:
        return self._run(self._plain._outputs, features)

    def confidences(self, features: Features) -> NDArray[np.float64]:
        """The margins. One-vs-rest has one for each class, even if two classes share a column."""
        margins = self.margins(features)
        if self.model.encoder == "ovr" and self.model.n_classes == 2:
            return margins * self._code.matrix.T
        return margins

    def probabilities(self, heuristic: str, features: Features) -> NDArray[np.float64]:
        return self._sigmoids.probabilities(heuristic, self.margins(features))

    @property
    def _code(self) -> Codebook:
        assert self.model.codebook is not None
        return Codebook(self.model.codebook)

    @cached_property
    def _sigmoids(self) -> Sigmoids:
        if self.features is None or self.classes is None:
            raise ValueError("this machine was saved without its training rows; train it again")
        return Sigmoids.fitted(self._code, self.margins(self.features), self.classes)

    def _run(self, predict: Callable[[Any], NDArray[Any]], features: Features) -> NDArray[Any]:
        rows = features._rows
        width = self.basis.directions.shape[1] - 1 if self.basis else self.model.n_features
        # A linear model gives no weight to the features that it never saw, but a kernel does.
        if features._is_open_ended and (rows.shape[1] < width or self.is_linear):
            rows = _with_width(rows, width)
        if self.basis is None:
            return predict(rows)
        check_width(rows.shape[1], width)
        return np.concatenate([predict(values) for values in _kernel_blocks(self.basis, rows)])

    def state(self) -> dict[str, Any]:
        basis = self.basis and tuple(self.basis)
        parts = {"basis": basis, "training_features": self.features, "classes": self.classes}
        return {"model": self.model.to_bytes(), **parts}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Trained:
        model, basis = _core.Model.from_buffer(state["model"]), state.get("basis")
        rows = state.get("training_features"), state.get("classes")
        return cls(model, None, basis and Basis(*basis), *rows)


def _with_width(rows: Any, width: int) -> Any:
    from scipy.sparse import csr_matrix

    resized = csr_matrix(rows, copy=True)
    resized.resize(rows.shape[0], width)
    return resized


def _kernel_blocks(basis: Basis, rows: Any) -> Iterator[NDArray[np.float64]]:
    from sklearn.utils.extmath import safe_sparse_dot

    is_finite = np.isfinite(largest_magnitudes(rows))
    if not is_finite.all():
        raise ValueError(f"row {is_finite.argmin()} holds NaN or infinity")
    if not rows.shape[0]:
        yield np.empty((0, basis.directions.shape[0]))
    step = max(1, _MOST_KERNEL_VALUES // basis.directions.shape[0])
    for first in range(0, rows.shape[0], step):
        directions = basis.kernel._directions(rows[first : first + step])
        products = safe_sparse_dot(directions, basis.directions.T, dense_output=True)
        yield products ** basis.kernel.get("degree")
