"""Which of a table's columns are the features, and which is the label."""

from __future__ import annotations

import difflib
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ecoc._runtime.file_words import is_missing
from ecoc._runtime.rows import composed
from ecoc.cli._files.cells import Row, is_boolean, text_hint
from ecoc.cli._files.header import LABEL_WORDS, holds_numbers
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
_ABSENT = -1
_MOST_SUGGESTIONS = 5000  # more would take seconds to compare


@dataclass(frozen=True)
class Roles:
    features: Sequence[int]  # in the model's order
    label: int | None
    feature_names: Sequence[str] = ()
    kept: Sequence[int] = ()
    categories: Sequence[int] = ()  # that --categorical-features names
    texts: Sequence[int] = ()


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

    def roles(self, request: Request) -> Roles:
        options, schema = request.options, request.schema
        label = None
        if options.label is not None:
            label = self._chosen(options.label, "--label", is_needed=request.needs_labels)
        unused = self.blank | {label}
        unused |= {self._chosen(name, "--ignore", schema is None) for name in options.ignore}
        kept = [c for name in options.keep if (c := self._chosen(name, "--keep")) is not None]
        unused.update(kept)
        if self.header and self.header[0] in _PANDAS_INDEX:
            unused.add(0)
        free = [column for column in range(self.width) if column not in unused]
        if schema and schema.is_one_text and self.width == 1:
            free = free or kept
        texts = sorted({self._chosen(name, "--text") or 0 for name in options.text})
        if schema is None:
            for column in sorted(set(texts) - set(free))[:1]:
                raise FileError(
                    f"--text names {self.describe(column)}, which is the label or is left out"
                )
            roles = self._for_training(free, label, request.needs_labels, texts)
            categories = self._categories(options.categorical_features)
            return replace(roles, categories=sorted(set(categories) - set(texts)), texts=texts)

        features = texts if schema.is_one_text and len(texts) == 1 else self._by_name(schema, free)
        if features is None:
            if len(free) == schema.n_features - 1 and not self.header:  # the last may be missing
                free += self.blank - {label, *kept}
            features = self._by_position(request, schema, free, label)
        model_texts = [features[feature] for feature in schema.texts]
        if texts and texts != sorted(model_texts):
            known = " and ".join(map(self.describe, model_texts)) or "no column"
            raise FileError(f"the model reads {known} as text; leave out --text")
        if label in features:
            raise FileError(
                f"--label names {self.describe(label)}, which the model has as a feature"
            )
        if label is None and request.needs_labels:
            label = self._label_among(sorted(set(free) - set(features)), schema, request.unlabelled)
        if not self.header and label is None:
            self._warn_of_label_as_feature(features, schema, request.unlabelled)
        names = [self.header[column] for column in features] if self.header else []
        return Roles(features, label, names, kept, texts=model_texts)

    def _categories(self, choices: Sequence[str]) -> list[int]:
        """Each choice is a name, `all`, or a list of names, numbers and ranges."""
        columns: list[int] = []
        for choice in choices:
            for name in [choice] if self._named(choice) is not None else choice.split(","):
                span = re.fullmatch(
                    r"([0-9]+)-([0-9]+)", "1-" + str(self.width) if name == "all" else name.strip()
                )
                if span and self._named(name) is None:
                    first, last = map(int, span.groups())
                    if 1 <= first <= last <= self.width:
                        columns += range(first - 1, last)
                        continue
                columns.append(self._chosen(name.strip(), "--categorical-features") or 0)
        return columns

    @staticmethod
    def categories_among(n_features: int, choices: Sequence[str]) -> list[int]:
        """For a format whose features have only numbers."""
        return Columns(None, [Row(1, ["0"] * n_features)])._categories(choices) if choices else []

    def _named(self, name: str) -> int | None:
        name = name.strip()
        places = self._places[0].get(name) or self._places[1].get(_loose(name), [])
        if len(places) > 1:
            raise FileError(
                f"columns {places[0] + 1} and {places[1] + 1} are both named {quoted(name)}; "
                "rename one"
            )
        return places[0] if places else None

    def _chosen(self, name: str, option: str, is_needed: bool = True) -> int | None:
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
        others = sorted(self._places[0].keys() - set(taken))[:_MOST_SUGGESTIONS]
        names = {other.casefold(): other for other in others}
        close = difflib.get_close_matches(name.casefold(), names, n=1)
        return f" (but there is {quoted(names[close[0]])})" if close else ""

    def _for_training(
        self, free: list[int], label: int | None, needs_label: bool, texts: Sequence[int]
    ) -> Roles:
        if label is None and free and needs_label:
            if not (others := [column for column in free if column not in texts]):
                raise FileError("there is no column of labels beside the text")
            free.remove(label := others.pop())
            for column in others if self.header else ():
                if self.is_called_label(column) and not self.is_called_label(label):
                    raise FileError(
                        f"the label could be {self.describe(column)} or the last, "
                        f"{self.describe(label)}; pass --label"
                        + text_hint(self.cells(label), label, ", or")
                    )
        if not free:
            raise FileError(
                "there must be a column of labels and at least one of features; "
                "if the columns weren't told apart, pass --delimiter"
            )
        if self.header is None:
            come_first = free == list(range(len(free)))
            return Roles(free, label, [] if come_first else list(map(self.name, free)))
        for column in free:
            if not self.header[column]:
                raise FileError(
                    f"column {column + 1} has no name in the header; name it, pass --ignore "
                    f"{column + 1}, or pass --skip-rows if a title comes first"
                )
            self._named(self.header[column])
        return Roles(free, label, [self.header[column] for column in free])

    def is_called_label(self, column: int) -> bool:
        return self.header is not None and self.header[column].lower() in LABEL_WORDS

    def _by_name(self, schema: Schema, free: list[int]) -> list[int] | None:
        """The model's features, or None if their names don't say where they are."""
        names = schema.feature_names
        positions = [int(match[1]) - 1 for match in map(_POSITION.fullmatch, names) if match]
        if names and len(positions) == len(names) and names[0] not in self._places[0]:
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
        read = (name for feature, name in enumerate(names) if feature not in schema.unread)
        if missing := [name for name in read if found[name] is None]:
            other = "name its column with --text, " if schema.is_one_text else ""
            raise FileError(
                f"the header lacks the model's feature {listed(missing, 3)}"
                f"{self._suggestion(missing[0], names)}; add or rename it, {other}pass "
                "--skip-rows if a title comes first, or --skip-rows 1 --no-header to match columns "
                "by position"
            )
        return [_ABSENT if (column := found[name]) is None else column for name in names]

    def _by_position(
        self, request: Request, schema: Schema, free: list[int], label: int | None
    ) -> list[int]:
        if label is None and len(free) == schema.n_features + 1:
            label = self._spare_column(free, schema, request)
        features = [column for column in free if column != label]
        if len(features) != schema.n_features:
            fix = "; name the others with --label and --ignore"
            fix = "; name the text with --text" if schema.is_one_text else fix
            raise FileError(
                f"the model takes {schema.n_features} features, but there are {len(features)} "
                f"columns for them{fix if len(features) > schema.n_features else ''}"
            )
        if label is None and (named := list(filter(self.is_called_label, features))):
            raise FileError(
                f"the model takes {schema.n_features} features, and there is one too few "
                f"beside {self.describe(named[0])}"
            )
        return features

    def _classes_in(self, column: int, schema: Schema, mark: str) -> int:
        """How many of the model's classes the column holds; none if over a tenth of it is else.

        `mark` is the label of unlabelled rows, which count neither way.
        """
        cells = [cell for cell in self.cells(column) if not mark or cell != mark]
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
        texts = [column for column in free if not holds_numbers(self.cells(column))]
        if self._classes_in(free[-1], schema, mark):  # so Booleans or gaps are likely a feature's
            texts = [
                c for c in texts if not all(is_boolean(t) or is_missing(t) for t in self.cells(c))
            ]
        # Text is then no sign of a label, unless it is the classes.
        if schema.words or schema.unread or schema.texts:
            texts = [column for column in free if self._classes_in(column, schema, mark)]
            texts = texts if len(texts) == 1 else []
        unlabelled = [column for column in free[-1:] if set(self.cells(column)) == {mark}]
        for candidates in (texts, list(filter(self.is_called_label, free)), unlabelled):
            if len(candidates) == 1:
                return candidates[0]
        if len(texts) > 1:  # a feature is unreadable too, and parsing will say which
            return max(reversed(texts), key=lambda column: self._classes_in(column, schema, mark))
        # Without names, the model had its label last, if it came from a table at all.
        in_last = self._classes_in(free[-1], schema, mark) + (0 if schema.feature_names else 0.5)
        rivals = free[:-1] if schema.feature_names else free[:1]
        may_be_index = counts_rows(self.cells(free[0]))
        if may_be_index and request.was_trained_with(ROW_NUMBER_FIRST):
            may_be_index, rivals = False, rivals[1:]
        is_unrivalled = all(self._classes_in(column, schema, mark) < in_last for column in rivals)
        if in_last >= 1 and is_unrivalled and not may_be_index:
            return free[-1]
        raise FileError(
            f"there are {len(free)} columns for the model's {schema.n_features} features; "
            "say which is extra with --label or --ignore, such as --label -1 for the last"
        )

    def _warn_of_label_as_feature(self, features: list[int], schema: Schema, mark: str) -> None:
        """Labels such as yes and no can be read as numbers, so no error would show the mistake."""
        last = self.width - 1
        if features[-1] != last or schema.n_features - 1 in (*schema.words, *schema.texts):
            return
        has_classes = all(map(is_boolean, self.cells(last))) and self._classes_in(
            last, schema, mark
        )
        if has_classes and not self._classes_in(0, schema, mark):
            warnings.warn(
                f"{self.describe(last)} is read as the model's last feature, though it holds the "
                "classes; if it is the label, pass --label -1",
                stacklevel=1,
            )

    def _label_among(self, spare: list[int], schema: Schema, mark: str) -> int:
        if not spare:
            raise FileError("there is no column of labels beside the model's features")
        likely = [c for c in spare if len(spare) == 1 or self._classes_in(c, schema, mark)]
        if len(likely) != 1:
            choices = " or ".join(self.describe(column) for column in (likely or spare)[:4])
            raise FileError(f"the label could be {choices}; pass --label")
        return likely[0]


def _loose(name: str) -> str:
    """numpy.savetxt's mark may or may not have been taken for a part of the name."""
    return composed(name.removeprefix("# "))


def _folded(name: str) -> str:
    return composed(composed(name).casefold())


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column reads 0, 1, 2, ... or 1, 2, 3, ..., as an index does."""
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return len(cells) >= 5 and list(cells) in counts
