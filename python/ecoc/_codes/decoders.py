"""Decoders: the built-in ones by name, and the base class for users' own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.plan import Plan, as_margins
from ecoc._codes.registry import BuiltIn, Registry


class Decoder(ABC):
    """Turns a codebook into a `Plan`, which turns the learners' margins into class scores.

    Get a built-in decoder from `create_decoder`. To write your own, make a subclass that overrides
    `plan(self, codebook)`.

    Attributes
    ----------
    evidence : "none", "training" or "held_out"
        Which labelled rows the decoder learns from. A subclass that sets this to "training" or
        "held_out" overrides `plan(self, codebook, margins, classes, weights)` instead.
    """

    __module__ = "ecoc"
    evidence: str = "none"

    @property
    def name(self) -> str:
        """The decoder's name. For a subclass, it is the class's name unless you set another."""
        return str(vars(self).get("name", type(self).__name__))

    @name.setter
    def name(self, name: str) -> None:
        vars(self)["name"] = name

    @abstractmethod
    def plan(self, codebook: Codebook, *args: Any, **kwargs: Any) -> Plan:
        """Makes the plan that decodes a code.

        The arguments after `codebook` are given only if `evidence` isn't "none".

        Parameters
        ----------
        codebook : Codebook
            The code to decode.
        margins : array of shape (n_rows, n_columns)
            The learners' outputs for the labelled rows.
        classes : array of shape (n_rows,)
            Each row's class index.
        weights : array of shape (n_rows,), or None
            Each row's weight. None means that all weigh 1.
        """

    def scores(self, outputs: ArrayLike, codebook: Codebook | ArrayLike) -> NDArray[Any]:
        """Each row's score for every class, of shape (n_rows, n_classes).

        `outputs` holds the learners' margins, of shape (n_rows, n_columns).
        """
        return Plan._wrap(self._plan(codebook)).scores(outputs)

    def decode(self, outputs: ArrayLike, codebook: Codebook | ArrayLike) -> NDArray[Any]:
        """Each row's best class index, given the learners' margins. Ties go to the lowest index."""
        return Plan._wrap(self._plan(codebook)).decode(outputs)

    def _plan(
        self,
        book: Codebook | _core.Codebook | ArrayLike,
        margins: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        n_threads: int = 1,
    ) -> _core.Plan:
        codebook, native = Codebook(book), self._native()
        if self.evidence == "none":
            return native.plan(codebook._native, n_threads=n_threads)
        if margins is None or classes is None:
            raise ValueError(
                f"the {self.name} decoder learns from labelled rows: give it to an ECOCClassifier, "
                "or call decoder.plan(codebook, margins, classes).decode(outputs)"
            )
        margins = as_margins(margins, codebook.n_columns)
        indices = _class_indices(classes, len(margins), codebook.n_classes)
        if weights is not None and np.shape(weights) != indices.shape:
            raise ValueError(f"weights must have shape {indices.shape}, not {np.shape(weights)}")
        return native.plan(codebook._native, margins, indices, weights, n_threads)

    def _native(self) -> _core.Decoder:
        kinds = _core.EvidenceKind.__members__
        if self.evidence not in kinds:
            raise ValueError(f"evidence must be one of {', '.join(kinds)}, not {self.evidence!r}")

        def checked_plan(native: _core.Codebook, *evidence: Any) -> _core.Plan:
            codebook = Codebook(native)
            plan: object = self.plan(codebook, *(() if self.evidence == "none" else evidence))
            if not isinstance(plan, Plan):
                raise TypeError(
                    f"{self.name}.plan must return an ecoc.Plan, not {type(plan).__name__}"
                )
            if (plan.n_classes, plan.n_columns) != codebook.shape:
                raise ValueError(f"{self.name}.plan returned {plan!r} for {codebook!r}")
            return plan._native

        return _core.python_decoder(self.name, kinds[self.evidence], checked_plan)


def _class_indices(classes: ArrayLike, n_rows: int, n_classes: int) -> NDArray[np.int32]:
    indices = np.asarray(classes)
    if indices.shape != (n_rows,):
        raise ValueError(f"classes must have shape ({n_rows},), not {indices.shape}")
    if indices.dtype.kind not in "biuf":
        raise TypeError(f"classes must be indices of the code's rows, not {indices.dtype}")
    is_index = np.isin(indices, np.arange(n_classes))
    if not is_index.all():
        row = np.argmin(is_index)
        raise ValueError(f"row {row} has class {indices[row]}, not one of 0 to {n_classes - 1}")
    return indices.astype(np.int32)


class _BuiltInDecoder(BuiltIn, Decoder):  # type: ignore[override]  # the name is read-only here
    __module__ = "ecoc._decoders"  # as in stored pickles
    _factory_name = "create_decoder"

    def _native(self) -> _core.Decoder:
        return _core.create_decoder(self._name, self._options)

    @property
    def evidence(self) -> str:  # type: ignore[override]
        return self._native().evidence_kind.name

    def plan(
        self,
        codebook: Codebook | ArrayLike,
        margins: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Plan:
        return Plan._wrap(self._plan(codebook, margins, classes, weights))


_registry: Registry[Decoder] = Registry("decoder", Decoder, _core.decoder_names, _BuiltInDecoder)


def decoders() -> list[str]:
    """The names that `create_decoder` knows, both built-in and registered."""
    return _registry.names()


def register_decoder(name: str, factory: Callable[..., Decoder]) -> None:
    """Adds a decoder's name, for the rest of this process.

    `create_decoder(name, **options)` then returns `factory(**options)`. A built-in name can't be
    replaced.
    """
    _registry.register(name, factory)


def create_decoder(name: str, /, **options: Any) -> Decoder:
    """Makes the decoder of that name, with the given options.

    `decoders()` lists the names. Letter case is ignored, and Shogun's class names work too.
    """
    return _registry.create(name, options)


def as_decoder(decoder: str | Decoder) -> Decoder:
    if isinstance(decoder, str):
        return create_decoder(decoder)
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be a name or an ecoc.Decoder, not {decoder!r}")
    return decoder
