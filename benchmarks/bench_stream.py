"""`ecoc train --stream` against training in memory: peak memory, objective and time.

The full size needs 12 GB of disk in the temporary folder, and 10 GB of memory for the comparison.
For another size, run `python bench_stream.py N_ROWS`.
"""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

import ecoc
from bench_command_line import measure
from data import BLOCK_FEATURES, BLOCK_ROWS, Data, gaussian_block
from ecoc.cli._files.cache import Cache
from ecoc.cli._options import ReadOptions
from ecoc.cli._training_data import TrainingData
from harness import Figure
from training_reference import fitted_objectives, timed

N_ROWS = 10_000_000
TEST_SEED = 2**31


def blocks(n_rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return map(gaussian_block, range(n_rows // BLOCK_ROWS))


def write(path: Path, n_rows: int) -> None:
    names = [*(f"x{j}" for j in range(BLOCK_FEATURES)), "label"]
    schema = pa.schema(zip(names, [pa.float64()] * BLOCK_FEATURES + [pa.int64()], strict=True))
    with (csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter)(path, schema) as file:
        for X, y in blocks(n_rows):
            file.write_table(pa.table([*X.T, y], schema=schema))


def command(path: Path, n_rows: int) -> tuple[float, str]:
    """The peak megabytes of the whole process, and a description of its run."""
    write(path, n_rows)
    said, model = path.with_name("said"), path.with_name("model")
    seconds, _, peak = measure(said, "-m", "ecoc", "train", path, "--stream", "-o", model)
    assert f"Read {n_rows:,} rows" in said.read_text()
    cache = re.search(r"cache of (\S+ MB)", said.read_text())[1]
    X, y = gaussian_block(TEST_SEED)
    accuracy = np.mean(ecoc.load(model).predict(X) == y)
    return peak / 1e6, f"{seconds:.0f} s in all, a cache of {cache}, test accuracy {accuracy:.2%}"


def against_fit(path: Path, n_rows: int) -> Iterator[Figure]:
    streamed, held = (ecoc.ECOCClassifier(random_state=0) for _ in range(2))
    with Cache(str(path.parent), room=0) as cache:
        parsing, rows = timed(lambda: TrainingData.read(str(path), ReadOptions(), cache))
        seconds, _ = timed(lambda: rows.fit(streamed))
    X, y = map(np.concatenate, zip(*blocks(n_rows), strict=True))
    fit_seconds, _ = timed(lambda: held.fit(X, y))
    assert streamed.codebook_ == held.codebook_
    accuracies = [f"{clf.score(*gaussian_block(TEST_SEED)):.2%}" for clf in (streamed, held)]
    yield Figure(
        f"{n_rows:,} rows: time against `fit`, parsing aside",
        seconds / fit_seconds,
        at_most=2,
        detail=f"{seconds:.1f} s against {fit_seconds:.1f} s on one thread, after {parsing:.0f} s "
        f"of parsing; test accuracy {' against '.join(accuracies)}",
    )
    excess = 100 * (fitted_objectives(streamed, X, y) / fitted_objectives(held, X, y) - 1)
    yield Figure(
        f"{n_rows:,} rows: objective above `fit`'s",
        excess.max(),
        unit="%",
        at_most=0.1,
        detail=f"the worst of {len(excess)} columns; default model",
    )


def run(data: Data, n_rows: int = N_ROWS) -> Iterator[Figure]:
    for kind, suffix in (("CSV", ".csv"), ("Parquet", ".parquet")):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows").with_suffix(suffix)
            (small, _), (peak, detail) = command(path, n_rows // 10), command(path, n_rows)
            title = f"{n_rows:,} rows of {BLOCK_FEATURES} features in {kind}: peak memory"
            yield Figure(title, peak, unit=" MB", at_most=500, detail=detail)
            yield Figure(
                f"{title} against a tenth of the rows",
                peak / small,
                at_most=1.1,
                detail=f"{peak:.0f} MB against {small:.0f} MB; the target allows for the allocator",
            )
            if suffix == ".csv":
                yield from against_fit(path, n_rows)


if __name__ == "__main__":
    for figure in run(Data(), int(sys.argv[1])):
        print(figure.table_row(), flush=True)
