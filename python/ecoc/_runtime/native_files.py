"""Where the package keeps the runtime's headers and library, for building against them."""

from __future__ import annotations

from pathlib import Path

from ecoc import _core

# In an editable install, only the compiled module lies beside the other built files.
_FOLDER = Path(_core.__file__).parent


def get_include() -> str:
    """The folder that holds `ecoc/ecoc.h` and `ecoc/runtime.hpp`."""
    return str(_FOLDER / "include")


def get_library_dirs() -> list[str]:
    """The folders to search for the runtime library, when linking and when running."""
    return [str(_FOLDER / "lib")]


def get_libraries() -> list[str]:
    """The libraries to link with."""
    return ["ecoc"]
