"""LIBSVM text, a block of rows at a time, through scikit-learn."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import numpy as np

from ecoc.cli._files.lines import next_lines
from ecoc.cli._files.types import ZERO_BASED, Block, FileError, Request, quoted
from ecoc.cli._labels import NUMBER

BLOCK_CHARACTERS = 1 << 22
_FEATURE = re.compile(rf"(qid|[0-9]+):{NUMBER.pattern}")


def read_libsvm(text: TextIO, request: Request) -> Iterator[Block]:
    n_lines = 0
    spellings: dict[float, str] = {}  # "+1" and "1" are one class in this format
    has_warned = False
    is_first = True
    zero_based = request.options.zero_based
    if zero_based is None:
        zero_based = request.was_trained_with(ZERO_BASED)
    notes = dict([ZERO_BASED] if zero_based else [])
    while lines := next_lines(text, BLOCK_CHARACTERS, n_lines + 1).split("\n")[:-1]:
        rows = {
            number: row
            for number, line in enumerate(lines, n_lines + 1)
            if number > request.options.skip_rows and (row := line.partition("#")[0].strip())
        }
        n_lines += len(lines)
        if not rows:
            continue
        # Without this, any word would pass for an id, and a file of words for rows of zeros.
        has_features = not is_first or any(":" in row for row in rows.values())
        is_first = False
        labels = []
        for number, row in rows.items():
            label = row.split(maxsplit=1)[0]
            if NUMBER.fullmatch(label):
                if request.needs_labels:
                    labels.append(spellings.setdefault(float(label), label))
            elif label == request.unlabelled or (has_features and not request.needs_labels):
                labels += [label] if request.needs_labels else []
                # The library wants a number first.
                rows[number] = f"0 {row if ':' in label else row.removeprefix(label)}"
            else:
                raise FileError(
                    f"row {number} must start with a number as its label, not {quoted(label)}"
                )
        X = _features(rows, zero_based)
        if request.schema is not None:
            n_features = request.schema.n_features
            if X.shape[1] > n_features and not has_warned:
                has_warned = True
                warnings.warn(f"features past the model's {n_features} are left out", stacklevel=1)
            X.resize(X.shape[0], n_features)
        numbers = np.array(list(rows), np.int64)
        yield Block(X, labels, numbers, label_source="each row's first field", notes=notes)


def _parse(rows: Sequence[str]) -> Any:
    from sklearn.datasets import load_svmlight_file  # takes a second, which a refusal is spared

    # Left to itself, the library would guess the first index anew for each block.
    return load_svmlight_file(io.BytesIO("\n".join(rows).encode()), zero_based=True)[0]


def _parse_or_explain(rows: Sequence[str], numbers: Sequence[int]) -> Any:
    try:
        return _parse(rows)
    except (ValueError, OverflowError) as error:
        if len(rows) == 1:
            raise FileError(f"row {numbers[0]}{_fault(rows[0], error)}") from None
        for half in (slice(len(rows) // 2), slice(len(rows) // 2, None)):
            _parse_or_explain(rows[half], numbers[half])
        raise


def _features(rows: dict[int, str], zero_based: bool) -> Any:
    numbers = list(rows)
    X = _parse_or_explain(list(rows.values()), numbers)

    def row_of(entry: Any) -> int:
        return numbers[int(np.searchsorted(X.indptr, entry, side="right")) - 1]

    for entry in np.flatnonzero(~np.isfinite(X.data))[:1]:
        raise FileError(
            f"row {row_of(entry)}, feature {X.indices[entry]}: {X.data[entry]} is not a finite "
            "number; correct it or remove the row"
        )
    if zero_based:
        return X
    for entry in np.flatnonzero(X.indices == 0)[:1]:
        raise FileError(
            f"row {row_of(entry)} has a feature 0, though LIBSVM counts from 1; "
            "pass --zero-based if the file counts from 0"
        )
    return type(X)((X.data, X.indices - 1, X.indptr), shape=(X.shape[0], X.shape[1] - 1))


def _fault(row: str, error: Exception) -> str:
    for column, field in enumerate(row.split()[1:], 2):
        if not _FEATURE.fullmatch(field):
            return f", column {column}: {quoted(field)} is not INDEX:NUMBER; correct it"
    return f": {error}"
