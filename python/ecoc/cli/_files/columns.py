"""A table's columns, and how names, numbers and ranges pick them out."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ecoc._runtime.rows import composed
from ecoc.cli._files.cells import Row
from ecoc.cli._files.header import LABEL_WORDS
from ecoc.cli._files.types import (
    FileError,
    Request,
    describe_column,
    listed,
    quoted,
)

_MOST_SUGGESTIONS = 5000  # more would take seconds to compare


class Columns:
    """A table's header, if it has one, and its first rows."""

    def __init__(self, header: Sequence[str] | None, body: Sequence[Row]) -> None:
        self.header = header
        self.body = body
        self.rows = [row.cells for row in body]
        self.width = len(header or self.rows[0])
        # What a delimiter at the end of every row leaves behind.
        unnamed = [c for c, name in enumerate(header) if not name] if header else [self.width - 1]
        self.blank = {c for c in unnamed if 10 * sum(map(bool, self.cells(c))) <= len(body)}

    @staticmethod
    def declared(names: Sequence[str], body: Sequence[Row], request: Request) -> Columns:
        """For a format that always has names, which --no-header sets aside."""
        return Columns(None if request.options.header is False and body else names, body)

    @cached_property
    def _places(self) -> list[dict[str, list[int]]]:
        """Each name's columns, by its exact spelling and then by a looser one."""
        exact, loose = defaultdict(list), defaultdict(list)
        for column, name in enumerate(self.header or ()):
            exact[name].append(column)
            loose[_loose(name)].append(column)
        return [exact, loose]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def name(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def describe(self, column: int) -> str:
        return describe_column(column, self.name(column))

    def categories(self, choices: Sequence[str]) -> list[int]:
        """Each choice is a name, `all`, or a list of names, numbers and ranges."""
        columns: list[int] = []
        for choice in choices:
            for name in [choice] if self.named(choice) is not None else choice.split(","):
                span = re.fullmatch(
                    r"([0-9]+)-([0-9]+)", "1-" + str(self.width) if name == "all" else name.strip()
                )
                if span and self.named(name) is None:
                    first, last = map(int, span.groups())
                    if 1 <= first <= last <= self.width:
                        columns += range(first - 1, last)
                        continue
                columns.append(self.chosen(name.strip(), "--categorical-features") or 0)
        return columns

    @staticmethod
    def categories_among(n_features: int, choices: Sequence[str]) -> list[int]:
        """For a format whose features have only numbers."""
        return Columns(None, [Row(1, ["0"] * n_features)]).categories(choices) if choices else []

    def named(self, name: str) -> int | None:
        name = name.strip()
        places = self._places[0].get(name) or self._places[1].get(_loose(name), [])
        if len(places) > 1:
            raise FileError(
                f"columns {places[0] + 1} and {places[1] + 1} are both named {quoted(name)}; "
                "rename one"
            )
        return places[0] if places else None

    def chosen(self, name: str, option: str, is_needed: bool = True) -> int | None:
        """The column with that name, or else that number."""
        if (column := self.named(name)) is not None:
            return column
        if re.fullmatch(r"-?[0-9]{1,9}", name) and 1 <= abs(int(name)) <= self.width:
            return int(name) - 1 if int(name) > 0 else self.width + int(name)
        if not is_needed:
            return None
        names = f"one of {listed(self.header)}, or " if self.header else ""
        raise FileError(
            f"there is no column {quoted(name)}{self.suggestion(name)}; "
            f"{option} takes {names}a number from 1 to {self.width}"
        )

    def suggestion(self, name: str, taken: Sequence[str] = ()) -> str:
        others = sorted(self._places[0].keys() - set(taken))[:_MOST_SUGGESTIONS]
        names = {other.casefold(): other for other in others}
        close = difflib.get_close_matches(name.casefold(), names, n=1)
        return f" (but there is {quoted(names[close[0]])})" if close else ""

    def is_called_label(self, column: int) -> bool:
        return self.header is not None and self.header[column].lower() in LABEL_WORDS


def _loose(name: str) -> str:
    """numpy.savetxt's mark may or may not have been taken for a part of the name."""
    return composed(name.removeprefix("# "))


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column reads 0, 1, 2, ... or 1, 2, 3, ..., as an index does."""
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return len(cells) >= 5 and list(cells) in counts
