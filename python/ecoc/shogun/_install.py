"""Makes `import shogun` and `import modshogun` give ecoc's classes."""

from __future__ import annotations

import importlib.util
import sys
from dataclasses import dataclass
from importlib.abc import Loader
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


@dataclass(frozen=True)
class _Importer(Loader):
    """Waits for the import, because a script may first add a real Shogun to `sys.path`."""

    replaces: bool

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in _PACKAGES:
            return None
        if not self.replaces:
            _refuse_to_hide()
        return ModuleSpec(name, self, origin=_ORIGIN, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        _fill(module)
        for name in _SUBMODULES if module.__name__ == "shogun" else ():
            spec = ModuleSpec(f"shogun.{name}", None, origin=_ORIGIN, is_package=True)
            sys.modules[spec.name] = vars(module)[name] = importlib.util.module_from_spec(spec)
            _fill(sys.modules[spec.name])


def _fill(module: ModuleType) -> None:
    ours = sys.modules[_ORIGIN]
    # Older releases have no factories, so `import *` must spare a script's `labels` or `kernel`.
    starred = [name for name in ours.__all__ if module.__name__ == "shogun" or not name.islower()]
    vars(module).update({public: getattr(ours, public) for public in ours.__all__})
    vars(module).update(__all__=starred, __getattr__=missing_name)


def _other_module(name: str) -> str | None:
    """Where the module is that `import name` would give without ecoc."""
    if module := sys.modules.get(name):
        spec = getattr(module, "__spec__", None)
        if spec is None:
            return "it is imported already"
    else:
        others = (finder for finder in sys.meta_path if not isinstance(finder, _Importer))
        specs = (finder.find_spec(name, None) for finder in others if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
    # A folder that has only the name, such as a checkout or one of data, has no origin.
    return None if spec is None or spec.origin == _ORIGIN else spec.origin


def _refuse_to_hide() -> None:
    for name in _PACKAGES:
        if place := _other_module(name):
            raise ImportError(
                f"ecoc.shogun would hide another module called {name} ({place}). To use ecoc's "
                "all the same, call install(replace=True), or give python -m ecoc.shogun the "
                "option --replace"
            )


def install(replace: bool = False) -> None:
    """Makes `import shogun` and `import modshogun` give `ecoc.shogun`'s names, in this process.

    If either name already belongs to a module, such as a real Shogun, this raises ImportError. So
    does the first import, if such a module has come onto `sys.path` since. With `replace`, later
    imports get ecoc's all the same.
    """
    earlier = [finder for finder in sys.meta_path if isinstance(finder, _Importer)]
    replace = replace or any(importer.replaces for importer in earlier)
    if not replace:
        _refuse_to_hide()
    for name in [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]:
        del sys.modules[name]
    for importer in earlier:
        sys.meta_path.remove(importer)
    sys.meta_path.insert(0, _Importer(replace))
