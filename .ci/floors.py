"""Fails if a C++ source includes a header from a floor above its own."""

import re
import sys
from pathlib import Path

CPP = Path(__file__).parents[1] / "cpp"

# From the ground up: each folder of cpp/src, and the public headers that it implements.
FLOORS = {
    "base": "limits parallel",
    "simd": "instruction_set map",
    "runtime": "code_matrix ecoc model model_file plan predictor rows runtime",
    "data": "training_set",
    "features": "feature_space",
    "codes": "codebook decoder distinct_columns encoder options",
    "learners": "learner learners",
    "training": "decoding machine narrowing strategy",
}
FLOOR_OF_HEADER = {header: floor for floor, headers in FLOORS.items() for header in headers.split()}
LEVELS = {floor: level for level, floor in enumerate(FLOORS)}


def floor_of(path: Path) -> str | None:
    return FLOOR_OF_HEADER.get(path.stem) if path.parts[0] == "ecoc" else path.parts[0]


def faults() -> list[str]:
    public = (path.relative_to(CPP / "include") for path in (CPP / "include/ecoc").iterdir())
    found = [f"{path} has no floor" for path in public if floor_of(path) is None]
    for source in sorted((CPP / "src").rglob("*.[ch]pp")):
        path = source.relative_to(CPP / "src")
        if floor_of(path) not in LEVELS:
            found.append(f"{path} has no floor")
            continue
        for header in re.findall(r'^#include "(.+)"', source.read_text("utf-8"), re.MULTILINE):
            if LEVELS.get(floor_of(Path(header)), len(LEVELS)) > LEVELS[floor_of(path)]:
                found.append(f"{path} includes {header}, which is not on or below its floor")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
