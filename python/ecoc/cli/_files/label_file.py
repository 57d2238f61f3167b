"""Labels that come in a file of their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

from ecoc.cli._files.cache import Cache, Spool
from ecoc.cli._files.cells import STRING_BYTES, Row, text_of
from ecoc.cli._files.dialect import Dialect, find_delimiter
from ecoc.cli._files.header import LABEL_WORDS, is_value
from ecoc.cli._files.kinds import word_fault
from ecoc.cli._files.lines import lines_of
from ecoc.cli._files.opening import opened
from ecoc.cli._files.tally import check_label_count
from ecoc.cli._files.types import FileError

_SAVED_FLOAT = re.compile(r"-?\d\.\d{6,30}e[-+]\d\d")  # how NumPy and MATLAB write even a 3
_LABELS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class LabelFile:
    runs: Spool[list[str]]
    n_labels: int
    has_name: bool

    def __len__(self) -> int:
        return self.n_labels

    def __iter__(self) -> Iterator[str]:
        for text in islice(chain.from_iterable(self.runs), self.has_name, None):
            yield text_of(float(text)) if _SAVED_FLOAT.fullmatch(text) else text


def read_label_file(path: str, encoding: str, cache: Cache | None = None) -> LabelFile:
    """One label on each line, below a name if there is one; or all on one line."""
    runs, counts = (cache or Cache()).spool(), Counter[str]()
    with opened(path, encoding, cache=cache) as source:
        if source.format not in ("csv", "libsvm"):
            raise FileError("--labels takes a text file, with one label on each line")
        labels = map(_label_of, _rows(source.text(encoding)))
        while run := list(islice(labels, _LABELS_AT_ONCE)):
            runs.append(run, STRING_BYTES * len(run))
            counts.update(run)
            check_label_count(len(counts), "it")
    first = next(iter(counts), None)
    has_name = first is not None and _is_name(first, counts - Counter([first]))
    return LabelFile(runs, counts.total() - has_name, has_name)


def _rows(text: TextIO) -> Iterator[Row]:
    lines, start, filled = lines_of(text), list[str](), list[str]()
    while len(filled) < 2 and (line := next(lines, "")):
        start.append(line)
        filled += [line] if line.strip() else []
    if len(filled) == 1:
        delimiter = find_delimiter(filled)
        cells = filled[0].split(None if delimiter in " \t" else delimiter)
        return (Row(1, [cell.strip().strip('"')]) for cell in cells if cell.strip())
    rows = Dialect(",").rows(chain(start, lines), 1, iter(()))
    first = list(islice(rows, 1))
    if first and len(first[0].cells) == 2 and not first[0].cells[0]:  # pandas' or R's index
        return (Row(number, cells[1:]) for number, cells in rows)
    return chain(first, rows)


def _label_of(row: Row) -> str:
    if len(row.cells) != 1 or not row.cells[0]:
        raise FileError(f"row {row.number} must hold one label; quote any that has a comma")
    if fault := word_fault(row.cells[0]):
        raise FileError(f"row {row.number}: {fault}")
    return row.cells[0]


def _is_name(first: str, others: Counter[str]) -> bool:
    """A wrong answer leaves a label too few or too many, which is refused."""
    if first in others or is_value(first):
        return False
    is_alone = 1 not in others.values()  # in having one row
    return is_alone or first.lower() in {*LABEL_WORDS, "y"} or all(map(is_value, others))
