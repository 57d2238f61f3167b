"""Warns of columns that were probably misread, or that identify rows and give labels away."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc.cli._files.cells import text_hint
from ecoc.cli._files.types import ROW_NUMBER_FIRST, Block, quoted
from ecoc.cli._labels import two_spellings

_LEAST_ROWS = 10  # fewer numbers may be in order by chance
_FIRST_ROWS = 100  # rule out nearly every column, at little cost
_MOST_STEPS_UNSEEN = 20  # of a sample's mean step between rows
_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|index|key|no|nr|num|number|row)\.?$|^id[\W_])|[a-z](Id|ID)$"
)
_AMOUNT = re.compile(r"[-+<>]?[0-9][0-9.,]* ?[^0-9]{0,10}")  # such as 37.8 mm
_FEW_AMOUNTS = 12  # may well be categories, as 36 months and 60 months are
_FEW_SENTENCES = 20  # may well be the answers to a survey


def warn_of_identifiers(rows: Block, X: NDArray[Any], y: NDArray[np.intp], n_rows: int) -> None:
    """Rows that were numbered while sorted by class let a model learn the numbers instead.

    `X` is all `n_rows`, or a sample of them in their order.
    """
    n_classes = int(y.max()) + 1
    most_runs = min(2 * n_classes, len(y) // 2)
    for feature in _identifiers(X, rows, n_classes, n_rows):
        if feature in rows.categories or feature in rows.texts:
            continue  # its numbers only stand for words
        if feature == 0 and ROW_NUMBER_FIRST in rows.notes.items():
            continue  # the reader has said so
        n_runs = 1 + np.count_nonzero(np.diff(y[np.argsort(X[:, feature], kind="stable")]))
        if n_runs <= most_runs:
            columns = rows.feature_columns
            fix = f"pass --ignore {columns[feature] + 1}" if columns else "remove it"
            warnings.warn(
                f"{rows.describe(feature)} looks like an identifier, and gives the label "
                f"away, as the classes follow its order; unless it is a measurement, {fix}",
                stacklevel=1,
            )
            return


def _identifiers(X: NDArray[Any], rows: Block, n_classes: int, n_rows: int) -> list[int]:
    """Features named like one, and whole numbers that are in order or leave no gap."""
    found = [
        feature
        for feature, name in enumerate(rows.feature_names)
        if _NAME.search(name) and len(np.unique(X[:, feature])) >= min(3 * n_classes, len(X) / 2)
    ]
    if len(X) < _LEAST_ROWS:
        return found
    first = np.sort(X[:_FIRST_ROWS].astype(np.float64), axis=0)
    are_whole_and_distinct = (first == first.round()).all(0) & (first[1:] > first[:-1]).all(0)
    for feature in np.flatnonzero(are_whole_and_distinct).tolist():
        values = X[:, feature].astype(np.float64)
        is_in_order = (values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()
        n_unseen = n_rows - 1 - (values.max() - values.min())  # beyond the sample's ends
        if is_in_order or 0 <= n_unseen <= _MOST_STEPS_UNSEEN * (n_rows / len(X) - 1):
            found.append(feature)
    return found


def warn_of_words(rows: Block, words: Mapping[int, Sequence[str]]) -> None:
    for feature, known in words.items():
        column = rows.feature_columns[feature] if rows.feature_columns else feature
        if len(known) > _FEW_SENTENCES and (hint := text_hint(known, column, ";")):
            warnings.warn(
                f"{rows.describe(feature)}: each of {len(known):,} sentences is a category{hint}",
                stacklevel=1,
            )
            continue
        amounts = [word for word in known if _AMOUNT.fullmatch(word)]
        if len(amounts) > max(_FEW_AMOUNTS, 0.9 * len(known)):
            warnings.warn(
                f"{rows.describe(feature)}: each of {len(known):,} texts such as "
                f"{quoted(amounts[0])} is a category; if they are measurements, remove the units",
                stacklevel=1,
            )
        # Codes of one letter often differ only in case.
        if pair := two_spellings(word for word in known if len(word) > 1):
            warnings.warn(
                f"{rows.describe(feature)}: {quoted(pair[0])} and {quoted(pair[1])} are spelled "
                "differently, so they are two categories",
                stacklevel=1,
            )
