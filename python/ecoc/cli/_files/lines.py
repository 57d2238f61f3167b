"""Reads text by whole lines, and refuses one that is too long before it is in memory."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TextIO

from ecoc.cli._files.types import FileError

MAX_ROW_CHARACTERS = 16_000_000  # with the line ending


def row_too_long(number: int) -> FileError:
    return FileError(
        f"row {number} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters; "
        "each row needs a line of its own"
    )


def next_line(text: TextIO) -> str:
    """Empty at the end. A line that is too long is cut one character past the limit."""
    return text.readline(MAX_ROW_CHARACTERS + 1)


def lines_of(text: TextIO) -> Iterator[str]:
    """The lines of `text`, which is at its start. None is read before it is asked for."""
    for number in count(1):
        line = next_line(text)
        if len(line) > MAX_ROW_CHARACTERS:
            raise row_too_long(number)
        if not line:
            return
        yield line


def next_lines(text: TextIO, size: int, number: int) -> str:
    """About `size` characters of whole lines, the first of which is row `number`."""
    chunk = text.read(min(size, MAX_ROW_CHARACTERS))
    if not chunk:
        return ""
    tail = next_line(text)
    if len(chunk) - (chunk.rfind("\n") + 1) + len(tail) > MAX_ROW_CHARACTERS:
        raise row_too_long(number + chunk.count("\n"))
    chunk += tail
    return chunk if chunk.endswith("\n") else chunk + "\n"
