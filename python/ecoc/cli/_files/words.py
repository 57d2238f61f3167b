"""The columns of a training table that showed words, which are read again as text.

A word may come after a million numbers, whose spellings then matter: 02 and 2 are two categories.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.tables import MAX_CATEGORIES
from ecoc.cli._files.cache import Cache, Spool
from ecoc.cli._files.cells import Batch, Cells
from ecoc.cli._files.tally import Tally, TextColumn

_SPARE_TEXTS = 200  # more than there are marks for a missing cell and numbered categories


class WordColumns:
    """Columns are known by their places among the features that are read."""

    def __init__(self, cache: Cache, categories: Set[int], texts: Sequence[int]) -> None:
        self._categories, self._texts = categories, texts
        self._batches: Spool[Batch] = cache.spool()
        self._codes: Spool[NDArray[np.int32]] = cache.spool()
        self._first_words: dict[int, tuple[str, int]] = {}
        self._most_words: Counter[int] = Counter()  # that are distinct
        self.tallies: dict[int, Tally] = {}
        self.cut_short: set[int] = set()  # with too many texts to be categories

    def add(
        self, batch: Batch, cells: Cells, places: Iterable[int], is_word: NDArray[np.bool_]
    ) -> None:
        """`is_word` has a column for each of the `places` that hold some in this batch."""
        for place, marks in zip(places, is_word.T, strict=True):
            codes = cells.values[marks, place]
            first = cells.texts[int(codes[0])], int(cells.row_numbers[marks.argmax()])
            self._first_words.setdefault(place, first)
            self._most_words[place] += len(np.unique(codes))
        self._batches.append(batch, batch.n_bytes)

    def count(self, columns: Sequence[int]) -> None:
        """Fills the tallies. `columns` has the file's column for each place."""
        self.tallies = {place: Tally() for place in sorted({*self._first_words, *self._texts})}
        wanted = [columns[place] for place in self.tallies]
        for batch in self._batches.drained("Counting words") if wanted else ():
            cells = batch(wanted, {*wanted})
            codes = np.zeros((len(wanted), len(cells.row_numbers)), np.int32)
            for at, (place, tally) in enumerate(self.tallies.items()):
                if place not in self.cut_short:
                    codes[at] = tally.add(TextColumn.of(cells, at), cells.row_numbers)
                    self._cut_if_hopeless(place)
            self._codes.append(codes, codes.nbytes)
            if len(self.cut_short) == len(wanted):
                break
        self._batches.clear()

    def _cut_if_hopeless(self, place: int) -> None:
        """Where numbers outnumber the words, those are slips, and the first is all that's told."""
        if place in self._texts:
            return
        most = MAX_CATEGORIES
        if place not in self._categories:
            most = min(most, 2 * self._most_words[place])
        if len((tally := self.tallies[place]).places) > most + _SPARE_TEXTS:
            self.cut_short.add(place)
            text, row = self._first_words[place]
            tally.count(text, int(text not in tally.places), row)

    def codes(self) -> Iterator[dict[int, NDArray[np.int32]]]:
        """For each batch, the cells of each column as places in its tally."""
        for codes in self._codes.drained():
            yield dict(zip(self.tallies, codes, strict=True))

    def clear(self) -> None:
        self._codes.clear()
