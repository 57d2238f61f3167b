"""Parquet and Feather, a batch of rows at a time, through pyarrow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa

from ecoc.cli._files.arrow import cells_of
from ecoc.cli._files.cells import BATCH_CELLS, Batch, Cells, Row
from ecoc.cli._files.columns import Columns
from ecoc.cli._files.layout import SAMPLE_ROWS
from ecoc.cli._files.table import Table
from ecoc.cli._files.types import Block, FileError, Request

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_LEAST_BATCH_ROWS = 256  # repay the cost of a column


def read_parquet(stream: IO[bytes], request: Request) -> Iterator[Block]:
    from pyarrow.parquet import ParquetFile

    with _explained("Parquet"):
        file = ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        schema = file.schema_arrow
        yield from _blocks(schema, file.iter_batches(_step(schema), use_threads=False), request)


def read_feather(stream: IO[bytes], request: Request) -> Iterator[Block]:
    with _explained("Feather"):
        file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
        yield from _blocks(
            file.schema, map(file.get_batch, range(file.num_record_batches)), request
        )


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise FileError(f"this {name} file can't be read: {error}") from None


def _step(schema: pa.Schema) -> int:
    return max(_LEAST_BATCH_ROWS, BATCH_CELLS // max(1, len(schema)))


def _blocks(
    schema: pa.Schema, stored: Iterator[pa.RecordBatch], request: Request
) -> Iterator[Block]:
    shown = [c for c, name in enumerate(schema.names) if not _PANDAS_INDEX.fullmatch(name)]
    if not shown:
        raise FileError("there are no columns")
    names = [schema.field(column).name.strip() for column in shown]
    # Parquet itself forgets that a column of numbers was categorical.
    noted = (schema.pandas_metadata or {}).get("columns", ())
    categorical = {note["field_name"] for note in noted if note["pandas_type"] == "categorical"}
    declared = {
        place
        for place, field in enumerate(map(schema.field, shown))
        if pa.types.is_dictionary(field.type) or field.name in categorical
    }
    step = _step(schema)
    parts = (
        whole.select(shown).slice(start, step)
        for whole in stored
        for start in range(0, whole.num_rows, step)
    )
    first = next(parts, None)
    sample = [] if first is None else _rows(first.slice(0, SAMPLE_ROWS))
    columns = Columns.declared(names, sample, request)
    batches = _batches(chain([] if first is None else [first], parts))
    return Table(columns, request, declared=declared).blocks(batches)


@dataclass
class _Part:
    """A `Batch`."""

    rows: pa.RecordBatch
    number: int

    def __call__(self, columns: Sequence[int], as_text: Set[int]) -> Cells:
        return _cells(self.rows, self.number, columns, as_text)

    @property
    def n_bytes(self) -> int:
        return int(self.rows.nbytes)

    def __getstate__(self) -> dict[str, object]:
        # A slice would be pickled with all that it was cut from.
        return {"rows": pa.concat_batches([self.rows]), "number": self.number}


def _batches(parts: Iterator[pa.RecordBatch]) -> Iterator[Batch]:
    number = 1
    for part in parts:
        yield _Part(part, number)
        number += part.num_rows


def _rows(part: pa.RecordBatch) -> list[Row]:
    columns = range(part.num_columns)
    cells = _cells(part, 1, columns, set(columns))
    rows = enumerate(cells.values.astype(np.intp).tolist(), 1)
    return [Row(number, [cells.texts[code] for code in codes]) for number, codes in rows]


def _cells(part: pa.RecordBatch, number: int, columns: Sequence[int], as_text: Set[int]) -> Cells:
    numbers = np.arange(number, number + part.num_rows)
    cells = cells_of([_plain(part.column(c), c in as_text) for c in columns], numbers)
    if infinite := np.flatnonzero(np.isinf(cells.values).any(0)).tolist():
        return _cells(part, number, columns, {*as_text, *(columns[place] for place in infinite)})
    return cells


def _plain(array: pa.Array, as_text: bool) -> pa.Array:
    """`array` as `cells_of` takes it."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    kind = array.type
    if pa.types.is_floating(kind):
        array = array.cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        if not as_text:
            return array
    elif pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        array = pa.array([None if cell is None else str(cell) for cell in array.to_pylist()], "str")
    elif not pa.types.is_boolean(kind):
        array = array.cast(pa.large_string())
    return array.dictionary_encode("encode")
