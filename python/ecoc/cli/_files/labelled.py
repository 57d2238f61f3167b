"""Gives rows their labels and keeps those that have one, whatever the file's format."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from ecoc.cli._files.types import MAX_WORD_CHARACTERS, Block, FileError, Request, quoted


def with_labels(
    blocks: Iterator[Block], labels: Iterable[str], n_labels: int, source: str
) -> Iterator[Block]:
    """`blocks` with the `labels` that the file `source` holds."""
    n_rows, unused = 0, iter(labels)
    for block in blocks:
        n_rows += len(block.row_numbers)
        if n_rows <= n_labels:
            taken = list(islice(unused, len(block.row_numbers)))
            yield dataclasses.replace(block, labels=taken, label_source=source)
    if n_rows != n_labels:
        fix = {
            1: "if its first is a name, remove that",
            -1: "if its first was taken for a name, put the line 'label' above it",
        }.get(n_labels - n_rows, "each row needs one")
        raise FileError(f"there are {n_rows:,} rows, but {source} has {n_labels:,} labels; {fix}")


def labelled_blocks(blocks: Iterator[Block], request: Request, name: str) -> Iterator[Block]:
    """`blocks` less their unlabelled rows, which a warning about the file `name` counts."""
    mark = request.unlabelled
    n_kept = n_unlabelled = first_unlabelled = 0
    for block in blocks:
        labels = set(block.labels)
        if len(longest := max(labels, key=len, default="")) > MAX_WORD_CHARACTERS:
            raise FileError(
                f"row {block.row_numbers[block.labels.index(longest)]}: the label "
                f"{quoted(longest)} is longer than the limit of {MAX_WORD_CHARACTERS:,} characters"
            )
        if mark in labels:
            first_unlabelled = first_unlabelled or block.row_numbers[block.labels.index(mark)]
            n_unlabelled += block.labels.count(mark)
            block = _without(block, mark)
        if block.labels:
            n_kept += len(block.labels)
            yield block

    meaning = f"the label {quoted(mark)} means unlabelled"
    fix = "if it is a class, pass --unlabelled ''"
    if n_kept == 0 and n_unlabelled:
        raise FileError(f"{meaning}, and no row has another; {fix}")
    if n_kept == 0:
        raise FileError("there are no rows")
    if n_unlabelled:
        rows = f"row {first_unlabelled}"
        rows += f" and {n_unlabelled - 1:,} more are" if n_unlabelled > 1 else " is"
        warnings.warn(f"{name}: {meaning}, so {rows} left out; {fix}", stacklevel=1)


def _without(block: Block, mark: str) -> Block:
    kept = np.flatnonzero([label != mark for label in block.labels])
    labels = [label for label in block.labels if label != mark]
    return dataclasses.replace(
        block, X=block.X[kept], labels=labels, row_numbers=block.row_numbers[kept]
    )
