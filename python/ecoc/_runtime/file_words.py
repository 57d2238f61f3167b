"""Words from Python, for a model whose own words the command line read from a file.

The commands trim each cell and take marks such as NA for gaps. A data frame of the same file may
keep both, and those cells would then pass for categories that the model has never seen.
"""

from __future__ import annotations

from typing import Any

from ecoc import _core

WORDS_FROM_FILE = ("words", "from a file")  # the note of such a model, as key and value
_MISSING_MARKS = frozenset(_core.MISSING_MARKS)


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_MARKS


def as_in_file(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    word = cell.strip()
    return None if is_missing(word) else word
