"""Collects a training file's rows, in memory or in the cache, and finds their classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.rows import composed, is_sparse
from ecoc._sklearn.table_stage import most_dense_inputs
from ecoc.cli._files import Block, Schema, display_name, read_blocks
from ecoc.cli._files.cache import Cache, Spool
from ecoc.cli._files.cells import text_hint
from ecoc.cli._files.tally import Tally, TextColumn, check_label_count
from ecoc.cli._files.types import values_of
from ecoc.cli._labels import are_like_measurements, ordered_classes, warn_of_slips
from ecoc.cli._options import ReadOptions
from ecoc.cli._stored_rows import Extent, StoredRows


class Gathered(NamedTuple):
    rows: Block  # all of them or, if they are `stored`, a sample; without labels
    y: NDArray[np.intp]  # indices into `classes`
    classes: list[str]
    stored: StoredRows | None


def gathered(path: str, reading: ReadOptions, cache: Cache) -> Gathered:
    labels, extent = Tally(), Extent()
    held: Spool[tuple[Block, NDArray[np.int32]]] = cache.spool()

    def coded(blocks: Iterator[Block]) -> Iterator[tuple[Block, NDArray[np.int32]]]:
        for block in blocks:
            codes = labels.add(TextColumn.listed(block.labels), block.row_numbers)
            check_label_count(len(labels.places), f"{display_name(path)}: {block.label_source}")
            extent.add(block.X)
            yield replace(block, labels=()), codes

    with closing(read_blocks(path, reading, None, needs_labels=True, cache=cache)) as blocks:
        parts = coded(blocks)
        while not cache.is_streaming and (part := next(parts, None)):
            held.append(part, part[0].n_bytes)
        if not cache.is_streaming:
            _expect_inputs([block for block, _ in held], extent, cache)
        every = chain(held.drained(), parts)
        stored = StoredRows(cache, every, extent) if cache.is_streaming else None
        if stored:
            rows, codes = stored.sample()
        else:
            whole, runs = zip(*every, strict=True)
            rows, codes = Block.joined(whole), np.concatenate(runs)
            del whole
            if is_sparse(rows.X) and extent.is_dense:
                rows = replace(rows, X=rows.X.toarray())
    classes, class_of_code = _classes(labels, f"{display_name(path)}: {rows.label_source}")
    if stored:
        stored.class_of_code = class_of_code.astype(np.int32)
    return Gathered(rows, class_of_code[codes], classes, stored)


def _expect_inputs(blocks: Sequence[Block], extent: Extent, cache: Cache) -> None:
    """Rows that fit may not once they are written out, with an input for each category."""
    n_inputs = extent.n_features
    for feature in blocks[0].categories:
        found = [np.unique(values_of(block.X)[:, feature]) for block in blocks]
        n_inputs += len(np.unique(np.concatenate(found))) - 1
    if extent.is_dense and n_inputs <= most_dense_inputs(extent.n_features):
        cache.expect(8 * extent.n_rows * n_inputs)


def _classes(labels: Tally, source: str) -> tuple[list[str], NDArray[np.intp]]:
    """The classes in order, and the index among them of each label in the tally."""
    # Labels that differ only in how accents are composed take the spelling that came first.
    first: dict[str, str] = {}
    spellings = [first.setdefault(composed(label), label) for label in labels.places]
    classes = ordered_classes(spellings)
    _check_classes(classes, sum(labels.counts), source)
    warn_of_slips(spellings, labels.first_rows, labels.counts)
    return classes, Schema(0, (), classes).classes_of(spellings)


def _check_classes(classes: Sequence[str], n_rows: int, source: str) -> None:
    if len(classes) == 1:
        raise ValueError(
            f"{source} holds only one class, {classes[0]!r}, and training needs two or more; "
            "if the labels are elsewhere, pass --label"
        )
    if are_like_measurements(len(classes), n_rows):
        raise ValueError(
            f"{source} has {len(classes)} different values in {n_rows} rows, like a measurement "
            "or an identifier; pass --label to name the column of classes"
            + (", and --text for that of free text" if text_hint(classes, 0, "") else "")
        )
