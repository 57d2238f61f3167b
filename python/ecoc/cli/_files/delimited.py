"""CSV, TSV and their like, a block of rows at a time."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ecoc.cli._files.columns import Columns, counts_rows
from ecoc.cli._files.header import (
    has_header,
    holds_numbers,
    is_value,
    refuse_lone_first_label,
    refuse_unknown_first_label,
)
from ecoc.cli._files.lines import MAX_ROW_CHARACTERS, lines_of, next_lines
from ecoc.cli._files.records import Dialect, Record, find_delimiter
from ecoc.cli._files.types import ROW_NUMBER_FIRST, Block, FileError, Request, quoted
from ecoc.cli._labels import NUMBER

SAMPLE_LINES = 100  # the layout is decided from these
_SAMPLE_CHARACTERS = 1 << 22  # or from fewer long lines, as each cell becomes a Python object
_LEAST_SAMPLE_LINES = 10
BLOCK_CHARACTERS = 1 << 20  # repays each call to the parser, and stays in the cache
_CHARACTERS_PER_COLUMN = 1 << 11  # wide files need larger blocks, to repay the cost of a column
_MOST_BLOCK_CHARACTERS = 1 << 23


def read_delimited(text: TextIO, request: Request) -> Iterator[Block]:
    options = request.options
    number = options.skip_rows + 1
    unread = islice(lines_of(text), options.skip_rows, None)
    lines = _sample(unread)
    while lines and not "".join(lines).strip():
        number += len(lines)
        lines = _sample(unread)
    delimiter = options.delimiter
    if lines and (declared := re.fullmatch(r"sep=([ -~\t])\n?", lines[0])):  # Excel's way
        delimiter = delimiter or declared[1]
        lines[0] = "\n"
    dialect = Dialect(delimiter or find_delimiter(lines), options.decimal or ".")

    records = list(dialect.records(lines, number, text))
    sample = [record for record in records if not dialect.is_blank(record)]
    if not sample:
        raise FileError("there are no rows")
    table = _Table(dialect, sample, request)
    opening = [table.careful_block(table.body)] if table.body else []
    labels: Counter[str] = Counter()
    is_in_doubt = request.schema is None and options.header is None and not table.columns.header
    for block in chain(opening, table.blocks(text, _number_after(records[-1]))):
        if is_in_doubt:
            labels.update(block.labels)
        yield block
    if is_in_doubt:
        refuse_lone_first_label(labels, table.first.number, request.unlabelled)


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, SAMPLE_LINES):
        sample.append(line)
        size += len(line)
        is_enough = size > _SAMPLE_CHARACTERS and len(sample) >= _LEAST_SAMPLE_LINES
        if is_enough or size > MAX_ROW_CHARACTERS:
            break
    return sample


def _number_after(record: Record) -> int:
    return record.number + record.text.count("\n")


class _Table:
    def __init__(self, dialect: Dialect, sample: Sequence[Record], request: Request) -> None:
        self.dialect = dialect
        self.request = request
        self.first = sample[0]
        rows = [[cell.strip() for cell in row] for row in dialect.cells(sample, self.first)]
        header = request.options.header
        if header is None:
            header = has_header(rows, sample, request.schema)
        self.body = sample[header:]
        if not self.body and request.needs_labels:
            raise FileError("there are no rows below the header")
        self.columns = Columns(rows[0] if header else None, rows[header:])
        self.roles = self.columns.roles(request)
        self.label = self.roles.label if request.needs_labels else None
        if request.schema and request.options.header is None and not header:
            for column in sorted(set(range(self.columns.width)) - set(self.roles.features)):
                cells = [row[column] for row in rows]
                refuse_unknown_first_label(
                    cells, self.first.number, request.schema, request.unlabelled
                )

        self.blank = sorted(self.columns.blank - {self.label, *self.roles.features})
        self.types = dict.fromkeys(self.roles.features, pa.float64())
        self.types |= dict.fromkeys(self.blank if request.needs_labels else (), pa.string())
        if self.label is not None:
            self.types[self.label] = pa.string()
        if request.options.decimal is None:
            if dialect.delimiter in ";\t":
                self._refuse_thousands_points()
            elif dialect.delimiter == "," and not header and request.schema is None:
                self._refuse_split_decimals()
        first_feature = self.roles.features[0]
        self.notes: dict[str, str] = {}
        if request.schema is None and counts_rows([row[first_feature] for row in rows[header:]]):
            self.notes.update([ROW_NUMBER_FIRST])
            warnings.warn(
                f"{self.columns.describe(first_feature)} counts the rows, yet is used as a "
                f"feature; if it is an index, pass --ignore {first_feature + 1}",
                stacklevel=1,
            )

    def blocks(self, text: TextIO, number: int) -> Iterator[Block]:
        size = max(BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.columns.width)
        while chunk := next_lines(text, min(size, _MOST_BLOCK_CHARACTERS), number):
            last_line = chunk[chunk.rfind("\n", 0, -1) + 1 :]
            if not self.dialect.ends_inside_quotes(last_line):
                data = self.dialect.prepared(chunk)
                n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                block = self._block(data, np.arange(number, number + n_lines))
                if block is not None:
                    yield block
                    number += n_lines
                    continue
            records = list(self.dialect.records(io.StringIO(chunk), number, text))
            if filled := [record for record in records if not self.dialect.is_blank(record)]:
                yield self.careful_block(filled)
            number = _number_after(records[-1])

    def _block(self, data: pa.Buffer, row_numbers: NDArray[np.int64]) -> Block | None:
        """None unless `data` is one sound row for each of the numbers."""
        try:
            table = self.dialect.parse(data, self.columns.width, self.types)
        except pa.ArrowInvalid:
            return None
        if table.num_rows != len(row_numbers):
            return None
        n_features = len(self.roles.features)
        (features,) = table.select(range(n_features)).combine_chunks().to_batches()
        X = np.asarray(features.to_tensor(row_major=False))
        texts = [
            [cell.strip() for cell in cells.to_pylist()] for cells in table.columns[n_features:]
        ]
        labels = texts.pop() if self.label is not None else []
        if any(map(_label_fault, set(labels))) or any(chain(*texts)) or not np.isfinite(X).all():
            return None
        source = "" if self.label is None else self.columns.describe(self.label)
        names, columns = self.roles.feature_names, self.roles.features
        return Block(X, labels, row_numbers, names, source, columns, self.notes)

    def careful_block(self, records: Sequence[Record]) -> Block:
        """The block of records that aren't blank, or an error that names the cell at fault."""
        numbers = np.array([record.number for record in records], np.int64)
        text = "".join(record.text for record in records)
        block = self._block(self.dialect.prepared(text), numbers)
        if block is not None:
            return block
        for record, row in zip(records, self.dialect.cells(records, self.first), strict=True):
            for column in sorted(self.types):
                if fault := self._fault(row, column, record.number):
                    raise FileError(
                        f"row {record.number}, {self.columns.describe(column)}: {fault}"
                    )
        raise FileError(f"rows {numbers[0]} to {numbers[-1]} can't be read; check their quotes")

    def _fault(self, row: Sequence[str], column: int, number: int) -> str | None:
        cell = row[column]
        if column == self.label:
            return _label_fault(cell.strip())
        if column in self.blank:
            return (
                f"{quoted(cell)} is in a column that is otherwise empty; remove it"
                if cell
                else None
            )
        plain = cell if self.dialect.decimal == "." else cell.translate({44: ".", 46: ","})
        if NUMBER.fullmatch(plain) and math.isfinite(float(plain)):
            return None
        if not cell:
            return "the cell is empty; fill it in or remove the row"
        return f"{quoted(cell)} is not a finite number; {self._fix(row, column, number)}"

    def _fix(self, row: Sequence[str], column: int, number: int) -> str:
        if self.dialect.decimal == "." and re.fullmatch(
            r"[+-]?\d*,\d+([eE][+-]?\d+)?", row[column]
        ):
            return "remove a comma that marks thousands; for a decimal comma, pass --decimal ,"
        if self.dialect.delimiter == "," and re.fullmatch(r"\d+ +[+-]?\d+", row[column]):
            return "if spaces separate the columns, pass --delimiter space --decimal ,"
        if not any(map(is_value, row)) and number <= self.first.number + 10:
            return (
                "if this row is the header, pass --header "
                f"--skip-rows {number - 1}; if it is a second header, remove it"
            )
        is_text = not holds_numbers([row[column] for row in self.columns.rows])
        if is_text and self.request.schema is None:
            return (
                f"correct it, pass --label {column + 1} if this column is the label, "
                f"or --ignore {column + 1} to leave it out"
            )
        return "correct it or remove the row"

    def _refuse_split_decimals(self) -> None:
        """Unquoted decimal commas make twice the columns, and leave cells such as 1,07 and -0,5."""
        features = self.roles.features
        if any("." in row[column] for row in self.columns.rows for column in features):
            return
        for record, row in zip(self.body, self.columns.rows, strict=True):
            for column in features[:-1]:
                pair = f"{row[column]},{row[column + 1]}"
                if re.fullmatch(r"-?(0|[1-9]\d*),0\d+|-0,\d+", pair):
                    raise FileError(
                        f"row {record.number}, columns {column + 1} and {column + 2}: {pair} could "
                        "be one number; if so, save the file with semicolons, or else pass "
                        "--decimal ."
                    )

    def _refuse_thousands_points(self) -> None:
        """Where semicolons or tabs separate cells, 1.234 among whole numbers may well be 1234."""
        for column in self.roles.features:
            cells = [row[column] for row in self.columns.rows]
            pointed = [cell for cell in cells if "." in cell]
            is_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in pointed)
            if is_grouped and 0 < len(pointed) < len(cells):
                raise FileError(
                    f"row {self.body[cells.index(pointed[0])].number}, "
                    f"{self.columns.describe(column)}: the point in {pointed[0]} could mark "
                    "thousands; remove it if so, or else pass --decimal ."
                )


def _label_fault(label: str) -> str | None:
    if not label:
        return "the label is empty; fill it in or remove the row"
    if "\n" in label or "\0" in label:
        return f"the label {quoted(label)} holds a line break or NUL; remove it, or close the quote"
    return None
