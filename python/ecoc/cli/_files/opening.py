"""Unpacks a file, and tells its format from its first bytes and its name."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import Any, NamedTuple, TextIO

from ecoc.cli._files.cache import Cache
from ecoc.cli._files.types import FileError, listed
from ecoc.cli._signals import interruptible

_HEAD_BYTES = 1 << 16
_UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_ZIP = b"PK\x03\x04"
_SIGNATURES = {
    rb"MATLAB (5\.0|7\.3) MAT": "mat",
    rb"PAR1[\x00-\x1f]": "parquet",
    rb"ARROW1\x00": "feather",
    rb"(?i)(\xef\xbb\xbf)?(\s*%[^\r\n]*[\r\n])*\s*@relation\s": "arff",
}
_SUFFIXES = {".npz": "npz", ".mat": "mat", ".svm": "libsvm", ".libsvm": "libsvm", ".arff": "arff"}
_UNREAD = (b"\x93NUMPY", b"\xd0\xcf\x11\xe0", b"FEA1\x00", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_SAVE_AS = "this format isn't read; save it as CSV, .xlsx, Parquet, LIBSVM text, .npz or .mat"
_LIBSVM_ROW = re.compile(
    rb"^([-+.0-9eE]+[ \t]+)?(qid:\d+ +)?\d+:[-+.0-9eE]+([ \t]+\d+:|\s*$)", re.M
)
# A row that starts with a word, such as an id. A title may look so too: "Saved 12:30".
_NAMED_LIBSVM_ROW = re.compile(rb"[^\s,;|:]+([ \t]+(qid|\d+):[-+.0-9eE]*)+([ \t]+\d+)?")


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


class Source(NamedTuple):
    format: str
    stream: Any  # unpacked
    packed: Any  # whose position shows the progress
    stack: ExitStack
    cache: Cache
    suffix: str = ""  # of the unpacked file's name, in lower case

    def seekable(self) -> Any:
        is_file = self.stream is self.packed and self.stream.seekable()
        return self.stream if is_file else self.cache.seekable_copy(self.stream)

    def text(self, encoding: str) -> TextIO:
        text = io.TextIOWrapper(self.stream, encoding=encoding)
        self.stack.callback(text.detach)  # which leaves standard input open
        return text


@contextmanager
def opened(
    path: str, encoding: str, format_: str | None = None, cache: Cache | None = None
) -> Iterator[Source]:
    """The file, or standard input for "-". A fault in the block gets the file's name."""
    name = display_name(path)
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        try:
            yield _unpacked(_peekable(stream, stack), path, format_, stack, cache or Cache())
        except UnicodeError:
            raise ValueError(
                f"{name}: this isn't {encoding.removesuffix('-sig')} text; pass its "
                "encoding, such as --encoding cp1252 or --encoding utf-16"
            ) from None
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            if getattr(error, "errno", None):  # the system's fault, and not the file's
                raise
            raise ValueError(f"{name}: the file is damaged or cut short: {error}") from None
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def _peekable(stream: Any, stack: ExitStack) -> Any:
    if not hasattr(stream, "peek"):
        stream = io.BufferedReader(stream)
        stack.callback(stream.detach)
    return stream


def _unpacked(
    packed: Any, path: str, format_: str | None, stack: ExitStack, cache: Cache
) -> Source:
    stream = interruptible(packed)
    for signature, unpack in _UNPACKERS.items():
        if re.match(signature, stream.peek(10)):
            stream = io.BufferedReader(stack.enter_context(unpack(stream)), _HEAD_BYTES)
            path = re.sub(r"(?i)\.(gz|bz2|xz)$", "", path)
    if stream.peek(4).startswith(_ZIP) and format_ not in ("npz", "xlsx"):
        stream = Source("", stream, packed, stack, cache).seekable()
        found, member = _open_zip(stream, stack)
        if member is None:
            stream.seek(0)
            return Source(found, stream, packed, stack, cache)
        stream, path = io.BufferedReader(member, _HEAD_BYTES), member.name
    suffix = PurePath(path.lower()).suffix
    format_ = format_ or _format_of(suffix, stream.peek(_HEAD_BYTES))
    return Source(format_, stream, packed, stack, cache, suffix)


def _open_zip(stream: Any, stack: ExitStack) -> tuple[str, Any]:
    """The format of which the archive is the container, or else its one file."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(stream))
    except zipfile.BadZipFile:
        raise FileError("this is not a whole .zip, .npz or .xlsx file") from None
    # macOS adds hidden files to an archive.
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", n)]
    if any(name.endswith(".npy") for name in names):
        return "npz", None
    if "[Content_Types].xml" in names:
        return "xlsx", None
    if "mimetype" in names:
        raise FileError(_SAVE_AS)
    if len(names) != 1:
        raise FileError(f"the archive holds {listed(names) or 'no file'}; unzip the one to read")
    try:
        return "", stack.enter_context(archive.open(names[0]))
    except RuntimeError as error:  # a password, or a rare method
        raise FileError(f"unzip it first: {error}") from None


def _format_of(suffix: str, head: bytes) -> str:
    for signature, name in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    if head[257:263] in (b"ustar\0", b"ustar "):
        raise FileError("this is a tar archive; unpack the file to read")
    if head.startswith(_UNREAD):
        raise FileError(_SAVE_AS)
    if head.startswith(_ZIP):
        return "xlsx" if suffix == ".xlsx" else "npz"
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    return "libsvm" if suffix not in (".csv", ".tsv") and _looks_like_libsvm(head) else "csv"


def _looks_like_libsvm(head: bytes) -> bool:
    rows = [row for line in head.splitlines() if (row := line.partition(b"#")[0].strip())]
    n_named = sum(_NAMED_LIBSVM_ROW.fullmatch(row) is not None for row in rows)
    return 2 * n_named > len(rows) or _LIBSVM_ROW.search(head) is not None
