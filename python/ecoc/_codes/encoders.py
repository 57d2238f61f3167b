"""Encoders: the built-in ones by name, a fixed matrix, and the base class for users' own."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.registry import BuiltIn, Registry
from ecoc._runtime.rows import Features, as_rows, from_core

_SEED_BOUND = 2**31 - 1


class Encoder(ABC):
    """Makes a codebook for some number of classes.

    Get a built-in encoder from `create_encoder`. To write your own, make a subclass that overrides
    `create_codebook`.

    Attributes
    ----------
    needs_data : bool
        Whether `create_codebook` reads `X` or `y`. It is False unless a subclass sets it.
    """

    __module__ = "ecoc"
    needs_data: bool = False

    @property
    def name(self) -> str:
        """The encoder's name. For a subclass, it is the class's name unless you set another."""
        return str(vars(self).get("name", type(self).__name__))

    @name.setter
    def name(self, name: str) -> None:
        vars(self)["name"] = name

    @abstractmethod
    def create_codebook(
        self, n_classes: int, X: Features | None = None, y: ArrayLike | None = None
    ) -> Codebook:
        """Makes a code with a row for each class. A subclass may return a plain matrix.

        Parameters
        ----------
        n_classes : int
            The number of classes.
        X : array or sparse matrix of shape (n_rows, n_features), optional
            The training rows, for an encoder that needs data.
        y : array of shape (n_rows,), optional
            Each row's class index. It may instead hold `n_classes` distinct labels, whose sorted
            order is that of the code's rows. During training, an encoder always gets indices.
        """

    def _native(self) -> _core.Encoder:
        def create(n_classes: int, features: Any, classes: Any) -> _core.Codebook:
            code = self.create_codebook(n_classes, from_core(features), classes)
            if code is None:
                raise TypeError(f"{self.name}.create_codebook returned None, not a code")
            return _FixedEncoder(Codebook(code)).create_codebook(n_classes)._native

        return _core.python_encoder(self.name, bool(self.needs_data), create)


def _class_count(n_classes: int) -> int:
    if not 2 <= operator.index(n_classes) < 2**31:
        raise ValueError(f"a code needs at least 2 classes and at most a million, not {n_classes}")
    return int(n_classes)


def _class_indices(y: ArrayLike, n_classes: int) -> NDArray[np.intp]:
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label a row, but has shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError(f"the label of row {np.argmin(np.isfinite(labels))} is NaN or infinite")
    distinct, indices = np.unique(labels, return_inverse=True)
    if len(distinct) == n_classes:
        return indices
    if labels.dtype.kind in "iuf" and np.isin(distinct, np.arange(n_classes)).all():
        return labels.astype(np.intp)
    raise ValueError(f"y holds {len(distinct)} distinct labels, but n_classes is {n_classes}")


class _BuiltInEncoder(BuiltIn, Encoder):  # type: ignore[override]  # the name is read-only here
    __module__ = "ecoc._encoders"  # as in stored pickles
    _factory_name = "create_encoder"

    def _plain(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Draws one seed from a NumPy generator, so that copies of the encoder agree."""
        state = options.get("random_state")
        if isinstance(state, np.random.Generator):
            state = state.integers(_SEED_BOUND)
        elif isinstance(state, np.random.RandomState):
            state = state.randint(_SEED_BOUND)
        return {**options, "random_state": state}

    def _native(self) -> _core.Encoder:
        return _core.create_encoder(self._name, self._options)

    @property
    def needs_data(self) -> bool:  # type: ignore[override]
        return self._native().needs_data

    def create_codebook(
        self, n_classes: int, X: Features | None = None, y: ArrayLike | None = None
    ) -> Codebook:
        n_classes = _class_count(n_classes)
        data = None
        if self.needs_data and X is not None and y is not None:
            data = _core.TrainingSet(as_rows(X), _class_indices(y, n_classes), n_classes)
        # As in scikit-learn, NumPy's global generator stands in for a missing random_state.
        seed = 0 if "random_state" in self._options else np.random.randint(_SEED_BOUND)
        return Codebook(self._native().create_codebook(n_classes, data, seed))


class _FixedEncoder(Encoder):
    __module__ = "ecoc._encoders"

    def __init__(self, codebook: Codebook) -> None:
        self.name = "fixed"
        self.codebook = codebook

    def _native(self) -> _core.Encoder:
        return _core.fixed_encoder(self.codebook._native)

    def create_codebook(
        self, n_classes: int, X: Features | None = None, y: ArrayLike | None = None
    ) -> Codebook:
        return Codebook(self._native().create_codebook(_class_count(n_classes)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _FixedEncoder) and self.codebook == other.codebook

    def __hash__(self) -> int:
        return hash(self.codebook)

    def __repr__(self) -> str:
        return repr(self.codebook)


_registry: Registry[Encoder] = Registry("encoder", Encoder, _core.encoder_names, _BuiltInEncoder)


def encoders() -> list[str]:
    """The names that `create_encoder` knows, both built-in and registered."""
    return _registry.names()


def register_encoder(name: str, factory: Callable[..., Encoder]) -> None:
    """Adds an encoder's name, for the rest of this process.

    `create_encoder(name, **options)` then returns `factory(**options)`. A built-in name can't be
    replaced.
    """
    _registry.register(name, factory)


def create_encoder(name: str, /, **options: Any) -> Encoder:
    """Makes the encoder of that name, with the given options.

    `encoders()` lists the names. Letter case is ignored, and Shogun's class names work too.
    """
    return _registry.create(name, options)


def as_encoder(encoder: str | Encoder | Codebook | ArrayLike) -> Encoder:
    if isinstance(encoder, str):
        return create_encoder(encoder)
    if isinstance(encoder, Encoder):
        return encoder
    if not isinstance(encoder, list | tuple) and not hasattr(encoder, "__array__"):
        raise TypeError(
            f"encoder must be a name, an ecoc.Encoder, a Codebook or a matrix, not {encoder!r}"
        )
    return _FixedEncoder(Codebook(encoder))
