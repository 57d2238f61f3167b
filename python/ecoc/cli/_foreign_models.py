"""Reads what `ecoc import` takes: another library's model file, or files of weights."""

from __future__ import annotations

import os
import re
import warnings
from dataclasses import dataclass
from typing import Any

import click
import numpy as np

from ecoc._importing.libsvm import source_in
from ecoc._importing.source import Source
from ecoc._importing.weights import source_of_weights
from ecoc._runtime.rows import as_dense, is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc.cli._files import Block, display_name, read_blocks
from ecoc.cli._files.arrays import mat_arrays, npz_arrays
from ecoc.cli._files.label_file import read_label_file
from ecoc.cli._files.opening import opened
from ecoc.cli._files.types import listed, quoted, values_of
from ecoc.cli._labels import stored_labels
from ecoc.cli._options import ReadOptions, named_decoder

_MODEL_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*(solver|svm)_type\s")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
# Ours, scikit-learn's and MATLAB's, in lower case.
_USUAL_NAMES = {
    "coef": ("coef", "coef_", "weights", "w", "beta"),
    "intercept": ("intercept", "intercept_", "bias", "b"),
    "codebook": ("codebook", "codingmatrix"),
    "classes": ("classes", "classes_", "classnames"),
}


@dataclass(frozen=True)
class Places:
    """Where the command line says that the parts of a linear model are."""

    coef: str | None = None
    intercept: str | None = None
    codebook: str | None = None
    classes: str | None = None
    decoder: str | None = None
    is_turned: bool = False


def read_source(
    path: str, reading: ReadOptions, places: Places, n_features: int | None
) -> tuple[Source, str]:
    """The model, and a description of what was read."""
    with opened(path, reading.encoding) as file:
        head = file.stream.peek(64) if file.format in ("csv", "libsvm") else b""
        if _MODEL_TEXT.match(head):
            if places != Places():
                raise click.UsageError("a model of LIBLINEAR or LIBSVM takes no options of weights")
            library = "LIBSVM" if b"svm_type" in head[:64] else "LIBLINEAR"
            return source_in(file.text(reading.encoding), n_features), f"a model of {library}"
        if _PICKLE.match(head):
            raise ValueError(
                "this is a pickle, which could run any code. If you trust it, load it in Python "
                "and call ecoc.from_sklearn"
            )
        if n_features is not None:
            raise click.UsageError("--features applies only to a model of LIBLINEAR or LIBSVM")
        arrays = _arrays(file.seekable(), file.format) if file.format in ("npz", "mat") else None
    if arrays is None and not os.path.isfile(path):
        raise ValueError(f"{display_name(path)}: a table of weights must be a file, not a pipe")
    return _weights(path, reading, places, arrays)


def _arrays(stream: Any, kind: str) -> dict[str, Any]:
    arrays = mat_arrays(stream) if kind == "mat" else npz_arrays(stream)
    # SciPy gives a struct or an object as an array with fields.
    if not any(hasattr(one, "dtype") and not one.dtype.names for one in arrays.values()):
        raise ValueError(
            "it holds no plain arrays. MATLAB's structs and models aren't read; save their "
            "weights as docs/importing.md shows"
        )
    return arrays


def _table(path: str, reading: ReadOptions) -> tuple[Any, list[str]]:
    """A file of numbers, and its columns' names if it has any."""
    block = Block.joined(list(read_blocks(path, reading, None, needs_labels=False)))
    for feature in block.X.words if isinstance(block.X, CodedTable) else ():
        raise ValueError(f"{path}: {block.describe(feature)} holds words; drop it with --ignore")
    if is_sparse(block.X):
        raise ValueError(f"{path}: this holds rows of data, and neither a model nor weights")
    for row, feature in np.argwhere(np.isnan(values_of(block.X)))[:1]:
        place = f"row {block.row_numbers[row]}, {block.describe(feature)}"
        raise ValueError(f"{path}: {place}: the cell is missing")
    return values_of(block.X), list(block.feature_names)


def _take(arrays: dict[str, Any], part: str, place: str | None) -> Any:
    """Removes that part's array from `arrays`, if it is there."""
    names = [name for name in arrays if name.lower() in _USUAL_NAMES[part]]
    if place is None and len(names) > 1:
        raise ValueError(f"the {part} could be any of {listed(names)}; pass --{part}")
    return arrays.pop(names[0] if place is None and names else place or "", None)


def _weights(
    path: str, reading: ReadOptions, places: Places, arrays: dict[str, Any] | None
) -> tuple[Source, str]:
    names: list[str] = []
    if arrays is None:
        if places.coef is not None:
            raise click.UsageError("--coef applies only to .npz and .mat")
        (coef, names), arrays = _table(path, reading), {}
    elif (coef := _take(arrays, "coef", places.coef)) is None:
        if places.coef is not None or len(arrays) != 1:
            raise ValueError(f"{path}: name the weights with --coef; there is {listed(arrays)}")
        coef = arrays.popitem()[1]
    if places.is_turned:
        coef, names = coef.T, []

    intercept, place = _take(arrays, "intercept", places.intercept), places.intercept
    column = _intercept_column(place, names) if intercept is None else None
    if column is not None:
        coef = np.atleast_2d(as_dense(coef))
        intercept, coef = coef[:, column], np.delete(coef, column, axis=1)
        names = np.delete(names, column).tolist() if names else []
    elif intercept is None and place is not None:
        intercept = _side_table(place, "intercept", reading)

    codebook = _take(arrays, "codebook", places.codebook)
    if codebook is None and (codebook := places.codebook) not in (None, "ovr", "ovo"):
        codebook = _side_table(codebook, "codebook", reading)
    classes = _classes(_take(arrays, "classes", places.classes), places.classes, reading.encoding)
    decoder = named_decoder(places.decoder or "auto")
    try:
        source = source_of_weights(coef, intercept, codebook, decoder, classes, names or None)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
    if arrays:
        warnings.warn(f"{path}: nothing was taken from {listed(arrays)}", stacklevel=1)
    if places.decoder is None and codebook is not None:
        warnings.warn(
            "decoders give different labels, so name the model's own with --decoder; that of "
            "MATLAB's SVMs is loss_weighted",
            stacklevel=1,
        )
    has = "without" if intercept is None else "with"
    origin = f"the weights of {len(source.columns):,} learners, {has} intercepts"
    return source, f"{origin}, and chose the decoder {source.decoding.decoder}"


def _intercept_column(place: str | None, names: list[str]) -> int | None:
    if place in names:
        return names.index(place)
    if place is not None:
        return {"first": 0, "last": -1}.get(place)
    plain = [name.lower().strip("()_") for name in names]  # R writes "(Intercept)"
    return next((at for at, name in enumerate(plain) if name in ("intercept", "bias")), None)


def _file(place: str, part: str) -> str:
    if not os.path.exists(place):
        raise ValueError(f"--{part}: there is no array or file {quoted(place)}")
    return place


def _side_table(place: str, part: str, reading: ReadOptions) -> Any:
    shared = ReadOptions(header=reading.header, decimal=reading.decimal, encoding=reading.encoding)
    return _table(_file(place, part), shared)[0]


def _classes(array: Any, place: str | None, encoding: str) -> list[int] | list[str] | None:
    if array is not None:
        texts = list(map(_label_text, np.ravel(array)))
    elif place is None:
        return None
    elif "," in place and not os.path.exists(place):
        texts = [text.strip() for text in place.split(",")]
    else:
        texts = list(read_label_file(_file(place, "classes"), encoding))
    if not all(texts):
        raise ValueError("every class needs a label; in MATLAB, save words with cellstr(labels)")
    return stored_labels(texts)


def _label_text(value: Any) -> str:
    cell = np.ravel(value).tolist()  # one of MATLAB's cells is an array in its turn
    label = cell[0] if len(cell) == 1 else ""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    text = label.decode() if isinstance(label, bytes) else label
    return str(text).strip() if isinstance(text, str | int | float) else ""
