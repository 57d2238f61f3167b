"""Makes `import shogun` and `import modshogun` give ecoc's classes."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from ecoc.shogun._scope import missing_name

_PACKAGES = ("shogun", "modshogun")
# Each of Shogun 2's modules exports everything.
_SUBMODULES = (
    *("Classifier", "Clustering", "Converter", "Distance", "Distribution", "Evaluation"),
    *("Features", "IO", "Kernel", "Library", "Mathematics", "ModelSelection", "Preprocessor"),
    *("Regression", "Shogun", "Statistics", "Structure"),
)
_ORIGIN = "ecoc.shogun"


def _stand_in(name: str, starred: list[str]) -> ModuleType:
    module = importlib.util.module_from_spec(
        ModuleSpec(name, None, origin=_ORIGIN, is_package=True)
    )
    ours = sys.modules[_ORIGIN]
    vars(module).update({public: getattr(ours, public) for public in ours.__all__})
    vars(module).update(__all__=starred, __getattr__=missing_name)
    return module


def _other_module(name: str) -> str | None:
    """Where the module is that `import name` would give, unless it is ours."""
    module = sys.modules.get(name)
    spec = getattr(module, "__spec__", None) if module else importlib.util.find_spec(name)
    if spec is None:
        return "it is imported already" if module else None
    # A folder that has only the name, such as a checkout or one of data, has no origin.
    return None if spec.origin == _ORIGIN else spec.origin


def install(replace: bool = False) -> None:
    """Makes `import shogun` and `import modshogun` give `ecoc.shogun`'s names, in this process.

    If either name already belongs to a module, such as a real Shogun, this raises ImportError.
    With `replace`, later imports get ecoc's all the same.
    """
    for name in () if replace else _PACKAGES:
        if place := _other_module(name):
            raise ImportError(
                f"ecoc.shogun would hide another module called {name} ({place}). To use ecoc's "
                "all the same, call install(replace=True), or give python -m ecoc.shogun the "
                "option --replace"
            )
    for name in [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]:
        del sys.modules[name]

    names = sys.modules[_ORIGIN].__all__
    # Older releases have no factories, so `import *` must spare a script's `labels` or `kernel`.
    older = [name for name in names if not name.islower()]
    package = _stand_in("shogun", list(names))
    sys.modules.update(shogun=package, modshogun=_stand_in("modshogun", older))
    for name in _SUBMODULES:
        sys.modules[f"shogun.{name}"] = vars(package)[name] = _stand_in(f"shogun.{name}", older)
