"""Checks the size and the contents of a wheel."""

import fnmatch
import sys
import zipfile
from pathlib import Path

MOST_BYTES = 5_000_000
SOURCES = Path(__file__).parents[1] / "python"
HEADERS = [
    "ecoc/include/ecoc/ecoc.h",
    "ecoc/include/ecoc/runtime.hpp",
]
LICENCES = [
    "ecoc-*.dist-info/licenses/LICENSE",
    "ecoc/datasets/CREDITS.txt",
    "ecoc/licenses/Eigen.txt",
    "ecoc/licenses/LIBLINEAR.txt",
    "ecoc/licenses/pybind11.txt",
]

wheel = Path(sys.argv[1])
sources = [
    path.relative_to(SOURCES).as_posix()
    for suffix in ("py", "pyi", "pxd", "typed", "in", "gz")
    for path in SOURCES.rglob(f"*.{suffix}")
]
if "-win" in wheel.name:
    libraries = ["ecoc/_core*.pyd", "ecoc/_liblinear.dll", "ecoc/lib/*ecoc.dll"]
else:
    suffix = "dylib" if "-macosx" in wheel.name else "so"
    libraries = ["ecoc/_core.*.so", f"ecoc/_liblinear.{suffix}", f"ecoc/lib/libecoc.{suffix}"]
wanted = libraries + HEADERS + LICENCES + sources
names = zipfile.ZipFile(wheel).namelist()
size = wheel.stat().st_size
print(f"{wheel.name}: {size:,} bytes")
if missing := [name for name in wanted if not fnmatch.filter(names, name)]:
    sys.exit(f"the wheel lacks {', '.join(missing)}")
if size >= MOST_BYTES:
    sys.exit(f"the wheel must stay under {MOST_BYTES:,} bytes")
