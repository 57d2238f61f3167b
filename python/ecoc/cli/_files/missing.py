"""Missing cells and unseen words in rows for a model, whatever the file's format."""

from __future__ import annotations

import dataclasses
import json
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.rows import is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc.cli._files.types import Block, FileError, Request, Schema, values_of

TYPICAL_VALUES = "typical_values"
MOST_TYPICAL_VALUES = 10_000
_CELLS_SORTED_AT_ONCE = 1 << 22


def typical_values(rows: Block, X: NDArray[np.float64], words: Mapping[int, Sequence[str]]) -> str:
    """The note that lets a model fill gaps, though its training rows `X` had none."""
    step = 1 + _CELLS_SORTED_AT_ONCE // len(X)
    middle = (len(X) - 1) // 2  # the lower of two, as in the estimator
    typical: list[float | str] = []
    for start in range(0, X.shape[1], step):
        medians = np.partition(X[:, start : start + step].T.astype(np.float64, "C"), middle)[
            :, middle
        ]
        typical += [int(m) if m.is_integer() and abs(m) < 1e16 else m for m in medians.tolist()]
    for feature in rows.categories:
        values, counts = np.unique(X[:, feature], return_counts=True)
        commonest = float(values[counts.argmax()])
        typical[feature] = words[feature][int(commonest)] if feature in words else commonest
    return json.dumps(typical, ensure_ascii=False, separators=(",", ":"))


def _fills(schema: Schema) -> NDArray[np.float64]:
    """What stands for a missing cell of each feature: NaN if nothing does."""
    if TYPICAL_VALUES not in schema.notes:
        return np.full(schema.n_features, math.nan)
    try:
        typical = enumerate(json.loads(schema.notes[TYPICAL_VALUES]))
        fills = [schema.place_of(j, value) if j in schema.words else value for j, value in typical]
        return np.array(fills, np.float64).reshape(schema.n_features)
    except (ValueError, TypeError):
        raise FileError(f"the model's note {TYPICAL_VALUES} is damaged; train it again") from None


def imputed_blocks(blocks: Iterator[Block], request: Request, name: str) -> Iterator[Block]:
    """`blocks` with no gap that the model would refuse. A warning about `name` counts the gaps."""
    schema = request.schema
    gaps, unseen = _MarkedCells(), _MarkedCells()
    for block in blocks:
        if is_sparse(block.X):
            yield block
            continue
        X = values_of(block.X)
        is_gap = np.isnan(X)
        has_gaps = is_gap.any()
        if has_gaps and request.options.missing == "error":
            raise FileError(
                f"{_first(block, is_gap)}: the cell is missing; fill it in or remove the row"
            )
        if schema and schema.words:
            is_unseen = np.zeros(X.shape, bool)
            for feature, words in schema.words.items():
                is_unseen[:, feature] = X[:, feature] == len(words)
            unseen.add(block, is_unseen)
        if schema and has_gaps:
            gaps.add(block, is_gap)
            is_gap[:, list(schema.takes_missing)] = False
            X = np.where(is_gap, _fills(schema), X)
            if (is_left := is_gap & np.isnan(X)).any():
                raise FileError(
                    f"{_first(block, is_left)}: the cell is missing, and the model has no value "
                    "for it; fill it in, remove the row, or train with --missing impute"
                )
            filled = CodedTable(X, block.X.words) if isinstance(block.X, CodedTable) else X
            block = dataclasses.replace(block, X=filled)
        yield block
    gaps.warn(f"{name}: imputed", "missing cell")
    unseen.warn(f"{name}: the model doesn't know the word in", "cell")


def _first(block: Block, is_marked: NDArray[np.bool_]) -> str:
    row = int(is_marked.any(1).argmax())
    return f"row {block.row_numbers[row]}, {block.describe(int(is_marked[row].argmax()))}"


@dataclasses.dataclass
class _MarkedCells:
    count: int = 0
    first: str = ""

    def add(self, block: Block, is_marked: NDArray[np.bool_]) -> None:
        self.count += int(np.count_nonzero(is_marked))
        if self.count and not self.first:
            self.first = _first(block, is_marked)

    def warn(self, opening: str, noun: str) -> None:
        if self.count:
            which = ", in" if self.count == 1 else "s, the first in"
            warnings.warn(f"{opening} {self.count:,} {noun}{which} {self.first}", stacklevel=1)
