"""LIBSVM text, a block of rows at a time. pyarrow parses its INDEX:VALUE fields as a table."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from ecoc.cli._files.arrow import matrix_of, parsed
from ecoc.cli._files.lines import next_lines
from ecoc.cli._files.types import ZERO_BASED, Block, FileError, Request, quoted
from ecoc.cli._labels import NUMBER

BLOCK_CHARACTERS = 1 << 22
_SPACES_TO_LINES = str.maketrans(" \t\f\v", "\n\n\n\n")
_TYPES = {0: pa.int32(), 1: pa.float64()}


def read_libsvm(text: TextIO, request: Request) -> Iterator[Block]:
    options = request.options
    if set(options.keep) - {"1"}:
        raise FileError("only a row's first field can be kept; pass --keep 1")
    n_lines = 0
    spellings: dict[float, str] = {}  # "+1" and "1" are one class in this format
    has_warned = False
    is_first = True
    zero_based = options.zero_based
    if zero_based is None:
        zero_based = request.was_trained_with(ZERO_BASED)
    notes = dict([ZERO_BASED] if zero_based else [])
    while chunk := next_lines(text, BLOCK_CHARACTERS, n_lines + 1):
        numbers, firsts, rows = _split(chunk, n_lines + 1, options.skip_rows)
        n_lines += chunk.count("\n")
        request.report()
        if not rows:
            continue
        # Without this, any word would pass for an id, and a file of words for rows of zeros.
        takes_ids = not request.needs_labels and (not is_first or any(":" in row for row in rows))
        is_first = False
        labels = {}
        for first in () if takes_ids else dict.fromkeys(firsts):
            is_number = NUMBER.fullmatch(first)
            if not is_number and (not first or first != request.unlabelled):
                row = firsts.index(first)
                raise FileError(
                    f"row {numbers[row]} must start with a number as its label, "
                    f"not {quoted(first or rows[row].split(maxsplit=1)[0])}"
                )
            labels[first] = spellings.setdefault(float(first), first) if is_number else first
        X = _features(rows, numbers, zero_based)
        if request.schema is not None:
            n_features = request.schema.n_features
            if X.shape[1] > n_features and not has_warned:
                has_warned = True
                warnings.warn(f"features past the model's {n_features} are left out", stacklevel=1)
            X.resize(X.shape[0], n_features)
        yield Block(
            X,
            [labels[first] for first in firsts] if request.needs_labels else [],
            np.array(numbers, np.int64),
            label_source="each row's first field",
            notes=notes,
            kept=[firsts] * len(options.keep),
            kept_names=["column 1"] * len(options.keep),
        )


def _split(chunk: str, number: int, n_skipped: int) -> tuple[list[int], list[str], list[str]]:
    """For each line that isn't blank: its number, its label or id or "", and its features."""
    if "#" in chunk:
        chunk = re.sub("#.*", "", chunk)
    if "qid:" in chunk:
        chunk = re.sub(r"(?<![^ \t\n])qid:\S*", "", chunk)
    numbers, firsts, rows = [], [], []
    for n, line in enumerate(chunk.split("\n"), number):
        if n > n_skipped and (parts := line.split(None, 1)):
            has_first = ":" not in parts[0]
            numbers.append(n)
            firsts.append(parts[0] if has_first else "")
            rows.append(line if not has_first else parts[1] if len(parts) == 2 else "")
    return numbers, firsts, rows


def _parse(fields: str) -> list[pa.Array] | None:
    """`fields` has one on each line."""
    return parsed(fields.encode() + b"\n", 2, _TYPES, [], ".", delimiter=":", quote_char=False)


def _features(rows: Sequence[str], numbers: Sequence[int], zero_based: bool) -> Any:
    starts = np.cumsum([0, *(row.count(":") for row in rows)])
    fields = "\n".join(rows).translate(_SPACES_TO_LINES)
    if (arrays := _parse(fields)) is None:
        raise _bad_field(fields, rows, numbers)
    pairs = matrix_of(arrays) if arrays else np.empty((0, 2))
    indices, values = pairs[:, 0].astype(np.int32), pairs[:, 1].copy()

    def refuse(is_bad: Any, fault: str) -> None:
        for entry in np.flatnonzero(is_bad)[:1]:
            row = numbers[int(np.searchsorted(starts, entry, side="right")) - 1]
            raise FileError(f"row {row}" + fault.format(index=indices[entry], value=values[entry]))

    is_unsorted = np.diff(indices, prepend=-1, append=-1) <= 0
    is_unsorted[starts] = False
    refuse(indices < 0, " has a feature {index}, which is negative; correct it")
    refuse(is_unsorted, ": Feature indices must rise, but {index} follows one as large; sort them")
    refuse(
        ~np.isfinite(values),
        ", feature {index}: {value} is not a finite number; correct it or remove the row",
    )
    if not zero_based:
        refuse(
            indices == 0,
            " has a feature 0, though LIBSVM counts from 1; "
            "pass --zero-based if the file counts from 0",
        )
        indices -= 1
    return csr_matrix((values, indices, starts), (len(rows), int(indices.max(initial=-1)) + 1))


def _bad_field(fields: str, rows: Sequence[str], numbers: Sequence[int]) -> FileError:
    """Halves `fields`, which are as long as `rows` joined, until only the first bad one is left."""
    start, end = 0, len(fields)
    while True:
        middle = (start + end) // 2
        cut = fields.rfind("\n", start, middle)
        if cut < 0 and (cut := fields.find("\n", middle, end)) < 0:
            break
        start, end = (start, cut) if _parse(fields[start:cut]) is None else (cut + 1, end)
    ends = np.cumsum([len(row) + 1 for row in rows])
    row = int(np.searchsorted(ends, start, side="right"))
    column = 2 + fields.count(":", ends[row - 1] if row else 0, start)
    return FileError(
        f"row {numbers[row]}, column {column}: {quoted(fields[start:end])} is not INDEX:NUMBER; "
        "correct it"
    )
