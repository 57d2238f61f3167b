"""Whether a table's first row names the columns. Where it could be either, the user is asked."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from ecoc._runtime.file_words import is_missing
from ecoc._runtime.rows import composed
from ecoc.cli._files.cells import Row, is_boolean, is_sentence
from ecoc.cli._files.types import FileError, Request, Schema, quoted
from ecoc.cli._labels import NUMBER

Texts = Sequence[Sequence[str]]

_LEAST_ROWS = 5  # below the first, to show what data looks like
_LEAST_ROWS_OF_WORDS = 10  # to show that a word isn't among them
_TELLING_COLUMNS = 1000  # at each end of a wide table
LABEL_WORDS = frozenset({"label", "labels", "class", "classes", "target", "category"})
# Numbers in any spelling, and the usual marks for a missing one: data, however unusable.
_VALUE = re.compile(
    r"[-+\u2212]?[$£€]?[.,]?\d([\d.,]|[\s']\d{3})*(e[-+]?\d+|\s?[%€])?"
    r"|[-+]?(nan|inf)|#?n/?a|null|\?",
    re.I,
)
_LONGEST_VALUE = 2000  # past any float written in full; the pattern takes memory for each digit


def is_value(cell: str) -> bool:
    # Na is sodium far more often than it is a spelling of NA.
    return cell != "Na" and len(cell) <= _LONGEST_VALUE and _VALUE.fullmatch(cell) is not None


def holds_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)] or cells
    return 2 * sum(map(is_value, filled)) > len(filled)


def _numbers(row: Sequence[str], columns: Sequence[int]) -> list[float]:
    return [float(row[column]) for column in columns if NUMBER.fullmatch(row[column])]


def _is_ordered(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _run_in_order(rows: Texts, columns: Sequence[int]) -> bool:
    """As column numbers, years and wavelengths do, and the rows below them don't."""
    first = _numbers(rows[0], columns)
    if len(first) < 2 or not _is_ordered(first):
        return False
    below = [row for row in (_numbers(row, columns) for row in rows[1:]) if len(row) == len(first)]
    counts_columns = first[0] in (0, 1) and all(b == a + 1 for a, b in pairwise(first))
    if counts_columns and len(first) >= 3 + first[0]:
        return True
    return len(first) >= 6 and len(below) >= _LEAST_ROWS and not any(map(_is_ordered, below))


def _stands_apart(cells: Sequence[str]) -> bool:
    """Whether a column's first number is far from the rest, or alone in having decimals or none."""
    first, *below = (cell.replace(",", ".") for cell in cells)
    below = list(filter(NUMBER.fullmatch, below))
    if len(below) < _LEAST_ROWS or not NUMBER.fullmatch(first):
        return False
    if all(("." in cell) != ("." in first) for cell in below):
        return True
    low, high = min(map(float, below)), max(map(float, below))
    return not low - (high - low) <= float(first) <= high + (high - low)


def _are_unlike_the_rest(rows: Texts, columns: Sequence[int]) -> bool:
    """Names differ from each other, and at least half of these from the numbers below them."""
    if len({rows[0][column] for column in columns}) < len(columns):
        return False
    n_apart = sum(_stands_apart([row[column] for row in rows]) for column in columns)
    return n_apart >= max(2, len(columns) / 2)


def _words_of_data(rows: Texts, schema: Schema | None) -> list[int]:
    """Where the first row has a word that recurs below it, or is the model's, as no name would."""
    below = [row for row in rows[1:] if row != rows[0]]  # joined files repeat their header
    known = schema.word_places.values() if schema else ()
    return [
        column
        for column, cell in enumerate(rows[0])
        if cell and not is_value(cell)
        if any(row[column] == cell for row in below)
        or (schema and (schema.class_of(cell) >= 0 or any(cell in words for words in known)))
    ]


def _undecided(row_number: int, reason: str) -> FileError:
    return FileError(
        f"row {row_number} could be a header or data, as {reason}; pass --header or --no-header"
    )


def refuse_lone_first_label(counts: Mapping[str, int], row_number: int, unlabelled: str) -> None:
    """`counts` has the labels, in order, of a whole file whose first row was taken for data."""
    first = next(iter(counts))
    n_alike = sum(count for label, count in counts.items() if composed(label) == composed(first))
    if n_alike == 1 and first != unlabelled and 2 * list(counts.values()).count(1) <= len(counts):
        raise _undecided(row_number, f"no other row has its label, {quoted(first)}")


def refuse_unknown_first_label(rows: Sequence[Row], column: int, request: Request) -> None:
    """`column` isn't a feature, and the first of the `rows` was taken for data."""
    first, *below = (row.cells[column] for row in rows)
    if (schema := request.schema) is None:
        return
    n_known = sum(schema.class_of(cell) >= 0 for cell in below)
    is_new = first not in ("", request.unlabelled, *below) and schema.class_of(first) < 0
    if is_new and n_known > 0.9 * len(below):
        raise _undecided(
            rows[0].number, f"{quoted(first)} is not a class, unlike the labels below it"
        )


def _has_the_models_names(first: Row, schema: Schema) -> bool:
    read = (name for j, name in enumerate(schema.feature_names) if j not in schema.unread)
    names = [composed(name.strip()) for name in read]
    known = set(names)
    found = [cell for cell in map(composed, first.cells) if cell in known]
    if not names or known != set(found):
        return False
    if (len(names) >= 3 and found == names) or not all(map(is_value, names)):
        return True
    raise _undecided(first.number, "its numbers are also the names of the model's features")


def _words_are_names(rows: Texts, number: int, n_of_data: int, schema: Schema | None) -> bool:
    """For a table without a column of numbers, where only words that recur show what is data."""
    first = [cell for cell in rows[0] if cell]
    is_called_label = any(cell.lower() in LABEL_WORDS for cell in first)
    if all(map(is_boolean, first)) or (2 * n_of_data >= len(first) and not is_called_label):
        return False
    if n_of_data == 0 and len(set(first)) == len(first):
        cannot_be_data = not (schema.words or schema.texts) if schema else len(rows) == 1
        if is_called_label or cannot_be_data or len(rows) > _LEAST_ROWS_OF_WORDS:
            return True
    raise _undecided(number, "the rows below it hold words too")


def has_known_name(cells: Sequence[str], request: Request) -> bool:
    """Whether a cell is a name that the options or the model give, or that columns often have."""
    names = {"text", *LABEL_WORDS, request.options.label, *request.options.text}
    names.update(request.schema.feature_names if request.schema else ())
    return any(not is_value(cell) and not names.isdisjoint((cell, cell.lower())) for cell in cells)


def _could_be_texts(rows: Texts, of_data: Sequence[int], request: Request) -> bool:
    """Texts seldom recur, so a name shows only as one word above sentences."""
    if len(rows[0]) == 1:
        return True
    if of_data or has_known_name(rows[0], request):
        return False
    n_sentences = sum(any(map(is_sentence, row)) for row in rows[1:])
    return any(" " in cell for cell in rows[0]) or 2 * n_sentences < len(rows)


def _names_texts(first: Sequence[str], of_data: Sequence[int]) -> bool | None:
    """Whether the first row of a table with texts holds names, or None if it doesn't show."""
    if any(cell.lower() in LABEL_WORDS for cell in first):
        return None
    if "text" in map(str.lower, first) and not of_data:
        return True
    return False if any(map(is_sentence, first)) else None


def has_header(sample: Sequence[Row], request: Request, n_quotes: Sequence[int]) -> bool:
    """`sample` is the first few rows of a table, in whose lines there are `n_quotes`."""
    schema, number = request.schema, sample[0].number
    if schema and _has_the_models_names(sample[0], schema):
        return True
    named = {request.options.label, *request.options.text}
    if any(cell in named and not is_value(cell) for cell in sample[0].cells):
        return True
    rows = [row.cells for row in sample]
    if len(rows[0]) > 2 * _TELLING_COLUMNS:
        rows = [row[:_TELLING_COLUMNS] + row[-_TELLING_COLUMNS:] for row in rows]
    first, below = rows[0], rows[1:]
    undecided = partial(_undecided, number)

    of_data = _words_of_data(rows, schema)
    if request.reads_text and (is_header := _names_texts(first, of_data)) is not None:
        return is_header
    numeric = [c for c in range(len(first)) if holds_numbers([row[c] for row in below or rows])]
    values = [column for column in numeric if is_value(first[column])]
    words = [c for c in numeric if first[c] and not is_value(first[c]) and c not in of_data]
    # Among other names, NA, Inf and null are names too, unless one repeats as no name would.
    marks = {first[column] for column in values if first[column].isalpha()}
    if words and len(marks) == len(values):
        if of_data:
            raise undecided(
                f"it has a word of the data, but {quoted(first[words[0]])} in column {words[0] + 1}"
            )
        return True
    if not values:
        if any(map(is_value, first)):
            return False
        if request.reads_text and _could_be_texts(rows, of_data, request):
            raise undecided("a name and a text look alike")
        return _words_are_names(rows, number, len(of_data), schema)
    if words:
        raise undecided(
            f"column {words[0] + 1} holds {quoted(first[words[0]])} "
            f"but column {values[0] + 1} the number {first[values[0]]}"
        )
    for column, cell in enumerate(first):
        if cell.lower() in LABEL_WORDS and all(row[column] != cell for row in below):
            raise undecided(f"it has numbers, but also {quoted(cell)} in column {column + 1}")
    if _run_in_order(rows, values) or _run_in_order(rows, values[:-1]):
        raise undecided("its numbers run in order, like names of columns")
    if _are_unlike_the_rest(rows, values) and not of_data:
        raise undecided("its numbers are unlike those below them")
    if below and n_quotes and n_quotes[0] >= max(2 * len(first), 1 + max(n_quotes[1:])):
        raise undecided("its numbers are in quotes, unlike those below them")
    return False
