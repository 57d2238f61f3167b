"""Counts a column's distinct texts, a block at a time, with nothing kept for each row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc.cli._files.cells import Cells
from ecoc.cli._files.types import FileError

MAX_CLASSES = 1_000_000


class TextColumn(NamedTuple):
    """One block's cells."""

    texts: list[str]  # distinct
    codes: NDArray[np.intp]  # each row's place among them

    @staticmethod
    def of(cells: Cells, place: int) -> TextColumn:
        used, inverse = np.unique(cells.values[:, place].astype(np.intp), return_inverse=True)
        distinct = TextColumn.listed([cells.texts[code] for code in used.tolist()])
        return TextColumn(distinct.texts, distinct.codes[inverse])

    @staticmethod
    def listed(cells: Sequence[str]) -> TextColumn:
        places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        return TextColumn(list(places), codes)

    def decoded(self, numbers: Iterable[float]) -> NDArray[np.float64]:
        return np.fromiter(numbers, np.float64)[self.codes]

    def first_rows(self, row_numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each text first occurs."""
        rows = np.full(len(self.texts), np.iinfo(np.int64).max)
        np.minimum.at(rows, self.codes, row_numbers)
        return rows


class Tally:
    def __init__(self) -> None:
        self.places: dict[str, int] = {}  # of the distinct texts, in the lists below
        self.counts: list[int] = []
        self.first_rows: list[int] = []

    def add(self, column: TextColumn, row_numbers: NDArray[np.int64]) -> NDArray[np.int32]:
        """Returns each row's place."""
        counts = np.bincount(column.codes, minlength=len(column.texts)).tolist()
        rows = column.first_rows(row_numbers).tolist()
        return np.array(list(map(self.count, column.texts, counts, rows)), np.int32)[column.codes]

    def count(self, text: str, n_cells: int, first_row: int) -> int:
        place = self.places.setdefault(text, len(self.places))
        if place == len(self.counts):
            self.counts.append(0)
            self.first_rows.append(first_row)
        self.counts[place] += n_cells
        return place

    def first_row(self, text: str) -> int:
        return self.first_rows[self.places[text]]

    def by_text(self) -> dict[str, int]:
        return dict(zip(self.places, self.counts, strict=True))


def check_label_count(n_distinct: int, source: str) -> None:
    """Ends the reading of a file whose labels would otherwise fill the memory."""
    if n_distinct > MAX_CLASSES:
        raise FileError(
            f"{source} has more different values than the limit of {MAX_CLASSES:,} classes, like "
            "a measurement or an identifier; pass --label to name the column of classes"
        )
