"""Fails if a source uses one on a floor above its own, or if Python modules import in a circle."""

import ast
import graphlib
import re
import sys
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
CPP = ROOT / "cpp"

# From the ground up: each folder of cpp/src, and the public headers that it implements.
FLOORS = {
    "base": "limits parallel",
    "simd": "instruction_set map",
    "runtime": "code_matrix ecoc model model_file plan predictor rows runtime table text",
    "minimising": "",
    "data": "training_set",
    "features": "census feature_space",
    "codes": "codebook decoder distinct_columns encoder options",
    "learners": "class_moments learner learners summing",
    "training": "automatic chunks decoding machine narrowing online strategy",
}
FLOOR_OF_HEADER = {header: floor for floor, headers in FLOORS.items() for header in headers.split()}
# Programs may rely on what a released header brings with it.
RELEASED_INCLUDES = {("ecoc/feature_space.hpp", "ecoc/learner.hpp")}
LEVELS = {floor: level for level, floor in enumerate(FLOORS)}


def floor_of(path: Path) -> str | None:
    return FLOOR_OF_HEADER.get(path.stem) if path.parts[0] == "ecoc" else path.parts[0]


def cpp_faults() -> list[str]:
    found = []
    sources = [
        (path, CPP / top) for top in ("src", "include") for path in (CPP / top).rglob("*.[ch]*")
    ]
    for source, top in sorted(sources):
        path = source.relative_to(top)
        if floor_of(path) not in LEVELS:
            found.append(f"{path} has no floor")
            continue
        for header in re.findall(r'^#include "(.+)"', source.read_text("utf-8"), re.MULTILINE):
            if (path.as_posix(), header) in RELEASED_INCLUDES:
                continue
            if LEVELS.get(floor_of(Path(header)), len(LEVELS)) > LEVELS[floor_of(path)]:
                found.append(f"{path} includes {header}, which is not on or below its floor")
    return found


# From the ground up. "" is the package itself, which gathers the public names.
PYTHON_FLOORS = [
    *("__version__", "_core", "_runtime", "_codes", "_training", "_sklearn", "_importing"),
    *("datasets", "export", "shogun", "plot", "", "cli", "__main__"),
]


def python_imports(package: Path) -> dict[str, set[str]]:
    """The modules that each one names anywhere, even inside a function or only for types."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    known = {name.removesuffix(".__init__") for name in paths} | {"ecoc._core", "ecoc.__version__"}
    imports = {}
    for name, path in paths.items():
        used = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name(
                    "." * node.level + (node.module or ""), name.rpartition(".")[0]
                )
                inner = (f"{source}.{alias.name}" for alias in node.names)
                used |= {module if module in known else source for module in inner}
        name = name.removesuffix(".__init__")
        imports[name] = {module for module in used - {name} if module.split(".")[0] == "ecoc"}
    return imports


def python_faults(package: Path = ROOT / "python/ecoc") -> list[str]:
    def level(module: str) -> int | None:
        floor = f"{module}.".split(".")[1]
        return PYTHON_FLOORS.index(floor) if floor in PYTHON_FLOORS else None

    imports, found = python_imports(package), []
    for module, used in sorted(imports.items()):
        if (own := level(module)) is None:
            found.append(f"{module} has no floor")
            continue
        for other in sorted(used):
            if level(other) not in range(own + 1):
                found.append(f"{module} imports {other}, which is not on or below its floor")
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        found.append(f"an import circle: {' -> '.join(reversed(error.args[1]))}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(cpp_faults() + python_faults()) or None)
