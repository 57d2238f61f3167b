"""What the readers are asked for, and what they give back."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.file_words import is_missing
from ecoc._runtime.rows import Features, composed, is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc.cli._files.cache import Cache
from ecoc.cli._labels import NUMBER
from ecoc.cli._options import ReadOptions

# Notes on how a training file was read, as key and value. Model files keep them.
ZERO_BASED = ("libsvm_first_index", "0")
ROW_NUMBER_FIRST = ("first_feature", "row number")
TRANSPOSED = ("samples", "in columns")

MAX_WORD_CHARACTERS = 10_000  # of a label or a category


class FileError(ValueError):
    """What is wrong inside a file. The caller puts the file's name before it."""


@dataclass(frozen=True)
class Schema:
    """What a model, or a training file, expects of another file."""

    n_features: int
    feature_names: Sequence[str]  # or empty
    classes: Sequence[str]
    notes: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[int, Sequence[str]] = field(default_factory=dict)  # of features that hold them
    unread: Set[int] = frozenset()  # features that may hold anything
    takes_missing: Collection[int] = ()  # features whose gaps the model itself deals with
    texts: Sequence[int] = ()  # features of free text, rising

    @property
    def is_one_text(self) -> bool:
        return len(self.texts) == self.n_features == 1

    @cached_property
    def words_and_unseen(self) -> dict[int, list[str]]:
        """`words`, each followed by one that stands for all others."""
        return {feature: [*words, max(words) + "?"] for feature, words in self.words.items()}

    @cached_property
    def word_places(self) -> dict[int, dict[str, int]]:
        """By the spelling that a file's cell would have. A word that is spelled so wins."""
        return {
            feature: {composed(word.strip()): place for place, word in enumerate(words)}
            | {word: place for place, word in enumerate(words)}
            for feature, words in self.words.items()
        }

    def place_of(self, feature: int, text: str) -> float:
        """Among `words_and_unseen`, or NaN for a missing cell."""
        places = self.word_places[feature]
        place = places.get(text, places.get(composed(text)))
        if place is not None:
            return place
        return math.nan if is_missing(text) else len(self.words[feature])

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {label.strip(): k for k, label in enumerate(self.classes)}

    @cached_property
    def _by_value(self) -> dict[float, int]:
        values: dict[float, int] = {}
        for label, k in self._by_text.items():
            if NUMBER.fullmatch(label):
                values[float(label)] = -1 if float(label) in values else k
        return values

    def class_of(self, label: str) -> int:
        """The index of the class spelled so, or else of the only one of that value, or else -1."""
        for spelling in (label, composed(label), unicodedata.normalize("NFD", label)):
            if spelling in self._by_text:
                return self._by_text[spelling]
        return self._by_value.get(float(label), -1) if NUMBER.fullmatch(label) else -1

    def classes_of(self, labels: Sequence[str]) -> NDArray[np.intp]:
        indices = {label: self.class_of(label) for label in set(labels)}
        return np.array([indices[label] for label in labels], np.intp)


@dataclass(frozen=True)
class Request:
    options: ReadOptions
    schema: Schema | None  # None when the file is for training
    needs_labels: bool  # from this file
    n_labels: int | None = None  # in another file
    cache: Cache = field(default_factory=Cache)
    report: Callable[[], None] = lambda: None  # moves the bar of a training file that is streamed

    @property
    def unlabelled(self) -> str:
        """The label that marks a row without one, or "" if none does."""
        if self.options.unlabelled is not None:
            return self.options.unlabelled.strip()
        return "" if self.schema and self.schema.class_of("?") >= 0 else "?"

    @property
    def reads_text(self) -> bool:
        return bool(self.options.text or (self.schema and self.schema.texts))

    def was_trained_with(self, note: tuple[str, str]) -> bool:
        return self.schema is not None and note in self.schema.notes.items()


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a file."""

    X: Features  # an array, a CSR matrix or a CodedTable
    labels: Sequence[str]  # as typed; empty unless they were asked for
    row_numbers: NDArray[np.int64]  # where each row is in the file, from 1
    feature_names: Sequence[str] = ()
    label_source: str = ""  # for people, such as "column 17"
    feature_columns: Sequence[int] = ()  # in a table, from 0; -1 if absent and never read
    notes: Mapping[str, str] = field(default_factory=dict)
    kept: Sequence[Sequence[str]] = ()  # for each column of --keep, its cells as typed
    kept_names: Sequence[str] = ()
    categories: Sequence[int] = ()  # the features of a training table that hold them
    texts: Sequence[int] = ()  # likewise; the `words` of X hold each one's distinct texts

    @staticmethod
    def joined(blocks: Sequence[Block]) -> Block:
        """The blocks of one file as one, less any kept cells."""
        if len(blocks) == 1:
            return blocks[0]
        X = stacked([values_of(block.X) for block in blocks])
        first = blocks[0]
        return replace(
            first,
            X=CodedTable(X, first.X.words) if isinstance(first.X, CodedTable) else X,
            labels=[label for block in blocks for label in block.labels],
            row_numbers=np.concatenate([block.row_numbers for block in blocks]),
            kept=(),
        )

    @property
    def n_bytes(self) -> int:
        return bytes_of(values_of(self.X)) + 2 * self.row_numbers.nbytes  # and the list of labels

    def describe(self, feature: int) -> str:
        column = self.feature_columns[feature] if self.feature_columns else feature
        return describe_column(column, self.feature_names[feature] if self.feature_names else "")

    def rows(self, chosen: slice) -> Block:
        return replace(
            self,
            X=self.X[chosen],
            labels=self.labels[chosen],
            row_numbers=self.row_numbers[chosen],
            kept=[cells[chosen] for cells in self.kept],
        )


def values_of(X: Features) -> Any:
    return X.values if isinstance(X, CodedTable) else X


def bytes_of(X: Features) -> int:
    return int(X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if is_sparse(X) else X.nbytes)


def stacked(parts: Sequence[Features]) -> Features:
    """Arrays, or CSR matrices of any widths, one below the other."""
    shape = (sum(part.shape[0] for part in parts), max(part.shape[1] for part in parts))
    if not is_sparse(parts[0]):
        return np.concatenate(parts, out=np.empty(shape))
    from scipy.sparse import vstack

    for part in parts:
        part.resize(part.shape[0], shape[1])
    return vstack(parts, format="csr")


def describe_column(column: int, name: str) -> str:
    place = f"column {column + 1}"
    return place if name in ("", place) else f"{place} ({quoted(name)})"


def quoted(text: str) -> str:
    """A file's text, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def listed(texts: Iterable[Any], most: int = 8) -> str:
    items = list(texts)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(quoted(str(item)) for item in items[:most]) + more
