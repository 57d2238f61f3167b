"""Warnings that point at the user's line, and name a feature as the user knows it."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from itertools import takewhile
from traceback import walk_stack

_OURS = ("ecoc", "functools")  # the second calls our cached properties


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    n_ours = len(list(takewhile(lambda name: name.split(".")[0] in _OURS, modules)))
    warnings.warn(message, category, stacklevel=n_ours + 1)


def feature_called(index: int, names: Sequence[str]) -> str:
    return f"feature {names[index]!r}" if len(names) else f"feature {index} (counting from 0)"
