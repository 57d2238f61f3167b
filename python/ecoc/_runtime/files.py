"""Paths for the core, and writes that never leave half of a file."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from ecoc import _core

_unfinished: set[_core.Replacement] = set()


@contextmanager
def native_path(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """`path` as the core takes it. An OSError in the block is given its name."""
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path can't contain a null byte")
    try:
        yield encoded
    except OSError as error:
        error.filename = os.fspath(path)
        raise


@contextmanager
def _naming_lack_of_room(path: str | os.PathLike[str]) -> Iterator[None]:
    """Other errors in a block that writes may come from what it reads."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG):
            error.filename = os.fspath(path)
        raise


def remove_unfinished() -> None:
    """Removes the files being written, for a process that is about to end without unwinding."""
    for replacement in list(_unfinished):
        replacement.discard()


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends without an exception."""
    with native_path(path) as encoded:
        replacement = _core.Replacement(encoded)
    if replacement.is_direct:  # opened here, since Python answers signals while a pipe waits
        with _naming_lack_of_room(path), open(path, "wb") as file:
            yield file
        return
    _unfinished.add(replacement)
    try:
        with native_path(path):
            descriptor = replacement.open()
        with _naming_lack_of_room(path), open(descriptor, "wb", closefd=False) as file:
            yield file
        with native_path(path):
            replacement.commit()
    finally:
        replacement.discard()
        _unfinished.discard(replacement)
