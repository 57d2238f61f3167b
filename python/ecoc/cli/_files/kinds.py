"""What a training file's column is, once it has shown words: categories, Booleans or a mistake."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from ecoc._core import MAX_TEXT_BYTES
from ecoc._runtime.file_words import is_missing
from ecoc._runtime.rows import composed
from ecoc.cli._files.cells import is_boolean, number_of, text_hint
from ecoc.cli._files.columns import Columns
from ecoc.cli._files.header import is_value
from ecoc.cli._files.tally import Tally
from ecoc.cli._files.types import MAX_WORD_CHARACTERS, FileError, quoted

_MOST_NUMBERED_CATEGORIES = 12  # beside words, as in 2, 3, 4 and 5more
_FEW_CATEGORIES = 20


def as_words(texts: Collection[str]) -> tuple[NDArray[np.float64], list[str]]:
    """Each text's place among the distinct words, or NaN; and those words."""
    words = sorted({composed(text) for text in texts if not is_missing(text)})
    places = {word: place for place, word in enumerate(words)}
    return np.array([places.get(composed(text), math.nan) for text in texts], np.float64), words


def find_words(
    found: Mapping[int, Tally],
    categories: Set[int],
    columns: Columns,
    decimal: str | None,
    first_rows: Sequence[int],
) -> set[int]:
    """Which columns of `found` hold words, as the `categories` do. The others hold Booleans.

    `first_rows` has the numbers of the rows among which a header may be.
    """
    chosen, identifiers, faults = set(categories & found.keys()), [], []
    for column in sorted(found.keys() - categories):
        counts = found[column].by_text()
        filled = {text: count for text, count in counts.items() if not is_missing(text)}
        if _are_booleans(filled.keys()):
            continue
        words = {
            t: n for t, n in filled.items() if is_boolean(t) or math.isinf(number_of(t, decimal))
        }
        if _is_measured(filled, words):
            text = min(words, key=found[column].first_row)
            faults.append((found[column].first_row(text), column, text))
        elif _identifies_rows(filled, sum(counts.values())):
            identifiers.append(column)
        chosen.add(column)

    for column in identifiers:
        if hint := text_hint(found[column].places, column, ";"):
            raise FileError(
                f"{columns.describe(column)} holds free text{hint}, --ignore {column + 1} to leave "
                f"it out, or --categorical-features {column + 1} to make each text a category"
            )
    if identifiers:
        raise FileError(_about_identifiers(identifiers, columns))
    if faults:
        row, column, text = min(faults)
        fault = f"{number_fault(text)}, or pass --categorical-features {column + 1} if the "
        fault += "column holds categories"
        is_early = row <= first_rows[-1]
        if is_early and sum(other[0] == row for other in faults) > 1 and not is_value(text):
            fault += f"; if this row is the header, pass --header --skip-rows {row - 1}"
            fault += "; if it is a second header, remove it"
        raise FileError(f"row {row}, {columns.describe(column)}: {fault}")
    return chosen


def _are_booleans(texts: Set[str]) -> bool:
    """Letters of both pairs, such as f and n, are codes for something else."""
    letters = {text.lower() for text in texts if len(text) == 1} - {"0", "1"}
    is_one_pair = letters <= {"t", "f"} or letters <= {"y", "n"}
    return is_one_pair and all(is_boolean(text) or text in ("0", "1") for text in texts)


def _is_measured(filled: Mapping[str, int], words: Mapping[str, int]) -> bool:
    """Whether the `words` are slips among numbers. Both give each text's count."""
    n_distinct, n_word_cells = len(filled) - len(words), sum(words.values())
    n_numbers = sum(filled.values()) - n_word_cells
    are_varied = n_distinct > _MOST_NUMBERED_CATEGORIES or 2 * n_distinct > n_numbers
    are_strays = n_word_cells == len(words) and n_numbers > n_word_cells
    return (are_varied and n_distinct > len(words)) or are_strays or all(map(is_value, words))


def _identifies_rows(filled: Mapping[str, int], n_rows: int) -> bool:
    if len(filled) > _FEW_CATEGORIES:
        return len(filled) > 0.75 * sum(filled.values())
    return len(filled) > max(2, 0.9 * n_rows)


def _about_identifiers(identifiers: Sequence[int], columns: Columns) -> str:
    *others, last = map(columns.describe, identifiers[:50])
    named = f"{', '.join(others)} and {last} hold" if others else f"{last} holds"
    numbers = [str(column + 1) for column in identifiers[:50]]
    more = f", as do {len(identifiers) - 50:,} more" if len(identifiers) > 50 else ""
    return (
        f"{named} different text in nearly every row{more}, like an identifier or free text; pass "
        f"--ignore {' --ignore '.join(numbers)} to leave that out, --text to learn from its words, "
        "--label to name the labels, or "
        f"--categorical-features {','.join(numbers)} to use it anyway"
    )


def number_fault(text: str) -> str:
    fix = "correct it or remove the row"
    if re.fullmatch(r"[+-]?[\d.]*,\d+([eE][+-]?\d+)?", text):
        fix = "pass --decimal , for a decimal comma, or --decimal . if the comma marks thousands"
    return f"{quoted(text)} is not a finite number; {fix}"


def word_fault(text: str) -> str | None:
    if "\n" in text or "\0" in text:
        return f"{quoted(text)} holds a line break or NUL; remove it, or close the quote"
    if len(text) > MAX_WORD_CHARACTERS:
        return f"{quoted(text)} is longer than the limit of {MAX_WORD_CHARACTERS:,} characters"
    return None


def text_fault(text: str, delimiter: str) -> str | None:
    # Many programs write texts between tabs without minding their quotes.
    if delimiter == "\t" and "\n" in text and delimiter in text:
        return (
            f"{quoted(text)} opens a quote that takes in the next rows; close or remove it, "
            "or save the file with commas if this is one text"
        )
    if 4 * len(text) > MAX_TEXT_BYTES and len(text.encode()) > MAX_TEXT_BYTES:
        return f"{quoted(text)} is longer than the limit of {MAX_TEXT_BYTES:,} bytes"
    return None
