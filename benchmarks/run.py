"""Runs the benchmarks, and prints each figure beside its target as Markdown."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import re
from pathlib import Path

# These would hold NumPy to older kernels, and it reads them when it is imported.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

from threadpoolctl import threadpool_info, threadpool_limits  # noqa: E402

import ecoc  # noqa: E402
from data import Data  # noqa: E402

NAMES = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    blas = {
        f"{p['internal_api']} for {p['architecture']}"
        for p in threadpool_info()
        if "architecture" in p
    }
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{ecoc.instruction_set()} kernels, {', '.join(blas)}, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--fashion", type=Path, default=Data.fashion_folder, metavar="FOLDER")
    parser.add_argument("--wordnet", type=Path, default=Data.wordnet_folder, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(NAMES)}")

    data = Data(options.fashion, options.wordnet)
    print(f"Hardware: {hardware()}")
    n_missed = 0
    for name in options.names or NAMES:
        benchmark = importlib.import_module(f"bench_{name}")
        print(f"\n## {name}\n\n| Figure | Measured | Target | Detail |\n|---|---|---|---|")
        with threadpool_limits(1):
            for figure in benchmark.run(data):
                print(figure.table_row(), flush=True)
                n_missed += figure.missed
    print(f"\nTargets missed: {n_missed}")
    return 1 if n_missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
