"""Keeps what has been read of a training file: in memory while it fits, and then on disk."""

from __future__ import annotations

import errno
import io
import math
import os
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar

from ecoc._runtime.progress import Bar, progress_bar

_Item = TypeVar("_Item")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_COPIED_BYTES = 1 << 20


class Cache(ExitStack):
    """Its files have no names, so the system removes them however the process ends."""

    def __init__(self, folder: str = ".", room: float = math.inf, has_bar: bool = False) -> None:
        """Up to `room` bytes stay in memory. With none, streaming was asked for."""
        super().__init__()
        self.folder = folder
        self.is_streaming = room == 0
        self._room = room
        self._n_held = 0
        self._spools: list[Spool[Any]] = []
        self._has_bar = has_bar
        self._bar = self.enter_context(ExitStack())
        self._title = ""
        self._report: Bar | None = None

    def spool(self) -> Spool[Any]:
        self._spools.append(Spool(self))
        return self._spools[-1]

    def hold(self, n_bytes: int) -> None:
        """Counts memory that is taken or, if negative, given back."""
        self._n_held += n_bytes
        self.expect(self._n_held)

    def expect(self, n_bytes: float) -> None:
        """Starts to stream unless that much would fit."""
        if n_bytes > self._room and not self.is_streaming:
            self.is_streaming = True
            for spool in self._spools:
                spool.spill()

    def forgo(self, reason: str) -> None:
        """Keeps the rest in memory whatever its size, as these rows can't be streamed."""
        if self._room == 0:
            raise ValueError(f"--stream doesn't apply, as {reason}")
        self._room, self.is_streaming = math.inf, False

    def new_file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="ecoc-", dir=self.folder)  # noqa: SIM115
        self.callback(_discard, file)
        return file

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cure = "free some space, or " if error.errno in _NO_ROOM else ""
            raise OSError(
                error.errno,
                f"the cache of rows can't be written here ({error.strerror}); "
                f"{cure}name another folder with --cache-dir",
                os.path.abspath(self.folder),
            ) from None

    def seekable_copy(self, stream: IO[bytes]) -> IO[bytes]:
        copy: IO[bytes] = io.BytesIO()
        while data := stream.read(_COPIED_BYTES):
            if isinstance(copy, io.BytesIO):
                self.hold(len(data))
            with self.writing():
                if self.is_streaming and isinstance(copy, io.BytesIO):
                    data = copy.getvalue() + data
                    copy = self.new_file()
                copy.write(data)
                copy.flush()
        copy.seek(0)
        return copy

    def show(self, title: str, done: int, total: int | None) -> None:
        """Moves the bar of that step, once the rows are streamed. One step ends the one before."""
        if title != self._title and self.is_streaming:
            self.end_bar()
            self._title = title
            self._report = self._bar.enter_context(progress_bar(title, self._has_bar, True))
        if self._report:
            self._report(done, total)

    def end_bar(self) -> None:
        self._bar.close()
        self._title, self._report = "", None


class Spool(Sequence[_Item]):
    """A list whose items are on disk once the cache is streaming."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []  # of the first items, which are in the file
        self._held: dict[int, tuple[_Item, int]] = {}  # the others, and their bytes
        self._length = 0

    def append(self, item: _Item, n_bytes: int) -> None:
        self._held[self._length] = item, n_bytes
        self._length += 1
        self._cache.hold(n_bytes)
        if self._cache.is_streaming:
            self.spill()

    def spill(self) -> None:
        for index in list(self._held):
            with self._cache.writing():
                self._file = self._file or self._cache.new_file()
                self._starts.append(self._file.seek(0, os.SEEK_END))
                pickle.dump(self._held[index][0], self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            self._release(index)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> _Item:  # type: ignore[override]
        if index in self._held:
            return self._held[index][0]
        start = self._starts[index]
        assert self._file
        self._file.seek(start)
        item: _Item = pickle.load(self._file)  # which reads an array straight into its buffer
        return item

    def drained(self, title: str = "") -> Iterator[_Item]:
        """The items for the last time. Their memory and their file are given back."""
        held, self._held = self._held, {}  # so that they are never written only to be read
        for index in range(self._length):
            item, n_bytes = held.pop(index) if index in held else (self[index], 0)
            self._cache.hold(-n_bytes)
            yield item
            if title:
                self._cache.show(title, index + 1, self._length)
        self.clear()

    def clear(self) -> None:
        for index in list(self._held):
            self._release(index)
        if self._file:
            _discard(self._file)
        self._file, self._starts, self._length = None, [], 0

    def _release(self, index: int) -> None:
        self._cache.hold(-self._held.pop(index)[1])


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # after a failed write, closing tries it again
        file.close()
