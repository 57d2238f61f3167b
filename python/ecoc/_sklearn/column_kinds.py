"""Tells a training table's columns of words from those of numbers, and codes the words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc._runtime.rows import Features
from ecoc._runtime.tables import (
    CodedTable,
    Column,
    column_of,
    numbers_in,
)
from ecoc._runtime.warnings import feature_called

FEW_VALUES = 20  # a column with no more may be anything
_NUMBER_WITH_COMMAS = re.compile(r"\s*[-+]?\d[\d.]*,[\d.,]*\d\s*")


def coded_table(X: Features, listed: set[int], names: Sequence[str]) -> CodedTable:
    if isinstance(X, CodedTable):
        return X
    values, words = np.empty(X.shape, order="F"), {}
    reader = _core.CellReader(None, X.shape[1], names)
    for feature in range(X.shape[1]):
        column = column_of(X, feature)
        if _holds_words(column, feature in listed, feature_called(feature, names)):
            values[:, feature], words[feature] = _as_words(column, feature, reader)
        else:
            values[:, feature] = numbers_in(column, feature, reader)
    return CodedTable(values, words)


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and (
        _core.number_of_cell(cell) is None or cell.strip().lower() in _core.BOOLEAN_WORDS
    )


def _holds_words(column: Column, is_listed: bool, called: str) -> bool:
    """Numbers written as text are still numbers, unless the feature is known to be a category."""
    cells = column.cells or ()
    texts = {cell for cell in cells if isinstance(cell, str)}
    if is_listed or not (words := set(filter(_is_word, texts))):
        return is_listed and bool(texts)
    if all(map(_NUMBER_WITH_COMMAS.fullmatch, words)):
        raise ValueError(
            f"{called} holds numbers that are written with commas, such as {min(words)[:40]!r}; "
            "convert them, or list the feature in categorical_features"
        )
    numbers = np.array(
        [_core.number_of_cell(text) for text in texts - words]
        + [cell for cell in cells if isinstance(cell, int | float | np.integer | np.floating)],
        np.float64,
    )
    numbers = np.unique(numbers[np.isfinite(numbers)])
    if len(numbers) > len(words) and (len(numbers) > FEW_VALUES or (numbers % 1).any()):
        is_word = column.decoded(np.array([_is_word(cell) for cell in cells], np.float64)) == 1
        row = int(np.argmax(is_word))
        raise ValueError(
            f"row {row} has {cells[column.values[row]][:40]!r} in {called}, which otherwise holds "
            "numbers; correct it, or list the feature in categorical_features"
        )
    return True


def _as_words(
    column: Column, feature: int, reader: _core.CellReader
) -> tuple[NDArray[np.float64], list[str]]:
    cells = column.cells or ()
    others = reader.column(feature, [0 if isinstance(cell, str) else cell for cell in cells])
    places: dict[str, int] = {}
    codes = np.full(len(cells), np.nan)
    for at, (cell, number) in enumerate(zip(cells, others.tolist(), strict=True)):
        if number == number:
            is_whole = isinstance(cell, float | np.floating) and number.is_integer()
            # An enumeration's own str() would give its name, where its text is its value.
            word = (
                str.__str__(cell)
                if isinstance(cell, str)
                else str(int(number) if is_whole else cell)
            )
            codes[at] = places.setdefault(word, len(places))
    return column.decoded(codes), list(places)
