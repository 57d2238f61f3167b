"""Labels as people type them, and the classes that they make."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def ordered_classes(labels: Sequence[str]) -> list[str]:
    """The distinct labels: by value if all are numbers, which an ordinal code relies on."""
    classes = sorted(set(labels))
    return sorted(classes, key=float) if all(map(NUMBER.fullmatch, classes)) else classes


def stored_labels(classes: Sequence[str]) -> list[int] | list[str]:
    """Integers where they print as they were typed, and otherwise the text."""
    if all(map(_PLAIN_INTEGER.fullmatch, classes)):
        return [int(label) for label in classes]
    return list(classes)


def warn_of_slips(
    labels: Sequence[str], row_numbers: Sequence[int], repeats: Sequence[int] = ()
) -> None:
    """Points to classes that may be a header, a row of totals or a second spelling.

    With `repeats`, each label stands for that many rows, of which its number is the first.
    """
    counts = Counter(labels)
    for label, n_rows in zip(labels, repeats, strict=False):
        counts[label] += n_rows - 1
    if lone := [label for label, count in counts.items() if count == 1]:
        others = f", as do {len(lone) - 1} others" if len(lone) > 1 else ""
        warnings.warn(
            f"class {lone[0]!r} has only one row (row {row_numbers[labels.index(lone[0])]})"
            f"{others}; if that is a header, a total or a slip, correct the file",
            stacklevel=1,
        )
    if pair := two_spellings(counts):
        warnings.warn(
            f"{pair[0]!r} and {pair[1]!r} (row {row_numbers[labels.index(pair[1])]}) are "
            "spelled differently, so they are two classes",
            stacklevel=1,
        )


def two_spellings(texts: Iterable[str]) -> tuple[str, str] | None:
    """The first two of some distinct texts that are likely to mean the same."""
    spellings: dict[object, str] = {}
    for text in texts:
        folded = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        key = float(text) if len(text) < 16 and NUMBER.fullmatch(text) else folded
        if spellings.setdefault(key, text) != text:
            return spellings[key], text
    return None


def are_like_measurements(n_distinct: int, n_rows: int) -> bool:
    """Whether labels differ in too many rows to be classes."""
    return n_rows > 20 and n_distinct > 0.75 * n_rows
