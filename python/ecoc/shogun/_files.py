"""The files that Shogun's objects are read from and saved to."""

from __future__ import annotations

import gzip
import os
import pickle
import re
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.files import atomic_write

_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_SIGNATURE = b"ecoc.shogun object, format 1\n"


class File:
    """A path and a mode. It is open only while an object reads or writes it."""

    def __init__(self, path: str | os.PathLike[str], mode: str = "r") -> None:
        if mode not in ("r", "w"):
            raise ValueError(f"mode must be 'r' or 'w', not {mode!r}")
        self._path, self._mode = os.fspath(path), mode

    def close(self) -> None:
        """Scripts call this, though nothing is left open."""


class CSVFile(File):
    """Numbers separated by commas or spaces, one sample a line."""

    def _read(self) -> NDArray[np.float64]:
        with open(self._path, encoding="utf-8-sig") as lines:
            rows = (_SEPARATOR.sub(",", line.strip()) for line in lines)
            try:
                return np.loadtxt(rows, delimiter=",", ndmin=2, comments=None)
            except ValueError as error:
                raise ValueError(f"{self._path}: {error}") from None


class LibSVMFile(File):
    """One sample a line: its label, and then `index:value` pairs with indices from 1."""

    def _read(self) -> tuple[Any, NDArray[np.float64]]:
        from sklearn.datasets import load_svmlight_file

        try:
            rows, labels = load_svmlight_file(self._path, zero_based=False)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{self._path} isn't a sound LIBSVM file: {error}") from None
        if not len(labels):
            raise ValueError(f"{self._path} holds no samples")
        return rows, labels


class SerializableFile(File):
    """A signature and then a gzipped pickle, whichever of Shogun's formats the class names."""

    def _write(self, value: object) -> None:
        if self._mode != "w":
            raise ValueError(f"{self._path} was opened for reading; open it with the mode 'w'")
        with atomic_write(self._path) as file:
            # NumPy 1 can't read the arrays that NumPy 2 pickles under protocol 5.
            file.write(_SIGNATURE + gzip.compress(pickle.dumps(value, 4), 1, mtime=0))

    def _read(self) -> Any:
        with open(self._path, "rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE:
                raise ValueError(
                    f"{self._path} wasn't saved by this release of ecoc.shogun or an earlier one. "
                    "Shogun's own files can't be read: train again, or use ecoc.from_weights"
                )
            try:
                return pickle.loads(gzip.decompress(file.read()))
            except (EOFError, gzip.BadGzipFile, zlib.error, pickle.UnpicklingError) as error:
                raise ValueError(f"{self._path} is damaged: {error}") from None


class SerializableAsciiFile(SerializableFile):
    """A file for `save_serializable` and `load_serializable`, in ecoc's own format."""


class SerializableHdf5File(SerializableFile):
    """Holds what a `SerializableAsciiFile` does, and not HDF5."""


class SerializableJsonFile(SerializableFile):
    """Holds what a `SerializableAsciiFile` does, and not JSON."""


class SerializableXmlFile(SerializableFile):
    """Holds what a `SerializableAsciiFile` does, and not XML."""
