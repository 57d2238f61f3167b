"""Which of a table's columns are the features, and which is the label."""

from __future__ import annotations

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ecoc._runtime.rows import composed
from ecoc.cli._files.header import LABEL_WORDS, Cells, holds_numbers
from ecoc.cli._files.types import (
    ROW_NUMBER_FIRST,
    FileError,
    Request,
    Schema,
    describe_column,
    listed,
    quoted,
)

# A model names its features by position if its file had no header and they didn't come first.
_POSITION = re.compile(r"column ([1-9][0-9]{0,8})")
_PANDAS_INDEX = ("", "Unnamed: 0")


@dataclass(frozen=True)
class Roles:
    features: Sequence[int]  # in the model's order
    label: int | None
    feature_names: Sequence[str] = ()


class Columns:
    """A table's header, if it has one, and its first rows."""

    def __init__(self, header: Sequence[str] | None, rows: Cells) -> None:
        self.header = header
        self.rows = rows
        self.width = len(header or rows[0])
        self._places: dict[str, list[int]] = defaultdict(list)
        self._composed_places: dict[str, list[int]] = defaultdict(list)
        for column, name in enumerate(header or ()):
            self._places[name].append(column)
            self._composed_places[composed(name)].append(column)
        # What a delimiter at the end of every row leaves behind.
        self.blank = {
            column
            for column in range(self.width)
            if not (header[column] if header else column != self.width - 1)
            and 10 * sum(bool(row[column]) for row in rows) <= len(rows)
        }

    def describe(self, column: int) -> str:
        return describe_column(column, self.header[column] if self.header else "")

    def roles(self, request: Request) -> Roles:
        options, schema = request.options, request.schema
        label = None
        if options.label is not None:
            label = self._chosen(options.label, "--label", is_needed=request.needs_labels)
        unused = self.blank | {label}
        unused |= {self._chosen(name, "--ignore", schema is None) for name in options.ignore}
        if self.header and self.header[0] in _PANDAS_INDEX:
            unused.add(0)
        free = [column for column in range(self.width) if column not in unused]
        if schema is None:
            return self._for_training(free, label)

        features = self._by_name(schema, free)
        if features is None:
            features = self._by_position(request, schema, free, label)
        if label in features:
            raise FileError(
                f"--label names {self.describe(label)}, which the model has as a feature"
            )
        if label is None and request.needs_labels:
            label = self._label_among(sorted(set(free) - set(features)), schema, request.unlabelled)
        return Roles(features, label)

    def _named(self, name: str) -> int | None:
        name = name.strip()
        places = self._places.get(name) or self._composed_places.get(composed(name), [])
        if len(places) > 1:
            raise FileError(
                f"columns {places[0] + 1} and {places[1] + 1} are both named {quoted(name)}; "
                "rename one"
            )
        return places[0] if places else None

    def _chosen(self, name: str, option: str, is_needed: bool) -> int | None:
        """The column with that name, or else that number."""
        if (column := self._named(name)) is not None:
            return column
        if re.fullmatch(r"-?[0-9]{1,9}", name) and 1 <= abs(int(name)) <= self.width:
            return int(name) - 1 if int(name) > 0 else self.width + int(name)
        if not is_needed:
            return None
        names = f"one of {listed(self.header)}, or " if self.header else ""
        raise FileError(
            f"there is no column {quoted(name)}{self._suggestion(name)}; "
            f"{option} takes {names}a number from 1 to {self.width}"
        )

    def _suggestion(self, name: str, taken: Sequence[str] = ()) -> str:
        names = {other.casefold(): other for other in self._places.keys() - set(taken)}
        close = difflib.get_close_matches(name.casefold(), names, n=1)
        return f" (but there is {quoted(names[close[0]])})" if close else ""

    def _for_training(self, free: list[int], label: int | None) -> Roles:
        if label is None and free:
            label = free.pop()
            for column in free if self.header else ():
                if self._is_called_label(column) and not self._is_called_label(label):
                    raise FileError(
                        f"the label could be {self.describe(column)} or the last, "
                        f"{self.describe(label)}; pass --label"
                    )
        if not free:
            raise FileError(
                "there must be a column of labels and at least one of features; "
                "if the columns weren't told apart, pass --delimiter"
            )
        if self.header is None:
            come_first = free == list(range(len(free)))
            return Roles(free, label, [] if come_first else [f"column {c + 1}" for c in free])
        for column in free:
            if not self.header[column]:
                raise FileError(
                    f"column {column + 1} has no name in the header; name it, pass --ignore "
                    f"{column + 1}, or pass --skip-rows if a title comes first"
                )
            self._named(self.header[column])
        return Roles(free, label, [self.header[column] for column in free])

    def _is_called_label(self, column: int) -> bool:
        return self.header is not None and self.header[column].lower() in LABEL_WORDS

    def _by_name(self, schema: Schema, free: list[int]) -> list[int] | None:
        """The model's features, or None if their names don't say where they are."""
        names = schema.feature_names
        positions = [int(match[1]) - 1 for match in map(_POSITION.fullmatch, names) if match]
        if names and len(positions) == len(names) and names[0] not in self._places:
            is_laid_out_alike = len(free) > len(names) and set(positions) <= set(free)
            return positions if is_laid_out_alike else None
        if not names or self.header is None:
            return None
        # Letter case is overlooked, but only where it doesn't tell two names apart.
        ours, theirs = (Counter(map(_folded, group)) for group in (names, self.header))
        spellings = {
            key: name for name in self.header if ours[key := _folded(name)] == theirs[key] == 1
        }
        found = {name: self._named(spellings.get(_folded(name), name)) for name in names}
        if missing := [name for name, column in found.items() if column is None]:
            raise FileError(
                f"the header lacks the model's feature {listed(missing, 3)}"
                f"{self._suggestion(missing[0], names)}; add or rename it, pass --skip-rows if a "
                "title comes first, or --skip-rows 1 --no-header to match columns by position"
            )
        return [column for name in names if (column := found[name]) is not None]

    def _by_position(
        self, request: Request, schema: Schema, free: list[int], label: int | None
    ) -> list[int]:
        if label is None and len(free) == schema.n_features + 1:
            label = self._spare_column(free, schema, request)
        features = [column for column in free if column != label]
        if len(features) != schema.n_features:
            fix = "; name the others with --label and --ignore"
            raise FileError(
                f"the model takes {schema.n_features} features, but there are {len(features)} "
                f"columns for them{fix if len(features) > schema.n_features else ''}"
            )
        if label is None and (named := list(filter(self._is_called_label, features))):
            raise FileError(
                f"the model takes {schema.n_features} features, and there is one too few "
                f"beside {self.describe(named[0])}"
            )
        return features

    def _cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def _classes_in(self, column: int, schema: Schema, mark: str) -> int:
        """How many of the model's classes the column holds; none if over a tenth of it is else.

        `mark` is the label of unlabelled rows, which count neither way.
        """
        cells = [cell for cell in self._cells(column) if not mark or cell != mark]
        classes, n_others = set(), 0
        for k in map(schema.class_of, cells):
            classes.add(k)
            n_others += k < 0
            if 10 * n_others > len(cells):
                return 0
        return len(classes - {-1})

    def _spare_column(self, free: list[int], schema: Schema, request: Request) -> int:
        """The one column too many. A wrong guess would shift every feature, so it must be plain."""
        mark = request.unlabelled
        texts = [column for column in free if not holds_numbers(self._cells(column))]
        unlabelled = [column for column in free[-1:] if set(self._cells(column)) == {mark}]
        for candidates in (texts, list(filter(self._is_called_label, free)), unlabelled):
            if len(candidates) == 1:
                return candidates[0]
        if len(texts) > 1:  # a feature is unreadable too, and parsing will say which
            return max(reversed(texts), key=lambda column: self._classes_in(column, schema, mark))
        # Without names, the model had its label last, if it came from a table at all.
        in_last = self._classes_in(free[-1], schema, mark) + (0 if schema.feature_names else 0.5)
        rivals = free[:-1] if schema.feature_names else free[:1]
        may_be_index = counts_rows(self._cells(free[0]))
        if may_be_index and request.was_trained_with(ROW_NUMBER_FIRST):
            may_be_index, rivals = False, rivals[1:]
        is_unrivalled = all(self._classes_in(column, schema, mark) < in_last for column in rivals)
        if in_last >= 1 and is_unrivalled and not may_be_index:
            return free[-1]
        raise FileError(
            f"there are {len(free)} columns for the model's {schema.n_features} features; "
            "say which is extra with --label or --ignore, such as --label -1 for the last"
        )

    def _label_among(self, spare: list[int], schema: Schema, mark: str) -> int:
        if not spare:
            raise FileError("there is no column of labels beside the model's features")
        likely = [c for c in spare if len(spare) == 1 or self._classes_in(c, schema, mark)]
        if len(likely) != 1:
            choices = " or ".join(self.describe(column) for column in (likely or spare)[:4])
            raise FileError(f"the label could be {choices}; pass --label")
        return likely[0]


def _folded(name: str) -> str:
    return composed(composed(name).casefold())


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column reads 0, 1, 2, ... or 1, 2, 3, ..., as an index does."""
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return len(cells) >= 5 and list(cells) in counts
