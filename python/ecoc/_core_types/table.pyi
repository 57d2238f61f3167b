from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._core_types.data import Rows
from ecoc._core_types.text import Vectorizer

# Fields are as in cpp/include/ecoc/table.hpp.

MISSING_MARKS: tuple[str, ...]
BOOLEAN_WORDS: dict[str, int]

def number_of_cell(text: str, /) -> float | None: ...

class Categories:
    def __init__(
        self,
        feature: int,
        numbers: ArrayLike = (),
        words: Sequence[str] = (),
        takes_missing: bool = False,
        marks_missing: bool = False,
        marks_unseen: bool = False,
    ) -> None: ...
    feature: int
    numbers: NDArray[np.float64]
    words: list[str]
    takes_missing: bool
    marks_missing: bool
    marks_unseen: bool
    n_inputs: int

class Table:
    def __init__(
        self,
        n_features: int,
        number_features: ArrayLike,
        fills: ArrayLike,
        categories: Sequence[Categories],
        vectorizers: Sequence[Vectorizer] = (),
    ) -> None: ...
    n_features: int
    number_features: NDArray[np.uint32]
    fills: NDArray[np.float64]
    categories: list[Categories]
    vectorizers: list[Vectorizer]
    n_inputs: int
    n_bytes: int
    def expand(self, rows: Rows, sparse: bool) -> NDArray[np.float64] | tuple[Any, ...]: ...

class CellReader:
    """Turns cells into the numbers that a table reads, or raises RowError."""

    def __init__(self, table: Table | None, n_features: int, names: Sequence[str], /) -> None: ...
    def rows(self, rows: Sequence[Sequence[Any]], /) -> NDArray[np.float64]: ...
    def column(self, feature: int, cells: Sequence[Any], /) -> NDArray[np.float64]: ...
