"""The one form in which every kind of trained model is described for import."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._importing.columns import Columns
from ecoc._importing.inputs import Reals
from ecoc._runtime.rows import as_dense

_BYTES_A_NUMBER = 32  # in float64, with the copies that assembling and compiling make


@dataclass(frozen=True)
class Decoding:
    """All that follows the margins. The fields are those of `_core.Model`."""

    plan: _core.Plan
    encoder: str
    decoder: str
    inverse_temperature: float = 0
    codebook: _core.Codebook | None = None
    costs: ArrayLike = ()
    knots: ArrayLike = ()
    slopes: ArrayLike = ()


@dataclass(frozen=True)
class Kernel:
    """margins = coef @ exp(-|u - landmarks|^2) + intercept"""

    landmarks: Reals
    coef: Reals
    intercept: Reals


@dataclass(frozen=True)
class Source:
    columns: Columns  # the margins or, with a kernel, its coordinates u
    decoding: Decoding
    classes: NDArray[Any]
    kernel: Kernel | None = None
    notes: dict[str, str] = field(default_factory=dict)


def dense(matrix: Any) -> Reals:
    return np.asarray(as_dense(matrix), np.float64)


def require_room(n_rows: int, n_columns: int, what: str) -> None:
    """Refuses a dense matrix that wouldn't fit, before it is made."""
    _core.require_memory(
        float(_BYTES_A_NUMBER * n_rows * n_columns),
        f"importing {n_rows:,} x {n_columns:,} {what}",
        "an imported model stores them all, zeros too",
    )
