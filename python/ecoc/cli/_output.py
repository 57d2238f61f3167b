"""Where results go, and how they are written. Users' text stays text in all of them."""

from __future__ import annotations

import errno
import gzip
import io
import itertools
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from ecoc._runtime.files import atomic_write
from ecoc.cli._labels import NUMBER
from ecoc.cli._signals import ending_cleanly

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
# What a terminal acts on: control characters but tab and newline, and overrides of direction.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def shows_progress() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuses, before any work is done, an output that would destroy an input or another."""
    sources = [status for path in inputs if path and (status := _status(path, sys.stdin))]
    targets = [path for path in outputs if path is not None]
    if len({os.path.realpath(path) for path in targets}) < len(targets):
        raise ValueError(f"{targets[0]} is named for two outputs; give each its own name")
    for path in targets:
        status = _status(path, sys.stdout)
        if status and any(os.path.samestat(status, source) for source in sources):
            name = "standard output" if path == "-" else path
            raise ValueError(f"{name} is also an input; write the output to another file")
        if path != "-" and (os.path.isdir(path) or not os.path.basename(path)):
            raise OSError(errno.EISDIR, "this is a folder; give the output a file's name", path)
        if not Path(path).parent.is_dir():
            raise OSError(errno.ENOENT, "there is no such folder", str(Path(path).parent))


def _status(path: str, standard: Any) -> os.stat_result | None:
    """Of a regular file, which "-" may be redirected to."""
    with suppress(OSError, ValueError, AttributeError):
        place = standard.fileno() if path == "-" else path
        if os.path.isfile(place):
            return os.stat(place)
    return None


@contextmanager
def writing(path: str) -> Iterator[Callable[[bytes], object]]:
    """Writes to standard output for "-", and otherwise to a file that appears only when whole."""
    if path == "-":
        yield _writer(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with ending_cleanly(), atomic_write(path) as file:
        if path.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                yield zipped.write
        else:
            yield _writer(file)


def _writer(file: BinaryIO) -> Callable[[bytes], object]:
    """Takes whole lines. A terminal gets control characters as text, and all else exact bytes."""

    def show(lines: bytes) -> None:
        text = lines.decode(errors="backslashreplace")
        file.write(_CONTROL.sub(lambda control: plain(control[0]), text).encode())

    return show if file.isatty() else file.write


def write_text(text: str, path: str = "-") -> None:
    with writing(path) as write:
        write(text.encode(errors="backslashreplace") + b"\n")


def plain(text: str) -> str:
    """`text` with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def csv_cell(text: str) -> str:
    """Quoted as needed, with an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    if is_formula or text.startswith(("\t", "\r")):
        text = "'" + text
    # Some spreadsheets would start a new cell, and so a formula, at a semicolon or a tab.
    if not text or any(mark in text for mark in ',;\t"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(
        ",".join("" if cell is None else csv_cell(str(cell)) for cell in row) for row in rows
    )


def as_json(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    # JSON's own escapes, so that what a terminal shows is still JSON.
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def as_table(rows: Iterable[Sequence[object]], n_left: int) -> str:
    """Aligned columns, the first `n_left` to the left. Nothing is cut, whatever the terminal."""
    from rich.cells import cell_len

    cells = [[plain(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in itertools.zip_longest(*cells, fillvalue="")]

    def aligned(place: int, cell: str) -> str:
        padding = " " * (widths[place] - cell_len(cell))
        return cell + padding if place < n_left else padding + cell

    return "\n".join(
        "  ".join(itertools.starmap(aligned, enumerate(row))).rstrip() for row in cells
    )


def format_of(chosen: str | None, path: str) -> str:
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    return chosen or {".csv": "csv", ".json": "json"}.get(suffix, "table")


def check_picture(path: str | None) -> None:
    """Fails now, rather than after the work, if the picture can't be drawn."""
    if path is None:
        return
    if not path.lower().endswith(_PICTURE_SUFFIXES):
        raise ValueError(f"--plot takes a name that ends in {', '.join(_PICTURE_SUFFIXES)}")
    from ecoc.plot import pyplot  # type: ignore[attr-defined]

    pyplot.switch_backend("agg")


def save_picture(ax: Axes, path: str) -> None:
    from matplotlib import pyplot

    figure: Any = ax.figure
    picture = io.BytesIO()
    figure.savefig(picture, format=path.lower().rpartition(".")[2], dpi=120)
    pyplot.close(figure)
    with writing(path) as write:
        write(picture.getvalue())
