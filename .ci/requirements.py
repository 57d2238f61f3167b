"""Prints requirements from pyproject.toml: `build`, `newest`, `oldest` and the like."""

import re
import sys
from pathlib import Path

import tomllib

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
project = settings["project"]
extras = project["optional-dependencies"]
to_run = project["dependencies"] + extras["plot"] + extras["onnx"]
to_build = settings["build-system"]["requires"]


def oldest(requirements: list[str]) -> list[str]:
    """Without extras, which pip refuses in a file of constraints."""
    return [re.sub(r"(\[.*\])?>=", "==", requirement) for requirement in requirements]


requirements = {
    "build": to_build,
    "newest-build": to_build,
    "oldest-build": oldest(to_build),
    "newest": to_run,
    # scikit-learn 1.6 finds no column names in the frames of polars 2, and gives pytest
    # generators, which pytest 10 is to refuse.
    "oldest": [*oldest(to_run + extras["dask"]), "polars<2", "pytest<10"],
}
print(*requirements[sys.argv[1]], sep="\n")
