"""CSV, TSV and their like, a chunk of lines at a time."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import numpy as np

from ecoc.cli._files.cells import Batch, Cells, Notation, Row, batch_of
from ecoc.cli._files.dialect import Dialect, find_delimiter
from ecoc.cli._files.header import is_value
from ecoc.cli._files.layout import (
    SAMPLE_ROWS,
    Layout,
    RaggedRowError,
    evened,
    find_layout,
    read_rows,
)
from ecoc.cli._files.lines import MAX_ROW_CHARACTERS, lines_of, next_line, next_lines
from ecoc.cli._files.table import Table
from ecoc.cli._files.text_formats import other_format_hint
from ecoc.cli._files.types import TRANSPOSED, Block, FileError, Request

_SAMPLE_CHARACTERS = 1 << 22  # a sample of long lines is short, as each cell is a Python object
_LEAST_SAMPLE_LINES = 10
BLOCK_CHARACTERS = 1 << 20  # repays each call to the parser, and stays in the cache
_CHARACTERS_PER_COLUMN = 1 << 11  # wide files need larger blocks, to repay the cost of a column
_MOST_BLOCK_CHARACTERS = 1 << 23
_IS_TURNED = (
    "text with a sample in each column can only be read whole; save it with one in each row"
)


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
    dialect = Dialect(delimiter or find_delimiter(lines, request.reads_text), request.reads_text)
    rest = _Rest(text)
    sample = list(dialect.rows(lines, number, rest))
    after = number + len(lines) + len(rest.taken)

    if sample and (n_rows := _rows_if_turned(sample, request)) is not None:
        if options.transpose:
            request.cache.forgo(_IS_TURNED)
        rows = chain(sample, dialect.rows(unread, after, unread))
        return _read_oriented(list(islice(rows, n_rows)), rows, request, dialect.delimiter)
    n_quotes = [lines[row.number - number].count('"') for row in sample]
    try:
        layout = find_layout(sample, request, dialect.delimiter, n_quotes)
    except RaggedRowError as error:
        raise FileError(f"{error}{other_format_hint(lines, request)}") from None
    table = Table(layout.columns, request, dialect.delimiter)
    chunks = _chunks(text, after, dialect, layout, table)
    return table.blocks(chain([batch_of(layout.columns.body)], chunks))


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, SAMPLE_ROWS):
        sample.append(line)
        size += len(line)
        is_enough = size > _SAMPLE_CHARACTERS and len(sample) >= _LEAST_SAMPLE_LINES
        if is_enough or size > MAX_ROW_CHARACTERS:
            break
    return sample


def _rows_if_turned(sample: Sequence[Row], request: Request) -> int | None:
    """How many rows to read to see if each column is a sample, or None if it can't be."""
    options, first = request.options, sample[0].cells
    if options.transpose or (options.transpose is None and len(first) == request.n_labels):
        return sys.maxsize
    if options.transpose is False or request.schema is None or request.n_labels is not None:
        return None
    names_columns = options.label or options.ignore or options.keep or not any(map(is_value, first))
    n_rows = request.schema.n_features + 2  # one more than the features and a label
    is_likely = request.was_trained_with(TRANSPOSED) and len(sample) < n_rows
    return n_rows if is_likely and not names_columns else None


def _read_oriented(
    first: list[Row], rest: Iterator[Row], request: Request, delimiter: str
) -> Iterator[Block]:
    """The blocks of the rows, or of their columns if the counts show that those are the samples."""
    if request.options.transpose is None:
        if request.n_labels is not None:  # which the columns match
            is_turned = len(first) - 1 != request.n_labels  # below a header
            is_square = len(first) == request.n_labels
        else:
            n_features = request.schema.n_features if request.schema else 0
            is_turned = len(first) - n_features in (0, 1)
            is_square = len(first[0].cells) - n_features in (0, 1)
        if not is_turned:
            yield from read_rows(chain(first, rest), request, delimiter)
            return
        if is_square:
            raise FileError(
                "the rows or the columns could be the samples; pass --transpose if each column "
                "is one, or --no-transpose"
            )
        request.cache.forgo(_IS_TURNED)
    columns = zip(*(row.cells for row in evened(first, first[0], delimiter)), strict=True)
    rows = (Row(number, list(cells)) for number, cells in enumerate(columns, 1))
    for block in read_rows(rows, request, delimiter):
        yield replace(block, notes=dict([*block.notes.items(), TRANSPOSED]))


class _Rest(Iterator[str]):
    """The lines that a row needs past the end of its chunk."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.taken: list[str] = []

    def __next__(self) -> str:
        if not (line := next_line(self._text)):
            raise StopIteration
        self.taken.append(line)
        return line

    def __getstate__(self) -> dict[str, object]:
        return {"_text": io.StringIO(), "taken": self.taken}


@dataclass(frozen=True)
class _Chunk:
    """A `Batch` of whole lines."""

    data: bytes
    numbers: range
    rest: _Rest
    dialect: Dialect
    first: Row  # of the table
    notation: Notation

    @property
    def n_bytes(self) -> int:
        return len(self.data)

    def __call__(self, columns: Sequence[int], as_text: Set[int]) -> Cells:
        dialect, width = self.dialect, len(self.first.cells)
        cells = dialect.plain_cells(self.data, self.numbers, width, columns, as_text, self.notation)
        if cells is not None:
            return cells
        lines = chain(io.StringIO(self.data.decode()), list(self.rest.taken))
        rows = evened(
            dialect.rows(lines, self.numbers.start, self.rest), self.first, dialect.delimiter
        )
        return batch_of(list(rows))(columns, as_text)


def _chunks(
    text: TextIO, number: int, dialect: Dialect, layout: Layout, table: Table
) -> Iterator[Batch]:
    """Each must be read before the next is asked for, as that shows where its last row ends."""
    size = max(BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * layout.columns.width)
    # Once it has freed this much, glibc keeps a chunk's memory for the next, which saves a tenth.
    np.empty(16 * BLOCK_CHARACTERS, np.uint8)
    while lines := next_lines(text, min(size, _MOST_BLOCK_CHARACTERS), number):
        data = dialect.prepared(lines)
        n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        rest = _Rest(text)
        numbers = range(number, number + n_lines)
        yield _Chunk(data, numbers, rest, dialect, layout.first, table.notation)
        number += n_lines + len(rest.taken)
