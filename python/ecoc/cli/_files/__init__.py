"""Reads people's data files. Every command gets its rows from here."""

from __future__ import annotations

import dataclasses
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import PurePath
from typing import Any

import numpy as np

from ecoc._runtime.progress import progress_bar
from ecoc._runtime.rows import is_sparse
from ecoc.cli._files.labelled import labelled_blocks
from ecoc.cli._files.types import Block, FileError, Request, Schema
from ecoc.cli._options import ReadOptions
from ecoc.cli._signals import interruptible

__all__ = ["Block", "Schema", "display_name", "read_blocks", "read_labelled"]

_HEAD_BYTES = 1 << 16
_SUFFIXES = {".npz": "npz", ".mat": "mat", ".svm": "libsvm", ".libsvm": "libsvm"}
_SIGNATURES = {b"PK\x03\x04": "npz", b"MATLAB 5.0 MAT": "mat", b"MATLAB 7.3 MAT": "mat"}
_LIBSVM_ROW = re.compile(
    rb"^([-+.0-9eE]+[ \t]+)?(qid:\d+ +)?\d+:[-+.0-9eE]+([ \t]+\d+:|\s*$)", re.M
)
# A row that starts with a word, such as an id. A title may look so too: "Saved 12:30".
_NAMED_LIBSVM_ROW = re.compile(rb"[^\s,;|:]+([ \t]+(qid|\d+):[-+.0-9eE]*)+([ \t]+\d+)?")
# The options that only some formats have a use for.
_OPTIONS = {
    "csv": {"label", "ignore", "header", "delimiter", "decimal", "skip_rows"},
    "libsvm": {"zero_based", "skip_rows"},
    "npz": {"label", "matrix", "transpose"},
    "mat": {"label", "matrix", "transpose"},
}


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def _format_of(path: str, head: bytes) -> str:
    suffix = PurePath(path.lower().removesuffix(".gz")).suffix
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith((b"\x93NUMPY", b"PAR1", b"\xd0\xcf\x11\xe0")):
        raise FileError("this format isn't read; save it as CSV, LIBSVM text, .npz or .mat")
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    return "libsvm" if suffix not in (".csv", ".tsv") and _looks_like_libsvm(head) else "csv"


def _looks_like_libsvm(head: bytes) -> bool:
    rows = [row for line in head.splitlines() if (row := line.partition(b"#")[0].strip())]
    n_named = sum(_NAMED_LIBSVM_ROW.fullmatch(row) is not None for row in rows)
    return 2 * n_named > len(rows) or _LIBSVM_ROW.search(head) is not None


def _blocks_of(stream: Any, path: str, request: Request, stack: ExitStack) -> Iterator[Block]:
    options = request.options
    can_seek = stream.seekable()  # asked first, as gzip says yes whatever it reads from
    if stream.peek(2).startswith(b"\x1f\x8b"):
        unzipped: Any = stack.enter_context(gzip.GzipFile(fileobj=stream))
        stream = io.BufferedReader(unzipped, _HEAD_BYTES)
    kind = options.input_format or _format_of(path, stream.peek(_HEAD_BYTES))
    for option in sorted(set().union(*_OPTIONS.values()) - _OPTIONS[kind]):
        if getattr(options, option) != getattr(ReadOptions, option):
            raise FileError(f"--{option.replace('_', '-')} doesn't apply to the {kind} format")

    # Each reader is imported when it is needed, as each brings a large library.
    if kind in ("npz", "mat"):
        from ecoc.cli._files.arrays import read_mat, read_npz

        stream = stream if can_seek else io.BytesIO(stream.read())
        return (read_npz if kind == "npz" else read_mat)(stream, request)
    text = io.TextIOWrapper(stream, encoding=options.encoding)
    stack.callback(text.detach)  # which leaves standard input open
    if kind == "libsvm":
        from ecoc.cli._files.libsvm import read_libsvm

        return read_libsvm(text, request)
    from ecoc.cli._files.delimited import read_delimited

    return read_delimited(text, request)


def read_blocks(
    path: str,
    options: ReadOptions,
    schema: Schema | None,
    needs_labels: bool,
    has_bar: bool = False,
) -> Generator[Block, None, None]:
    """The rows of `path`, or of standard input for "-". A schema picks the features."""
    name = display_name(path)
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(stream)
            stack.callback(stream.detach)
        report = stack.enter_context(progress_bar("Reading", has_bar and os.path.isfile(path)))
        try:
            request = Request(options, schema, needs_labels)
            blocks = _blocks_of(interruptible(stream), path, request, stack)
            for block in labelled_blocks(blocks, request, name) if needs_labels else blocks:
                yield block
                if report:
                    report(stream.tell(), os.path.getsize(path))
        except UnicodeError:
            raise ValueError(
                f"{name}: this isn't {options.encoding.removesuffix('-sig')} text; pass its "
                "encoding, such as --encoding cp1252 or --encoding utf-16"
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{name}: the file is damaged or cut short: {error}") from None
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def read_labelled(path: str, options: ReadOptions, schema: Schema | None = None) -> Block:
    """A whole file of labelled rows."""
    blocks = list(read_blocks(path, options, schema, needs_labels=True))
    parts = [block.X for block in blocks]
    shape = (sum(part.shape[0] for part in parts), max(part.shape[1] for part in parts))
    if len(parts) == 1:
        X = parts[0]
    elif is_sparse(parts[0]):
        from scipy.sparse import vstack

        for part in parts:
            part.resize(part.shape[0], shape[1])
        X = vstack(parts, format="csr")
    else:
        X = np.concatenate(parts, out=np.empty(shape))
    return dataclasses.replace(
        blocks[0],
        X=X,
        labels=[label for block in blocks for label in block.labels],
        row_numbers=np.concatenate([block.row_numbers for block in blocks]),
    )
