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
from data import Data
from ecoc.cli._files.cache import Cache
from ecoc.cli._options import ReadOptions
from ecoc.cli._training_data import TrainingData
from harness import Figure
from training_reference import LOSSES, timed

N_ROWS = 10_000_000
N_FEATURES, N_CLASSES = 50, 10
BLOCK_ROWS = 50_000
TEST_SEED = 2**31


def block(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Classes that overlap, in features that are correlated and differ in scale."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(1 + seed)
    centres = 0.4 * fixed.normal(size=(N_CLASSES, N_FEATURES))
    mixing = fixed.normal(size=(N_FEATURES, N_FEATURES)) / N_FEATURES**0.5 + np.eye(N_FEATURES)
    mixing *= fixed.uniform(0.3, 3, N_FEATURES)
    y = rng.integers(N_CLASSES, size=BLOCK_ROWS)
    return ((centres[y] + rng.normal(size=(BLOCK_ROWS, N_FEATURES))) @ mixing).round(3), y


def blocks(n_rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return map(block, range(n_rows // BLOCK_ROWS))


def write(path: Path, n_rows: int) -> None:
    names = [*(f"x{j}" for j in range(N_FEATURES)), "label"]
    schema = pa.schema(zip(names, [pa.float64()] * N_FEATURES + [pa.int64()], strict=True))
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
    X, y = block(TEST_SEED)
    accuracy = np.mean(ecoc.load(model).predict(X) == y)
    return peak / 1e6, f"{seconds:.0f} s in all, a cache of {cache}, test accuracy {accuracy:.2%}"


def objective(clf: ecoc.ECOCClassifier, n_rows: int) -> np.ndarray:
    """Of each column."""
    values = ((clf.coef_**2).sum(axis=1) + clf.intercept_**2) / 2
    for X, y in blocks(n_rows):
        sides = np.asarray(clf.codebook_)[y]
        losses = LOSSES[clf.loss](sides * (X @ clf.coef_.T + clf.intercept_))
        values += clf.C * (losses * (sides != 0)).sum(axis=0)
    return values


def against_fit(path: Path, n_rows: int) -> Iterator[Figure]:
    streamed, held = (ecoc.ECOCClassifier(random_state=0) for _ in range(2))
    with Cache(str(path.parent), room=0) as cache:
        parsing, rows = timed(lambda: TrainingData.read(str(path), ReadOptions(), cache))
        seconds, _ = timed(lambda: rows.fit(streamed))
    X, y = map(np.concatenate, zip(*blocks(n_rows), strict=True))
    fit_seconds, _ = timed(lambda: held.fit(X, y))
    assert streamed.codebook_ == held.codebook_
    accuracies = [f"{clf.score(*block(TEST_SEED)):.2%}" for clf in (streamed, held)]
    yield Figure(
        f"{n_rows:,} rows: time against `fit`, parsing aside",
        seconds / fit_seconds,
        at_most=2,
        detail=f"{seconds:.1f} s against {fit_seconds:.1f} s on one thread, after {parsing:.0f} s "
        f"of parsing; test accuracy {' against '.join(accuracies)}",
    )
    excess = 100 * (objective(streamed, n_rows) / objective(held, n_rows) - 1)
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
            title = f"{n_rows:,} rows of {N_FEATURES} features in {kind}: peak memory"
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
