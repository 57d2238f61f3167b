"""Turns a table's cells into blocks of features and labels, whatever format they came from."""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.tables import MAX_CATEGORIES, CodedTable
from ecoc.cli._files.cache import Spool
from ecoc.cli._files.cells import GROUP_MARKS, Batch, Cells, Notation, is_boolean, number_of
from ecoc.cli._files.columns import Columns, counts_rows
from ecoc.cli._files.decimals import find_decimal
from ecoc.cli._files.header import is_value, refuse_lone_first_label, refuse_unknown_first_label
from ecoc.cli._files.kinds import as_words, find_words, number_fault, text_fault, word_fault
from ecoc.cli._files.roles import roles_of
from ecoc.cli._files.tally import TextColumn, check_label_count
from ecoc.cli._files.types import ROW_NUMBER_FIRST, Block, FileError, Request, Schema, quoted
from ecoc.cli._files.words import WordColumns

_HEADER_ROWS = 10  # a second header comes no later


class Table:
    def __init__(
        self,
        columns: Columns,
        request: Request,
        delimiter: str = "",
        declared: Set[int] = frozenset(),
    ) -> None:
        """The file has `declared` some columns to be categories."""
        self._columns, self._request, self._delimiter = columns, request, delimiter
        options, schema = request.options, request.schema
        if not columns.body and (request.needs_labels or schema is None):
            raise FileError("there are no rows below the header")
        self._roles = roles = roles_of(columns, request)
        self._label = roles.label if request.needs_labels else None
        self._is_first_row_in_doubt = options.header is None and not columns.header

        # The features that are read, and the file's column for each.
        unread = schema.unread if schema else ()
        self._features = [j for j in range(len(roles.features)) if j not in unread]
        self._read = [roles.features[j] for j in self._features]
        words = {roles.features[feature] for feature in schema.words} if schema else set()
        words.update(roles.texts)
        self._categories = set() if schema else {*roles.categories, *declared} & {*self._read}
        self._categories -= {*roles.texts}
        self._text_places = sorted(map(self._read.index, roles.texts))
        self._blank = (
            sorted(columns.blank - {self._label, *self._read, *roles.kept})
            if request.needs_labels
            else []
        )
        others = [*self._blank, *roles.kept, *([] if self._label is None else [self._label])]
        self._wanted = list(dict.fromkeys([*self._read, *others]))
        self._places = {column: self._wanted.index(column) for column in {*others}}
        self._as_text = {*others, *words}  # grows, as columns show cells that aren't plain

        numeric = [column for column in self._read if column not in words]
        decimal = options.decimal or find_decimal(columns, numeric, delimiter, not schema)
        self.notation = Notation(decimal, set())

    def blocks(self, batches: Iterable[Batch]) -> Iterator[Block]:
        if self._request.schema is None:
            yield from self._training_blocks(batches)
            return
        if self._is_first_row_in_doubt:
            for column in sorted(set(range(self._columns.width)) - set(self._roles.features)):
                refuse_unknown_first_label(self._columns.body, column, self._request)
        for batch in batches:
            cells = batch(self._wanted, self._as_text)
            if len(cells.row_numbers):
                yield self._model_block(cells, self._request.schema)

    def _model_block(self, cells: Cells, schema: Schema) -> Block:
        """Rows for a model, which says what each column holds."""
        is_numeric = np.ones(len(self._read), bool)
        is_numeric[np.searchsorted(self._features, list(schema.words))] = False
        word_places = np.flatnonzero(~is_numeric).tolist()
        is_numeric[self._text_places] = False
        X, odd, _ = self._numbers(cells, is_numeric)
        is_bad = np.isinf(X[:, odd])
        # Among measurements, a letter such as n is a slip and no Boolean.
        is_measured = (np.isfinite(X[:, odd]) & (X[:, odd] != 0) & (X[:, odd] != 1)).any(0)
        for j in np.flatnonzero(is_measured).tolist():
            is_bad[:, j] |= list(map(is_boolean, cells.text_column(odd[j])))
        for row, j in np.argwhere(is_bad)[:1]:
            text = cells.texts[int(cells.values[row, odd[j]])]
            raise self._fault(cells.row_numbers[row], self._read[odd[j]], number_fault(text))
        words = dict(schema.words_and_unseen)
        for place in [*self._text_places, *word_places]:
            column, feature = TextColumn.of(cells, place), self._features[place]
            self._refuse_faults(column.texts, column.first_rows(cells.row_numbers), place)
            if place in self._text_places:
                X[:, place], words[feature] = column.codes, column.texts
                continue
            X[:, place] = column.decoded(schema.place_of(feature, text) for text in column.texts)
        if schema.unread:
            X, read = np.zeros((len(X), schema.n_features)), X
            X[:, self._features] = read
        return self._block(cells, CodedTable(X, words) if words else X)

    def _training_blocks(self, batches: Iterable[Batch]) -> Iterator[Block]:
        """None comes before the end, as a column's last cell may be what shows its kind."""
        cache = self._request.cache
        if self._text_places:
            cache.forgo("the n-grams of text are chosen from all rows at once")
        is_numeric = np.ones(len(self._read), bool)
        is_numeric[self._text_places] = False
        declared = {place for place, column in enumerate(self._read) if column in self._categories}
        wordy = WordColumns(cache, declared, self._text_places)
        blocks: Spool[Block] = cache.spool()
        labels, first_rows = Counter[str](), list[int]()
        for batch in batches:
            cells = batch(self._wanted, self._as_text)
            X, odd, is_word = self._numbers(cells, is_numeric)
            wordy.add(batch, cells, odd.tolist(), is_word)
            block = self._block(cells, X)
            blocks.append(block, block.n_bytes)
            labels.update(block.labels)
            check_label_count(len(labels), block.label_source)
            first_rows += cells.row_numbers[: _HEADER_ROWS - len(first_rows)].tolist()
            self._request.report()

        wordy.count(self._read)
        numbers, words = self._words(wordy, first_rows)
        chosen = {self._read[place] for place in words if place not in self._text_places}
        if self._is_first_row_in_doubt and labels:
            refuse_lone_first_label(labels, first_rows[0], self._request.unlabelled)
        self._warn_if_label_is_elsewhere(chosen - self._categories, labels)
        categories = [j for j, c in enumerate(self._read) if c in self._categories or c in chosen]
        notes, codes = self._notes(), wordy.codes()
        for block in blocks.drained("Storing"):
            if words:
                X, found = block.X.copy("K"), next(codes)
                for place in words:
                    X[:, place] = numbers[place][found[place]]
                block = dataclasses.replace(block, X=CodedTable(X, words))
            yield dataclasses.replace(
                block, categories=categories, texts=self._text_places, notes=notes
            )
        wordy.clear()

    def _words(
        self, wordy: WordColumns, first_rows: Sequence[int]
    ) -> tuple[dict[int, NDArray[np.float64]], dict[int, list[str]]]:
        """For each feature of words or text: what stands for each text of its tally; its words."""
        numbers, words = {}, {}
        found = {self._read[p]: t for p, t in wordy.tallies.items() if p not in self._text_places}
        chosen = find_words(
            found, self._categories, self._columns, self.notation.decimal, first_rows
        )
        for place, tally in wordy.tallies.items():
            if place in wordy.cut_short:
                raise FileError(
                    f"{self._columns.describe(self._read[place])} has more than the limit of "
                    f"{MAX_CATEGORIES:,} categories; pass --ignore {self._read[place] + 1}"
                )
            if place in self._text_places:
                words[place] = list(tally.places)
                numbers[place] = np.arange(len(tally.places), dtype=np.float64)
            elif self._read[place] in chosen:
                numbers[place], words[place] = as_words(tally.places)
            if place in words:
                self._refuse_faults(tally.places, tally.first_rows, place)
        return numbers, words

    def _numbers(
        self, cells: Cells, is_numeric: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.bool_]]:
        """The features as `number_of` reads them, those with Booleans or other words, and where."""
        X = cells.values[:, : len(self._read)]
        places = np.flatnonzero(cells.is_text[: len(self._read)] & is_numeric)
        if not len(places) and is_numeric.all():
            return X, places, np.empty((len(X), 0), bool)
        codes = X[:, places].astype(np.intp)
        used = np.flatnonzero(np.bincount(codes.ravel()))
        texts = [cells.texts[code] for code in used.tolist()]
        numbers, is_word, is_grouped = (np.zeros(len(cells.texts), t) for t in (float, bool, bool))
        numbers[used] = [number_of(text, self.notation.decimal) for text in texts]
        is_word[used] = np.isinf(numbers[used]) | np.array(list(map(is_boolean, texts)), bool)
        thousands = {*GROUP_MARKS, "." if self.notation.decimal == "," else ","}
        is_grouped[used] = [not thousands.isdisjoint(text) for text in texts]
        self.notation.missing_marks.update(
            cells.texts[c] for c in np.flatnonzero(np.isnan(numbers)).tolist()
        )
        X = X.copy("K")
        X[:, places] = numbers[codes]
        self._as_text.update(self._read[j] for j in places[(is_word | is_grouped)[codes].any(0)])
        holds_word = is_word[codes]
        is_odd = holds_word.any(0)
        return X, places[is_odd], holds_word[:, is_odd]

    def _block(self, cells: Cells, X: object) -> Block:
        def texts(column: int, fault_of: Callable[[str], str | None]) -> list[str]:
            found = cells.text_column(self._places[column])
            for text in dict.fromkeys(found):
                if fault := fault_of(text):
                    raise self._fault(cells.row_numbers[found.index(text)], column, fault)
            return found

        for column in self._blank:
            texts(column, _stray_fault)
        self._refuse_repeated_header(cells)
        return Block(
            X,
            [] if self._label is None else texts(self._label, _label_fault),
            cells.row_numbers,
            self._roles.feature_names,
            "" if self._label is None else self._columns.describe(self._label),
            self._roles.features,
            kept=[cells.text_column(self._places[column]) for column in self._roles.kept],
            kept_names=list(map(self._columns.name, self._roles.kept)),
        )

    def _fault(self, row_number: int, column: int, fault: str) -> FileError:
        return FileError(f"row {row_number}, {self._columns.describe(column)}: {fault}")

    def _refuse_faults(self, texts: Iterable[str], first_rows: Iterable[int], place: int) -> None:
        fault_of: Callable[[str], str | None] = word_fault
        if place in self._text_places:
            fault_of = partial(text_fault, delimiter=self._delimiter)
        for text, row in zip(texts, first_rows, strict=True):
            if fault := fault_of(text):
                raise self._fault(row, self._read[place], fault)

    def _refuse_repeated_header(self, cells: Cells) -> None:
        """As in files that were joined. Among words, it would pass for one more row."""
        names = self._columns.header
        if not names or not cells.is_text.all() or is_value(names[self._read[0]]):
            return
        if self._wanted == self._roles.texts[:1]:  # a text may be any word
            return
        rows = np.arange(len(cells.row_numbers))
        for place, column in enumerate(self._wanted):
            codes = cells.values[rows, place].astype(np.intp).tolist()
            rows = rows[np.array([cells.texts[code] == names[column] for code in codes], bool)]
            if not len(rows):
                return
        fault = "the header is repeated here; remove it"
        raise self._fault(cells.row_numbers[rows[0]], self._read[0], fault)

    def _warn_if_label_is_elsewhere(self, word_columns: Set[int], labels: Collection[str]) -> None:
        if not word_columns or self._label is None or self._request.options.label:
            return
        are_numbers = all(number_of(label, self.notation.decimal) != math.inf for label in labels)
        if are_numbers and not self._columns.is_called_label(self._label):
            column = min(word_columns)
            warnings.warn(
                f"the labels are taken from the last column, which holds numbers; if they are "
                f"words, name them, as with --label {column + 1} for "
                f"{self._columns.describe(column)}",
                stacklevel=1,
            )

    def _notes(self) -> dict[str, str]:
        first = self._read[0]
        if first in self._roles.texts or not counts_rows(self._columns.cells(first)):
            return {}
        warnings.warn(
            f"{self._columns.describe(first)} counts the rows, yet is used as a feature; if it is "
            f"an index, pass --ignore {first + 1}",
            stacklevel=1,
        )
        return dict([ROW_NUMBER_FIRST])


def _stray_fault(text: str) -> str | None:
    return f"{quoted(text)} is in a column that is otherwise empty; remove it" if text else None


def _label_fault(label: str) -> str | None:
    return word_fault(label) if label else "the label is empty; fill it in or remove the row"
