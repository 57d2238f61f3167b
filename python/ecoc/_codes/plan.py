"""Decode plans, as users build and run them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import as_matrix


def _one_each(values: ArrayLike, count: int, name: str, of: str) -> NDArray[np.float64]:
    array = np.asarray(values, np.float64)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one number, or one for each of the {count} {of}")
    return np.broadcast_to(array, count)


def as_margins(outputs: ArrayLike, n_columns: int) -> Any:
    margins = as_matrix(outputs)
    if margins.shape[1] != n_columns:
        raise ValueError(
            f"the code has {n_columns} columns, but each row has {margins.shape[1]} margins"
        )
    return margins


class Term:
    """One part of a `Plan`: a weighted sum of a function of the learners' margins.

    For each column j with the margin `f[j]`, the term adds
    `coefficients[k, j] * map(scale[j] * f[j] + shift[j])` to the score of class k.

    Parameters
    ----------
    map : str
        The function: "identity", "sign" (which is +1 at zero), "square", "relu", "squared_relu",
        "exp", "softplus" or "clip" (to the range from -1 to 1).
    coefficients : array-like of shape (n_classes, n_columns)
        The weight of each column in each class's score.
    scale, shift : float or array-like of shape (n_columns,)
        What each margin is multiplied by, and what is then added, before the function.
    """

    __module__ = "ecoc"

    def __init__(
        self, map: str, coefficients: ArrayLike, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0
    ) -> None:
        matrix = np.asarray(coefficients, np.float64)
        if matrix.ndim != 2:
            raise ValueError(f"coefficients must be classes x columns, not of shape {matrix.shape}")
        self._n_columns: int = matrix.shape[1]
        scales = _one_each(scale, self._n_columns, "scale", "columns")
        shifts = _one_each(shift, self._n_columns, "shift", "columns")
        self._native = _core.Term(
            map, matrix, scales if (scales != 1).any() else (), shifts if shifts.any() else ()
        )

    @classmethod
    def _wrap(cls, native: _core.Term, n_columns: int) -> Term:
        term = cls.__new__(cls)
        term._native, term._n_columns = native, n_columns
        return term

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._native.class_starts) - 1, self._n_columns

    def _filled(self, values: NDArray[np.float64], default: float) -> NDArray[np.float64]:
        return np.array(values) if len(values) else np.full(self._n_columns, default)

    @property
    def map(self) -> str:
        """The name of the function that is applied to each margin."""
        return self._native.map

    @property
    def coefficients(self) -> NDArray[np.float64]:
        """The weights, of shape (n_classes, n_columns)."""
        native, n_classes = self._native, self._shape[0]
        matrix = np.tile(self._filled(native.shared, 0.0), (n_classes, 1))
        rows = np.repeat(np.arange(n_classes), np.diff(native.class_starts))
        matrix[rows, native.columns] += native.coefficients
        return matrix

    @property
    def scale(self) -> NDArray[np.float64]:
        """What each column's margin is multiplied by."""
        return self._filled(self._native.scale, 1.0)

    @property
    def shift(self) -> NDArray[np.float64]:
        """What is added to each column's margin, after scaling."""
        return self._filled(self._native.shift, 0.0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.map, self.coefficients, self.scale, self.shift)

    def __repr__(self) -> str:
        return "<Term {}: {} classes x {} columns>".format(self.map, *self._shape)


class Plan:
    """Turns the learners' margins into class scores, of which the highest wins.

    A class's score is its constant plus the sum of the terms.

    Parameters
    ----------
    terms : iterable of Term
        One or more terms, all of the same shape.
    constant : float or array-like of shape (n_classes,)
        What each class's score starts from.
    tables : sequence of n_classes array-likes, optional
        Look-up tables for a last step. Class k's score becomes `tables[k][round(score)]`. An index
        outside the table takes the entry at the nearer end.
    """

    __module__ = "ecoc"

    def __init__(
        self,
        terms: Iterable[Term],
        constant: ArrayLike = 0.0,
        tables: Sequence[ArrayLike] | None = None,
    ) -> None:
        terms = list(terms)
        if not all(isinstance(term, Term) for term in terms):
            raise TypeError("a plan's terms must be ecoc.Term objects")
        shapes = sorted({term._shape for term in terms})
        if len(shapes) != 1:
            raise ValueError(f"a plan needs one or more terms of one shape, but got {shapes}")
        n_classes, n_columns = shapes[0]
        constants = _one_each(constant, n_classes, "constant", "classes")
        native = _core.Plan(n_columns, constants, [term._native for term in terms])

        parts = [] if tables is None else [np.asarray(table, np.float64) for table in tables]
        if tables is not None and [part.ndim for part in parts] != [1] * n_classes:
            raise ValueError(f"tables must hold one vector for each of the {n_classes} classes")
        starts = np.cumsum([0, *(len(part) for part in parts)]) if parts else ()
        self._native = _core.plan_with_table(native, starts, np.concatenate([(), *parts]))

    @classmethod
    def _wrap(cls, native: _core.Plan) -> Plan:
        plan = cls.__new__(cls)
        plan._native = native
        return plan

    @property
    def n_classes(self) -> int:
        """The number of scores that the plan gives for a row."""
        return len(self._native.constant)

    @property
    def n_columns(self) -> int:
        """The number of margins that the plan takes for a row."""
        return self._native.n_columns

    @property
    def constant(self) -> NDArray[np.float64]:
        """What each class's score starts from."""
        return np.array(self._native.constant)

    @property
    def terms(self) -> tuple[Term, ...]:
        """The terms that are added to the constant."""
        return tuple(Term._wrap(term, self.n_columns) for term in self._native.terms)

    @property
    def tables(self) -> list[NDArray[np.float64]] | None:
        """Each class's look-up table, or None if the plan has no tables."""
        starts = self._native.table_starts
        return np.split(np.array(self._native.table), starts[1:-1]) if len(starts) else None

    def _predictor(self) -> Predictor:
        return Predictor(_core.Model.decoding_only(self._native))

    def scores(self, outputs: ArrayLike) -> NDArray[Any]:
        """Each row's score for every class, of shape (n_rows, n_classes).

        `outputs` holds the learners' margins, of shape (n_rows, n_columns).
        """
        return self._predictor().decision_function(as_margins(outputs, self.n_columns))

    def decode(self, outputs: ArrayLike) -> NDArray[Any]:
        """Each row's best class index, given the learners' margins. Ties go to the lowest index."""
        return self._predictor().predict_indices(as_margins(outputs, self.n_columns))

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, "model": _core.Model.decoding_only(self._native).to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._native = _core.Model.from_buffer(state["model"]).plan

    def __repr__(self) -> str:
        stages = [term.map for term in self.terms] + ["tables"] * (self.tables is not None)
        return f"<Plan: {self.n_classes} classes x {self.n_columns} columns; {', '.join(stages)}>"
