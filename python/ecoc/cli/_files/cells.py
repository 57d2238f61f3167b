"""The form in which every kind of table hands over its cells, and what a cell's text means."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ecoc import _core

BATCH_CELLS = 1 << 18
STRING_BYTES = 60  # that Python takes beside the characters
_FEWEST_WORDS_OF_A_SENTENCE = 4
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3}){1,100}(\.[0-9]*)?")
_SWAPPED_MARKS = str.maketrans(",.", ".,")
GROUP_MARKS = "'\xa0\u202f"  # for thousands whatever the decimal mark is
_GROUP_MARK = re.compile(f"[{GROUP_MARKS}]")


class Row(NamedTuple):
    number: int  # of its first line in the file
    cells: list[str]


class Notation(NamedTuple):
    """How a file writes its numbers."""

    decimal: str | None
    missing_marks: set[str]  # those met so far, since each costs pyarrow time and memory


class Cells(NamedTuple):
    """Some columns of some rows. A column that `is_text` holds places in `texts`."""

    row_numbers: NDArray[np.int64]
    values: NDArray[np.float64]
    is_text: NDArray[np.bool_]
    texts: Sequence[str]  # less the spaces round them

    def text_column(self, place: int) -> list[str]:
        return [self.texts[code] for code in self.values[:, place].astype(np.intp).tolist()]


class Batch(Protocol):
    """Rows that aren't converted yet. Once called, it can be pickled and called again."""

    def __call__(self, columns: Sequence[int], as_text: Set[int], /) -> Cells:
        """Those not `as_text` may be text, or numbers with NaN for a gap and no infinity."""

    @property
    def n_bytes(self) -> int: ...


@dataclass(frozen=True)
class _CodedRows:
    numbers: NDArray[np.int64]
    codes: NDArray[np.int32]
    texts: list[str]

    def __call__(self, columns: Sequence[int], _: Set[int]) -> Cells:
        width = -1 if len(self.codes) else max(columns) + 1
        values = self.codes.reshape(len(self.numbers), width)[:, columns].astype(np.float64)
        return Cells(self.numbers, values, np.ones(len(columns), bool), self.texts)

    @property
    def n_bytes(self) -> int:
        return self.codes.nbytes + STRING_BYTES * len(self.texts) + sum(map(len, self.texts))


def batch_of(rows: Sequence[Row]) -> Batch:
    """`rows` are equally long."""
    cells = list(chain.from_iterable(row.cells for row in rows))
    places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
    return _CodedRows(np.array([row.number for row in rows], np.int64), codes, list(places))


def batches_of(rows: Iterator[Row], width: int) -> Iterator[Batch]:
    while some := list(islice(rows, 1 + BATCH_CELLS // width)):
        yield batch_of(some)


def text_of(value: object) -> str:
    """A typed cell, as a person would write it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "" if value is None or value != value else str(value).strip()


def is_boolean(text: str) -> bool:
    return text.lower() in _core.BOOLEAN_WORDS


def quotes_masked(line: str) -> str:
    """With a letter for each quoted cell, so that the delimiters in it don't count."""
    return re.sub(r'"[^"]*"', "x", line)


def is_sentence(text: str) -> bool:
    return len(text.split(maxsplit=_FEWEST_WORDS_OF_A_SENTENCE)) >= _FEWEST_WORDS_OF_A_SENTENCE


def text_hint(texts: Collection[str], column: int, opening: str) -> str:
    """Advice for a column that looks like free text, and otherwise nothing."""
    is_free = 2 * sum(map(is_sentence, texts)) > len(texts)
    return f"{opening} pass --text {column + 1} to learn from its words" if is_free else ""


def number_of(text: str, decimal: str | None) -> float:
    """NaN for a missing cell, and infinity for text that is no finite number.

    While the `decimal` mark isn't known, neither is the meaning of 1,234.
    """
    if decimal == ",":
        text = text.translate(_SWAPPED_MARKS)
    number = _core.number_of_cell(text)
    if number is None and _GROUPED.fullmatch(grouped := _GROUP_MARK.sub(",", text)):
        is_sure = decimal or "." in text or text.count(",") != 1
        number = _core.number_of_cell(grouped.replace(",", "")) if is_sure else None
    return math.inf if number is None else number
