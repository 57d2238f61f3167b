"""Which of a table's columns are the features, and which is the label."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecoc._runtime.file_words import is_missing
from ecoc._runtime.rows import composed
from ecoc.cli._files.cells import is_boolean, text_hint
from ecoc.cli._files.columns import Columns, counts_rows
from ecoc.cli._files.header import holds_numbers
from ecoc.cli._files.types import (
    ROW_NUMBER_FIRST,
    FileError,
    Request,
    Schema,
    listed,
)

# A model names its features by position if its file had no header and they didn't come first.
_POSITION = re.compile(r"column ([1-9][0-9]{0,8})")
_PANDAS_INDEX = ("", "Unnamed: 0")
_ABSENT = -1


@dataclass(frozen=True)
class Roles:
    features: Sequence[int]  # in the model's order
    label: int | None
    feature_names: Sequence[str] = ()
    kept: Sequence[int] = ()
    categories: Sequence[int] = ()  # that --categorical-features names
    texts: Sequence[int] = ()


def roles_of(columns: Columns, request: Request) -> Roles:
    options, schema = request.options, request.schema
    label = None
    if options.label is not None:
        label = columns.chosen(options.label, "--label", is_needed=request.needs_labels)
    unused = columns.blank | {label}
    unused |= {columns.chosen(name, "--ignore", schema is None) for name in options.ignore}
    kept = [c for name in options.keep if (c := columns.chosen(name, "--keep")) is not None]
    unused.update(kept)
    if columns.header and columns.header[0] in _PANDAS_INDEX:
        unused.add(0)
    free = [column for column in range(columns.width) if column not in unused]
    if schema and schema.is_one_text and columns.width == 1:
        free = free or kept
    texts = sorted({columns.chosen(name, "--text") or 0 for name in options.text})
    if schema is None:
        for column in sorted(set(texts) - set(free))[:1]:
            raise FileError(
                f"--text names {columns.describe(column)}, which is the label or is left out"
            )
        roles = _for_training(columns, free, label, request.needs_labels, texts)
        categories = columns.categories(options.categorical_features)
        return replace(roles, categories=sorted(set(categories) - set(texts)), texts=texts)

    features = texts if schema.is_one_text and len(texts) == 1 else _by_name(columns, schema, free)
    if features is None:
        if len(free) == schema.n_features - 1 and not columns.header:  # the last may be missing
            free += columns.blank - {label, *kept}
        features = _by_position(columns, request, schema, free, label)
    model_texts = [features[feature] for feature in schema.texts]
    if texts and texts != sorted(model_texts):
        known = " and ".join(map(columns.describe, model_texts)) or "no column"
        raise FileError(f"the model reads {known} as text; leave out --text")
    if label in features:
        raise FileError(
            f"--label names {columns.describe(label)}, which the model has as a feature"
        )
    if label is None and request.needs_labels:
        label = _label_among(columns, sorted(set(free) - set(features)), schema, request.unlabelled)
    if not columns.header and label is None:
        _warn_of_label_as_feature(columns, features, schema, request.unlabelled)
    names = [columns.header[column] for column in features] if columns.header else []
    return Roles(features, label, names, kept, texts=model_texts)


def _for_training(
    columns: Columns, free: list[int], label: int | None, needs_label: bool, texts: Sequence[int]
) -> Roles:
    if label is None and free and needs_label:
        if not (others := [column for column in free if column not in texts]):
            raise FileError("there is no column of labels beside the text")
        free.remove(label := others.pop())
        for column in others if columns.header else ():
            if columns.is_called_label(column) and not columns.is_called_label(label):
                raise FileError(
                    f"the label could be {columns.describe(column)} or the last, "
                    f"{columns.describe(label)}; pass --label"
                    + text_hint(columns.cells(label), label, ", or")
                )
    if not free:
        raise FileError(
            "there must be a column of labels and at least one of features; "
            "if the columns weren't told apart, pass --delimiter"
        )
    if columns.header is None:
        come_first = free == list(range(len(free)))
        return Roles(free, label, [] if come_first else list(map(columns.name, free)))
    for column in free:
        if not columns.header[column]:
            raise FileError(
                f"column {column + 1} has no name in the header; name it, pass --ignore "
                f"{column + 1}, or pass --skip-rows if a title comes first"
            )
        columns.named(columns.header[column])
    return Roles(free, label, [columns.header[column] for column in free])


def _by_name(columns: Columns, schema: Schema, free: list[int]) -> list[int] | None:
    """The model's features, or None if their names don't say where they are."""
    names = schema.feature_names
    positions = [int(match[1]) - 1 for match in map(_POSITION.fullmatch, names) if match]
    if names and len(positions) == len(names) and names[0] not in (columns.header or ()):
        is_laid_out_alike = len(free) > len(names) and set(positions) <= set(free)
        return positions if is_laid_out_alike else None
    if not names or columns.header is None:
        return None
    # Letter case is overlooked, but only where it doesn't tell two names apart.
    ours, theirs = (Counter(map(_folded, group)) for group in (names, columns.header))
    spellings = {
        key: name for name in columns.header if ours[key := _folded(name)] == theirs[key] == 1
    }
    found = {name: columns.named(spellings.get(_folded(name), name)) for name in names}
    read = (name for feature, name in enumerate(names) if feature not in schema.unread)
    if missing := [name for name in read if found[name] is None]:
        other = "name its column with --text, " if schema.is_one_text else ""
        raise FileError(
            f"the header lacks the model's feature {listed(missing, 3)}"
            f"{columns.suggestion(missing[0], names)}; add or rename it, {other}pass "
            "--skip-rows if a title comes first, or --skip-rows 1 --no-header to match columns "
            "by position"
        )
    return [_ABSENT if (column := found[name]) is None else column for name in names]


def _by_position(
    columns: Columns, request: Request, schema: Schema, free: list[int], label: int | None
) -> list[int]:
    if label is None and len(free) == schema.n_features + 1:
        label = _spare_column(columns, free, schema, request)
    features = [column for column in free if column != label]
    if len(features) != schema.n_features:
        fix = "; name the others with --label and --ignore"
        fix = "; name the text with --text" if schema.is_one_text else fix
        raise FileError(
            f"the model takes {schema.n_features} features, but there are {len(features)} "
            f"columns for them{fix if len(features) > schema.n_features else ''}"
        )
    if label is None and (named := list(filter(columns.is_called_label, features))):
        raise FileError(
            f"the model takes {schema.n_features} features, and there is one too few "
            f"beside {columns.describe(named[0])}"
        )
    return features


def _classes_in(columns: Columns, column: int, schema: Schema, mark: str) -> int:
    """How many of the model's classes the column holds; none if over a tenth of it is else.

    `mark` is the label of unlabelled rows, which count neither way.
    """
    cells = [cell for cell in columns.cells(column) if not mark or cell != mark]
    classes, n_others = set(), 0
    for k in map(schema.class_of, cells):
        classes.add(k)
        n_others += k < 0
        if 10 * n_others > len(cells):
            return 0
    return len(classes - {-1})


def _spare_column(columns: Columns, free: list[int], schema: Schema, request: Request) -> int:
    """The one column too many. A wrong guess would shift every feature, so it must be plain."""
    mark = request.unlabelled
    texts = [column for column in free if not holds_numbers(columns.cells(column))]
    if _classes_in(columns, free[-1], schema, mark):  # so Booleans or gaps are likely a feature's
        texts = [
            c for c in texts if not all(is_boolean(t) or is_missing(t) for t in columns.cells(c))
        ]
    # Text is then no sign of a label, unless it is the classes.
    if schema.words or schema.unread or schema.texts:
        texts = [column for column in free if _classes_in(columns, column, schema, mark)]
        texts = texts if len(texts) == 1 else []
    unlabelled = [column for column in free[-1:] if set(columns.cells(column)) == {mark}]
    for candidates in (texts, list(filter(columns.is_called_label, free)), unlabelled):
        if len(candidates) == 1:
            return candidates[0]
    if len(texts) > 1:  # a feature is unreadable too, and parsing will say which
        return max(reversed(texts), key=lambda column: _classes_in(columns, column, schema, mark))
    # Without names, the model had its label last, if it came from a table at all.
    in_last = _classes_in(columns, free[-1], schema, mark) + (0 if schema.feature_names else 0.5)
    rivals = free[:-1] if schema.feature_names else free[:1]
    may_be_index = counts_rows(columns.cells(free[0]))
    if may_be_index and request.was_trained_with(ROW_NUMBER_FIRST):
        may_be_index, rivals = False, rivals[1:]
    is_unrivalled = all(_classes_in(columns, column, schema, mark) < in_last for column in rivals)
    if in_last >= 1 and is_unrivalled and not may_be_index:
        return free[-1]
    raise FileError(
        f"there are {len(free)} columns for the model's {schema.n_features} features; "
        "say which is extra with --label or --ignore, such as --label -1 for the last"
    )


def _warn_of_label_as_feature(
    columns: Columns, features: list[int], schema: Schema, mark: str
) -> None:
    """Labels such as yes and no can be read as numbers, so no error would show the mistake."""
    last = columns.width - 1
    if features[-1] != last or schema.n_features - 1 in (*schema.words, *schema.texts):
        return
    has_classes = all(map(is_boolean, columns.cells(last))) and _classes_in(
        columns, last, schema, mark
    )
    if has_classes and not _classes_in(columns, 0, schema, mark):
        warnings.warn(
            f"{columns.describe(last)} is read as the model's last feature, though it holds the "
            "classes; if it is the label, pass --label -1",
            stacklevel=1,
        )


def _label_among(columns: Columns, spare: list[int], schema: Schema, mark: str) -> int:
    if not spare:
        raise FileError("there is no column of labels beside the model's features")
    likely = [c for c in spare if len(spare) == 1 or _classes_in(columns, c, schema, mark)]
    if len(likely) != 1:
        choices = " or ".join(columns.describe(column) for column in (likely or spare)[:4])
        raise FileError(f"the label could be {choices}; pass --label")
    return likely[0]


def _folded(name: str) -> str:
    return composed(composed(name).casefold())
