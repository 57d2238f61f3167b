"""Lets a signal end a command at once, and leave nothing behind."""

from __future__ import annotations

import io
import os
import select
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ecoc._runtime.files import remove_unfinished

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_WAIT_SECONDS = 0.2


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Within the block, SIGTERM and SIGHUP remove temporary files before they end the process.

    Python's handlers wait for compiled code to return, so this goes round writing and not round
    training. A signal that is ignored, as under nohup, or that a caller handles, is left so.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _ENDINGS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _end(number: int, _frame: object) -> None:
    try:
        remove_unfinished()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)  # a container's first process outlives its own signal


def interruptible(stream: Any) -> Any:
    """`stream`, such that a signal's handler runs even while no input arrives."""
    if stream.seekable() or os.name != "posix":  # Windows can't wait on a pipe with select
        return stream
    return io.BufferedReader(_Pipe(stream), 1 << 16)


class _Pipe(io.RawIOBase):
    """Python's own streams miss a signal that comes between two reads, until the second returns."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not select.select([self._stream], [], [], _WAIT_SECONDS)[0]:
            pass
        return self._stream.readinto1(buffer)
