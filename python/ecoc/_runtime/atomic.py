"""Writes files so that a reader, or a failure, never leaves half of one."""

from __future__ import annotations

import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

# Names of files that are open already. Replacing one would cut off whoever holds it.
_OPEN_FILE = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")

_unfinished: set[Path] = set()


def remove_unfinished() -> None:
    """Removes the files being written, for a process that is about to end without unwinding."""
    for temporary in list(_unfinished):
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends without an exception.

    An existing file's permissions are kept and a link is followed. What isn't a regular file,
    such as a pipe or /dev/stdout, can't be replaced and is written directly.
    """
    path = os.fspath(path)
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    is_special = mode is not None and not stat.S_ISREG(mode)
    if is_special or _OPEN_FILE.fullmatch(path) or not os.path.basename(path):
        with open(path, "wb") as file:
            yield file
        return

    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".ecoc-{uuid.uuid4().hex}.tmp")
    _unfinished.add(temporary)
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                temporary.chmod(stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException as error:
        temporary.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, path) from None
        raise
    finally:
        _unfinished.discard(temporary)
