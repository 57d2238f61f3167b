"""Reads people's data files. Every command gets its rows from here."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator

from ecoc._runtime.progress import progress_bar
from ecoc.cli._files.cache import Cache
from ecoc.cli._files.labelled import labelled_blocks, with_labels
from ecoc.cli._files.missing import imputed_blocks
from ecoc.cli._files.opening import Source, display_name, opened
from ecoc.cli._files.text_formats import format_of
from ecoc.cli._files.types import Block, FileError, Request, Schema
from ecoc.cli._options import ReadOptions

__all__ = ["Block", "Schema", "display_name", "read_blocks", "read_labelled"]

# The options that only some formats have a use for.
_TABLE = {"label", "ignore", "keep", "header", "text"}
_OPTIONS = {
    "csv": {*_TABLE, "delimiter", "decimal", "skip_rows", "transpose"},
    "xlsx": {*_TABLE, "decimal", "skip_rows", "sheet"},
    "arff": _TABLE,
    "parquet": _TABLE,
    "feather": _TABLE,
    "libsvm": {"zero_based", "skip_rows", "keep"},
    "fasttext": {"skip_rows", "keep", "text"},
    "lines": {"skip_rows", "keep", "text"},
    "npz": {"label", "matrix", "transpose"},
    "mat": {"label", "matrix", "transpose"},
}


def _blocks_of(source: Source, request: Request) -> Iterator[Block]:
    options, kind = request.options, format_of(source, request)
    for option in sorted(set().union(*_OPTIONS.values()) - _OPTIONS[kind]):
        if getattr(options, option) != getattr(ReadOptions, option):
            raise FileError(f"--{option.replace('_', '-')} doesn't apply to the {kind} format")

    if request.schema and request.schema.texts and "text" not in _OPTIONS[kind]:
        raise FileError(f"the model reads text, which the {kind} format can't hold")

    # Each reader is imported when it is needed, as each brings a large library.
    if kind in ("npz", "mat"):
        request.cache.forgo(f"a .{kind} file can only be read whole; save it as CSV or Parquet")
        from ecoc.cli._files.arrays import read_mat, read_npz

        return (read_npz if kind == "npz" else read_mat)(source.seekable(), request)
    if kind in ("parquet", "feather"):
        from ecoc.cli._files.columnar import read_feather, read_parquet

        return (read_parquet if kind == "parquet" else read_feather)(source.seekable(), request)
    if kind == "xlsx":
        from ecoc.cli._files.workbook import read_workbook

        return read_workbook(source.seekable(), request)
    if kind == "arff":
        from ecoc.cli._files.arff import read_arff

        return read_arff(source.text(options.encoding), request)
    if kind == "libsvm":
        from ecoc.cli._files.libsvm import read_libsvm

        return read_libsvm(source.text(options.encoding), request)
    if kind in ("fasttext", "lines"):
        from ecoc.cli._files.text_lines import read_text_lines

        return read_text_lines(source.text(options.encoding), request, kind == "fasttext")
    from ecoc.cli._files.delimited import read_delimited

    return read_delimited(source.text(options.encoding), request)


def read_blocks(
    path: str,
    options: ReadOptions,
    schema: Schema | None,
    needs_labels: bool,
    has_bar: bool = False,
    cache: Cache | None = None,
) -> Generator[Block, None, None]:
    """The rows of `path`, or of standard input for "-". A schema picks the features.

    What must be kept meanwhile goes into the `cache`, which has a bar of its own.
    """
    name, kept = display_name(path), cache or Cache()
    labels = None
    if needs_labels and options.labels is not None:
        from ecoc.cli._files.label_file import read_label_file

        labels = read_label_file(options.labels, options.encoding, kept)
    size = os.path.getsize(path) if path != "-" and os.path.isfile(path) else None
    with (
        opened(path, options.encoding, options.input_format, kept) as source,
        progress_bar("Reading", has_bar and size is not None) as bar,
    ):

        def report() -> None:
            kept.show("Reading", source.packed.tell() if size else 0, size)

        n_labels = None if labels is None else len(labels)
        request = Request(options, schema, needs_labels and labels is None, n_labels, kept, report)
        blocks = _blocks_of(source, request)
        if labels is not None:
            blocks = with_labels(blocks, labels, len(labels), display_name(options.labels or ""))
        if needs_labels:
            blocks = labelled_blocks(blocks, request, name)
        for block in imputed_blocks(blocks, request, name):
            yield block
            if bar:
                bar(source.packed.tell(), size)
    if kept.is_streaming and (arrow := sys.modules.get("pyarrow")):
        arrow.default_memory_pool().release_unused()  # which training can't use otherwise


def read_labelled(path: str, options: ReadOptions, schema: Schema | None = None) -> Block:
    """A whole file of labelled rows."""
    return Block.joined(list(read_blocks(path, options, schema, needs_labels=True)))
