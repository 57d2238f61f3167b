"""Cuts delimited text into records, and has pyarrow parse them.

pyarrow is handed whole records in memory rather than the stream. That keeps every row's line
number for messages, and leaves no reading thread to outlive an error or Ctrl-C.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from ecoc.cli._files.lines import MAX_ROW_CHARACTERS, next_line
from ecoc.cli._files.types import FileError

MAX_LINES_IN_RECORD = 1000
MAX_COLUMNS = 500_000
_DELIMITERS = "\t;,|"  # commas come late, as they also occur inside numbers
_TELLING_CHARACTERS = 100_000  # of a line, to show its delimiter

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class Record(NamedTuple):
    number: int  # of its first line
    text: str


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that most lines have outside quotes; a space if none is on half of them."""
    starts = (line[:_TELLING_CHARACTERS] for line in lines if line.strip())
    bare = [re.sub(r'"[^"]*"', "", start).strip(" \n") for start in starts]
    counts = {mark: sum(mark in line for line in bare) for mark in _DELIMITERS}
    best = max(counts, key=counts.__getitem__)
    spaced = sum(" " in line for line in bare)
    return " " if 2 * counts[best] < spaced else best


class Dialect:
    """A delimiter and a decimal mark. A space as the delimiter stands for any run of spaces."""

    def __init__(self, delimiter: str, decimal: str) -> None:
        self.delimiter = delimiter
        self.decimal = decimal
        padding = "" if delimiter == " " else " *"
        opening = rf'(?<![^{re.escape(delimiter)}\n]){padding}("[^"]*(?:""[^"]*)*'
        self._quoted_cell = re.compile(opening + r'("|\Z))')
        self._blank = re.compile(rf"[\s{re.escape(delimiter)}]*")

    def ends_inside_quotes(self, text: str) -> bool:
        return '"' in text and any(not cell[2] for cell in self._quoted_cell.finditer(text))

    def records(self, lines: Iterable[str], number: int, rest: TextIO) -> Iterator[Record]:
        """The records of `lines`, blank ones too. The last may need more lines, from `rest`."""
        lines = iter(lines)
        for text in lines:
            self._check_width(text, number)
            parts, size = [text], len(text)
            is_open = self.ends_inside_quotes(text)
            while is_open:
                line = next(lines, "") or next_line(rest)
                size += len(line)
                if not line:
                    raise FileError(f'row {number} opens a quote (") that is never closed')
                if len(parts) == MAX_LINES_IN_RECORD or size > MAX_ROW_CHARACTERS:
                    raise FileError(
                        f'row {number} opens a quote (") that is not closed within the limit of '
                        f"{MAX_LINES_IN_RECORD:,} lines and {MAX_ROW_CHARACTERS:,} characters"
                    )
                parts.append(line)
                is_open = self.ends_inside_quotes('"' + line)
            yield Record(number, "".join(parts).removesuffix("\n") + "\n")
            number += len(parts)

    def _check_width(self, line: str, number: int) -> None:
        """Delimiters in quotes count too, as telling them apart would itself take seconds."""
        delimiter = None if self.delimiter == " " else self.delimiter
        if len(line) >= MAX_COLUMNS and len(line.split(delimiter, MAX_COLUMNS)) > MAX_COLUMNS:
            raise FileError(
                f"row {number} has more than the limit of {MAX_COLUMNS:,} columns; give each row "
                "a line of its own, or save the data as .npz or LIBSVM text"
            )

    def is_blank(self, record: Record) -> bool:
        return self._blank.fullmatch(record.text.replace('""', "")) is not None

    def _without_padding(self, text: str) -> str:
        """pyarrow takes a quote after a space for text, and each space for a delimiter."""
        if self.delimiter == " ":
            text = re.sub(r'("[^"]*")|( ) +', r"\1\2", text) if "  " in text else text
            return text.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
        return self._quoted_cell.sub(r"\1", text) if '"' in text and ' "' in text else text

    def prepared(self, text: str) -> pa.Buffer:
        """`text` as `parse` takes it, with as many lines."""
        data = self._without_padding(text).encode()
        # pyarrow's own memory, which its threads can free while Python shuts down.
        buffer = pa.allocate_buffer(len(data))
        memoryview(buffer).cast("B")[:] = data
        return buffer

    def parse(self, data: pa.Buffer, width: int, types: dict[int, Any]) -> pa.Table:
        """The columns in `types`, in its order. Raises pyarrow.ArrowInvalid."""
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=[str(column) for column in range(width)],
            ),
            arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types={str(column): kind for column, kind in types.items()},
                include_columns=[str(column) for column in types],
                null_values=[],
                decimal_point=self.decimal,
            ),
        )

    def cells(self, records: Sequence[Record], first: Record) -> list[list[str]]:
        """Each record's cells, less spaces. All must have as many as the file's `first`."""
        width = len(self._split(first))
        rows = []
        for record in records:
            row = self._split(record)
            if len(row) != width:
                fix = f"add the missing cells, or quote any that holds {self.delimiter!r}"
                if width < len(row) and record.number <= first.number + 10:
                    fix += f"; if a title comes first, pass --skip-rows {record.number - 1}"
                raise FileError(
                    f"row {record.number} ends at column {len(row)}, but row {first.number} "
                    f"at column {width}; {fix}"
                )
            rows.append([cell.strip(" \t") for cell in row])
        return rows

    def _split(self, record: Record) -> list[str]:
        """Not by pyarrow, which takes kilobytes for each column however few the rows."""
        try:
            return next(csv.reader([self._without_padding(record.text)], delimiter=self.delimiter))
        except csv.Error as error:
            raise FileError(f"row {record.number} can't be read: {error}") from None
